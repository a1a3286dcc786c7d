"""The goal graph: a networkx graph whose nodes are goal names, and whose edges say what must come first."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import networkx as nx

from goalpath.schemas.errors import did_you_mean
from goalpath.schemas.goal import Goal, ToolGoal

GoalGraph: TypeAlias = "nx.DiGraph[str]"
Edges = Mapping[str, Sequence[str]]
"""A case's `goals`: each goal's name, with the goals that must come after it."""


def build_graph(edges: Edges, goals: Sequence[Goal]) -> GoalGraph:
    """The nodes are in the order of `goals`. A binding to a goal's result counts as an edge, written out or not."""
    graph: GoalGraph = nx.DiGraph()
    graph.add_nodes_from(goal.name for goal in goals)
    graph.add_edges_from((first, later) for first, laters in edges.items() for later in laters)
    graph.add_edges_from((source, goal.name) for goal in goals for source in binding_sources(goal))
    return graph


def binding_sources(goal: Goal) -> list[str]:
    """The goals to whose results `goal` is bound."""
    return list(dict.fromkeys(binding.from_result.goal for binding in goal.bindings if binding.from_result))


def topological_order(graph: GoalGraph) -> list[str]:
    """The goals in an order that keeps every edge, and as they are listed where that leaves a choice."""
    position = {name: index for index, name in enumerate(graph)}
    return list(nx.lexicographical_topological_sort(graph, key=position.__getitem__))


def find_graph_faults(edges: Edges, goals: Sequence[Goal]) -> list[str]:
    """One message for each duplicate or unknown goal name, and for each cycle."""
    return _find_name_faults(edges, goals) + [
        f"goals form a cycle ({' → '.join(map(_on_one_line, cycle))}). Remove one of these edges."
        for cycle in _find_cycles(build_graph(edges, goals))
    ]


def _find_name_faults(edges: Edges, goals: Sequence[Goal]) -> list[str]:
    names = Counter(goal.name for goal in goals)
    mentioned = dict.fromkeys([*edges, *(later for laters in edges.values() for later in laters)])
    tool_goals = {goal.name for goal in goals if isinstance(goal, ToolGoal)}
    faults = [
        f"goal_details has {count} goals named {name!r}. Give each its own name."
        for name, count in names.items()
        if count > 1
    ]
    faults += [
        f"goals names {name!r}, which is not in goal_details. Add it there or remove it.{did_you_mean(name, names)}"
        for name in mentioned
        if name not in names
    ]
    faults += [
        f'goal_details has {name!r}, which is not in goals. Add "{_on_one_line(name)}": [] to goals.'
        for name in names
        if name not in mentioned
    ]
    faults += [
        f"goal {goal.name!r} is bound to the result of {source!r}, which is not a tool_call goal. "
        f"Name one that is.{did_you_mean(source, tool_goals)}"
        for goal in goals
        for source in binding_sources(goal)
        if source not in tool_goals
    ]
    return faults


def _find_cycles(graph: GoalGraph) -> Iterator[list[str]]:
    """Cycles that share no edge, each ending with the goal that it starts with. Their edges are removed."""
    while not nx.is_directed_acyclic_graph(graph):
        # From a goal that is on no cycle, `find_cycle` can take quadratic time.
        on_cycles = {name for group in nx.strongly_connected_components(graph) if len(group) > 1 for name in group}
        start = next(name for name in graph if name in on_cycles or graph.has_edge(name, name))
        cycle = nx.find_cycle(graph, start)
        graph.remove_edges_from(cycle)
        yield [cycle[0][0], *(edge[1] for edge in cycle)]


def _on_one_line(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)[1:-1]
