"""What a story tells beside its requests."""

import re

from goalpath.generator.bench import Bench
from goalpath.generator.facts import Fact
from goalpath.generator.plan import STRONGER, Refusal
from goalpath.generator.requests import Clause
from goalpath.generator.slots import slots_of
from goalpath.generator.vocabulary import among

_TWIST = re.compile(
    r"""\b(?:if|unless|only(?![ ](?:ever|just|[a-z]+ed)\b)|actually|instead|except|should|must|would|mean|meant|rather
        |prefer|also|as[ ]well|too$|to[ ]be|question|ha(?:s|ve)[ ]to(?![ ](?:stay|work|wait|travel|say|admit)\b)
        |(?:never|do[ ]not|don['’]t)(?![ ](?:feel|get|got|have|know|remember|see|understand|arrived|came|received)\b)
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)


def check_background(clauses: list[Clause], facts: list[Fact], used: list[Fact], bench: Bench) -> None:
    """It must have been used, or be harmless to leave out."""
    for clause in clauses:
        is_quoted = any(fact.kind == "tail" and clause.has(fact.start) for fact in used)
        is_plain = clause.is_request or clause.is_a_courtesy or is_quoted
        if not is_plain and (twist := _TWIST.search(clause.text)):
            raise Refusal(f"{clause.text!r} may change the request ({twist[0]!r}). {STRONGER}")
    is_personal = any(clause.is_request and clause.is_personal for clause in clauses)
    for fact in facts:
        is_aside = not any(clause.is_request and clause.has(fact.start) for clause in clauses)
        is_value = (fact.is_exact or (fact.stated and fact.is_firm)) and not (is_aside and _is_talk(fact, bench))
        needless = fact.is_self and (not is_personal or any(other.kind in ("code", "email") for other in used))
        if is_value and not needless and not any(fact.overlaps(other) for other in used):
            raise Refusal(f"No call would use {fact.text!r}, which the story gives. {STRONGER}")


def _is_talk(fact: Fact, bench: Bench) -> bool:
    """As in "my trip is off", "I have two cars" and "we open tonight", where no tool takes such a value."""
    slots = [slot for tool in bench.tools.values() for slot in slots_of(tool)]
    if fact.kind == "words":
        return not fact.is_self and not any(among(label, slot.words) for label in fact.labels for slot in slots)
    is_in_words = fact.kind in ("number", "date") and fact.text.isalpha()
    return is_in_words and not any(slot.kind == fact.kind and not slot.required for slot in slots)
