"""What must hold of a plan, whoever made it. That each call fit its schema and did not fail is seen to by the bench."""

from goalpath.evaluator.keywords import holds
from goalpath.generator.bench import Bench, effect_of
from goalpath.generator.facts import Fact
from goalpath.generator.grounding import Grounds
from goalpath.generator.plan import Plan, Refusal
from goalpath.generator.requests import clauses_of


def verify(plan: Plan, grounds: Grounds, bench: Bench) -> None:
    """Raises a `Refusal` for the first fault."""
    if not plan.steps:
        raise Refusal("No call serves the story.")
    only_asks = all(clause.is_question for clause in clauses_of(grounds.story) if clause.is_request)
    for number, step in enumerate(plan.steps):
        tool = bench.tools[step.tool]
        if faults := grounds.faults(tool, step.arguments, plan.steps[:number]):
            raise Refusal(f"In {step}, {faults[0]}.")
        if only_asks and effect_of(tool) == "write" and grounds.story.rstrip().endswith("?"):
            raise Refusal(f"{step} changes something, but the story only asks a question.")
    real = [grounds.story, *(step.value for step in plan.steps if not step.simulated)]
    for keyword in plan.keywords:
        if not holds(real, keyword):
            raise Refusal(f"The answer states {keyword!r}, which stands in no result.")
    for fact in grounds.facts:
        if fact.kind in ("code", "email") and not fact.is_self and not _is_used(fact, plan, grounds):
            raise Refusal(f"No call uses {fact.text!r}, which the story gives. Remove it, or add a tool that takes it.")


def _is_used(fact: Fact, plan: Plan, grounds: Grounds) -> bool:
    """A story with a condition or an exception may name an id in order to leave it alone."""
    is_an_id = any(character.isdigit() or character == "@" for character in fact.text) and not fact.text[0].isdigit()
    may_be_spared = any(clause.says("if", "unless", "not", "except", "mean") for clause in clauses_of(grounds.story))
    return not is_an_id or may_be_spared or any(holds([step.arguments, step.value], fact.text) for step in plan.steps)
