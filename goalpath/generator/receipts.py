"""A question that follows a write, such as "Cancel it and tell me how much is refunded"."""

from goalpath.generator.answers import answer_for
from goalpath.generator.coverage import Reading, reading_of
from goalpath.generator.facts import Fact
from goalpath.generator.options import Chain
from goalpath.generator.plan import STRONGER, Refusal
from goalpath.generator.requests import Clause
from goalpath.generator.supplies import objects_of
from goalpath.generator.vocabulary import IDENTIFIERS, among


def answer_in_receipt(write: Chain, request: Clause, facts: list[Fact]) -> tuple[str, list[str]] | None:
    """A sentence and its keywords, if the request names a field of what the write gave back."""
    if request.verb:
        return None
    reading = reading_of(write, request, facts)
    objects = [] if request.says(*IDENTIFIERS) else objects_of(write.tool)
    particular = [word for word in reading.evidence if not among(word, objects)]
    if reading.left_over or not any(among(word, write.field_words) for word in particular):
        return None
    return answer_for(reading, request)


def check_follow_up(write: Chain, request: Clause, readings: list[Reading]) -> None:
    """A loosely worded question that names nothing of its own is more likely about the write than for a new read."""
    for reading in readings:
        is_loose = reading.left_over and not any(request.has(fact.start) for fact in reading.used)
        if reading.chain.made and is_loose:
            raise Refusal(f"{request.text!r} may be about the result of {write.tool.name}. {STRONGER}")
