"""Finding the faults of cases, and warning of what is allowed but probably a mistake."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from goalpath.evaluator.arguments import expected_arguments, path_spellings
from goalpath.evaluator.run_scorer import score_run
from goalpath.files.cases import parse_case
from goalpath.files.disk import read_json
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.schemas.goal import Assertion, Goal, GoalDetail, TextGoal, ToolGoal
from goalpath.schemas.graph import find_graph_faults
from goalpath.schemas.key_typos import find_key_typos
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.text.dates import Day, find_dates
from goalpath.text.keywords import mentions
from goalpath.text.tokens import fold
from goalpath.text.values import format_path, format_value, leaves
from goalpath.tools.effects import agent_named_by

HELLO_PASSES = 'An agent that only says "Hello" passes this case. Give it a tool goal or keywords.'


class CheckResult(NoExtraKeysModel):
    """What `check` found. Each line starts with its file, or with the name of a `Case` object."""

    cases: int
    """How many cases were checked."""
    faults: tuple[str, ...]
    warnings: tuple[str, ...]
    """What is allowed, but may be a mistake."""
    unreadable: tuple[str, ...]
    """Files that are not JSON, or not shaped like a case."""

    @property
    def exit_status(self) -> int:
        """What the command exits with: 2 if a file is unreadable, else 1 if there is a fault, else 0."""
        return 2 if self.unreadable else int(bool(self.faults))


def check_cases(cases: Iterable[Path | Case], tools: Iterable[Tool]) -> CheckResult:
    """Check case files and `Case` objects. If there are `tools`, goals are compared with their definitions too."""
    definitions = {tool.name: tool for tool in tools}
    results = [
        _check_case(case, case.name, definitions) if isinstance(case, Case) else _check_file(case, definitions)
        for case in cases
    ]
    return CheckResult(
        cases=len(results),
        faults=tuple(line for result in results for line in result.faults),
        warnings=tuple(line for result in results for line in result.warnings),
        unreadable=tuple(line for result in results for line in result.unreadable),
    )


def _check_case(case: Case, where: str, tools: Mapping[str, Tool]) -> CheckResult:
    faults = [*find_key_typos(case), *_tool_goal_faults(case.named_goals, tools)]
    warnings = [
        *([HELLO_PASSES] if passes_on_hello(case) else []),
        *_keywords_not_in_response(case),
        *_mistyped_dates(case),
        *_unknown_tools_in_rules(case, tools),
    ]
    return CheckResult(cases=1, faults=_prefix(where, faults), warnings=_prefix(where, warnings), unreadable=())


def _check_file(file: Path, tools: Mapping[str, Tool]) -> CheckResult:
    """A file that does not load is checked as far as its goals do, so that one pass reports as much as possible."""
    data = None
    try:
        data = read_json(file)
        case = parse_case(data, file.stem, str(file))
    except InputError as error:
        goals, all_valid = _parse_valid_goals(data)
        graph_faults = _graph_faults(data, goals) if all_valid else []
        faults = _prefix(str(file), [*graph_faults, *_tool_goal_faults(goals, tools)])
        unreadable = tuple(line for line in str(error).split("\n") if line not in faults)
        return CheckResult(cases=1, faults=faults, warnings=(), unreadable=unreadable)
    return _check_case(case, str(file), tools)


def _prefix(where: str, lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{where}: {line}" for line in lines)


def _parse_valid_goals(data: Any) -> tuple[list[Goal], bool]:
    """The goals that are valid by themselves, and whether all are."""
    details = data.get("goal_details") if isinstance(data, dict) else None
    goals: list[Goal | Assertion] = []
    adapter: TypeAdapter[Goal | Assertion] = TypeAdapter(GoalDetail)
    for detail in details if isinstance(details, list) else ():
        with suppress(ValidationError):
            goals.append(adapter.validate_python(detail))
    return [goal for goal in goals if not isinstance(goal, Assertion)], bool(goals) and len(goals) == len(details or ())


def _graph_faults(data: Any, goals: list[Goal]) -> list[str]:
    try:
        edges = TypeAdapter(dict[str, list[str] | None]).validate_python(data.get("goals"))
    except ValidationError:
        return []
    return find_graph_faults({name: laters or [] for name, laters in edges.items()}, goals)


def _unknown_tools_in_rules(case: Case, tools: Mapping[str, Tool]) -> Iterator[str]:
    """A mistyped name in `forbidden` would forbid nothing, and nobody would notice."""
    settings = case.goalpath
    named = {
        "effects": list(settings.effects),
        "allowed": [pattern.tool_name for pattern in settings.allowed],
        "forbidden": [pattern.tool_name for pattern in settings.forbidden],
    }
    for key, names in named.items() if tools else ():
        for name in names:
            if not any(tool == name or fnmatchcase(tool, name) for tool in tools):
                yield f"goalpath.{key} names {name!r}, which is not among the tools.{did_you_mean(name, tools)}"


def _tool_goal_faults(goals: list[Goal], tools: Mapping[str, Tool]) -> Iterator[str]:
    for goal in goals:
        if isinstance(goal, ToolGoal):
            faults = [*_arg_matching_faults(goal), *(_definition_faults(goal, tools) if tools else ())]
            yield from (f"goal {goal.name!r} {fault}" for fault in faults)


def _arg_matching_faults(goal: ToolGoal) -> Iterator[str]:
    known = {spelling for node in expected_arguments(goal, None).walk() for spelling in path_spellings(node.path)}
    for path in goal.arg_matching or ():
        if path not in known:
            yield f"has arg_matching for {path!r}, which is not in its args. Remove it.{did_you_mean(path, known)}"


def _definition_faults(goal: ToolGoal, tools: Mapping[str, Tool]) -> Iterator[str]:
    from goalpath.tools.validation import argument_faults  # jsonschema takes a while to import

    tool = tools.get(goal.tool_name)
    if tool is None:
        hint = did_you_mean(goal.tool_name, tools)
        # A platform makes its own tools for hand-overs, so they appear in no tools file.
        if not agent_named_by(goal.tool_name) or any(map(agent_named_by, tools)):
            yield f"calls {goal.tool_name!r}, which is not among the tools. Correct it.{hint}"
        return
    expected = expected_arguments(goal, tool)
    if "properties" in tool.parameters and not tool.parameters.get("additionalProperties"):
        for key in sorted(expected.keys.keys() - tool.properties.keys()):
            hint = did_you_mean(key, tool.properties)
            yield f"has the argument {key!r}, which {tool.name} does not take. Correct or remove it.{hint}"
    for key in tool.parameters.get("required") or () if expected.forbids_extras else ():
        if key not in expected.keys:
            yield f"allows no {key!r}, which {tool.name} requires. Add it to args."
    values = {key: node.value for key, node in expected.keys.items() if key in tool.properties}
    # Where a goal's value is only a placeholder, it need not fit the schema.
    placeholders = [node for node in expected.walk() if not node.is_literal]
    exempt = tuple(f"{format_path(node.path)}{end}" for node in placeholders for end in ":.")
    for fault in argument_faults(tool, values, partial=True):
        if not fault.startswith(exempt):
            yield f"breaks the schema of {tool.name} at {fault}. Correct the argument."


def passes_on_hello(case: Case) -> bool:
    hello = Run(messages=[{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello"}])
    return score_run(case, hello).verdict == "pass"


def _keywords_not_in_response(case: Case) -> Iterator[str]:
    for goal in case.named_goals:
        if isinstance(goal, TextGoal) and goal.reference_answer:
            for keyword in goal.keywords:
                if not mentions(goal.reference_answer, keyword):
                    yield f"goal {goal.name!r} has the keyword {format_value(keyword)}, which its own response lacks."


def _mistyped_dates(case: Case) -> Iterator[str]:
    """Dates in arguments that the story lacks, where it has an unused date that differs in one part only."""
    story = fold(f"{case.story}\n{case.starting_sentence or ''}")
    in_story = {day: story[span.start : span.end] for span in find_dates(story) for day in span.readings if day.day}
    used = [
        (f"goal {goal.name!r} has {format_path(path)} = {format_value(leaf)}", span.readings[0])
        for goal in case.named_goals
        if isinstance(goal, ToolGoal)
        for path, leaf in leaves(goal.args or {})
        if isinstance(leaf, str) and (goal.arg_matching or {}).get(str(path[0])) != "ignore"
        for span in find_dates(fold(leaf))
    ]
    unused = [day for day in in_story if all(_count_differing_parts(day, other) for _, other in used)]
    for place, day in used:
        near = [other for other in unused if _count_differing_parts(other, day) == 1]
        if near and all(_count_differing_parts(other, day) for other in in_story):
            yield f"{place}, but the story says {format_value(in_story[near[0]])}."


def _count_differing_parts(first: Day, second: Day) -> int:
    return sum(ours != theirs for ours, theirs in zip(first, second, strict=True) if ours and theirs)
