"""What must hold of a plan, whoever made it. That each call fit its schema and did not fail is seen to by the bench."""

from goalpath.generator.bench import Bench
from goalpath.generator.facts import Fact
from goalpath.generator.grounding import Grounds
from goalpath.generator.plan import Plan, Refusal
from goalpath.generator.requests import clauses_of
from goalpath.text.keywords import contains_value, mentions
from goalpath.tools.effects import known_effect


def verify(plan: Plan, grounds: Grounds, bench: Bench) -> None:
    """Raises a `Refusal` for the first fault."""
    if not plan.steps:
        raise Refusal("No call serves the story.")
    only_asks = all(clause.is_question for clause in clauses_of(grounds.story) if clause.is_request)
    for number, step in enumerate(plan.steps):
        tool = bench.tools[step.tool]
        if faults := grounds.faults(tool, step.arguments, plan.steps[:number]):
            raise Refusal(f"In {step}, {faults[0]}.")
        if only_asks and known_effect(tool) == "write" and grounds.story.rstrip().endswith("?"):
            raise Refusal(f"{step} changes something, but the story only asks a question.")
    real = [grounds.story, *(step.value for step in plan.steps if not step.simulated)]
    for keyword in plan.keywords:
        if not contains_value(real, keyword):
            raise Refusal(f"The answer states {keyword!r}, which appears in no result.")
    # A story with a condition or an exception may name something in order to leave it alone.
    if not any(clause.says("if", "unless", "not", "except", "mean") for clause in clauses_of(grounds.story)):
        for fact in filter(_must_be_used, grounds.facts):
            spellings = {fact.text, str(fact.value)}
            if not any(contains_value([step.arguments, step.value], text) for step in plan.steps for text in spellings):
                raise Refusal(f"No call uses {fact.text!r}, which the story gives. Remove it, or add a tool for it.")


def _must_be_used(fact: Fact) -> bool:
    """Ids, addresses and dates that are written out. Other words and numbers may be mere talk."""
    if fact.kind == "date":
        return bool(fact.value) and mentions(fact.text, str(fact.value))
    is_an_id = fact.kind == "code" and not fact.text[0].isdigit() and any(map(str.isdigit, fact.text))
    return (is_an_id or fact.kind == "email") and not fact.is_self
