"""Challenge a case without a model, from failing runs that agree or that the story and the results support."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from goalpath.audit.case_runs import CaseRuns, digest_runs
from goalpath.audit.challenges import EvidenceLevel, Proposal, rank
from goalpath.audit.repairs import Repair, RepairStep, find_repairs, merge_added_writes
from goalpath.audit.value_support import (
    Support,
    SupportLevel,
    find_sentence_asking_for,
    find_support,
    find_support_in_any_run,
)
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Difference
from goalpath.text.values import format_value
from goalpath.tools.argument_kinds import may_match_by_chance
from goalpath.versions.diffs import describe_case_change
from goalpath.versions.entries import Challenge, Evidence, Flip

_MAX_CANDIDATES = 16
"""Each candidate is scored against all the runs of its case, so only those that most runs need are tried."""
_MAX_RUNS_QUOTED = 3
_MAX_BROKEN_RATIO = 3
"""Runs that agree are not enough for a change that would fail more than this many times as many passing runs."""


class _Assessment(NamedTuple):
    """What the story, the user and the tools' results say about one step of a repair."""

    balance: float = 0
    """From -1, all for the label, to 1, all for the run."""
    evidence: tuple[Evidence, ...] = ()
    is_sufficient: bool = False
    """It is worth a challenge even if no other run agrees."""


def propose_from_runs(subject: CaseRuns) -> list[Proposal]:
    """The changes that are worth a challenge, the strongest first."""
    kept: list[CandidateChange] = []
    for candidate in find_candidates(subject):
        if candidate.fixed_runs and candidate.is_justified and all(map(candidate.adds_to, kept)):
            kept.append(candidate)
    return [candidate.to_proposal() for candidate in kept]


def find_candidates(subject: CaseRuns) -> "list[CandidateChange]":
    """The changes that would pass some failing run, the strongest first, whether justified or not."""
    repairs: dict[frozenset[str], Repair] = {}
    runs_by_line: dict[str, set[int]] = {}
    positions = {id(run): position for position, run in enumerate(subject.runs)}
    single = [repair for run in subject.select_runs("fail") for repair in find_repairs(subject, run)]
    for repair in (*single, *merge_added_writes(subject, single)):
        change = frozenset(describe_case_change(subject.label, repair.label))
        repairs.setdefault(change, repair)
        for line in change:
            runs_by_line.setdefault(line, set()).add(positions[id(repair.run)])
    needed_by = {change: set.intersection(*(runs_by_line[line] for line in change)) for change in repairs if change}
    tried = sorted(needed_by, key=lambda change: (-len(needed_by[change]), len(change)))[:_MAX_CANDIDATES]
    candidates = [
        CandidateChange(subject, repairs[change], tuple(subject.runs[n] for n in sorted(needed_by[change])))
        for change in tried
    ]
    return sorted(candidates, key=lambda candidate: -candidate.strength)


@dataclass(frozen=True)
class CandidateChange:
    """One repair, scored against all the runs of its case."""

    subject: CaseRuns
    repair: Repair
    needed_by: tuple[Run, ...]
    """The failing runs that need this change, with or without others."""

    @cached_property
    def change(self) -> list[str]:
        return describe_case_change(self.subject.label, self.repair.label)

    @cached_property
    def flips(self) -> list[tuple[Run, Flip]]:
        return self.subject.find_flips(self.repair.label)

    @cached_property
    def fixed_runs(self) -> list[Run]:
        return [run for run, flip in self.flips if flip.after == "pass"]

    @cached_property
    def broken_runs(self) -> list[Run]:
        return [run for run, flip in self.flips if flip.before == "pass"]

    @cached_property
    def partly_fixed_runs(self) -> list[Run]:
        """The runs that need this change, and would still fail for another reason."""
        fixed = set(map(id, self.fixed_runs))
        return [run for run in self.needed_by if id(run) not in fixed]

    @cached_property
    def assessments(self) -> list[_Assessment]:
        return [_ASSESSORS[step.kind](self.subject, self.repair.run, step) for step in self.repair.steps]

    @property
    def looseness(self) -> int:
        return sum(step.loosens for step in self.repair.steps)

    @property
    def balance(self) -> float:
        return fmean(assessment.balance for assessment in self.assessments)

    @cached_property
    def strength(self) -> float:
        """In units of one fixed run."""
        runs = len(self.fixed_runs) + len(self.partly_fixed_runs) / 4 - len(self.broken_runs) / 2
        return round(runs + 0.75 * (self.balance - self.looseness) - (self.repair.size - 1) / 2, 2)

    @property
    def is_justified(self) -> bool:
        agreeing = len(self.fixed_runs) + len(self.partly_fixed_runs)
        if all(one.is_sufficient for one in self.assessments) and (agreeing > 1 or self.repair.size == 1):
            return True
        # Agents leave work undone in the same way far more often than they do the same wrong thing.
        if any(step.kind == "remove_goal" and isinstance(step.goal, ToolGoal) for step in self.repair.steps):
            return agreeing > max(len(self.broken_runs), 1)
        return agreeing > 1 and len(self.broken_runs) <= _MAX_BROKEN_RATIO * agreeing

    def adds_to(self, stronger: "CandidateChange") -> bool:
        """Whether it does not include the stronger change, and fixes another run or the same runs more strictly."""
        if set(stronger.change) < set(self.change):
            return False
        ours, theirs = set(map(id, self.fixed_runs)), set(map(id, stronger.fixed_runs))
        return not ours <= theirs or (self.looseness < stronger.looseness and len(ours) > 1)

    def to_proposal(self) -> Proposal:
        challenge = Challenge(
            case=self.subject.name,
            runs=tuple(run.id for run in self.fixed_runs),
            rationale=self._write_rationale(),
            change=tuple(self.change),
            evidence=tuple(dict.fromkeys(self._list_evidence())),
            flips=tuple(flip for _, flip in self.flips),
            strength=rank(EvidenceLevel.SOURCED if self.balance > 0 else EvidenceLevel.AGREEMENT, self.strength),
            challenger="runs",
            before=self.subject.label,
            after=self.repair.label,
        )
        return Proposal(challenge, digest_runs([*self.fixed_runs, *self.partly_fixed_runs]))

    def _write_rationale(self) -> str:
        total, partly = len(self.subject.runs), len(self.partly_fixed_runs)
        actions = "; ".join(map(_describe_action, self.repair.steps))
        text = (
            f"{len(self.fixed_runs)} of {total} {'run' if total == 1 else 'runs'} {actions}, and would otherwise pass."
        )
        if partly:
            text += f" {partly} more did the same, but {'fails' if partly == 1 else 'fail'} for another reason too."
        if self.broken_runs:
            text += f" The change would fail {len(self.broken_runs)} that the case passes now."
        if self.balance > 0:
            return f"{text} The story or the results fit the change, which does not show that the policy allows it."
        if self.balance < 0:
            return f"{text} The story and the results favour the current label."
        return f"{text} Nothing but their agreement speaks for it, and agents share their mistakes."

    def _list_evidence(self) -> Iterator[Evidence]:
        reasons = {id(run): v.reasons for run, v in zip(self.subject.runs, self.subject.verdicts, strict=True)}
        for run in self.fixed_runs[:1]:
            yield Evidence(source=run.id, text=f"fails only on this: {' '.join(reasons[id(run)])}", agreement=True)
        for run in self.fixed_runs[1:_MAX_RUNS_QUOTED]:
            yield Evidence(source=run.id, text="fails only on the same.", agreement=True)
        for run in self.partly_fixed_runs[:_MAX_RUNS_QUOTED]:
            yield Evidence(source=run.id, text="does the same, and has another fault.", agreement=True)
        for assessment in self.assessments:
            yield from assessment.evidence
        for run in self.broken_runs[:_MAX_RUNS_QUOTED]:
            yield Evidence(source=run.id, text="passes the current case, and would fail.", agreement=True)


def _describe_action(step: RepairStep) -> str:
    """What a run that needs this step did."""
    finding = step.finding
    if step.kind == "add_goal":
        return f"made a write to {finding.tool} that no goal asks for"
    if step.kind == "remove_goal":
        return f"did the rest of the task without meeting {finding.goal}"
    if step.kind == "set_tool":
        return f"met {finding.goal} with {step.values[0].actual} in place of {step.values[0].expected}"
    if step.kind == "remove_edge":
        return f"met {finding.goal} without waiting for {finding.after}"
    values = [
        f"no {value.path}" if value.kind == "missing" else f"{value.path} = {format_value(value.actual, 60)}"
        for value in step.values
    ]
    return f"gave {', '.join(values) or 'values of their own'} for {finding.goal}"


def _assess_values(subject: CaseRuns, run: Run, step: RepairStep) -> _Assessment:
    parts = [_assess_value(subject, run, step, difference) for difference in step.values]
    if not parts:
        return _Assessment()
    evidence = tuple(item for part in parts for item in part.evidence)
    return _Assessment(fmean(part.balance for part in parts), evidence, all(part.is_sufficient for part in parts))


def _assess_value(subject: CaseRuns, run: Run, step: RepairStep, difference: Difference) -> _Assessment:
    before, goal = step.finding.message or 0, step.finding.goal
    for_run = find_support(difference.actual, subject, run, before)
    # A goal's own response is no support for what that goal expects.
    for_label = find_support(difference.expected, subject, run, before, skip_goal=goal)
    if not for_label.level:
        for_label = find_support_in_any_run(difference.expected, subject, skip_goal=goal)
    evidence = (
        *_cite_support(difference.actual, for_run, run, is_expected=False),
        *_cite_support(difference.expected, for_label, run, is_expected=True),
    )
    gap = for_run.level - for_label.level
    # A "2" appears in many stories by chance, so it does not outweigh other runs that met the goal.
    is_met = any(one.name == goal and one.status == "met" for verdict in subject.verdicts for one in verdict.goals)
    by_chance = may_match_by_chance(difference.actual) and is_met
    return _Assessment(max(min(gap / 2, 1), -1), evidence, is_sufficient=gap > 0 and not by_chance)


def _assess_added_goal(subject: CaseRuns, run: Run, step: RepairStep) -> _Assessment:
    request = find_sentence_asking_for(step.finding.tool or "", subject.case)
    evidence = [Evidence(source="the story", text=f"asks for it: {request}")] if request else []
    found = [(d.actual, find_support(d.actual, subject, run, step.finding.message or 0)) for d in step.values]
    value, best = max(found, key=lambda pair: pair[1].level, default=(None, Support()))
    evidence += _cite_support(value, best, run, is_expected=False)
    is_sufficient = bool(request) and (bool(best.level) or not found) and len(subject.select_runs("pass")) <= 1
    mean_support = fmean([support.level / SupportLevel.STORY for _, support in found] or [0])
    return _Assessment((bool(request) + mean_support) / 2, tuple(evidence), is_sufficient)


def _assess_removed_goal(subject: CaseRuns, run: Run, step: RepairStep) -> _Assessment:
    goal = step.goal
    if not isinstance(goal, ToolGoal):
        return _Assessment()
    calls = [other for other in subject.case.named_goals if isinstance(other, ToolGoal)]
    if not subject.is_write(goal):
        text = f"meets the other goals without {goal.name}, so nothing needed its result."
        skipped = step.finding.cause == "missing_call"
        # In a case without writes, another read in its place may well be the whole mistake.
        is_sufficient = skipped or any(map(subject.is_write, calls))
        return _Assessment(skipped / 2, (Evidence(source=run.id, text=text),), is_sufficient)
    evidence = []
    for value in (goal.args or {}).values():
        if isinstance(value, str) and not find_support_in_any_run(value, subject).level:
            evidence += _cite_support(value, Support(), run, is_expected=True)
    balance = bool(evidence) / 2
    is_only_call = sum(other.tool_name == goal.tool_name for other in calls) == 1
    if is_only_call and (request := find_sentence_asking_for(goal.tool_name, subject.case)):
        evidence.append(Evidence(source="the story", text=f"may ask for it: {request}", against=True))
        balance -= 0.5
    return _Assessment(balance, tuple(evidence))


def _assess_removed_edge(subject: CaseRuns, run: Run, step: RepairStep) -> _Assessment:
    """A wrong order of calls would show in their results. That of "confirm, then pay" would not."""
    calls = {goal.name for goal in subject.case.named_goals if isinstance(goal, ToolGoal)}
    first, later = step.finding.after, step.finding.goal
    if not {first, later} <= calls:
        return _Assessment()
    text = f"{later} succeeded with the right arguments before the result of {first} was known."
    return _Assessment(0.5, (Evidence(source=run.id, text=text),), is_sufficient=True)


def _assess_other_tool(subject: CaseRuns, run: Run, step: RepairStep) -> _Assessment:
    old, new = step.values[0].expected, step.values[0].actual
    defined = {tool.name for tool in subject.tools}
    if old in defined or new not in defined:
        return _Assessment()
    return _Assessment(1, (Evidence(source="the tools", text=f"include {new}, and no {old}."),), is_sufficient=True)


def _cite_support(value: object, support: Support, run: Run, *, is_expected: bool) -> list[Evidence]:
    """Quote a value's support, or say that it has none. `is_expected` marks the label's value, and not the run's."""
    if value is None or isinstance(value, bool):
        return []
    if support.level:
        text = f"contains {format_value(value)}: {support.quotation}"
        return [Evidence(source=support.source, text=text, against=is_expected)]
    text = f"{format_value(value)} does not appear in the story, the user's words or the earlier results."
    return [Evidence(source=run.id, text=text, against=not is_expected)]


_ASSESSORS = {
    "set_values": _assess_values,
    "set_tool": _assess_other_tool,
    "add_goal": _assess_added_goal,
    "remove_goal": _assess_removed_goal,
    "remove_edge": _assess_removed_edge,
}
