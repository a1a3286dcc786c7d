"""Rename a tool, or one of its arguments, in the JSON of a case. All else in the case stays as it is."""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from fnmatch import fnmatchcase
from typing import Any

from goalpath.distill.goals import CaseData
from goalpath.schemas.errors import InputError


def list_tool_names(case: CaseData) -> Iterator[str]:
    yield from (_get_tool(pattern) for pattern in _list_patterns(case))
    yield from (tool for key in ("effects", "polling") for tool in case.get("goalpath", {}).get(key, ()))


def rename_tool(case: CaseData, old: str, new: str) -> CaseData:
    """Goals that are named after the tool, such as `pay-1`, follow it, unless the new name is taken.

    A pattern such as `delete_*` that would no longer cover the tool gets the new name beside it.
    """
    case, rename = deepcopy(case), _replacing({old: new})
    taken = {goal.get("name") for goal in case["goal_details"]}
    names = {}
    for pattern in _list_patterns(case):
        if isinstance(pattern, dict) and pattern["tool_name"] == old:
            pattern["tool_name"] = new
            numbered = re.fullmatch(rf"{re.escape(old)}([-_]\d+)?", pattern.get("name", ""))
            if numbered and (name := new + (numbered[1] or "")) not in taken:
                names[pattern["name"]] = name
    settings = case.get("goalpath", {})
    for key in {"allowed", "forbidden", "polling"} & settings.keys():
        settings[key] = [rename(entry) if isinstance(entry, str) else entry for entry in settings[key]]
        lost = [entry for entry in settings[key] if _covers(entry, old) and not _covers(entry, new)]
        settings[key] += [new if isinstance(entry, str) else entry | {"tool_name": new} for entry in lost]
    _rename_keys(settings, "effects", rename)
    _rename_goals(case, _replacing(names))
    return case


def rename_argument(case: CaseData, tool: str, old: str, new: str, where: str) -> CaseData:
    def rename(path: str) -> str:
        return new + path[len(old) :] if f"{path}.".startswith(f"{old}.") else path

    case = deepcopy(case)
    for entries in (case.get("goalpath", {}).get(key, []) for key in ("allowed", "forbidden")):
        shared = [one for one in entries if isinstance(one, dict) and one["tool_name"] != tool and _covers(one, tool)]
        entries += [deepcopy(one) | {"tool_name": tool} for one in shared if old in (one.get("args") or {})]
    for pattern in _list_patterns(case):
        if isinstance(pattern, str) or pattern["tool_name"] != tool:
            continue
        if {old, new} <= (pattern.get("args") or {}).keys():
            raise InputError(f"{where}: a call to {tool} has both {old} and {new}. Remove one of them first.")
        settings = pattern.get("goalpath", {})
        for owner, key in (
            (pattern, "args"),
            (pattern, "arg_matching"),
            (settings, "matchers"),
            (settings, "defaults"),
        ):
            _rename_keys(owner, key, rename)
        if "ordered" in settings:
            settings["ordered"] = list(map(rename, settings["ordered"]))
        if "paired" in settings:
            settings["paired"] = [list(map(rename, group)) for group in settings["paired"]]
    return case


def _list_patterns(case: CaseData) -> list[Any]:
    """The goals that name a tool, and the entries of `allowed` and `forbidden`, which may be bare names."""
    settings = case.get("goalpath", {})
    goals = (goal for goal in case["goal_details"] if goal.get("tool_name"))
    return [*goals, *settings.get("allowed", ()), *settings.get("forbidden", ())]


def _get_tool(pattern: Any) -> str:
    return str(pattern if isinstance(pattern, str) else pattern["tool_name"])


def _covers(pattern: Any, tool: str) -> bool:
    return fnmatchcase(tool, _get_tool(pattern))


def _replacing(names: dict[str, str]) -> Callable[[str], str]:
    return lambda name: names.get(name, name)


def _rename_keys(owner: dict[str, Any], key: str, rename: Callable[[str], str]) -> None:
    if owner.get(key):
        owner[key] = {rename(name): value for name, value in owner[key].items()}


def _rename_goals(case: CaseData, rename: Callable[[str], str]) -> None:
    case["goals"] = {rename(name): later and list(map(rename, later)) for name, later in case["goals"].items()}
    for goal in case["goal_details"]:
        if "name" in goal:
            goal["name"] = rename(goal["name"])
    texts = (goal for goal in case["goal_details"] if not goal.get("tool_name"))
    for owner in (*texts, *(pattern for pattern in _list_patterns(case) if isinstance(pattern, dict))):
        settings = owner.get("goalpath", {})
        for binding in (*settings.get("matchers", {}).values(), *settings.get("bound_keywords", ())):
            if source := binding.get("from_result"):
                source["goal"] = rename(source["goal"])
