"""Items with a known answer, made by the same challengers as the real ones so that they read alike."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from random import Random

from rapidfuzz import fuzz

from goalpath.audit.case_edits import path_in, value_at
from goalpath.audit.from_runs import candidates_in, proposals_from_runs
from goalpath.audit.hearing import Hearing, hearings_of
from goalpath.audit.planting import Planted, planted_errors
from goalpath.audit.proposal import Harvest
from goalpath.audit.store import Store, located
from goalpath.grader.mapping import as_text
from goalpath.grader.reference import plain
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Verdict
from goalpath.trajectory import Call, timeline
from goalpath.versions.diffs import describe_case_change
from goalpath.versions.entries import Challenge, Flip, Label, ProbeKind, RoundInputs

Probe = tuple[ProbeKind, Challenge]

_ERRORS_TRIED = 12


def probes_from(
    store: Store, labels: Mapping[str, Label], spare: Collection[str], inputs: RoundInputs, chance: Random
) -> Iterator[Probe]:
    """At most one for each `spare` label, of the two kinds by turns, so that no habit of ruling scores well."""
    kinds: list[ProbeKind] = chance.sample(["planted_error", "false_challenge"], 2)
    for subject in _trusted(store, labels, spare, inputs, chance):
        for kind in list(kinds):
            if isinstance(subject, Hearing):
                challenge = _about_case(subject, kind, chance)
            else:
                challenge = _about_row(store, subject, kind, inputs.upheld)
            if challenge:
                kinds.sort(key=lambda other: other == kind)
                yield kind, challenge
                break


def _trusted(
    store: Store, labels: Mapping[str, Label], spare: Collection[str], inputs: RoundInputs, chance: Random
) -> list[Hearing | Challenge]:
    """Rows that a challenger upheld, or cases that most of their runs pass."""
    upheld = {argument.case: argument for argument in inputs.upheld if labels.get(argument.case) == argument.before}
    subjects: list[Hearing | Challenge] = [argument for name, argument in upheld.items() if name in spare]
    if not store.columns and inputs.runs is not None:
        try:
            hearings = hearings_of(labels, located(store, inputs.runs), inputs.tools, Harvest())
        except InputError:
            return []
        subjects += [h for h in hearings if h.name in spare and 2 * len(_passing(h)) > len(h.runs)]
    return chance.sample(subjects, len(subjects))


def _passing(hearing: Hearing) -> list[Run]:
    return [run for run, verdict in zip(hearing.runs, hearing.verdicts, strict=True) if verdict.verdict == "pass"]


def _about_case(hearing: Hearing, kind: ProbeKind, chance: Random) -> Challenge | None:
    errors = [error for error in planted_errors(hearing) if kind == "planted_error" or error.kind == "wrong argument"]
    make = _mending if kind == "planted_error" else _spoiling
    made = (make(hearing, error) for error in chance.sample(errors, min(len(errors), _ERRORS_TRIED)))
    return next(filter(None, made), None)


def _mending(hearing: Hearing, error: Planted) -> Challenge | None:
    """What the runs raise against a planted error, if that undoes it."""
    for proposal in proposals_from_runs(replace(hearing, label=error.label)):
        after = proposal.challenge.after or error.label
        # A write that is put back gets a new name, so only the verdicts can tell that it is the same.
        if not (hearing.flips(after) if error.kind == "missing write" else describe_case_change(hearing.label, after)):
            return proposal.challenge
    return None


def _spoiling(hearing: Hearing, error: Planted) -> Challenge | None:
    """What the runs would raise had some of them made a slip, if the evidence shows it to be one."""
    slipping = set(map(id, _passing(hearing)[:2]))
    verdicts = zip(hearing.runs, hearing.verdicts_under(error.label), strict=True)
    forged = replace(
        hearing, runs=[_slipped(run, verdict) if id(run) in slipping else run for run, verdict in verdicts]
    )
    for candidate in candidates_in(forged):
        if candidate.repair.label == error.label and candidate.lean < 0:
            return candidate.proposal().challenge
    return None


def _slipped(run: Run, verdict: Verdict) -> Run:
    """A copy of the run that sends what the verdict says it should have."""
    copy = deepcopy(run)
    calls = {(event.message, event.position): event for event in timeline(copy.messages) if isinstance(event, Call)}
    for finding in verdict.findings:
        if call := calls.get((finding.message or 0, finding.call or 0)):
            for difference in finding.differences:
                path = path_in(call.arguments, difference.path)
                with suppress(LookupError, TypeError):  # the call lists its items in another order
                    value_at(call.arguments, path[:-1])[path[-1]] = difference.expected
            call.sent["function"]["arguments"] = json.dumps(call.arguments)
    return copy


def _about_row(store: Store, own: Challenge, kind: ProbeKind, upheld: Collection[Challenge]) -> Challenge | None:
    """The wrong answer, and the argument for it, are those of the most similar row that has another answer."""
    others = [other for other in upheld if plain(other.before["expected"]) != plain(own.before["expected"])]
    if not others:
        return None
    other = max(others, key=lambda other: fuzz.ratio(*(as_text(c.before.get("input", "")) for c in (own, other))))
    wrong = own.before | {v: other.before[v] for v in ("expected", "explanation") if v in other.before}
    argument, before, after = (own, wrong, own.before) if kind == "planted_error" else (other, own.before, wrong)
    if after.get("explanation"):
        after = after | {"explanation": argument.rationale}
    flips = tuple(Flip(run=run, before="fail", after="pass") for run in argument.runs)
    change = tuple(store.describe_change(before, after))
    return argument.model_copy(
        update={"case": own.case, "before": before, "after": after, "change": change, "flips": flips}
    )
