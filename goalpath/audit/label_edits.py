"""Small changes to the JSON of a case or a row. Each returns a copy in which everything else is as it was."""

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from itertools import count
from typing import Any

from goalpath.evaluator.arguments import path_spellings
from goalpath.files.reference import as_text
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.schemas.matcher import Matcher
from goalpath.schemas.verdict import Difference
from goalpath.text.json_text import parse_json
from goalpath.text.values import JsonPath, format_path, to_text
from goalpath.versions.entries import Label
from goalpath.versions.ledger import LabelStore


def apply_values(store: LabelStore, name: str, label: Label, values: Mapping[str, str]) -> Label:
    """Set values that a person or a model typed, by their places. Raises `InputError` if the result is invalid."""
    for place, text in values.items():
        label = set_cell(label, place, text, store.columns) if store.columns else set_goal_value(label, place, text)
    store.validate(name, label, name)
    return label


def set_cell(row: Label, place: str, text: str, columns: Mapping[str, str]) -> Label:
    """`place` is a variable or its column."""
    variables = {column: variable for variable, column in columns.items()} | {v: v for v in columns}
    if place not in variables:
        raise InputError(f"Unknown column {place!r}. Name one of {', '.join(columns)}.{did_you_mean(place, variables)}")
    return row | {variables[place]: to_cell(_parse_typed(text, row.get(variables[place], "")))}


def to_cell(value: object) -> object:
    """A cell is text, a list or an object."""
    return value if isinstance(value, list | dict) else as_text(value)


def set_goal_value(case: Label, place: str, text: str) -> Label:
    """`place` is `GOAL.ARGUMENT` for a call, and `GOAL.keywords` or `GOAL.response` for a text goal."""
    case = deepcopy(case)
    goals = {goal["name"]: goal for goal in case["goal_details"] if "name" in goal}
    name, *rest = parse_path(goals, place)
    if name not in goals or not rest:
        raise InputError(f"{place!r} is not GOAL.ARGUMENT. The goals are {', '.join(goals)}.")
    goal = goals[name]
    fields = (goal.get("args") or {}) if "tool_name" in goal else goal
    path = parse_path(fields, format_path(tuple(rest)))
    try:
        value = _parse_typed(text, value_at(fields, path))
    except (LookupError, TypeError):
        hint = did_you_mean(format_path(path), fields)
        remedy = f"Name a value that it has, or give the whole case with --replacement FILE.{hint}"
        raise InputError(f"The goal {name} has no {format_path(path)!r}. {remedy}") from None
    if "tool_name" in goal:
        return set_arguments(case, str(name), [Difference(path=format_path(path), actual=value)])
    value_at(fields, path[:-1])[path[-1]] = [text] if path == ("keywords",) and not isinstance(value, list) else value
    return case


def _parse_typed(text: str, old: Any) -> Any:
    """What someone means by typing `text` in place of `old`: text stays text, and anything else is read as JSON."""
    try:
        value = parse_json(text, "")
    except InputError:
        return text
    return text if isinstance(old, str) and not isinstance(value, str) else value


def find_goal(case: Label, name: str) -> dict[str, Any]:
    goals: list[dict[str, Any]] = case["goal_details"]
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


def set_arguments(case: Label, name: str, differences: Iterable[Difference]) -> Label:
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


def set_argument(case: Label, name: str, path: JsonPath, value: Any) -> Label:
    """The last step of `path` may be a new key, or the position after a list's last item."""
    parent = value_at(find_goal(case, name).get("args") or {}, path[:-1])
    is_new_item = isinstance(parent, list) and path[-1] == len(parent)
    difference = Difference(path=format_path(path), kind="extra" if is_new_item else "differs", actual=value)
    return set_arguments(case, name, [difference])


def remove_argument(case: Label, name: str, path: JsonPath) -> Label:
    case = set_arguments(case, name, [Difference(path=format_path(path), kind="missing")])
    (find_goal(case, name).get("arg_matching") or {}).pop(format_path(path), None)
    return case


def set_tool(case: Label, name: str, tool: str) -> Label:
    """Make a goal call another tool. It keeps its name, edges and rules, and the tool gets the old one's effect."""
    case = deepcopy(case)
    goal, settings = find_goal(case, name), case.get("goalpath", {})
    old, goal["tool_name"] = goal["tool_name"], tool
    if old in settings.get("effects", {}):
        settings["effects"].setdefault(tool, settings["effects"][old])
    if old in settings.get("polling", ()) and tool not in settings["polling"]:
        settings["polling"].append(tool)
    return case


def make_optional(case: Label, name: str) -> Label:
    case = deepcopy(case)
    find_goal(case, name).setdefault("goalpath", {})["optional"] = True
    return case


def _remove_matcher(goal: dict[str, Any], path: JsonPath) -> None:
    """A matcher that does not look at the value in `args` would hide the new value."""
    matchers = goal.get("goalpath", {}).get("matchers", {})
    for place in path_spellings(path):
        if place in matchers and not (matchers[place].get("exact") or matchers[place].get("tolerance") is not None):
            del matchers[place]
            (goal.get("arg_matching") or {}).pop(place, None)


def relax_arguments(case: Label, name: str, matchers: Mapping[JsonPath, Matcher | None]) -> Label:
    """Make a goal compare each of these arguments by its matcher, or ignore it if it has none."""
    case = deepcopy(case)
    goal = find_goal(case, name)
    goal["arg_matching"] = (goal.get("arg_matching") or {}) | {format_path(path): "ignore" for path in matchers}
    for path, matcher in matchers.items():
        if matcher:
            stored = goal.setdefault("goalpath", {}).setdefault("matchers", {})
            stored[format_path(path)] = matcher.model_dump(mode="json", exclude_none=True)
    return case


def set_keywords(case: Label, name: str, keywords: Iterable[Any]) -> Label:
    case = deepcopy(case)
    goal = find_goal(case, name)
    goal["keywords"] = list(keywords)
    kept, settings = set(map(to_text, goal["keywords"])), goal.get("goalpath", {})
    if "optional_keywords" in settings:
        settings["optional_keywords"] = [word for word in settings["optional_keywords"] if to_text(word) in kept]
    for key in {"alternatives", "counts"} & settings.keys():
        settings[key] = {word: value for word, value in settings[key].items() if word in kept}
    return case


def replace_keyword(case: Label, name: str, old: Any, new: str) -> Label:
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


def add_goal(case: Label, tool: str, args: dict[str, Any]) -> tuple[Label, str]:
    """Add a call after the last one. Also returns the new goal's name."""
    case = deepcopy(case)
    name = _find_free_name(case, tool)
    calls = [place for place, goal in enumerate(case["goal_details"], 1) if "tool_name" in goal]
    goal = {"type": "tool_call", "name": name, "tool_name": tool, "args": deepcopy(args)}
    case["goal_details"].insert(max(calls, default=0), goal)
    case["goals"][name] = []
    return case, name


def add_reply(case: Label, keywords: list[Any]) -> Label:
    name = _find_free_name(case, "reply")
    goal = {"type": "text", "name": name, "response": " ".join(map(to_text, keywords)), "keywords": keywords}
    return case | {"goals": case["goals"] | {name: []}, "goal_details": [*case["goal_details"], goal]}


def ensure_a_goal(case: Label) -> Label:
    """A case needs a goal. One that has lost its last demands a reply of any kind, and so no write."""
    return case if case["goal_details"] else add_reply(case, [])


def _find_free_name(case: Label, stem: str) -> str:
    taken = {goal.get("name") for goal in case["goal_details"]}
    return next(name for number in count(1) if (name := f"{stem}-{number}") not in taken)


def remove_goal(case: Label, name: str) -> Label:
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


def add_edge(case: Label, first: str, later: str) -> Label:
    case = deepcopy(case)
    case["goals"][first] = list(dict.fromkeys([*(case["goals"].get(first) or ()), later]))
    return case


def remove_edge(case: Label, first: str, later: str) -> Label:
    case = deepcopy(case)
    case["goals"][first] = [name for name in case["goals"][first] if name != later]
    case["goals"].setdefault(later, [])
    return case
