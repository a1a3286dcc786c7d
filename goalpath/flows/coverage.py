"""What a dataset leaves untested: tools, fixed choices, failure paths, and the flows of real traffic."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import computed_field

from goalpath.distill.indexed_run import index_run
from goalpath.evaluator.arguments import expected_arguments
from goalpath.flows.flow import Flow, find_case_flow, find_run_flow, list_required_calls
from goalpath.formats.json_refs import inline_local_refs
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.case import Case
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.text.values import same_value


class ChoiceCoverage(NoExtraKeysModel):
    """An argument whose schema lists the values that it may have."""

    tool: str
    argument: str
    """Keys joined by dots, without list positions."""
    covered: tuple[Any, ...]
    uncovered: tuple[Any, ...]


class FlowCoverage(NoExtraKeysModel):
    """The runs that have one flow, and the cases that have it too."""

    flow: Flow
    runs: int
    share: float
    """Of the runs that ended."""
    cases: tuple[str, ...]
    example: str
    """The id of its first run."""
    example_file: str | None


class Coverage(NoExtraKeysModel):
    """What a dataset covers, and what it does not."""

    cases: int
    covered_tools: tuple[str, ...]
    uncovered_tools: tuple[str, ...]
    """Those that no case calls: of the definitions, or without any, of the runs."""
    choices: tuple[ChoiceCoverage, ...]
    uncovered_failures: tuple[str, ...]
    """The tools that no case expects to fail."""
    flows: tuple[FlowCoverage, ...] | None
    """The most frequent first. None if no runs were given."""
    unfinished: int = 0
    """Runs that broke off. They have no flow."""
    min_coverage: float | None = None
    problems: tuple[str, ...] = ()
    """Cases and runs that could not be read."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def tool_share(self) -> float | None:
        """The share of tools that some case calls."""
        total = len(self.covered_tools) + len(self.uncovered_tools)
        return len(self.covered_tools) / total if total else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def traffic_share(self) -> float | None:
        """The share of runs whose flow some case has."""
        if not self.flows:
            return None
        return sum(flow.runs for flow in self.flows if flow.cases) / sum(flow.runs for flow in self.flows)

    @property
    def gaps(self) -> list[FlowCoverage]:
        """The flows that no case has, the most frequent first."""
        return [flow for flow in self.flows or () if not flow.cases]

    @property
    def share(self) -> float | None:
        """What `min_coverage` applies to: the share of traffic if runs were given, else that of the tools."""
        return self.tool_share if self.flows is None else self.traffic_share

    @property
    def exit_status(self) -> int:
        """2 if anything was unreadable or there was nothing to measure; else 1 if `share` is too low; else 0."""
        if self.problems or self.share is None:
            return 2
        return int(self.share < (self.min_coverage or 0))


def measure_coverage(
    cases: Sequence[Case], tools: Sequence[Tool], runs: Iterable[tuple[Run, Path | None]] | None
) -> Coverage:
    """`runs` come with their files, and are read once."""
    goals = [goal for case in cases for goal in list_required_calls(case)]
    called = {goal.tool_name for goal in goals}
    traffic = _Traffic(_add_declared_effects(tools, cases))
    for run, file in runs or ():
        traffic.add(run, file)
    names = {tool.name for tool in tools} or called | traffic.tools
    failing = {goal.tool_name for goal in goals if goal.goalpath.expect_failure}
    return Coverage(
        cases=len(cases),
        covered_tools=tuple(sorted(names & called)),
        uncovered_tools=tuple(sorted(names - called)),
        choices=tuple(choice for tool in tools for choice in _cover_choices(tool, goals)),
        uncovered_failures=tuple(sorted(names - failing)),
        flows=None if runs is None else tuple(traffic.compare(cases)),
        unfinished=traffic.unfinished,
    )


def _add_declared_effects(tools: Sequence[Tool], cases: Sequence[Case]) -> list[Tool]:
    """Runs must be read with the effects that the cases declare, or equal calls would give different flows."""
    effects = {name: effect for case in cases for name, effect in case.goalpath.effects.items()}
    return [tool for tool in tools if tool.name not in effects] + [Tool(name=n, effect=e) for n, e in effects.items()]


class _Traffic:
    """Counts runs by flow."""

    def __init__(self, definitions: Sequence[Tool]) -> None:
        self._definitions = definitions
        self._counts: Counter[Flow] = Counter()
        self._examples: dict[Flow, tuple[str, Path | None]] = {}
        self.tools: set[str] = set()
        self.unfinished = 0

    def add(self, run: Run, file: Path | None) -> None:
        if run.error:
            self.unfinished += 1
            return
        indexed = index_run(run, self._definitions)
        flow = find_run_flow(indexed)
        self._counts[flow] += 1
        self._examples.setdefault(flow, (run.id, file))
        self.tools.update(call.tool for call in indexed.calls)

    def compare(self, cases: Sequence[Case]) -> Iterator[FlowCoverage]:
        names: dict[Flow, list[str]] = {}
        for case in cases:
            names.setdefault(find_case_flow(case, self._definitions), []).append(case.name)
        total = self._counts.total()
        for flow, count in self._counts.most_common():
            example, file = self._examples[flow]
            yield FlowCoverage(
                flow=flow,
                runs=count,
                share=count / total,
                cases=tuple(names.get(flow, ())),
                example=example,
                example_file=str(file) if file else None,
            )


def _cover_choices(tool: Tool, goals: Sequence[ToolGoal]) -> Iterator[ChoiceCoverage]:
    offered: dict[str, list[Any]] = {}
    for path, value in _list_choices(inline_local_refs(tool.parameters), ()):
        if value not in (values := offered.setdefault(".".join(path), [])):
            values.append(value)
    demanded = [pair for goal in goals if goal.tool_name == tool.name for pair in _list_demanded_values(goal, tool)]
    for argument, values in offered.items():
        if len(values) > 1:
            given = [value for path, value in demanded if path == argument]
            covered = [value for value in values if any(same_value(value, other) for other in given)]
            uncovered = tuple(value for value in values if value not in covered)
            yield ChoiceCoverage(tool=tool.name, argument=argument, covered=tuple(covered), uncovered=uncovered)


def _list_choices(schema: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each value of an `enum` or a `const` in a schema, with the keys that lead to it."""
    if isinstance(schema, list):
        yield from (choice for branch in schema for choice in _list_choices(branch, path))
    elif isinstance(schema, dict):
        values = schema["enum"] if isinstance(schema.get("enum"), list) else [schema.get("const")]
        yield from ((path, value) for value in values if value is not None)
        yield from _list_choices([schema.get(key) for key in ("items", "anyOf", "oneOf", "allOf")], path)
        if isinstance(properties := schema.get("properties"), dict):
            yield from (choice for key, inner in properties.items() for choice in _list_choices(inner, (*path, key)))


def _list_demanded_values(goal: ToolGoal, tool: Tool) -> Iterator[tuple[str, Any]]:
    """A goal that accepts any of several values tests none of them. One that forbids an argument tests its default."""
    expected = expected_arguments(goal, tool)
    for node in expected.walk():
        if node.is_literal and not node.children:
            yield ".".join(step for step in node.path if isinstance(step, str)), node.value
    if expected.forbids_extras:
        yield from ((key, value) for key, value in expected.defaults.items() if key not in expected.keys)
