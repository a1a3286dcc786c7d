"""Small changes to the JSON of a case. Each returns a copy in which everything else is as it was."""

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from itertools import count
from typing import Any

from goalpath.distill.goals import CaseData, GoalData
from goalpath.evaluator.arguments import path_spellings
from goalpath.schemas.matcher import Matcher
from goalpath.schemas.verdict import Difference
from goalpath.text.values import JsonPath, format_path, to_text


def find_goal(case: CaseData, name: str) -> GoalData:
    goals: list[GoalData] = case["goal_details"]
    return next(goal for goal in goals if goal.get("name") == name)


def parse_path(value: Any, place: str) -> JsonPath:
    """Split a dotted place in `value` into steps. A key may contain dots, and the last step need not exist."""
    step, _, rest = place.partition(".")
    if isinstance(value, list) and step.isdecimal():
        index = int(step)
        return (index, *parse_path(value[index], rest)) if rest and index < len(value) else (index,)
    if isinstance(value, dict) and place not in value:
        for key in value:
            if place.startswith(f"{key}."):
                return (key, *parse_path(value[key], place[len(key) + 1 :]))
    return (place,)


def value_at(value: Any, path: JsonPath) -> Any:
    for step in path:
        value = value[step]
    return value


def set_arguments(case: CaseData, name: str, differences: Iterable[Difference]) -> CaseData:
    """Make a goal expect what a call has, wherever the two differ."""
    case = deepcopy(case)
    goal = find_goal(case, name)
    args = goal["args"] = goal.get("args") or {}
    paths = [(parse_path(args, difference.path), difference) for difference in differences]
    places = [(value_at(args, path[:-1]), path, difference) for path, difference in paths]
    for parent, path, difference in places:
        _remove_matcher(goal, path)
        if difference.kind == "extra" and isinstance(parent, list):
            parent.insert(int(path[-1]), difference.actual)
        elif difference.kind != "missing":
            parent[path[-1]] = difference.actual
    # From the back, so that deleting an item of a list does not move the others that are to be deleted.
    for parent, path, difference in reversed(places):
        if difference.kind == "missing" and (isinstance(parent, list) or path[-1] in parent):
            del parent[path[-1]]
    return case


def set_argument(case: CaseData, name: str, path: JsonPath, value: Any) -> CaseData:
    """The last step of `path` may be a new key, or the position after a list's last item."""
    parent = value_at(find_goal(case, name).get("args") or {}, path[:-1])
    is_new_item = isinstance(parent, list) and path[-1] == len(parent)
    difference = Difference(path=format_path(path), kind="extra" if is_new_item else "differs", actual=value)
    return set_arguments(case, name, [difference])


def remove_argument(case: CaseData, name: str, path: JsonPath) -> CaseData:
    case = set_arguments(case, name, [Difference(path=format_path(path), kind="missing")])
    (find_goal(case, name).get("arg_matching") or {}).pop(format_path(path), None)
    return case


def set_tool(case: CaseData, name: str, tool: str) -> CaseData:
    """Make a goal call another tool. It keeps its name, edges and settings, and the tool gets the old one's effect."""
    case = deepcopy(case)
    goal, settings = find_goal(case, name), case.get("goalpath", {})
    old, goal["tool_name"] = goal["tool_name"], tool
    if old in settings.get("effects", {}):
        settings["effects"].setdefault(tool, settings["effects"][old])
    if old in settings.get("polling", ()) and tool not in settings["polling"]:
        settings["polling"].append(tool)
    return case


def _remove_matcher(goal: GoalData, path: JsonPath) -> None:
    """A matcher that does not look at the value in `args` would hide the new value."""
    matchers = goal.get("goalpath", {}).get("matchers", {})
    for place in path_spellings(path):
        if place in matchers and not Matcher.model_validate(matchers[place]).reads_args:
            del matchers[place]
            (goal.get("arg_matching") or {}).pop(place, None)


def set_strategy(case: CaseData, name: str, path: str, strategy: str) -> CaseData:
    case = deepcopy(case)
    goal = find_goal(case, name)
    goal["arg_matching"] = (goal.get("arg_matching") or {}) | {path: strategy}
    return case


def set_matcher(case: CaseData, name: str, path: str, matcher: dict[str, Any]) -> CaseData:
    """Orchestrate knows no matchers, so for it the argument is ignored. One that may be left out still may."""
    is_optional = (find_goal(case, name).get("arg_matching") or {}).get(path) == "optional"
    case = set_strategy(case, name, path, "optional" if is_optional else "ignore")
    find_goal(case, name).setdefault("goalpath", {}).setdefault("matchers", {})[path] = matcher
    return case


def relax_arguments(case: CaseData, name: str, matchers: Mapping[JsonPath, Matcher | None]) -> CaseData:
    """Make a goal compare each of these arguments by its matcher, or ignore it if it has none."""
    for path, matcher in matchers.items():
        if matcher:
            case = set_matcher(case, name, format_path(path), matcher.model_dump(mode="json", exclude_none=True))
        else:
            case = set_strategy(case, name, format_path(path), "ignore")
    return case


def set_goal_setting(case: CaseData, name: str, key: str, value: Any) -> CaseData:
    """Set a key under the goal's `goalpath`."""
    case = deepcopy(case)
    find_goal(case, name).setdefault("goalpath", {})[key] = value
    return case


def make_goal_optional(case: CaseData, name: str) -> CaseData:
    return set_goal_setting(case, name, "optional", True)


def make_goal_required(case: CaseData, name: str) -> CaseData:
    """It loses `provides` too, since a read that only provides values need not be made."""
    case = deepcopy(case)
    goal = find_goal(case, name)
    for key in ("optional", "provides"):
        goal.get("goalpath", {}).pop(key, None)
    if goal.get("goalpath") == {}:
        del goal["goalpath"]
    return case


def set_keywords(case: CaseData, name: str, keywords: Iterable[Any]) -> CaseData:
    case = deepcopy(case)
    goal = find_goal(case, name)
    goal["keywords"] = list(keywords)
    kept, settings = set(map(to_text, goal["keywords"])), goal.get("goalpath", {})
    if "optional_keywords" in settings:
        settings["optional_keywords"] = [word for word in settings["optional_keywords"] if to_text(word) in kept]
    for key in {"alternatives", "counts"} & settings.keys():
        settings[key] = {word: value for word, value in settings[key].items() if word in kept}
    return case


def replace_keyword(case: CaseData, name: str, old: Any, new: str) -> CaseData:
    """Replace it in the goal's `response` too, with which a judge compares replies."""
    counted = find_goal(case, name).get("goalpath", {}).get("counts", {}).get(to_text(old))
    case = set_keywords(case, name, (new if word == old else word for word in find_goal(case, name)["keywords"]))
    goal = find_goal(case, name)
    if counted:
        goal["goalpath"]["counts"][new] = counted
    if goal.get("response"):
        whole = rf"(?<![\w.,-]){re.escape(to_text(old))}(?![\w-]|[.,]\d)"
        goal["response"] = re.sub(whole, lambda _: new, goal["response"])
    return case


def add_goal(case: CaseData, tool: str, args: dict[str, Any]) -> tuple[CaseData, str]:
    """Add a call after the last one. Also returns the new goal's name."""
    case = deepcopy(case)
    name = _find_free_name(case, tool)
    calls = [place for place, goal in enumerate(case["goal_details"], 1) if "tool_name" in goal]
    goal = {"type": "tool_call", "name": name, "tool_name": tool, "args": deepcopy(args)}
    case["goal_details"].insert(max(calls, default=0), goal)
    case["goals"][name] = []
    return case, name


def add_reply(case: CaseData, keywords: list[Any], response: str | None = None) -> tuple[CaseData, str]:
    """Add a text goal at the end. Also returns the new goal's name."""
    case = deepcopy(case)
    name = _find_free_name(case, "reply")
    wording = {} if response is None else {"response": response}
    case["goal_details"].append({"type": "text", "name": name, **wording, "keywords": keywords})
    case["goals"][name] = []
    return case, name


def ensure_a_goal(case: CaseData) -> CaseData:
    """A case needs a goal. One that has lost its last demands a reply of any kind, and so no write."""
    return case if case["goal_details"] else add_reply(case, [], response="")[0]


def _find_free_name(case: CaseData, stem: str) -> str:
    taken = {goal.get("name") for goal in case["goal_details"]}
    return next(name for number in count(1) if (name := f"{stem}-{number}") not in taken)


def remove_goal(case: CaseData, name: str) -> CaseData:
    """The goal's predecessors get edges to its successors, so that the order around it stays."""
    case = deepcopy(case)
    case["goal_details"].remove(find_goal(case, name))
    successors = case["goals"].pop(name, None) or []
    for first, targets in case["goals"].items():
        if name in (targets or ()):
            case["goals"][first] = [target for target in dict.fromkeys([*targets, *successors]) if target != name]
    for successor in successors:
        case["goals"].setdefault(successor, [])
    return case


def add_edge(case: CaseData, first: str, later: str) -> CaseData:
    case = deepcopy(case)
    case["goals"][first] = list(dict.fromkeys([*(case["goals"].get(first) or ()), later]))
    return case


def remove_edge(case: CaseData, first: str, later: str) -> CaseData:
    """The order that other goals had through this edge stays: x → a → b → y without a → b has x → b and a → y."""
    case = deepcopy(case)
    edges = case["goals"]
    if later not in (edges.get(first) or ()):
        return case
    for successors in edges.values():
        if successors and first in successors and later not in successors:
            successors.append(later)
    inherited = edges.setdefault(later, []) or ()
    edges[first] = [name for name in dict.fromkeys([*edges[first], *inherited]) if name != later]
    return case
