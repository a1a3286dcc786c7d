"""Small changes to the JSON of a case. Each returns a copy in which all else is as it was."""

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from itertools import count
from typing import Any

from goalpath.evaluator.expected import spellings
from goalpath.schemas.matcher import Matcher
from goalpath.schemas.verdict import Difference
from goalpath.text.values import Path, dotted, spelled
from goalpath.versions.entries import Label


def goal_in(case: Label, name: str) -> dict[str, Any]:
    goals: list[dict[str, Any]] = case["goal_details"]
    return next(goal for goal in goals if goal.get("name") == name)


def path_in(value: Any, place: str) -> Path:
    """The steps of a dotted place. A key may have dots of its own, and the last step need not exist."""
    step, _, rest = place.partition(".")
    if isinstance(value, list) and step.isdecimal():
        index = int(step)
        return (index, *path_in(value[index], rest)) if rest and index < len(value) else (index,)
    if isinstance(value, dict) and place not in value:
        for key in value:
            if place.startswith(f"{key}."):
                return (key, *path_in(value[key], place[len(key) + 1 :]))
    return (place,)


def value_at(value: Any, path: Path) -> Any:
    for step in path:
        value = value[step]
    return value


def with_arguments(case: Label, name: str, differences: Iterable[Difference]) -> Label:
    """The goal wants what a call has, wherever the two differ."""
    case = deepcopy(case)
    goal = goal_in(case, name)
    args = goal["args"] = goal.get("args") or {}
    paths = [(path_in(args, difference.path), difference) for difference in differences]
    places = [(value_at(args, path[:-1]), path, difference) for path, difference in paths]
    for holder, path, difference in places:
        _drop_matcher(goal, path)
        if difference.kind == "extra" and isinstance(holder, list):
            holder.insert(int(path[-1]), difference.actual)
        elif difference.kind != "missing":
            holder[path[-1]] = difference.actual
    # From the back, so that taking an item out of a list moves none that is still to go.
    for holder, path, difference in reversed(places):
        if difference.kind == "missing" and (isinstance(holder, list) or path[-1] in holder):
            del holder[path[-1]]
    return case


def _drop_matcher(goal: dict[str, Any], path: Path) -> None:
    """A rule that does not look at the value in `args` would hide the new one."""
    matchers = goal.get("goalpath", {}).get("matchers", {})
    for place in spellings(path):
        if place in matchers and not (matchers[place].get("exact") or matchers[place].get("tolerance") is not None):
            del matchers[place]
            (goal.get("arg_matching") or {}).pop(place, None)


def with_free_arguments(case: Label, name: str, rules: Mapping[Path, Matcher | None]) -> Label:
    """The goal ignores these arguments, or binds those that have a matcher."""
    case = deepcopy(case)
    goal = goal_in(case, name)
    goal["arg_matching"] = (goal.get("arg_matching") or {}) | {dotted(path): "ignore" for path in rules}
    for path, matcher in rules.items():
        if matcher:
            matchers = goal.setdefault("goalpath", {}).setdefault("matchers", {})
            matchers[dotted(path)] = matcher.model_dump(mode="json", exclude_none=True)
    return case


def with_keywords(case: Label, name: str, keywords: Iterable[Any]) -> Label:
    case = deepcopy(case)
    goal_in(case, name)["keywords"] = list(keywords)
    return case


def with_keyword_replaced(case: Label, name: str, old: Any, new: str) -> Label:
    """In the goal's `response` too, which a judge holds replies to."""
    case = with_keywords(case, name, (new if word == old else word for word in goal_in(case, name)["keywords"]))
    goal = goal_in(case, name)
    if goal.get("response"):
        whole = rf"(?<![\w.,-]){re.escape(spelled(old))}(?![\w-]|[.,]\d)"
        goal["response"] = re.sub(whole, lambda _: new, goal["response"])
    return case


def with_goal(case: Label, tool: str, args: dict[str, Any]) -> tuple[Label, str]:
    """Also returns the new goal's name."""
    case = deepcopy(case)
    taken = {goal.get("name") for goal in case["goal_details"]}
    name = next(name for number in count(1) if (name := f"{tool}-{number}") not in taken)
    calls = [place for place, goal in enumerate(case["goal_details"], 1) if "tool_name" in goal]
    goal = {"type": "tool_call", "name": name, "tool_name": tool, "args": deepcopy(args)}
    case["goal_details"].insert(max(calls, default=0), goal)
    case["goals"][name] = []
    return case, name


def without_goal(case: Label, name: str) -> Label:
    """What had to come before the goal still comes before what had to follow it."""
    case = deepcopy(case)
    case["goal_details"].remove(goal_in(case, name))
    followers = case["goals"].pop(name, None) or []
    for first, laters in case["goals"].items():
        if name in (laters or ()):
            case["goals"][first] = [later for later in dict.fromkeys([*laters, *followers]) if later != name]
    for follower in followers:
        case["goals"].setdefault(follower, [])
    return case


def with_edge(case: Label, first: str, later: str) -> Label:
    case = deepcopy(case)
    case["goals"][first] = [*(case["goals"].get(first) or ()), later]
    return case


def without_edge(case: Label, first: str, later: str) -> Label:
    case = deepcopy(case)
    case["goals"][first] = [name for name in case["goals"][first] if name != later]
    case["goals"].setdefault(later, [])
    return case
