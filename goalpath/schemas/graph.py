"""What makes a goal graph sound."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import pairwise

from goalpath.schemas.errors import did_you_mean
from goalpath.schemas.goal import Goal, ToolGoal

Graph = dict[str, list[str]]
"""For each goal, those that follow it directly. Importing networkx would take longer than scoring most datasets."""


def sources_of(goal: Goal) -> list[str]:
    """The goals to whose results `goal` is bound."""
    return list(dict.fromkeys(binding.from_result.goal for binding in goal.bindings if binding.from_result))


def graph_of(edges: Mapping[str, Sequence[str]], goals: Sequence[Goal]) -> Graph:
    """The goals and their edges. A binding to a result counts as an edge, written out or not."""
    graph: Graph = {goal.name: [] for goal in goals}
    written = ((first, later) for first, laters in edges.items() for later in laters)
    bound = ((source, goal.name) for goal in goals for source in sources_of(goal))
    for first, later in dict.fromkeys([*written, *bound]):
        graph.setdefault(first, []).append(later)
    return graph


def in_order(graph: Graph) -> list[str]:
    """The goals in topological order, and as they are listed where that leaves a choice."""
    names, places = list(graph), {name: place for place, name in enumerate(graph)}
    sorter = _sorter(graph)
    sorter.prepare()
    ready: list[int] = []
    ordered = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heappush(ready, places[name])
        ordered.append(names[heappop(ready)])
        sorter.done(ordered[-1])
    return ordered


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
    while cycle := _cycle_in(graph):
        faults.append(f"goals form a cycle ({' → '.join(map(_on_one_line, cycle))}). Remove one of these edges.")
        for first, later in pairwise(cycle):
            graph[first].remove(later)
    return faults


def _sorter(graph: Graph) -> TopologicalSorter[str]:
    sorter = TopologicalSorter[str](dict.fromkeys(graph, ()))
    for first, laters in graph.items():
        for later in laters:
            sorter.add(later, first)
    return sorter


def _cycle_in(graph: Graph) -> list[str]:
    """It ends with the goal that it starts with."""
    try:
        _sorter(graph).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _on_one_line(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)[1:-1]
