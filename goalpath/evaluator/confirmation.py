"""Whether the user confirmed a write. One rule serves both the recording and the runs that are scored.

A write is confirmed if the agent spoke, the user answered, and that answer gave nothing new to the calls from there to
the write. An answer that gives an id or an address is information, not consent, however it is worded.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

from goalpath.schemas.run import Message
from goalpath.text.keywords import shorten
from goalpath.text.lexicon import ASSENTS, FURTHER, NO, PAUSES
from goalpath.text.negation import find_yes_or_no, is_negative, list_words, split_clauses, stems
from goalpath.text.provenance import ValueIndex, supports
from goalpath.text.tokens import split_sentences
from goalpath.text.values import leaves, to_text
from goalpath.tools.argument_kinds import is_filler, list_distinctive_values
from goalpath.tools.effects import guess_effect
from goalpath.trajectory import Call, Event, Reply

_LONGEST_REFUSAL = 6
"""In words. A longer answer that starts with "no" may answer another question: "No, those two are all that I want"."""


class Confirmations:
    """The confirmations in one run."""

    def __init__(self, messages: Sequence[Message], events: Sequence[Event]) -> None:
        self._messages = messages
        self._events = events
        self._times = [event.message for event in events]
        self._turns = [
            n for n, message in enumerate(messages) if message["role"] == "user" and not message.get("internal")
        ]
        self._first_informed: dict[int, int | None] = {}

    def find_turn(self, write: Call) -> int | None:
        """The message in which the user confirmed `write`, if they did."""
        position = bisect_left(self._turns, write.message) - 1
        if position < 1:
            return None
        turn, text = self._turns[position], self._text(self._turns[position])
        if not any(isinstance(event, Reply) for event in self._between(self._turns[position - 1], turn)):
            return None
        if self._withholds_consent(turn, write):
            return None
        if turn not in self._first_informed:
            self._first_informed[turn] = self._find_first_informed_call(position)
        informed = self._first_informed[turn]
        if informed is None or informed > write.message:
            return turn
        # "Yes, and send it to this address" agrees to a proposal, although it adds to it.
        return turn if find_yes_or_no(text) == "yes" and self.was_proposed(write, turn) else None

    def was_proposed(self, write: Call, turn: int) -> bool:
        """Whether what the agent said last before a turn of the user has one of the write's values."""
        proposal = shorten(self.find_proposal(turn))
        return any(supports(proposal, value) for value in list_distinctive_values(write.arguments))

    def find_proposal(self, turn: int) -> str:
        """What the agent said last before a turn of the user."""
        before = reversed(self._events[: bisect_left(self._times, turn)])
        return next((event.text for event in before if isinstance(event, Reply)), "")

    def _withholds_consent(self, turn: int, write: Call) -> bool:
        """Whether a turn opens with a no or a "wait", and does not go on to agree, as "No, go ahead" does."""
        text = self._text(turn)
        first, *later = list(split_clauses(text[:1000])) or [[]]
        is_pause = bool(first) and first[0] in PAUSES
        if not (is_pause or find_yes_or_no(text) == "no"):
            return False
        if any(not ASSENTS.isdisjoint(clause) and not is_negative(clause) for clause in later):
            return False
        after_no = later if not NO.isdisjoint(first) else later[1:]
        if is_pause or len(list_words(text)) <= _LONGEST_REFUSAL or any(map(is_negative, after_no)):
            return True
        verb = stems([guess_effect(write.tool).verb])
        orders_write = any(stems(clause) & verb for clause in later)
        return not (orders_write or _asks_something_else(self.find_proposal(turn)))

    def _text(self, message: int) -> str:
        return self._messages[message]["content"] or ""

    def _between(self, start: int, end: int) -> Sequence[Event]:
        return self._events[bisect_left(self._times, start) : bisect_left(self._times, end)]

    @cached_property
    def _dialogue(self) -> ValueIndex[int]:
        replies = (event.message for event in self._events if isinstance(event, Reply))
        return ValueIndex((message, self._text(message)) for message in sorted([*self._turns, *replies]))

    def _find_first_informed_call(self, position: int) -> int | None:
        """The first message after a turn with a call that uses a value which this turn brought into the dialogue."""
        turn = self._turns[position]
        end = self._turns[position + 1] if position + 1 < len(self._turns) else len(self._messages)
        for call in (event for event in self._between(turn, end) if isinstance(event, Call)):
            for _, value in leaves(call.arguments or {}):
                is_value = not is_filler(value) and any(map(str.isalnum, to_text(value)))
                if is_value and supports(self._text(turn), value) and not self._was_said(value, turn):
                    return call.message
        return None

    def _was_said(self, value: object, before: int) -> bool:
        return next((found.owner < before for found in self._dialogue.find(value)), False)


def _asks_something_else(proposal: str) -> bool:
    """As "Anything else before I cancel it?" does, and a reply with several questions."""
    sentences = split_sentences(shorten(proposal))
    questions = [sentence for sentence in sentences if "?" in sentence or "？" in sentence]
    return len(questions) > 1 or not FURTHER.isdisjoint(list_words(" ".join(questions + sentences[-1:])))
