"""What the story, the user and the tools' results say about one step of a repair."""

from dataclasses import dataclass
from statistics import fmean

from goalpath.audit.hearing import Hearing
from goalpath.audit.repairs import Step
from goalpath.audit.witnesses import Weight, Witness, request_for, witness_in_any_run, witness_of
from goalpath.distill.kinds import is_small
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Difference
from goalpath.text.values import shown
from goalpath.versions.entries import Evidence


@dataclass(frozen=True)
class Weighed:
    lean: float
    """From -1, all for the label, to 1, all for the run."""
    evidence: list[Evidence]
    suffices: bool
    """It is worth a challenge even if no other run agrees."""


def weigh(hearing: Hearing, run: Run, step: Step) -> Weighed:
    match step.kind:
        case "set":
            return _together([_value(hearing, run, step, difference) for difference in step.values])
        case "add":
            return _new_write(hearing, run, step)
        case "drop":
            return _omission(hearing, run, step)
        case "unorder":
            return _order(hearing, run, step)


def _together(parts: list[Weighed]) -> Weighed:
    if not parts:
        return Weighed(0, [], suffices=False)
    evidence = [item for part in parts for item in part.evidence]
    return Weighed(sum(part.lean for part in parts) / len(parts), evidence, all(part.suffices for part in parts))


def _value(hearing: Hearing, run: Run, step: Step, difference: Difference) -> Weighed:
    before = step.finding.message or 0
    ours = witness_of(difference.actual, hearing.case, run, before)
    # A goal is no witness for itself.
    others = tuple(goal for goal in hearing.case.named_goals if goal.name != step.finding.goal)
    rest = hearing.case.model_copy(update={"goal_details": others})
    theirs = witness_of(difference.expected, rest, run, before)
    theirs = theirs if theirs.weight else witness_in_any_run(hearing, rest, difference.expected)
    evidence = [
        *_testimony(difference.actual, ours, run, for_the_label=False),
        *_testimony(difference.expected, theirs, run, for_the_label=True),
    ]
    gap = ours.weight - theirs.weight
    # A "2" stands in many a story by chance, so it does not outweigh other runs that met the goal.
    by_chance = is_small(difference.actual) and _is_met(hearing, step.finding.goal)
    return Weighed(max(min(gap / 2, 1), -1), evidence, suffices=gap > 0 and not by_chance)


def _testimony(value: object, witness: Witness, run: Run, *, for_the_label: bool) -> list[Evidence]:
    if value is None or isinstance(value, bool):
        return []
    if witness.weight:
        return [Evidence(source=witness.source, text=f"holds {shown(value)}: {witness.text}", against=for_the_label)]
    text = f"{shown(value)} stands nowhere in the story, the user's words or the results before it."
    return [Evidence(source=run.id, text=text, against=not for_the_label)]


def _is_met(hearing: Hearing, name: str | None) -> bool:
    return any(goal.name == name and goal.status == "met" for verdict in hearing.verdicts for goal in verdict.goals)


def _new_write(hearing: Hearing, run: Run, step: Step) -> Weighed:
    request = request_for(step.finding.tool or "", hearing.case)
    evidence = [Evidence(source="the story", text=f"asks for it: {request}")] if request else []
    witnesses = [(d.actual, witness_of(d.actual, hearing.case, run, step.finding.message or 0)) for d in step.values]
    value, best = max(witnesses, key=lambda pair: pair[1].weight, default=(None, Witness(Weight.NONE)))
    evidence += _testimony(value, best, run, for_the_label=False)
    uncontested = sum(verdict.verdict == "pass" for verdict in hearing.verdicts) <= 1
    suffices = bool(request) and (bool(best.weight) or not witnesses) and uncontested
    borne_out = fmean([witness.weight / Weight.STORY for _, witness in witnesses] or [0])
    return Weighed((bool(request) + borne_out) / 2, evidence, suffices)


def _omission(hearing: Hearing, run: Run, step: Step) -> Weighed:
    goal = step.goal
    if not isinstance(goal, ToolGoal):
        return Weighed(0, [], suffices=False)
    if not hearing.writes(goal):
        text = f"meets the other goals without {goal.name}, so nothing needed its result."
        skipped = step.finding.cause == "missing_call"
        # In a case without writes, another read in its place may well be the whole mistake.
        has_writes = any(isinstance(other, ToolGoal) and hearing.writes(other) for other in hearing.case.named_goals)
        return Weighed(skipped / 2, [Evidence(source=run.id, text=text)], suffices=skipped or has_writes)
    evidence = []
    for value in (goal.args or {}).values():
        if isinstance(value, str) and not (witness := witness_in_any_run(hearing, hearing.case, value)).weight:
            evidence += _testimony(value, witness, run, for_the_label=True)
    lean = bool(evidence) / 2
    alike = [other for other in hearing.case.named_goals if getattr(other, "tool_name", None) == goal.tool_name]
    if len(alike) == 1 and (request := request_for(goal.tool_name, hearing.case)):
        evidence.append(Evidence(source="the story", text=f"may ask for it: {request}", against=True))
        lean -= 0.5
    return Weighed(lean, evidence, suffices=False)


def _order(hearing: Hearing, run: Run, step: Step) -> Weighed:
    """The order of calls leaves a trace in their results. That of "confirm, then pay" does not."""
    calls = {goal.name for goal in hearing.case.named_goals if isinstance(goal, ToolGoal)}
    first, later = step.finding.after, step.finding.goal
    if not {first, later} <= calls:
        return Weighed(0, [], suffices=False)
    text = f"{later} succeeded with the right arguments before the result of {first} was known."
    return Weighed(0.5, [Evidence(source=run.id, text=text)], suffices=True)
