"""Planning led by code, for a model that cannot be left to plan or to judge."""

import re
from datetime import date

from goalpath.generator.answers import answer_for
from goalpath.generator.bench import Bench, CallFailed, without_repeats
from goalpath.generator.chains import Search
from goalpath.generator.choice import STRONGER, Choice
from goalpath.generator.facts import Fact, facts_of
from goalpath.generator.plan import Plan, Refusal, Step
from goalpath.generator.questions import Questions
from goalpath.generator.requests import Clause, clauses_of
from goalpath.generator.vocabulary import content_words

_TWIST = re.compile(
    r"""\b(?:if|unless|only|actually|instead|except|should|must|would|mean|meant|rather|prefer|never|do[ ]not
        |don['’]t(?![ ]feel)|also|as[ ]well|too|ha(?:s|ve)[ ]to|to[ ]be|question)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_PERSONAL = re.compile(r"\b(?:my|mine|your|(?:for|to) me|(?:am|do|did|have) i|i (?:am|have))\b", re.IGNORECASE)


def guided_plan(story: str, bench: Bench, questions: Questions, today: date) -> Plan:
    clauses = clauses_of(story)
    facts = facts_of(story, clauses, today)
    requests = [clause for clause in clauses if clause.is_request and content_words(clause.text)]
    for clause in clauses:
        if clause.is_request and clause not in requests and clause.says("what", "when", "where", "which", "who"):
            raise Refusal(f"{clause.text!r} does not name what it asks for. {STRONGER}")
    if not requests:
        raise Refusal("The story asks for nothing. Say what the user wants.")
    steps: list[Step] = []
    used: list[Fact] = []
    sentences, keywords = [], []
    for number, request in enumerate(requests):
        later = requests[number + 1 :]
        known = [fact for fact in facts if not any(clause.has(fact.start) for clause in later)]
        readings = Choice(Search(bench, story, request, known, [*steps]), questions, [*used]).readings()
        used += [fact for reading in readings for fact in reading.used]
        if not later:
            _check_background(clauses, facts, used)
        for reading in readings:
            chain = reading.chain
            try:
                steps += [*chain.steps, *(() if chain.made else (bench.call(chain.tool, c) for c in chain.calls))]
            except CallFailed as error:
                raise Refusal(f"{error}. Correct the story or the tool.") from None
            sentence, stated = answer_for(reading, request)
            sentences.append(sentence)
            keywords += stated
    return Plan(without_repeats(steps, bench), " ".join(sentences), tuple(dict.fromkeys(keywords)))


def _check_background(clauses: list[Clause], facts: list[Fact], used: list[Fact]) -> None:
    """What the story tells beside its requests must have been used, or be harmless to leave out."""
    for clause in clauses:
        is_quoted = any(fact.kind == "tail" and clause.has(fact.start) for fact in used)
        if not clause.is_request and not is_quoted and (twist := _TWIST.search(clause.text)):
            raise Refusal(f"{clause.text!r} may change the request ({twist[0]!r}). {STRONGER}")
    is_personal = any(clause.is_request and _PERSONAL.search(clause.text) for clause in clauses)
    for fact in facts:
        is_value = fact.is_exact or (fact.stated and fact.is_firm)
        needless = fact.is_self and (not is_personal or any(other.kind in ("code", "email") for other in used))
        if is_value and not needless and not any(fact.overlaps(other) for other in used):
            raise Refusal(f"No call would use {fact.text!r}, which the story gives. {STRONGER}")
