"""Probes: review items whose right ruling is known, for measuring an auditor.

A *planted error* is a correct label made wrong, with the challenge that fixes it. A *false challenge* proposes to make
a correct label wrong. The real challengers write both, so that they read like real challenges.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from datetime import date, timedelta
from itertools import permutations
from random import Random
from typing import Any, Literal, NamedTuple

from rapidfuzz import fuzz

from goalpath.audit.case_runs import CaseRuns, group_runs_by_case, read_runs_with_files
from goalpath.audit.challenges import ChallengeBatch
from goalpath.audit.rounds import from_stored_path
from goalpath.audit.run_challenger import find_candidates, propose_from_runs
from goalpath.distill import case_edits as edits
from goalpath.files.reference import as_text, normalize_cell
from goalpath.schemas.errors import InputError
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Difference, Verdict
from goalpath.text.values import format_path, leaves, parse, same_value
from goalpath.trajectory import list_calls
from goalpath.versions.diffs import describe_case_change
from goalpath.versions.entries import Challenge, Flip, Label, ProbeKind, RoundInputs
from goalpath.versions.ledger import LabelStore

_MAX_ERRORS_TRIED = 12


class PlantedError(NamedTuple):
    kind: Literal["wrong argument", "missing write", "needless goal", "false edge"]
    label: Label
    """The case with the error in it."""


def make_probes(
    store: LabelStore, labels: Mapping[str, Label], unused: Collection[str], inputs: RoundInputs, random: Random
) -> Iterator[tuple[ProbeKind, Challenge]]:
    """Make at most one for each `unused` label. The kinds alternate, so that always ruling alike scores badly."""
    kinds: list[ProbeKind] = random.sample(["planted_error", "false_challenge"], 2)
    trusted = _list_trusted(store, labels, unused, inputs)
    for subject in random.sample(trusted, len(trusted)):
        for kind in list(kinds):
            if isinstance(subject, CaseRuns):
                challenge = _make_case_probe(subject, kind, random)
            else:
                challenge = _make_row_probe(store, subject, kind, inputs.upheld)
            if challenge:
                kinds.sort(key=lambda other: other == kind)
                yield kind, challenge
                break


def plant_errors(subject: CaseRuns) -> Iterator[PlantedError]:
    """Yield valid cases with one error each, which fails a run that passes the current case."""
    for error in _list_mutations(subject):
        try:
            if any(flip.before == "pass" and flip.after == "fail" for _, flip in subject.find_flips(error.label)):
                yield error
        except InputError:
            continue


def make_near_miss(value: Any) -> Any:
    """Change a value slightly, as a typing mistake would."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    text = str(value)
    try:
        return (date.fromisoformat(text) + timedelta(1)).strftime("%Y-%m-%d" if "-" in text else "%Y%m%d")
    except (ValueError, OverflowError):
        changed = re.sub(r"[0-9](?=[^0-9]*$)", lambda digit: str((int(digit[0]) + 1) % 10), text)
        return changed if changed != text else text + text[-1:]


def _list_trusted(
    store: LabelStore, labels: Mapping[str, Label], unused: Collection[str], inputs: RoundInputs
) -> list[CaseRuns | Challenge]:
    """Cases that most of their runs pass, or a challenger's arguments for rows that it upheld."""
    if store.columns:
        upheld = {one.case: one for one in inputs.upheld if labels.get(one.case) == one.before}
        return [argument for name, argument in upheld.items() if name in unused]
    if inputs.runs is None:
        return []
    try:
        runs = read_runs_with_files(from_stored_path(store, inputs.runs), [])
        subjects = group_runs_by_case(labels, runs, inputs.tools, ChallengeBatch())
    except InputError:
        return []
    return [one for one in subjects if one.name in unused and 2 * len(one.select_runs("pass")) > len(one.runs)]


def _make_case_probe(subject: CaseRuns, kind: ProbeKind, random: Random) -> Challenge | None:
    errors = [error for error in plant_errors(subject) if kind == "planted_error" or error.kind == "wrong argument"]
    make = _make_fixing_challenge if kind == "planted_error" else _make_false_challenge
    made = (make(subject, error) for error in random.sample(errors, min(len(errors), _MAX_ERRORS_TRIED)))
    return next(filter(None, made), None)


def _make_fixing_challenge(subject: CaseRuns, error: PlantedError) -> Challenge | None:
    """What the runs raise against a planted error, if that undoes it."""
    for proposal in propose_from_runs(replace(subject, label=error.label)):
        after = proposal.challenge.after or error.label
        # A write that is put back gets a new name, so only the verdicts can tell that it is the same.
        is_renamed = error.kind == "missing write"
        if not (subject.find_flips(after) if is_renamed else describe_case_change(subject.label, after)):
            return proposal.challenge
    return None


def _make_false_challenge(subject: CaseRuns, error: PlantedError) -> Challenge | None:
    """What the runs would raise if two of them had made this error, provided that the evidence is against it."""
    chosen = set(map(id, subject.select_runs("pass")[:2]))
    scored = zip(subject.runs, subject.score_with(error.label), strict=True)
    runs = [_rewrite_calls(run, verdict) if id(run) in chosen else run for run, verdict in scored]
    for candidate in find_candidates(replace(subject, runs=runs)):
        if candidate.repair.label == error.label and candidate.balance < 0:
            return candidate.to_proposal().challenge
    return None


def _rewrite_calls(run: Run, verdict: Verdict) -> Run:
    """Copy a run, making its calls send what the verdict expected."""
    copy = deepcopy(run)
    calls = {(call.message, call.position): call for call in list_calls(copy.messages)}
    for finding in verdict.findings:
        if call := calls.get((finding.message or 0, finding.call or 0)):
            for difference in finding.differences:
                path = edits.parse_path(call.arguments, difference.path)
                with suppress(LookupError, TypeError):  # the call lists its items in another order
                    edits.value_at(call.arguments, path[:-1])[path[-1]] = difference.expected
            call.sent["function"]["arguments"] = json.dumps(call.arguments)
    return copy


def _make_row_probe(
    store: LabelStore, own: Challenge, kind: ProbeKind, upheld: Collection[Challenge]
) -> Challenge | None:
    """The wrong answer, and the argument for it, come from the most similar row that has another answer."""
    others = [one for one in upheld if normalize_cell(one.before["expected"]) != normalize_cell(own.before["expected"])]
    if not others:
        return None
    question = as_text(own.before.get("input", ""))
    other = max(others, key=lambda one: fuzz.ratio(question, as_text(one.before.get("input", ""))))
    wrong = own.before | {key: other.before[key] for key in ("expected", "explanation") if key in other.before}
    argument, before, after = (own, wrong, own.before) if kind == "planted_error" else (other, own.before, wrong)
    if after.get("explanation"):
        after = after | {"explanation": argument.rationale}
    flips = tuple(Flip(run=run, before="fail", after="pass") for run in argument.runs)
    change = tuple(store.describe_change(before, after))
    return argument.model_copy(
        update={"case": own.case, "before": before, "after": after, "change": change, "flips": flips}
    )


def _list_mutations(subject: CaseRuns) -> Iterator[PlantedError]:
    label = subject.label
    goals = [goal for goal in subject.case.named_goals if isinstance(goal, ToolGoal)]
    for goal in goals:
        for path, value in leaves(goal.args or {}):
            for wrong in _list_wrong_values(subject, path[-1], value) if value is not None else ():
                difference = Difference(path=format_path(path), actual=wrong)
                yield PlantedError("wrong argument", edits.set_arguments(label, goal.name, [difference]))
        if subject.is_write(goal):
            yield PlantedError("missing write", edits.ensure_a_goal(edits.remove_goal(label, goal.name)))
    for tool, args in _list_needless_calls(subject, goals):
        yield PlantedError("needless goal", edits.add_goal(label, tool, args)[0])
    for first, later in permutations(subject.case.named_goals, 2):
        yield PlantedError("false edge", edits.add_edge(label, first.name, later.name))


def _list_wrong_values(subject: CaseRuns, key: str | int, value: Any) -> list[Any]:
    """Another value that the tools returned under the same key, if there is one, and then a near miss."""
    results = (m["content"] or "" for run in subject.runs for m in run.messages if m["role"] == "tool")
    seen = (leaf for result in results for path, leaf in leaves(parse(result)) if path[-1:] == (key,))
    real = next((leaf for leaf in seen if type(leaf) is type(value) and not same_value(leaf, value)), None)
    return list(dict.fromkeys(option for option in (real, make_near_miss(value)) if option is not None))


def _list_needless_calls(subject: CaseRuns, goals: list[ToolGoal]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each goal's call again with another first argument, and a call to each other tool that some run used."""
    for goal in goals:
        for key, value in list((goal.args or {}).items())[:1]:
            if isinstance(value, str | int | float):
                yield goal.tool_name, (goal.args or {}) | {key: _list_wrong_values(subject, key, value)[0]}
    calls = {call.tool: call.arguments or {} for run in subject.runs for call in subject.list_successful_calls(run)}
    yield from ((tool, args) for tool, args in calls.items() if all(goal.tool_name != tool for goal in goals))
