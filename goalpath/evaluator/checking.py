"""Every fault of a dataset, in one go."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from goalpath.evaluator.expected import Expected, expected_arguments, spellings
from goalpath.evaluator.lint import warnings_for
from goalpath.files.cases import case_paths, parse_case
from goalpath.schemas.base import Frozen
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.schemas.files import StrPath, read_json
from goalpath.schemas.goal import Assertion, Goal, GoalDetail, ToolGoal
from goalpath.schemas.graph import graph_faults
from goalpath.schemas.tool import Tool
from goalpath.text.values import dotted
from goalpath.tools.effects import agent_named_by
from goalpath.tools.sources import load_tools


class Checked(Frozen):
    """What `check` found. Each line starts with its file."""

    cases: int
    """How many files were looked at."""
    faults: tuple[str, ...]
    warnings: tuple[str, ...]
    """What is allowed, but may be a mistake."""
    unreadable: tuple[str, ...]
    """Files that are not JSON, or not shaped like a case."""


def check(cases: StrPath, *, tools: StrPath | None = None) -> Checked:
    """Look for faults in a case or a folder of cases. With `tools`, goals are held against their definitions too."""
    definitions = {tool.name: tool for tool in load_tools(tools)} if tools else {}
    files = case_paths(cases)
    faults: list[str] = []
    warnings: list[str] = []
    unreadable: list[str] = []
    for file in files:
        try:
            data = read_json(file)
        except InputError as error:
            unreadable.append(str(error))
            continue
        goals, all_parsed = _goals_in(data)
        in_graph = [f"{file}: {fault}" for fault in _graph_faults(data, goals)] if all_parsed else []
        try:
            case = parse_case(data, file.stem, str(file))
        except InputError as error:
            unreadable += [line for line in str(error).split("\n") if line not in in_graph]
        else:
            warnings += [f"{file}: {warning}" for warning in (*warnings_for(case), *_stray_rules(case, definitions))]
        faults += [*in_graph, *_tool_goal_faults(file, goals, definitions)]
    return Checked(cases=len(files), faults=tuple(faults), warnings=tuple(warnings), unreadable=tuple(unreadable))


def _goals_in(data: Any) -> tuple[list[Goal], bool]:
    """The goals that are sound in themselves, even if the case is not, and whether all are."""
    details = data.get("goal_details") if isinstance(data, dict) else None
    goals: list[Goal | Assertion] = []
    adapter: TypeAdapter[Goal | Assertion] = TypeAdapter(GoalDetail)
    for detail in details if isinstance(details, list) else ():
        with suppress(ValidationError):
            goals.append(adapter.validate_python(detail))
    return [goal for goal in goals if not isinstance(goal, Assertion)], bool(goals) and len(goals) == len(details or ())


def _graph_faults(data: dict[str, Any], goals: list[Goal]) -> list[str]:
    try:
        edges = TypeAdapter(dict[str, list[str] | None]).validate_python(data.get("goals"))
    except ValidationError:
        return []
    return graph_faults({name: laters or [] for name, laters in edges.items()}, goals)


def _stray_rules(case: Case, tools: Mapping[str, Tool]) -> Iterator[str]:
    """A mistyped name in `forbidden` would forbid nothing, and nobody would notice."""
    rules = case.goalpath
    named = {
        "effects": list(rules.effects),
        "allowed": [pattern.tool_name for pattern in rules.allowed],
        "forbidden": [pattern.tool_name for pattern in rules.forbidden],
    }
    for key, names in named.items() if tools else ():
        for name in names:
            if not any(tool == name or fnmatchcase(tool, name) for tool in tools):
                yield f"goalpath.{key} names {name!r}, which is not among the tools.{did_you_mean(name, tools)}"


def _tool_goal_faults(file: Path, goals: list[Goal], tools: Mapping[str, Tool]) -> Iterator[str]:
    for goal in goals:
        if isinstance(goal, ToolGoal):
            faults = [*_stray_strategies(goal), *(_against_definition(goal, tools) if tools else ())]
            yield from (f"{file}: goal {goal.name!r} {fault}" for fault in faults)


def _stray_strategies(goal: ToolGoal) -> Iterator[str]:
    places = list(expected_arguments(goal, None).keys.values())
    for place in places:
        places += [*(place.keys or {}).values(), *(place.items or ())]
    known = {spelling for place in places for spelling in spellings(place.path)}
    for path in goal.arg_matching or ():
        if path not in known:
            yield f"has arg_matching for {path!r}, which is not in its args. Remove it.{did_you_mean(path, known)}"


def _against_definition(goal: ToolGoal, tools: Mapping[str, Tool]) -> Iterator[str]:
    from goalpath.tools.validation import argument_faults  # jsonschema takes a while to import

    tool = tools.get(goal.tool_name)
    if tool is None:
        hint = did_you_mean(goal.tool_name, tools)
        # A platform makes its own tools for hand-overs, so they stand in no tools file.
        if not agent_named_by(goal.tool_name) or any(map(agent_named_by, tools)):
            yield f"calls {goal.tool_name!r}, which is not among the tools. Correct it.{hint}"
        return
    expected = expected_arguments(goal, tool)
    if "properties" in tool.parameters and not tool.parameters.get("additionalProperties"):
        for key in expected.keys.keys() - tool.properties.keys():
            hint = did_you_mean(key, tool.properties)
            yield f"has the argument {key!r}, which {tool.name} does not take. Correct or remove it.{hint}"
    for key in tool.parameters.get("required") or () if expected.closed else ():
        if key not in expected.keys:
            yield f"allows no {key!r}, which {tool.name} requires. Add it to args."
    values = {key: place.value for key, place in expected.keys.items() if key in tool.properties}
    free = tuple(f"{path}{end}" for place in expected.keys.values() for path in _free_paths(place) for end in ":.")
    for fault in argument_faults(tool, values, partial=True):
        if not fault.startswith(free):
            yield f"breaks the schema of {tool.name} at {fault}. Correct the argument."


def _free_paths(place: Expected) -> Iterator[str]:
    """Where the goal's own value is not what a call is compared with."""
    if place.ignored or (place.matcher and not place.matcher.exact):
        yield dotted(place.path)
    for inner in (*(place.keys or {}).values(), *(place.items or ())):
        yield from _free_paths(inner)
