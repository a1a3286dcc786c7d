"""Where a value could have come from: the case's own words, the user, or a tool's result."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

from goalpath.audit.hearing import Hearing
from goalpath.distill.kinds import is_small
from goalpath.schemas.case import Case
from goalpath.schemas.goal import TextGoal, ToolGoal
from goalpath.schemas.run import Run
from goalpath.text.dates import MONTHS, find_dates
from goalpath.text.folding import fold
from goalpath.text.keywords import mentions
from goalpath.text.values import dotted, leaves, parse, same, shown, spelled
from goalpath.tools.effects import words_of
from goalpath.trajectory import Call

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+|(?<=[。！？])")
_DENIAL = re.compile(r"\b(not|never|no|without|cannot)\b|n't\b")
_SAME_ACT = (
    {"update", "change", "modify", "edit", "upgrade", "downgrade", "switch", "move"},
    {"book", "reserve"},
    {"create", "open", "add"},
    {"delete", "remove"},
)
_EXCERPT = 240
_RUNS_SEARCHED = 12


class Weight(IntEnum):
    """A result holds many values that nobody asked for, so it says the least."""

    NONE = 0
    RESULT = 1
    USER = 2
    STORY = 3


class Witness(NamedTuple):
    weight: Weight
    source: str = ""
    text: str = ""


def witness_of(value: Any, case: Case, run: Run, before: int) -> Witness:
    """The weightiest place that holds `value` ahead of a message. For a list or object, that of its weakest part."""
    parts = [leaf for _, leaf in leaves(value) if isinstance(leaf, str | int | float) and not isinstance(leaf, bool)]
    found = (next(_witnesses(spelled(part), case, run, before), Witness(Weight.NONE)) for part in parts if part != "")
    return min(found, default=Witness(Weight.NONE))


def witness_in_any_run(hearing: Hearing, case: Case, value: object) -> Witness:
    """A run that went wrong may never have looked the label's value up. What follows its use may only echo it."""
    for run in hearing.runs[:_RUNS_SEARCHED]:
        uses = (call.message for call in hearing.successful_calls(run) if _sends(call, value))
        if (witness := witness_of(value, case, run, next(uses, len(run.messages)))).weight:
            return witness._replace(weight=Weight.RESULT)
    return Witness(Weight.NONE)


def request_for(tool: str, case: Case) -> str | None:
    """The sentence of the story that asks for what a tool's verb does."""
    verbs = set(words_of(re.split(r"__|[./:]", tool)[-1])[:1])
    verbs = verbs.union(*(group for group in _SAME_ACT if group & verbs))
    asking = re.compile(rf"\b({'|'.join(verb.removesuffix('e') for verb in verbs)})(e|\w?ing|\w?ed)?\b")
    for sentence in _SENTENCE_END.split(case.story) if verbs else ():
        for clause in re.split(r"[,;]| but ", fold(sentence)):
            if (match := asking.search(clause)) and not _DENIAL.search(clause[: match.start()]):
                return _excerpt(sentence, match[0])
    return None


def is_baseless(goal: ToolGoal, hearing: Hearing) -> bool:
    """The story does not ask for the call, and none of its ids and names stands there or in a run."""
    values = [leaf for _, leaf in leaves(goal.args or {}) if isinstance(leaf, str) and not is_small(leaf)]
    if not values or request_for(goal.tool_name, hearing.case):
        return False
    return not any(witness_in_any_run(hearing, hearing.case, value).weight for value in values)


def _sends(call: Call, value: object) -> bool:
    return any(same(leaf, value) for _, leaf in leaves(call.arguments))


def _witnesses(value: str, case: Case, run: Run, before: int) -> Iterator[Witness]:
    forms = _forms(value)
    own = [("the story", case.story), ("the starting sentence", case.starting_sentence)]
    own += [(f"the goal {goal.name}", goal.response) for goal in case.named_goals if isinstance(goal, TextGoal)]
    for source, text in own:
        yield from _in_prose(forms, text, Weight.STORY, source)
    earlier = [(f"{run.id}, message {number}", message) for number, message in enumerate(run.messages[:before], 1)]
    for place, message in earlier:
        if message["role"] == "user":
            yield from _in_prose(forms, message["content"], Weight.USER, f"the user in {place}")
    for place, message in earlier:
        if message["role"] == "tool":
            yield from _in_result(forms, parse(message["content"] or ""), f"the result in {place}")
    for place, message in earlier:
        if message["role"] == "system" and not is_small(value):
            yield from _in_prose(forms, message["content"], Weight.RESULT, f"the instructions in {place}")


def _forms(value: str) -> list[str]:
    """People write `basic_economy` with a space, and a date without its year."""
    forms = [value, value.replace("_", " ")]
    spans = find_dates(fold(value))
    if len(spans) == 1 and (spans[0].start, spans[0].end) == (0, len(value)) and (day := spans[0].readings[0]).day:
        forms.append(f"{MONTHS[day.month - 1]} {day.day}")
    return list(dict.fromkeys(forms))


def _in_prose(forms: list[str], text: str | None, weight: Weight, source: str) -> Iterator[Witness]:
    for form in forms:
        if text and mentions(text, form):
            sentence = next((part for part in _SENTENCE_END.split(text) if mentions(part, form)), text)
            yield Witness(weight, source, _excerpt(sentence, form))


def _in_result(forms: list[str], result: Any, source: str) -> Iterator[Witness]:
    value = forms[0]
    for path, leaf in leaves(result):
        if not path:
            yield from _in_prose(forms, spelled(leaf), Weight.RESULT, source)
        elif same(leaf, value) or (not is_small(value) and (value in path or mentions(spelled(leaf), value))):
            yield Witness(Weight.RESULT, source, f"{dotted(path)} = {shown(leaf)}")


def _excerpt(text: str, around: str) -> str:
    if len(text) <= _EXCERPT:
        return text.strip()
    start = max(text.lower().find(around.lower()) - _EXCERPT // 2, 0)
    return f"…{text[start : start + _EXCERPT].strip()}…"
