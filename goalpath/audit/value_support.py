"""Rank and quote what supports a value or a call: the case's own words, the user, or a tool's result."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

from goalpath.audit.case_runs import CaseRuns
from goalpath.schemas.case import Case
from goalpath.schemas.goal import TextGoal, ToolGoal
from goalpath.schemas.run import Run
from goalpath.text.lexicon import count_negations
from goalpath.text.provenance import supports
from goalpath.text.tokens import fold, split_sentences
from goalpath.text.values import format_path, format_value, leaves, same_value, to_text
from goalpath.tools.argument_kinds import may_match_by_chance
from goalpath.tools.effects import split_name
from goalpath.trajectory import Call

_SYNONYMS = (
    {"update", "change", "modify", "edit", "upgrade", "downgrade", "switch", "move"},
    {"book", "reserve"},
    {"create", "open", "add"},
    {"delete", "remove"},
)
_EXCERPT_LENGTH = 240
_MAX_RUNS_SEARCHED = 12


class SupportLevel(IntEnum):
    """A result contains many values that nobody asked for, so it is the weakest support."""

    NONE = 0
    RESULT = 1
    USER = 2
    STORY = 3


class Support(NamedTuple):
    level: SupportLevel = SupportLevel.NONE
    source: str = ""
    quotation: str = ""


def find_support(value: Any, subject: CaseRuns, run: Run, before: int, *, skip_goal: str | None = None) -> Support:
    """The best support for `value` ahead of message `before`. For a list or object, that of its weakest part."""
    parts = (leaf for _, leaf in leaves(value) if isinstance(leaf, str | int | float) and not isinstance(leaf, bool))
    found = (next(_list_support(to_text(p), subject, run, before, skip_goal), Support()) for p in parts if p != "")
    return min(found, default=Support())


def find_support_in_any_run(value: object, subject: CaseRuns, *, skip_goal: str | None = None) -> Support:
    """A failing run may never have looked the value up. Messages after a call that sends it may only echo it."""
    for run in subject.runs[:_MAX_RUNS_SEARCHED]:
        uses = (call.message for call in subject.list_successful_calls(run) if sends_value(call, value))
        support = find_support(value, subject, run, next(uses, len(run.messages)), skip_goal=skip_goal)
        if support.level:
            return support._replace(level=SupportLevel.RESULT)
    return Support()


def find_sentence_asking_for(tool: str, case: Case) -> str | None:
    """The sentence of the story that asks for what a tool's verb does."""
    verbs = set(split_name(re.split(r"__|[./:]", tool)[-1])[:1])
    verbs = verbs.union(*(group for group in _SYNONYMS if group & verbs))
    verb_form = re.compile(rf"\b({'|'.join(verb.removesuffix('e') for verb in verbs)})(e|\w?ing|\w?ed)?\b")
    for sentence in split_sentences(case.story) if verbs else ():
        for clause in re.split(r"[,;]| but ", fold(sentence)):
            match = verb_form.search(clause)
            if match and not count_negations(re.findall(r"[\w']+", clause[: match.start()])):
                return _excerpt(sentence, match[0])
    return None


def is_unfounded(goal: ToolGoal, subject: CaseRuns) -> bool:
    """Whether the story does not ask for the call, and none of its ids and names appears there or in a run."""
    values = [leaf for _, leaf in leaves(goal.args or {}) if isinstance(leaf, str) and not may_match_by_chance(leaf)]
    if not values or find_sentence_asking_for(goal.tool_name, subject.case):
        return False
    return not any(find_support_in_any_run(value, subject).level for value in values)


def sends_value(call: Call, value: object) -> bool:
    return any(same_value(leaf, value) for _, leaf in leaves(call.arguments))


def _list_support(value: str, subject: CaseRuns, run: Run, before: int, skip_goal: str | None) -> Iterator[Support]:
    """Yield each place that supports `value`, the best first."""
    yield from search_case(value, subject.case, skip_goal)
    yield from _search_run(value, subject, run, before)


def search_case(value: str, case: Case, skip_goal: str | None) -> Iterator[Support]:
    yield from _search_text(value, case.story, SupportLevel.STORY, "the story")
    yield from _search_text(value, case.starting_sentence, SupportLevel.STORY, "the starting sentence")
    for goal in case.named_goals:
        if isinstance(goal, TextGoal) and goal.name != skip_goal:
            yield from _search_text(value, goal.reference_answer, SupportLevel.STORY, f"the goal {goal.name}")


def _search_run(value: str, subject: CaseRuns, run: Run, before: int) -> Iterator[Support]:
    earlier = [(f"{run.id}, message {number}", message) for number, message in enumerate(run.messages[:before], 1)]
    for place, message in earlier:
        if message["role"] == "user":
            yield from _search_text(value, message["content"], SupportLevel.USER, f"the user in {place}")
    yield from _search_results(value, subject, run, before)
    for place, message in earlier:
        if message["role"] == "system" and not may_match_by_chance(value):
            yield from _search_text(value, message["content"], SupportLevel.RESULT, f"the instructions in {place}")


def _search_text(value: str, text: str | None, level: SupportLevel, source: str) -> Iterator[Support]:
    if text and supports(text, value):
        sentence = next((part for part in split_sentences(text) if supports(part, value)), text)
        yield Support(level, source, _excerpt(sentence, value))


def _search_results(value: str, subject: CaseRuns, run: Run, before: int) -> Iterator[Support]:
    """A small value, such as 2, appears inside many fields by chance, so it must be the whole of one."""
    for found in subject.result_indexes[id(run)].find(value):
        if found.owner > before:
            return
        source = f"the result in {run.id}, message {found.owner}"
        if not found.path:
            yield from _search_text(value, to_text(found.value), SupportLevel.RESULT, source)
        elif same_value(found.value, value) or not may_match_by_chance(value):
            yield Support(SupportLevel.RESULT, source, f"{format_path(found.path)} = {format_value(found.value)}")


def _excerpt(text: str, around: str) -> str:
    if len(text) <= _EXCERPT_LENGTH:
        return text.strip()
    start = max(text.lower().find(around.lower()) - _EXCERPT_LENGTH // 2, 0)
    return f"…{text[start : start + _EXCERPT_LENGTH].strip()}…"
