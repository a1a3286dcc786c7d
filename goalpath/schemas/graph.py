"""What makes a goal graph sound."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

import networkx as nx

from goalpath.schemas.errors import did_you_mean
from goalpath.schemas.goal import Goal, ToolGoal


def sources_of(goal: Goal) -> list[str]:
    """The goals to whose results `goal` is bound."""
    return list(dict.fromkeys(binding.from_result.goal for binding in goal.bindings if binding.from_result))


def graph_of(edges: Mapping[str, Sequence[str]], goals: Sequence[Goal]) -> "nx.DiGraph[str]":
    """The goals and their edges. A binding to a result counts as an edge, written out or not."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(goal.name for goal in goals)
    graph.add_edges_from((first, later) for first, laters in edges.items() for later in laters)
    graph.add_edges_from((source, goal.name) for goal in goals for source in sources_of(goal))
    return graph


def graph_faults(edges: Mapping[str, Sequence[str]], goals: Sequence[Goal]) -> list[str]:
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
        f"goal {goal.name!r} is bound to the result of {source!r}, which is no tool_call goal. "
        f"Name one that is.{did_you_mean(source, tool_goals)}"
        for goal in goals
        for source in sources_of(goal)
        if source not in tool_goals
    ]
    graph = graph_of(edges, goals)
    while not nx.is_directed_acyclic_graph(graph):
        cycle = nx.find_cycle(graph)
        path = " → ".join(_on_one_line(edge[0]) for edge in (*cycle, cycle[0]))
        faults.append(f"goals form a cycle ({path}). Remove one of these edges.")
        graph.remove_edges_from(cycle)
    return faults


def _on_one_line(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)[1:-1]
