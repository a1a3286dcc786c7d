"""A case, and the difference between two, in words."""

import json
from collections.abc import Iterator
from typing import Any

from goalpath.versions.entries import Label, digest

_ABSENT: Any = object()
_SAID_IN_HEADLINE = ("type", "name", "tool_name", "args", "keywords")


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def case_lines(case: Label) -> list[str]:
    lines = [f"Story: {case['story']}"]
    for name, goal in _goals(case).items():
        lines.append(f"{name}: {goal.get('tool_name') or goal['type']}")
        lines += [f"  {key} = {as_json(value)}" for key, value in (goal.get("args") or {}).items()]
        rest = {key: value for key, value in goal.items() if key not in _SAID_IN_HEADLINE[:4]}
        lines += [f"  {key}: {as_json(value)}" for key, value in rest.items() if value]
    lines += [f"{first} → {later}" for first, later in _edges(case)]
    rules = case.get("goalpath", {}).items()
    return lines + [f"{key}: {as_json(value)}" for key, value in rules if value and key != "format_version"]


def describe_case_change(before: Label, after: Label) -> list[str]:
    """The same change gets the same words, whatever else the case holds."""
    old, new = _goals(before), _goals(after)
    lines = [f"remove the goal {name}: {_headline(goal)}" for name, goal in old.items() if name not in new]
    lines += [f"add the goal {_headline(goal)}" for name, goal in new.items() if name not in old]
    for name in (name for name in old if name in new):
        lines += [f"{name}: {line.removeprefix('args.')}" for line in differences(old[name], new[name])]
    old_edges, new_edges = _edges(before), _edges(after)
    lines += [f"remove the edge {a} → {b}" for a, b in old_edges if (a, b) not in new_edges and a in new and b in new]
    lines += [f"add the edge {a} → {b}" for a, b in new_edges if (a, b) not in old_edges]
    apart = {"goals": None, "goal_details": None}
    return lines + list(differences(before | apart, after | apart))


def differences(old: Any, new: Any, place: str = "") -> Iterator[str]:
    """A line for each place where two JSON values differ."""
    inside = f"{place}." if place else ""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key, _ABSENT), new.get(key, _ABSENT), f"{inside}{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(pair[0], pair[1], f"{inside}{index}")
    elif old is _ABSENT:
        yield f"{place} is added as {as_json(new)}"
    elif new is _ABSENT:
        yield f"{place} is removed (it was {as_json(old)})"
    elif digest(old) != digest(new):
        yield f"{place} {as_json(old)} → {as_json(new)}"


def _goals(case: Label) -> dict[str, dict[str, Any]]:
    return {goal.get("name") or f"assertion {place}": goal for place, goal in enumerate(case["goal_details"], 1)}


def _edges(case: Label) -> list[tuple[str, str]]:
    return [(first, later) for first, laters in case["goals"].items() for later in laters or ()]


def _headline(goal: dict[str, Any]) -> str:
    if "tool_name" not in goal:
        return f"{goal['type']} {as_json(goal.get('keywords') or goal.get('check') or goal.get('identifier') or [])}"
    free = goal.get("arg_matching") or {}
    arguments = sorted((goal.get("args") or {}).items())
    listed = (f"{key}={'…' if free.get(key) == 'ignore' else as_json(value)}" for key, value in arguments)
    rules = {key: value for key, value in goal.items() if key not in _SAID_IN_HEADLINE and value}
    return f"{goal['tool_name']}({', '.join(listed)})" + (f" with {as_json(rules)}" if rules else "")
