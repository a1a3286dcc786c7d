"""A case's goal graph, laid out and put into words for the terminal, the page and Mermaid.

Each goal has a row, below all that must come before it. Its edges run down a lane beside the rows, as in a commit
graph, which stays narrow however many goals there are.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from goalpath.evaluator.bindings import described
from goalpath.evaluator.expected import IGNORE
from goalpath.evaluator.plan import plan_for
from goalpath.schemas.case import Case
from goalpath.schemas.goal import CallPattern, Goal, InteractionGoal, ToolGoal
from goalpath.schemas.graph import graph_of
from goalpath.schemas.matcher import Matcher
from goalpath.text.values import format_value

_VALUE_WIDTH = 2000

Demand = tuple[str, str]
"""What is looked at, and what it must be."""


@dataclass(frozen=True)
class Node:
    name: str
    action: str
    """Such as `call pay` or `reply`."""
    demands: list[Demand]
    optional: bool
    note: str | None
    after: list[int]
    """The rows of the goals that have an edge to this one."""
    lane: int
    until: int
    """The last row that this goal's lane must reach."""


def diagram_of(case: Case) -> list[Node]:
    plan = plan_for(case)
    graph = graph_of(case.goals, plan.goals)
    rows = {goal.name: row for row, goal in enumerate(plan.goals)}
    earlier_rows: dict[str, list[int]] = {name: [] for name in rows}
    for name, row in rows.items():
        for later in graph[name]:
            earlier_rows[later].append(row)
    nodes: list[Node] = []
    taken_until: dict[int, int] = {}
    for row, goal in enumerate(plan.goals):
        after = earlier_rows[goal.name]
        ending = [nodes[earlier].lane for earlier in after if nodes[earlier].until == row]
        lane = min(ending) if ending else next(lane for lane in count() if taken_until.get(lane, -1) < row)
        until = taken_until[lane] = max((rows[name] for name in graph[goal.name]), default=row)
        optional = row in plan.optional
        nodes.append(
            Node(goal.name, _action(goal), [*_demands(goal)], optional, goal.goalpath.note, after, lane, until)
        )
    return nodes


def rules_of(case: Case) -> list[Demand]:
    """What a case demands or permits outside its graph."""
    return [
        *(("A judge checks", assertion.check) for assertion in case.assertions),
        *(("Allowed", _as_call(pattern)) for pattern in case.goalpath.allowed),
        *(("Forbidden", _as_call(pattern)) for pattern in case.goalpath.forbidden),
    ]


def _action(goal: Goal) -> str:
    if isinstance(goal, ToolGoal):
        return f"call {goal.tool_name}{', and fail' if goal.goalpath.expect_failure else ''}"
    return "show a widget" if isinstance(goal, InteractionGoal) else "reply"


def _demands(goal: Goal) -> Iterator[Demand]:
    if isinstance(goal, ToolGoal):
        yield from _arguments(goal)
        if goal.args is None or goal.goalpath.extra_args == "forbid":
            yield "other arguments" if goal.args else "arguments", "none"
        if goal.goalpath.result_contains:
            yield "result holds", ", ".join(map(format_value, goal.goalpath.result_contains))
    elif isinstance(goal, InteractionGoal):
        yield goal.identifier.key, format_value(goal.identifier.value, _VALUE_WIDTH)
    else:
        if keywords := [*map(format_value, goal.keywords), *map(described, goal.bindings)]:
            yield "keywords", ", ".join(keywords)
        if goal.response:
            yield "reference answer", goal.response


def _as_call(pattern: CallPattern) -> str:
    arguments = ", ".join(f"{path}: {demand}" for path, demand in _arguments(pattern))
    return f"{pattern.tool_name}({arguments})" if arguments else pattern.tool_name


def _arguments(pattern: CallPattern) -> Iterator[Demand]:
    args = {} if pattern.args is None or list(pattern.args) == ["IGNORE"] else pattern.args
    matchers, strategies = pattern.goalpath.matchers, pattern.arg_matching or {}
    for path in {**args, **strategies, **matchers}:
        value = format_value(args[path], _VALUE_WIDTH) if path in args else "as above"
        strategy = strategies.get(path, "strict")
        if path in matchers:
            yield path, _matched(matchers[path], value)
        elif strategy == "ignore" or args.get(path) == IGNORE:
            yield path, "anything"
        elif strategy != "strict":
            yield path, f"{value} ({strategy})"
        elif path in args:
            yield path, value


def _matched(matcher: Matcher, value: str) -> str:
    if matcher.exact:
        return f"{value} (exactly)"
    if matcher.pattern is not None:
        return f"matches {matcher.pattern}"
    if matcher.tolerance is not None:
        return f"{value} (within {matcher.tolerance:g})"
    if matcher.one_of is not None:
        return f"one of {format_value(list(matcher.one_of), _VALUE_WIDTH)}"
    return described(matcher)
