"""Merge correct runs of one task into a case: what all did is required, and what only some did is allowed."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import networkx as nx

from goalpath.distill.case import distill, validate_case
from goalpath.distill.edges import reduce_edges
from goalpath.distill.goals import GoalData, drop_empty
from goalpath.distill.merge_goals import merge_goals
from goalpath.distill.value_sources import said_in
from goalpath.evaluator.run_scorer import score_run
from goalpath.files.cases import dump_case, parse_case
from goalpath.llm.model import Model
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Finding
from goalpath.text.values import JsonPath, format_path, format_value, leaves, same_value, to_text
from goalpath.tools.argument_kinds import is_id_key

Group = dict[int, GoalData]
"""Goals that are the same step, by the number of their run."""
_MOST_IDS = 5
"""More different ids at one step are taken as a sign of different tasks."""


def merge(runs: Sequence[Run], name: str, tools: Sequence[Tool] = (), *, model: Model | None = None) -> Case:
    """Make a case that all of `runs` pass. Its story is the first run's. Each loosening is in its `origin.notes`."""
    cases = [distill(run, tools, kind="imported", model=None if index else model) for index, run in enumerate(runs)]
    dumped = [dump_case(case) for case in cases]
    groups = _group_goals([data["goal_details"] for data in dumped])
    said = [[message["content"] or "" for message in run.messages if message["role"] == "user"] for run in runs]
    if difference := next((found for group in groups for found in _list_task_differences(group, said)), None):
        raise InputError(f"{name}: its runs are of different tasks: {difference}. Merge runs of one task.")

    notes = [note for data in dumped for note in data["goalpath"]["origin"].get("notes", ())]
    shared = [group[0]["name"] for group in groups if len(group) == len(runs)]
    kept = {g[0]["name"]: g for g in groups if len(g) == len(runs) or (0 in g and _is_read(g[0]))}
    details = [merge_goals(list(group.values()), [] if _is_read(group[0]) else notes) for group in kept.values()]
    for detail in details:
        _drop_bindings_outside(detail, shared)
    allowed = _list_allowed_calls([group for group in groups if len(group) < len(runs)], len(runs), notes)
    all_write = all(any(map(_is_write, data["goal_details"])) for data in dumped)
    if not shared or (all_write and not any(map(_is_write, details))):
        step = "write" if shared else "step"
        raise InputError(f"{name}: its runs have no {step} in common, so they give no case. Merge runs of one task.")

    origin = {**dumped[0]["goalpath"]["origin"], "kind": "merged", "runs": [run.id for run in runs]}
    origin.pop("notes", None)
    settings = {
        "effects": {tool: effect for case in cases for tool, effect in case.goalpath.effects.items()},
        "polling": sorted({tool for case in cases for tool in case.goalpath.polling}),
        "allowed": allowed,
        "origin": origin,
    }
    data: dict[str, Any] = dumped[0] | {"goals": {goal: [] for goal in kept}, "goal_details": details}
    data["goalpath"] |= drop_empty(settings)
    _release_reads(data, runs)
    data["goals"] = _keep_common_order(data, list(_list_shared_edges(cases, kept)), runs, notes)
    return validate_case(data, name, runs, notes)


def _list_task_differences(group: Group, said: Sequence[list[str]]) -> Iterator[str]:
    """Signs that the users wanted different things: each gave a value of their own, or a write names many records."""
    calls = {run: goal for run, goal in group.items() if goal["type"] == "tool_call"}
    values: dict[JsonPath, dict[int, Any]] = {}
    for run, goal in calls.items():
        for path, value in leaves(goal["args"]):
            if goal.get("arg_matching", {}).get(path[0]) not in ("ignore", "fuzzy"):
                values.setdefault(path, {})[run] = value
    for path, by_run in values.items():
        (first, ours), *others = by_run.items()
        where = f"{format_path(path)} of {calls[first]['tool_name']}"
        if _is_write(calls[first]) and is_id_key(path) and len(set(map(to_text, by_run.values()))) > _MOST_IDS:
            yield f"{where} has more than {_MOST_IDS} different values"
        for run, theirs in others:
            pairs = ((ours, said[first], said[run]), (theirs, said[run], said[first]))
            if all(said_in(own, value) and not said_in(other, value) for value, own, other in pairs):
                yield f"for {where}, one user gave {format_value(ours)} and another {format_value(theirs)}"


def _list_allowed_calls(groups: Sequence[Group], run_count: int, notes: list[str]) -> list[GoalData]:
    """Turn the calls other than reads that only some runs made into entries of `allowed`."""
    allowed = []
    for group in groups:
        goals = list(group.values())
        if goals[0]["type"] == "tool_call" and not _is_read(goals[0]):
            _drop_bindings_outside(goal := merge_goals(goals, notes), [])
            allowed.append({key: value for key, value in goal.items() if key not in ("type", "name")})
            notes.append(f"{goal['tool_name']} is allowed and not required: {len(group)} of {run_count} runs call it.")
    return allowed


def _list_findings(data: dict[str, Any], runs: Sequence[Run]) -> list[Finding]:
    case = parse_case(data, "merged", "merged")
    return [finding for run in runs for finding in score_run(case, run).findings]


def _release_reads(data: dict[str, Any], runs: Sequence[Run]) -> None:
    """Stop demanding the checks and look-ups that one of the runs did without."""
    unmet = {finding.goal for finding in _list_findings(data, runs)}
    for detail in data["goal_details"]:
        if detail["name"] in unmet and _is_read(detail) and "provides" not in detail["goalpath"]:
            detail["goalpath"] = drop_empty({"matchers": detail["goalpath"].get("matchers")}) | {"provides": []}


def _group_goals(details_by_run: Sequence[list[GoalData]]) -> list[Group]:
    """Pair each run's goals with the groups so far, the most alike first."""
    groups: list[Group] = []
    for run, details in enumerate(details_by_run):
        firsts = [next(iter(group.values())) for group in groups]
        pairs = [
            (_count_shared_values(first, detail), -g, -d)
            for (g, first), (d, detail) in product(enumerate(firsts), enumerate(details))
        ]
        placed = set()
        for shared, g, d in sorted(pairs, reverse=True):
            if shared >= 0 and run not in groups[-g] and -d not in placed:
                groups[-g][run] = details[-d]
                placed.add(-d)
        groups += [{run: detail} for index, detail in enumerate(details) if index not in placed]
    for run in range(1, len(details_by_run)):
        _rename_sources(groups, run)
    return groups


def _count_shared_values(first: GoalData, second: GoalData) -> int:
    """How many values two goals share. Below 0 if they cannot be the same step."""
    if first["type"] == "text" or second["type"] == "text":
        return 0 if first["name"] == second["name"] else -1
    if first["tool_name"] != second["tool_name"]:
        return -1
    theirs = dict(leaves(second["args"]))
    return sum(path in theirs and same_value(value, theirs[path]) for path, value in leaves(first["args"]))


def _rename_sources(groups: list[Group], run: int) -> None:
    """Rename the goals in one run's bindings to their names in the first run."""
    names = {group[run]["name"]: group[0]["name"] if 0 in group else "" for group in groups if run in group}
    for group in groups:
        for matcher in group.get(run, {}).get("goalpath", {}).get("matchers", {}).values():
            if "from_result" in matcher:
                matcher["from_result"]["goal"] = names[matcher["from_result"]["goal"]]


def _is_write(detail: GoalData) -> bool:
    return bool(detail.get("goalpath", {}).get("extra_args") == "forbid")


def _is_read(detail: GoalData) -> bool:
    return not {"provides", "any_tool", "check"}.isdisjoint(detail.get("goalpath", {}))


def _drop_bindings_outside(detail: GoalData, goals: list[str]) -> None:
    """Drop bindings to goals that are not in `goals`. The argument stays, marked `ignore` or as `<IGNORE>`."""
    matchers = detail.get("goalpath", {}).get("matchers", {})
    for path, matcher in list(matchers.items()):
        if "from_result" in matcher and matcher["from_result"]["goal"] not in goals:
            del matchers[path]


def _list_shared_edges(cases: Sequence[Case], shared: dict[str, Group]) -> Iterator[tuple[str, str]]:
    """The order among the shared goals that any run's own case demands."""
    for run, case in enumerate(cases):
        names = {group[run]["name"]: name for name, group in shared.items() if run in group}
        for first, later in nx.transitive_closure_dag(nx.DiGraph(case.edges)).edges:
            if first in names and later in names:
                yield names[first], names[later]


def _keep_common_order(
    data: dict[str, Any], edges: list[tuple[str, str]], runs: Sequence[Run], notes: list[str]
) -> dict[str, list[str]]:
    names = [detail["name"] for detail in data["goal_details"]]
    without_order = len(_list_findings(data, runs))

    def is_kept_by_all_runs(order: list[tuple[str, str]]) -> bool:
        if not nx.is_directed_acyclic_graph(nx.DiGraph(order)):
            return False
        return len(_list_findings(data | {"goals": reduce_edges(names, order)}, runs)) <= without_order

    if is_kept_by_all_runs(edges):
        return reduce_edges(names, edges)
    kept: list[tuple[str, str]] = []
    for edge in dict.fromkeys(edges):
        if is_kept_by_all_runs([*kept, edge]):
            kept.append(edge)
        else:
            notes.append(f"{' and '.join(sorted(edge))} may come in either order, as they do in the runs.")
    return reduce_edges(names, kept)
