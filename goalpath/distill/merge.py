"""Merge correct runs of one task into a case: what all did is required, and what only some did is allowed."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import product
from typing import Any

import networkx as nx

from goalpath.distill.case import distill, validate_case
from goalpath.distill.edges import reduce_edges
from goalpath.distill.goals import GoalData
from goalpath.evaluator.run_scorer import score_run
from goalpath.files.cases import dump_case, parse_case
from goalpath.llm.model import Model
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.text.keywords import mentions
from goalpath.text.values import format_value, leaves, same_value

Group = dict[int, GoalData]
"""Goals that are the same step, by the number of their run."""


def merge(runs: Sequence[Run], name: str, tools: Sequence[Tool] = (), *, model: Model | None = None) -> Case:
    """Make a case that all of `runs` pass. Its story is the first run's. Each loosening is in its `origin.notes`."""
    cases = [distill(run, tools, kind="imported", model=None if index else model) for index, run in enumerate(runs)]
    dumped = [dump_case(case) for case in cases]
    groups = _group_goals([data["goal_details"] for data in dumped])
    notes = [note for data in dumped for note in data["goalpath"]["origin"].get("notes", ())]
    shared = {group[0]["name"]: group for group in groups if len(group) == len(runs)}
    details = [_merge_goals(group, notes) for group in shared.values()]
    for detail in details:
        _drop_bindings_outside(detail, list(shared))
    allowed = _list_allowed_writes([group for group in groups if len(group) < len(runs)], len(runs), notes)
    all_write = all(any(map(_is_write, data["goal_details"])) for data in dumped)
    if not details or (all_write and not any(map(_is_write, details))):
        step = "write" if details else "step"
        raise InputError(f"{name}: its runs have no {step} in common, so they give no case. Merge runs of one task.")

    rules = {"effects": dumped[0]["goalpath"].get("effects"), "allowed": allowed}
    origin = {**dumped[0]["goalpath"]["origin"], "kind": "merged", "runs": [run.id for run in runs], "notes": []}
    data = dumped[0] | {"goal_details": details, "goalpath": {k: v for k, v in rules.items() if v} | {"origin": origin}}
    data["goals"] = _keep_common_order(data, list(_list_shared_edges(cases, shared)), runs, notes)
    del origin["notes"]
    return validate_case(data, name, runs, notes)


def _list_allowed_writes(groups: Sequence[Group], run_count: int, notes: list[str]) -> list[GoalData]:
    """Turn the writes that only some runs made into entries of `allowed`."""
    allowed = []
    for group in groups:
        if _is_write(goal := _merge_goals(group, notes)):
            _drop_bindings_outside(goal, [])
            allowed.append({key: value for key, value in goal.items() if key not in ("type", "name")})
            notes.append(f"{goal['tool_name']} is allowed and not required: {len(group)} of {run_count} runs call it.")
    return allowed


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


def _merge_goals(group: Group, notes: list[str]) -> GoalData:
    """Make one goal that accepts what each goal of a group accepts, and add a note for each loosening."""
    goals = list(group.values())
    merged = deepcopy(goals[0])
    if merged["type"] == "text":
        merged["keywords"] = [word for word in merged["keywords"] if all(mentions(g["response"], word) for g in goals)]
        if any(goal.get("goalpath") != merged.get("goalpath") for goal in goals):
            merged.pop("goalpath", None)
        return merged
    extensions = merged.setdefault("goalpath", {})
    extensions.setdefault("matchers", {})
    merged.setdefault("arg_matching", {})
    for key in dict.fromkeys(key for goal in goals for key in goal["args"]):
        if change := _merge_argument(merged, key, goals):
            notes.append(f"{key} of {merged['name']} {change}.")
    required = [goal.get("goalpath", {}).get("result_contains", []) for goal in goals]
    extensions["result_contains"] = [value for value in required[0] if all(value in values for values in required)]
    merged["goalpath"] = {key: value for key, value in extensions.items() if value}
    return {key: value for key, value in merged.items() if value or key == "args"}


def _merge_argument(merged: GoalData, key: str, goals: Sequence[GoalData]) -> str | None:
    """Loosen one argument of `merged` until it covers all of `goals`. Return a description of the change, if any."""
    strategies, matchers = merged["arg_matching"], merged["goalpath"]["matchers"]
    with_key = [goal for goal in goals if key in goal["args"]]
    is_always_given = len(with_key) == len(goals)
    values = list({format_value(g["args"][key], 10**6).casefold(): g["args"][key] for g in with_key}.values())
    first_matchers, *other_matchers = (_get_matchers(goal, key) for goal in with_key)
    merged["args"].setdefault(key, values[0])
    if any(other != first_matchers for other in other_matchers) or (first_matchers and not is_always_given):
        for path in first_matchers:
            matchers.pop(path, None)
        strategies[key] = "ignore"
        return "is ignored, since the runs fill it in different ways"
    matchers.update(first_matchers)
    if any(goal.get("arg_matching", {}).get(key) == "ignore" for goal in with_key):
        strategies[key] = "ignore"
    elif len(values) > 1:
        matchers[key] = {"one_of": values}
        strategies[key] = "ignore" if is_always_given else "optional"
        return f"varied between the runs, and may be any of {', '.join(map(format_value, values))}"
    elif not is_always_given:
        strategies[key] = "optional"
        return f"is optional: {len(with_key)} of {len(goals)} runs give it"
    return None


def _get_matchers(detail: GoalData, key: str) -> dict[str, Any]:
    matchers = detail.get("goalpath", {}).get("matchers", {})
    return {path: matcher for path, matcher in matchers.items() if path == key or path.startswith(f"{key}.")}


def _drop_bindings_outside(detail: GoalData, goals: list[str]) -> None:
    """Drop bindings to goals that are not in `goals`. The argument stays, marked `ignore` or as `<IGNORE>`."""
    matchers = detail.get("goalpath", {}).get("matchers", {})
    for path, matcher in list(matchers.items()):
        if "from_result" in matcher and matcher["from_result"]["goal"] not in goals:
            del matchers[path]


def _list_shared_edges(cases: Sequence[Case], shared: dict[str, Group]) -> Iterator[tuple[str, str]]:
    """The order among the shared goals that any run's own case demands."""
    for run, case in enumerate(cases):
        names = {group[run]["name"]: name for name, group in shared.items()}
        for first, later in nx.transitive_closure_dag(nx.DiGraph(case.edges)).edges:
            if first in names and later in names:
                yield names[first], names[later]


def _keep_common_order(
    data: dict[str, Any], edges: list[tuple[str, str]], runs: Sequence[Run], notes: list[str]
) -> dict[str, list[str]]:
    names = [detail["name"] for detail in data["goal_details"]]

    def is_kept_by_all_runs(order: list[tuple[str, str]]) -> bool:
        if not nx.is_directed_acyclic_graph(nx.DiGraph(order)):
            return False
        case = parse_case(data | {"goals": reduce_edges(names, order)}, "merged", "merged")
        return all(score_run(case, run).verdict == "pass" for run in runs)

    if is_kept_by_all_runs(edges):
        return reduce_edges(names, edges)
    kept: list[tuple[str, str]] = []
    for edge in dict.fromkeys(edges):
        if is_kept_by_all_runs([*kept, edge]):
            kept.append(edge)
        else:
            notes.append(f"{' and '.join(sorted(edge))} may come in either order, as they do in the runs.")
    return reduce_edges(names, kept)
