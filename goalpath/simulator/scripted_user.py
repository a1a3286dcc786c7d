"""A user without a model, who says the case's recorded lines in the order in which the agent asks for them.

A line fits a question by the words of the question that it answered when it was recorded, and by the names of the
arguments that its values went into. Where nothing tells, the lines keep their order.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from typing import Any

from goalpath.schemas.case import Case
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.run import Message
from goalpath.simulator.agents.approvals import is_approval
from goalpath.simulator.incomplete_runs import find_last_question
from goalpath.simulator.live_messages import get_visible_text
from goalpath.simulator.users import SimulatedUser
from goalpath.text.lexicon import NO, YES, find_question_kinds, find_word_for_yes
from goalpath.text.negation import find_yes_or_no, list_words
from goalpath.text.provenance import supports
from goalpath.text.tokens import fold, split_sentences
from goalpath.text.values import leaves
from goalpath.tools.argument_kinds import content_words, is_filler, may_match_by_chance, split_last_key

_FITS = 0.5
"""The score from which a line is taken to answer a question."""
_SHORTEST_PART = 4
"""In letters, for a word that counts as a part of a longer one: "email" in "emailadresse"."""
_LONGEST_ANSWER = 100
_QUESTION_MARK = re.compile(r"[?？؟]")


@dataclass(eq=False)
class _Line:
    text: str
    cue: str
    """The end of what the agent had said before it."""
    fields: list[tuple[list[str], Any]]
    """The values that it is the first to give, each with the words of its argument's name."""
    times_said: int = 0

    @property
    def is_consent(self) -> bool:
        return not self.fields and is_approval(self.text)

    @property
    def is_short(self) -> bool:
        """A longer line usually builds on those before it, so it keeps its place."""
        return len(self.text) <= _LONGEST_ANSWER


class ScriptedUser(SimulatedUser):
    """`is_agent_waiting` tells whether the agent has asked something, goals remain, and it has done nothing wrong."""

    def __init__(self, case: Case, is_agent_waiting: Callable[[], bool]) -> None:
        self._opening, *self._lines = _read_script(case)
        self._spare_lines = list(case.goalpath.spare_prompts)
        self._values = [value for _, value in _list_arguments(case) if not may_match_by_chance(value)]
        self._is_agent_waiting = is_agent_waiting
        self._calls_at_consent: int | None = None

    def next_message(self, messages: Sequence[Message]) -> str | None:
        if not messages:
            return self._say([self._opening])
        reply = _find_last_reply(messages)
        left = [line for line in self._lines if not line.times_said]
        # An agent that asks as it did gets the very same conversation, which a cassette depends on.
        if same := [line for line in left if line.cue and _squeeze(reply).endswith(_squeeze(line.cue))]:
            return self._say(same[:1])
        if fitting := self._find_fitting(reply, left):
            return self._say(fitting)
        if find_last_question(messages) is None:
            return self._say(left[:1]) or None
        return self._answer_new_question(reply, left, messages)

    def _answer_new_question(self, reply: str, left: list[_Line], messages: Sequence[Message]) -> str | None:
        question = _extract_question(reply)
        closing_words = list_words(" ".join([question, *split_sentences(reply)[-1:]]))
        offers_choice = not (YES.isdisjoint(closing_words) or NO.isdisjoint(closing_words))
        is_closed = bool(_QUESTION_MARK.search(question)) and not find_question_kinds(list_words(question))
        is_proposal = offers_choice or (is_closed and self._mentions_values(reply))
        if is_proposal and not (left and self._answers_proposal(left[0])) and (yes := self._agree(left, messages)):
            return yes
        said = [line for line in (self._opening, *self._lines) if line.times_said == 1 and line.fields]
        has_news = any(not line.is_consent for line in left)
        if not has_news and (again := self._find_fitting(reply, said)) and self._is_agent_waiting():
            return self._say(again)
        if left:
            holds_consent = left[0].is_consent and left[0].is_short and not (offers_choice or is_closed)
            return self._say([line for line in left[1:2] if holds_consent and line.is_short] or left[:1])
        if self._spare_lines and self._is_agent_waiting():
            return self._spare_lines.pop(0)
        return self._agree(left, messages) if is_closed else None

    def _find_fitting(self, reply: str, lines: list[_Line]) -> list[_Line]:
        """The line that best answers the reply, and any other that gives a value for another part of its question."""
        cues = [_list_terms(_extract_question(line.cue)) for line in self._lines if line.cue and not line.is_consent]
        common = set.intersection(*cues) if len(cues) > 1 else set()
        asked = _list_terms(_extract_question(reply)) - common
        fits = [(line, *_measure_fit(line, asked, common, reply)) for line in lines]
        # The next line goes first whenever its own question is asked again, however well another fits.
        is_due = bool(lines) and _measure_share(_list_terms(_extract_question(lines[0].cue)) - common, asked) >= _FITS
        fits[:is_due] = [(line, inf, matched) for line, _, matched in fits[:is_due]]
        chosen: list[_Line] = []
        for line, score, matched in sorted(fits, key=lambda fit: -fit[1]):
            is_in_turn = line is lines[0] or (line.is_short and not line.is_consent)
            adds_a_value = not chosen or (chosen[0].fields and line.fields and matched and matched <= asked)
            if score >= _FITS and is_in_turn and adds_a_value:
                chosen.append(line)
                asked -= matched
        return [line for line in lines if line in chosen]

    def _answers_proposal(self, line: _Line) -> bool:
        """The recorded user may have declined or changed what was proposed, which no consent must skip."""
        return (
            not line.is_short
            or find_yes_or_no(line.text) is not None
            or (bool(line.cue) and _asks_about(line.cue, self._values))
        )

    def _mentions_values(self, reply: str) -> bool:
        return any(supports(reply, value) for value in self._values)

    def _agree(self, left: list[_Line], messages: Sequence[Message]) -> str | None:
        """Agree in the recorded words if there are any. Never twice, unless the agent has acted in between."""
        calls = sum("tool_calls" in message for message in messages)
        if calls == self._calls_at_consent or not self._is_agent_waiting():
            return None
        self._calls_at_consent = calls
        if recorded := [line for line in left if line.is_consent]:
            return self._say(recorded[:1])
        if self._spare_lines and is_approval(self._spare_lines[0]):
            return self._spare_lines.pop(0)
        words = list_words(" ".join(get_visible_text(message) for message in messages))
        return f"{find_word_for_yes(words).capitalize()}."

    def _say(self, lines: list[_Line]) -> str:
        for line in lines:
            line.times_said += 1
        return "\n".join(line.text for line in lines)


def _read_script(case: Case) -> Iterator[_Line]:
    arguments = _list_arguments(case)
    for text in (case.starting_sentence or "", *(case.user_prompts or ())):
        fields = [(words, value) for words, value in arguments if supports(text, value)]
        arguments = [argument for argument in arguments if argument not in fields]
        # A case of format 1 has the question only in its story.
        in_story = re.search(rf'When asked "(.*)", you say: "{re.escape(text.strip())}"', case.story)
        yield _Line(text, case.goalpath.asked.get(text) or (in_story[1] if in_story else ""), fields)


def _list_arguments(case: Case) -> list[tuple[list[str], Any]]:
    goals = (goal for goal in case.named_goals if isinstance(goal, ToolGoal))
    found = (leaf for goal in goals for leaf in leaves(goal.args or {}))
    return [(split_last_key(path), value) for path, value in found if not is_filler(value)]


def _measure_fit(line: _Line, asked: set[str], common: set[str], reply: str) -> tuple[float, set[str]]:
    """The share of its cue that is asked again, plus that of an argument's name; and the words that matched.

    Long words count for more, since a language's frequent words are short. A value that the agent states is not asked.
    """
    if line.fields and all(supports(reply, value) for _, value in line.fields):
        return 0, set()
    cue = _list_terms(_extract_question(line.cue)) - common
    names = [_list_terms(" ".join(words)) for words, value in line.fields if not supports(reply, value)]
    score = _measure_share(cue, asked) + max((_measure_share(name, asked) for name in names), default=0)
    return score, {word for word in asked if any(_is_same_term(word, term) for term in cue.union(*names))}


def _measure_share(terms: set[str], asked: set[str]) -> float:
    matched = (term for term in terms if any(_is_same_term(term, word) for word in asked))
    return sum(len(term) ** 2 for term in matched) / max(sum(len(term) ** 2 for term in terms), 1)


def _is_same_term(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    return shorter == longer or (len(shorter) >= _SHORTEST_PART and longer.startswith(shorter))


def _list_terms(text: str) -> set[str]:
    """The words of a text. A script without spaces has a token for each character, so those are taken in pairs."""
    words = [word for word in content_words(re.sub(r"(?<=[^\W\d])-(?=[^\W\d])", "", text)) if word.isalpha()]
    return {word for word in words if len(word) > 1} | {a + b for a, b in pairwise(words) if len(a) == len(b) == 1}


def _extract_question(text: str) -> str:
    """The sentences that have a question mark, or else the last one."""
    sentences = split_sentences(text)
    return " ".join([sentence for sentence in sentences if _QUESTION_MARK.search(sentence)] or sentences[-1:])


def _squeeze(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _asks_about(cue: str, values: Sequence[Any]) -> bool:
    return not find_question_kinds(list_words(_extract_question(cue))) and any(supports(cue, value) for value in values)


def _find_last_reply(messages: Sequence[Message]) -> str:
    for message in reversed(messages):
        if text := get_visible_text(message):
            return text if message["role"] == "assistant" else ""
    return ""
