"""A case made ready for scoring, once for all of its runs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from goalpath.evaluator.expected import ExpectedArguments, expected_arguments
from goalpath.schemas.case import Case
from goalpath.schemas.goal import Goal, TextGoal, ToolGoal
from goalpath.schemas.graph import Graph, graph_of, in_order, sources_of
from goalpath.schemas.tool import Tool
from goalpath.text.values import listed
from goalpath.tools.effects import Known, declared_effects


@dataclass(frozen=True, slots=True)
class Plan:
    """Goals are known by their position in `goals`."""

    case: Case
    tools: Mapping[str, Tool]
    effects: Mapping[str, Known]
    """Those that are declared."""
    goals: list[Goal]
    """In topological order."""
    tool_goals: dict[int, ToolGoal]
    tool_names: frozenset[str]
    """Of the tool goals."""
    arguments: dict[int, ExpectedArguments]
    wanted: dict[int, str]
    """Each tool goal as a call, for a message."""
    first_alike: list[int]
    """For each goal, the first that differs from it in name only."""
    edges: list[tuple[int, int]]
    optional: frozenset[int]
    texts: frozenset[int]
    sources: dict[int, list[int]]
    has_assertions: bool


def plan_for(case: Case, tools: Iterable[Tool] = ()) -> Plan:
    by_name = {tool.name: tool for tool in tools}
    named = {goal.name: goal for goal in case.named_goals}
    graph = graph_of(case.goals, case.named_goals)
    goals = [named[name] for name in in_order(graph)]
    number = {goal.name: index for index, goal in enumerate(goals)}

    optional = {goal.name for goal in goals if goal.goalpath.optional}
    for goal in reversed(goals):
        if goal.name not in optional:
            optional.difference_update(sources_of(goal))

    kinds: dict[str, int] = {}
    tool_goals = {index: goal for index, goal in enumerate(goals) if isinstance(goal, ToolGoal)}
    return Plan(
        case,
        by_name,
        declared_effects(by_name.values(), case.goalpath.effects),
        goals,
        tool_goals,
        tool_names=frozenset(goal.tool_name for goal in tool_goals.values()),
        arguments={index: expected_arguments(goal, by_name.get(goal.tool_name)) for index, goal in tool_goals.items()},
        wanted={index: f"{goal.tool_name}({listed(goal.args or {})})" for index, goal in tool_goals.items()},
        first_alike=[kinds.setdefault(goal.model_dump_json(exclude={"name"}), number[goal.name]) for goal in goals],
        edges=sorted((number[name], number[later]) for name in graph for later in _after(graph, name, optional)),
        optional=frozenset(number[name] for name in optional),
        texts=frozenset(index for index, goal in enumerate(goals) if isinstance(goal, TextGoal)),
        sources={number[goal.name]: [number[s] for s in sources_of(goal)] for goal in goals if sources_of(goal)},
        has_assertions=bool(case.assertions),
    )


def _after(graph: Graph, name: str, optional: set[str]) -> Iterator[str]:
    """The goals that follow directly or through optional ones: leaving one out does not free its neighbours' order."""
    queue = list(graph[name])
    seen = set(queue)
    for later in queue:
        yield later
        if later in optional:
            queue += [further for further in graph[later] if further not in seen]
            seen.update(graph[later])
