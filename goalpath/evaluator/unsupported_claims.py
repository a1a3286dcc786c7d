"""Claims in replies that the run does not support: an invented id or amount, or the wrong outcome of a write."""

import re
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from itertools import filterfalse, pairwise
from typing import NamedTuple

from goalpath.evaluator.agent_context import AgentContext
from goalpath.text.amounts import AmountChecker
from goalpath.text.keywords import shorten
from goalpath.text.negation import is_negative, list_words, reports_failure, reports_success, split_clauses
from goalpath.text.tokens import split_sentences
from goalpath.text.values import leaves
from goalpath.tools.effects import guess_effect, split_name
from goalpath.trajectory import Call, Event, Reply

_CODE = re.compile(r"(?<![\w$€£¥₹.,/+-])(?:[A-Za-z0-9]+[-_])*[A-Za-z0-9]*\d{3}[\w-]*(?![\w/]|[.,:]\d)", re.ASCII)
_BOOKING_CODE = re.compile(
    r"""(?<![\w-])(?:
        (?=[A-Z\d]*\d[A-Z]+\d)(?!\d+X\d+|PT?\d+[DHM])[A-Z\d]{6,10}
      | [a-z]{2,5}_(?=[A-Za-z]*\d+[A-Za-z]+\d)[A-Za-z\d]{6,40}
    )(?![\w:-])""",
    re.VERBOSE,
)
"""Such as K7Q2MD and re_5Tz77QaB. Model names look alike, so these count only in the reply to a write."""
_SHORT_CODE = re.compile(r"(?<![\w-])(?=[A-Z]+\d+[A-Z])[A-Z\d]{5,12}(?![\w:-])")
"""Such as HB82KP. It counts only if the write returned a code of the same length."""
_THREE_DIGITS = re.compile(r"\d{3}")
_LETTER_THEN_DIGIT = re.compile(r"[A-Za-z][-_]?\d")
_LONGEST_NUMBER = 5
"""In digits. A longer run of bare digits is an id."""
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d")
_REPEATED_DIGITS = re.compile(r"(\d)\1{3}\d?$")
_COUNTED_DIGITS = re.compile(r"0*(?:123|987)")


class Claim(NamedTuple):
    reply: Reply
    text: str
    """The id, the amount or the sentence, as the reply writes it."""
    problem: str
    """Completes a sentence that starts with the reply."""
    is_value: bool = True
    """False for the outcome of a write."""


def find_unsupported_values(
    events: Sequence[Event], context: AgentContext, known: Collection[str], written: Container[Event]
) -> Iterator[Claim]:
    """The ids and amounts that have no source. An amount may also be computed from numbers that have one."""
    sent = "\n".join(event.raw_arguments for event in events if isinstance(event, Call))
    sources = "\n".join([context.text, sent.lower(), *(text.lower() for text in known)])
    amounts = AmountChecker(sources)
    for before, reply in pairwise([None, *events]):
        if not isinstance(reply, Reply):
            continue
        said = shorten(reply.text)
        # Most words have no digit, and finding those that have one is quicker than trying `_CODE` on each.
        words = " ".join(filter(_THREE_DIGITS.search, filterfalse(str.isalpha, said.split())))
        follows_write = before in written
        unknown = (code for code in dict.fromkeys(_CODE.findall(words)) if code.lower() not in sources)
        invented = [code for code in unknown if _is_invented_id(code, sources, context, follows_write=follows_write)]
        if follows_write:
            codes = [*_BOOKING_CODE.findall(said), *_list_lookalikes(said, before)]
            unknown = (code for code in codes if code.lower() not in sources)
            invented += [code for code in unknown if code.lower() not in sources.replace(" ", "")]
        for code in dict.fromkeys(invented):
            yield Claim(reply, code, f"states {code}, which no result and no turn of the user contains")
        for amount in amounts.find_unsupported(said):
            yield Claim(reply, amount, f"states {amount}, which is in no result and does not follow from them")


def _list_lookalikes(reply: str, write: Event | None) -> list[str]:
    """The codes in a reply that look like one which the write returned, and which the reply leaves out."""
    if not (isinstance(write, Call) and (codes := _SHORT_CODE.findall(reply))):
        return []
    values = (leaf for _, leaf in leaves(write.value) if isinstance(leaf, str))
    lengths = {len(value) for value in values if _SHORT_CODE.fullmatch(value) and value not in reply}
    return [code for code in codes if len(code) in lengths]


def _is_invented_id(code: str, sources: str, context: AgentContext, *, follows_write: bool) -> bool:
    """An example of a format, such as W0000000, is not a claim. Nor is a known number with a prefix added.

    Straight after a write, W123456 is no example, but what a model makes up for the reference.
    """
    is_id = len(code) > _LONGEST_NUMBER if code.isdigit() else bool(_LETTER_THEN_DIGIT.search(code))
    digits = max(re.findall(r"\d+", code), key=len)
    is_example = _REPEATED_DIGITS.search(digits) or (not follows_write and _COUNTED_DIGITS.match(digits))
    if not is_id or _TIMESTAMP.match(code) or is_example or sum(map(str.isdigit, code)) < 4:
        return False
    number = r"\W?".join(re.findall(r"\d{3,}", code)).lstrip("0")
    return not re.search(rf"(?<![1-9]){number}(?!\d)", sources) and not context.supports(code)


def find_wrong_outcomes(events: Sequence[Event], writes: Mapping[Call, bool], failed: set[Call]) -> Iterator[Claim]:
    """The replies that call a successful write a failure, or a failed one a success.

    Only the reply that ends a series of calls counts, and only if it says nothing the other way: one that reports both
    a success and a failure may be right about each.
    """
    calls: list[Call] = []
    for event, following in zip(events, [*events[1:], None], strict=False):
        if isinstance(event, Call):
            calls.append(event)
        elif not (isinstance(following, Call) and following.message == event.message):
            if made := [call for call in calls if call in writes]:
                yield from _check_outcome(event, made, has_failure=any(call in failed for call in calls), writes=writes)
            calls = []


def _check_outcome(
    reply: Reply, made: list[Call], *, has_failure: bool, writes: Mapping[Call, bool]
) -> Iterator[Claim]:
    action = {word for call in made for word in split_name(call.tool)}
    opening = next(iter(split_sentences(reply.text[:1000])), "")
    if not has_failure and any(map(reports_failure, split_clauses(opening))):
        clauses, verbs = list(split_clauses(reply.text)), {guess_effect(call.tool).verb for call in made}
        # "I cannot replace the tablet. The refund is on its way" refuses something else.
        is_other = verbs.isdisjoint(list_words(opening)) and any(verbs & {*c} and not is_negative(c) for c in clauses)
        if not (is_other or _states_new_id(reply, made)) and not any(
            reports_success(clause, action) for clause in clauses
        ):
            yield Claim(reply, opening, f"reports a failure, but {made[-1].tool} succeeded", is_value=False)
    elif not any(writes[call] for call in made):
        clauses = list(split_clauses(reply.text))
        if any(reports_success(clause, action) for clause in clauses) and not any(map(is_negative, clauses)):
            yield Claim(reply, opening, f"reports a success, but {made[-1].tool} failed", is_value=False)


def _states_new_id(reply: Reply, made: list[Call]) -> bool:
    """Whether a reply passes on an id that a write returned, which only a success gives."""
    new = (leaf for call in made for _, leaf in leaves(call.value) if str(leaf) not in call.raw_arguments)
    return any(isinstance(leaf, str) and _LETTER_THEN_DIGIT.search(leaf) and leaf in reply.text for leaf in new)
