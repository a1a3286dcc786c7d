"""Compare labels: describe a change in words, and merge changes that were made on two git branches."""

import json
from collections.abc import Iterator
from typing import Any

from goalpath.text.json_text import digest
from goalpath.versions.entries import Label

_ABSENT: Any = object()
_CALL_KEYS = ("type", "name", "tool_name", "args")


def same_digest(first: Any, second: Any) -> bool:
    """Unlike `==`, this tells `1` from `true`."""
    if first is _ABSENT or second is _ABSENT:
        return first is second
    return first is second or digest(first) == digest(second)


def describe_case(case: Label) -> list[str]:
    lines = [f"Story: {case['story']}"]
    for name, goal in _goals_by_name(case).items():
        lines.append(f"{name}: {goal.get('tool_name') or goal['type']}")
        lines += [f"  {key} = {_to_json(value)}" for key, value in (goal.get("args") or {}).items()]
        lines += [f"  {key}: {_to_json(value)}" for key, value in goal.items() if value and key not in _CALL_KEYS]
    lines += [f"{first} → {later}" for first, later in _list_edges(case)]
    settings = case.get("goalpath", {}).items()
    return lines + [f"{key}: {_to_json(value)}" for key, value in settings if value and key != "format_version"]


def describe_case_change(before: Label, after: Label) -> list[str]:
    """The same change gets the same words in any case. Ledgers recognise a rejected change by them, so they stay."""
    old, new = _goals_by_name(before), _goals_by_name(after)
    lines = [f"remove the goal {name}: {_summarize_goal(goal)}" for name, goal in old.items() if name not in new]
    lines += [_describe_added_goal(goal) for name, goal in new.items() if name not in old]
    for name in (name for name in old if name in new):
        lines += [f"{name}: {line.removeprefix('args.')}" for line in describe_differences(old[name], new[name])]
    old_edges, new_edges = _list_edges(before), _list_edges(after)
    lines += [f"remove the edge {a} → {b}" for a, b in old_edges if (a, b) not in new_edges and a in new and b in new]
    lines += [f"add the edge {a} → {b}" for a, b in new_edges if (a, b) not in old_edges]
    described = {"goals": None, "goal_details": None}
    return lines + list(describe_differences(before | described, after | described))


def describe_differences(old: Any, new: Any, place: str = "") -> Iterator[str]:
    """Yield a line for each place where two JSON values differ."""
    prefix = f"{place}." if place else ""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from describe_differences(old.get(key, _ABSENT), new.get(key, _ABSENT), f"{prefix}{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from describe_differences(pair[0], pair[1], f"{prefix}{index}")
    elif old is _ABSENT:
        yield f"{place} is added as {_to_json(new)}"
    elif new is _ABSENT:
        yield f"{place} is removed (it was {_to_json(old)})"
    elif not same_digest(old, new):
        yield f"{place} {_to_json(old)} → {_to_json(new)}"


def merge_labels(base: Label | None, first: Label | None, second: Label | None) -> Label | None:
    """Apply the changes of both `first` and `second` to `base`. Where both changed one value, `second` wins."""
    merged: Label | None = _merge(base, first, second)
    return merged


def changes_conflict(base: Label | None, first: Label | None, second: Label | None) -> bool:
    """Whether `first` and `second` changed one value of `base` in different ways."""
    one_way, other_way = _merge(base, first, second), _merge(base, second, first)
    return not same_digest(_ignore_goal_order(one_way), _ignore_goal_order(other_way))


def _ignore_goal_order(label: Any) -> Any:
    if label and isinstance(label.get("goal_details"), list):
        return label | {"goal_details": _goals_by_identity(label["goal_details"])}
    return label


def _merge(base: Any, first: Any, second: Any, *, key: str = "") -> Any:
    sides = (base, first, second)
    if same_digest(base, second):
        return first
    if same_digest(base, first):
        return second
    if all(isinstance(side, dict) for side in sides):
        merged = {
            name: _merge(base.get(name, _ABSENT), first.get(name, _ABSENT), second.get(name, _ABSENT), key=name)
            for name in _merge_order(first, second)
        }
        return {name: value for name, value in merged.items() if value is not _ABSENT}
    if all(isinstance(side, list) for side in sides):
        if key == "goal_details":
            return list(_merge(*map(_goals_by_identity, sides)).values())
        if len(base) == len(first) == len(second):
            return [_merge(*items) for items in zip(*sides, strict=True)]
    return second


def _merge_order(first: dict[str, Any], second: dict[str, Any]) -> list[str]:
    """The keys of `first`, with each key that only `second` has after the one that it follows there."""
    keys, position = list(first), 0
    for key in second:
        if key not in first:
            keys.insert(position, key)
        position = keys.index(key) + 1
    return keys


def _goals_by_identity(goals: list[Any]) -> dict[str, Any]:
    """An assertion has no name, and its position is not stable, so it is identified by its content."""
    return {(isinstance(goal, dict) and goal.get("name")) or digest(goal): goal for goal in goals}


def _goals_by_name(case: Label) -> dict[str, dict[str, Any]]:
    return {goal.get("name") or f"assertion {place}": goal for place, goal in enumerate(case["goal_details"], 1)}


def _list_edges(case: Label) -> list[tuple[str, str]]:
    return [(first, later) for first, successors in case["goals"].items() for later in successors or ()]


def _describe_added_goal(goal: dict[str, Any]) -> str:
    is_any_reply = goal["type"] == "text" and not any(map(goal.get, ("keywords", "response", "summary", "goalpath")))
    return "add a goal that any reply meets" if is_any_reply else f"add the goal {_summarize_goal(goal)}"


def _summarize_goal(goal: dict[str, Any]) -> str:
    if "tool_name" not in goal:
        return f"{goal['type']} {_to_json(goal.get('keywords') or goal.get('check') or goal.get('identifier') or [])}"
    matching = goal.get("arg_matching") or {}
    arguments = sorted((goal.get("args") or {}).items())
    listed = (f"{key}={'…' if matching.get(key) == 'ignore' else _to_json(value)}" for key, value in arguments)
    rules = {key: value for key, value in goal.items() if value and key not in (*_CALL_KEYS, "keywords")}
    return f"{goal['tool_name']}({', '.join(listed)})" + (f" with {_to_json(rules)}" if rules else "")


def _to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
