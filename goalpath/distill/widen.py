"""Widen a case by the least change that lets one more run pass. `widening_edits` has the possible changes."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from goalpath.distill.case import distill
from goalpath.distill.goals import drop_empty
from goalpath.distill.mutants import list_mutants
from goalpath.distill.widening_edits import WideningEdits
from goalpath.evaluator.run_scorer import score_run
from goalpath.files.cases import dump_case, parse_case
from goalpath.masking.masker import mask_run
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Verdict

_MOST_CHANGES = 100
_KEPT_RULES = ("forbidden", "forbidden_keywords", "failures", "secrets")


class Widening(NamedTuple):
    case: Case
    changes: list[str]
    """In plain words. Empty if the run passed already."""


def widen_case(case: Case, run: Run, own_runs: Sequence[Run] = (), tools: Sequence[Tool] = ()) -> Widening:
    """Return a case that `run` passes, and that `own_runs`, from which it was made, still pass.

    Raises `InputError` if the run contradicts the case, or if the new case would pass a run that is plainly wrong.
    """
    if run.error:
        raise InputError(f"{run.id}: broke off, so it cannot be accepted. Its error: {run.error}")
    run = mask_run(run)
    widened, changes = case, list[str]()
    while (verdict := score_run(widened, run, tools=tools)).verdict != "pass":
        step = _take_step(widened, run, verdict, tools) if len(changes) < _MOST_CHANGES else None
        if step is None and verdict.verdict == "error":
            raise InputError(f"{run.id}: cannot be judged, so it cannot be accepted. {' '.join(verdict.reasons)}")
        if step is None:
            raise _refuse(case, run, " ".join(verdict.reasons))
        widened = step.case
        changes += step.changes
    if changes:
        _check_known_runs(case, widened, run, own_runs, tools)
    return Widening(widened, changes)


def remake_case(case: Case, run: Run, tools: Sequence[Tool] = ()) -> Widening:
    """Make a case anew from a run that does not pass it. What no run can give, such as tags and bans, stays."""
    if score_run(case, run, tools=tools).verdict == "pass":
        return Widening(case, [])
    old, new = dump_case(case), dump_case(distill(mask_run(run), tools, kind="imported", agent=case.agent))
    settings = {key: value for key, value in old.get("goalpath", {}).items() if key in _KEPT_RULES}
    settings["effects"] = new["goalpath"].get("effects", {}) | case.goalpath.effects
    data = old | new | {"goalpath": new["goalpath"] | drop_empty(settings)}
    if (verdict := score_run(parse_case(data, case.name, case.name), run, tools=tools)).verdict != "pass":
        raise InputError(f"{run.id}: {' '.join(verdict.reasons)} Change that in {case.name} by hand.")
    data["goal_details"] += [goal for goal in old["goal_details"] if goal["type"] == "assert_llm"]
    return Widening(parse_case(data, case.name, case.name), ["the case is made anew from this run"])


def _take_step(case: Case, run: Run, verdict: Verdict, tools: Sequence[Tool]) -> Widening | None:
    """Make the first change that removes a reason for the verdict."""
    faults = _count_faults(verdict)
    for edit in WideningEdits(case, run, tools).list_edits(verdict):
        edited = parse_case(edit.data, case.name, case.name)
        if faults - _count_faults(score_run(edited, run, tools=tools)):
            return Widening(edited, [edit.words])
    return None


def _count_faults(verdict: Verdict) -> Counter[object]:
    """A finding that only changes its words, as when the goal's call is described anew, is still there."""
    faults = Counter[object](() if verdict.findings else verdict.reasons)
    for finding in verdict.findings:
        faults[finding.goal, finding.cause, finding.after] += 1 + len(finding.differences)
    return faults


def _check_known_runs(case: Case, widened: Case, run: Run, own_runs: Sequence[Run], tools: Sequence[Tool]) -> None:
    """The case's own runs must still pass, and their mutants still fail. Without own runs, `run` is mutated."""

    def passes(which: Case, one: Run) -> bool:
        return score_run(which, one, tools=tools).verdict == "pass"

    passing = [own for own in own_runs if passes(case, own)]
    for own in passing:
        if not passes(widened, own):
            raise _refuse(case, run, f"The case would no longer pass {own.id}, from which it was made.")
    for base in passing or [run]:
        faults = _count_faults(score_run(case, base, tools=tools))
        for mutant in list_mutants(widened, base, tools, is_judged_by_reply=bool(passing)):
            if mutant.is_procedural or not passes(widened, mutant.run):
                continue
            # A mutant that the case never caught is not the widening's fault.
            if _count_faults(score_run(case, mutant.run, tools=tools)) - faults:
                raise _refuse(case, run, f"The case would then also pass a run {mutant.fault}.")


def _refuse(case: Case, run: Run, reason: str) -> InputError:
    return InputError(
        f"{run.id}: contradicts the case {case.name}, which was left as it is. {reason}\n"
        "If the run is right and the case is wrong, make the case anew from this run with --replace."
    )
