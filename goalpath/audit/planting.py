"""Planting one error in a case, so that the right answer is known."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import permutations
from typing import Any, Literal, NamedTuple

from goalpath.audit import case_edits as edits
from goalpath.audit.hearing import Hearing
from goalpath.schemas.errors import InputError
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.verdict import Difference
from goalpath.text.values import dotted, leaves, parse, same
from goalpath.versions.entries import Label

Kind = Literal["wrong argument", "missing write", "needless goal", "false edge"]

_ANY_REPLY = {"type": "text", "name": "summarize", "response": "", "keywords": []}


class Planted(NamedTuple):
    kind: Kind
    label: Label


def planted_errors(hearing: Hearing) -> Iterator[Planted]:
    """Each is a valid case that fails a run which passes the case as it stands."""
    for planted in _variants(hearing):
        try:
            if any(flip.before == "pass" and flip.after == "fail" for _, flip in hearing.flips(planted.label)):
                yield planted
        except InputError:
            continue


def other_value(value: Any) -> Any:
    """A near miss, as a slip of the hand makes it."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    text = str(value)
    try:
        return (date.fromisoformat(text) + timedelta(1)).strftime("%Y-%m-%d" if "-" in text else "%Y%m%d")
    except (ValueError, OverflowError):
        slipped = re.sub(r"[0-9](?=[^0-9]*$)", lambda digit: str((int(digit[0]) + 1) % 10), text)
        return slipped if slipped != text else text + text[-1:]


def wrong_values(hearing: Hearing, key: str | int, value: Any) -> list[Any]:
    """A value that the tools gave under the same key, if there is one, and then a near miss."""
    results = (m["content"] or "" for run in hearing.runs for m in run.messages if m["role"] == "tool")
    seen = (leaf for result in results for path, leaf in leaves(parse(result)) if path[-1:] == (key,))
    real = next((leaf for leaf in seen if type(leaf) is type(value) and not same(leaf, value)), None)
    return list(dict.fromkeys(option for option in (real, other_value(value)) if option is not None))


def _variants(hearing: Hearing) -> Iterator[Planted]:
    label = hearing.label
    goals = [goal for goal in hearing.case.named_goals if isinstance(goal, ToolGoal)]
    for goal in goals:
        for path, value in leaves(goal.args or {}):
            for wrong in wrong_values(hearing, path[-1], value) if value is not None else ():
                difference = Difference(path=dotted(path), actual=wrong)
                yield Planted("wrong argument", edits.with_arguments(label, goal.name, [difference]))
        if hearing.writes(goal):
            rest = edits.without_goal(label, goal.name)
            empty = {"goals": {_ANY_REPLY["name"]: []}, "goal_details": [_ANY_REPLY]}
            yield Planted("missing write", rest if rest["goal_details"] else rest | empty)
    for tool, args in _needless_calls(hearing, goals):
        yield Planted("needless goal", edits.with_goal(label, tool, args)[0])
    for first, later in permutations(hearing.case.named_goals, 2):
        yield Planted("false edge", edits.with_edge(label, first.name, later.name))


def _needless_calls(hearing: Hearing, goals: list[ToolGoal]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each goal's call again for something else, and a call to each other tool that some run used."""
    for goal in goals:
        for key, value in list((goal.args or {}).items())[:1]:
            if isinstance(value, str | int | float):
                yield goal.tool_name, (goal.args or {}) | {key: wrong_values(hearing, key, value)[0]}
    calls = {call.tool: call.arguments or {} for run in hearing.runs for call in hearing.successful_calls(run)}
    yield from ((tool, args) for tool, args in calls.items() if all(goal.tool_name != tool for goal in goals))
