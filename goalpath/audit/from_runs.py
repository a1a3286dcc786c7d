"""The challenger that needs no model: failing runs that agree, or that the story and the results bear out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from goalpath.audit.hearing import Hearing, grounds_in
from goalpath.audit.merging import merged_writes
from goalpath.audit.proposal import Proposal
from goalpath.audit.repairs import Repair, Step, repairs_for
from goalpath.audit.weighing import Weighed, weigh
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.run import Run
from goalpath.text.values import shown
from goalpath.versions.diffs import describe_case_change
from goalpath.versions.entries import Challenge, Evidence, Flip

_CHANGES_TRIED = 16
"""Each is scored against all the runs of its case, so only those that most runs ask for are."""
_RUNS_QUOTED = 3
_OUTNUMBERED = 3
"""Runs that agree are no evidence against a label that more than this many times as many runs bear out."""


@dataclass(frozen=True)
class Candidate:
    """One repair, held against all the runs of its case."""

    hearing: Hearing
    repair: Repair
    askers: tuple[Run, ...]
    """The failing runs that need this change, with or without others."""

    @cached_property
    def change(self) -> list[str]:
        return describe_case_change(self.hearing.label, self.repair.label)

    @cached_property
    def flips(self) -> list[tuple[Run, Flip]]:
        return self.hearing.flips(self.repair.label)

    @cached_property
    def mended(self) -> list[Run]:
        return [run for run, flip in self.flips if flip.after == "pass"]

    @cached_property
    def broken(self) -> list[Run]:
        return [run for run, flip in self.flips if flip.before == "pass"]

    @cached_property
    def seconders(self) -> list[Run]:
        mended = set(map(id, self.mended))
        return [run for run in self.askers if id(run) not in mended]

    @cached_property
    def weighed(self) -> list[Weighed]:
        return [weigh(self.hearing, self.repair.run, step) for step in self.repair.steps]

    @property
    def looseness(self) -> int:
        return sum(step.loosens for step in self.repair.steps)

    @property
    def lean(self) -> float:
        return sum(part.lean for part in self.weighed) / len(self.weighed)

    @cached_property
    def strength(self) -> float:
        """In units of one mended run."""
        runs = len(self.mended) + len(self.seconders) / 4 - len(self.broken) / 2
        return round(runs + 0.75 * (self.lean - self.looseness) - (self.repair.size - 1) / 2, 2)

    @property
    def is_warranted(self) -> bool:
        agreeing = len(self.mended) + len(self.seconders)
        if all(part.suffices for part in self.weighed) and (agreeing > 1 or self.repair.size == 1):
            return True
        # Agents leave work undone in the same way far more often than they do the same wrong thing.
        if any(step.kind == "drop" and isinstance(step.goal, ToolGoal) for step in self.repair.steps):
            return agreeing > max(len(self.broken), 1)
        return agreeing > 1 and len(self.broken) <= _OUTNUMBERED * agreeing

    def adds_to(self, stronger: "Candidate") -> bool:
        """It does not wait on the stronger one, and mends another run or is the tighter way to mend the same."""
        if set(stronger.change) < set(self.change):
            return False
        ours, theirs = set(map(id, self.mended)), set(map(id, stronger.mended))
        return not ours <= theirs or (self.looseness < stronger.looseness and len(ours) > 1)

    def proposal(self) -> Proposal:
        challenge = Challenge(
            case=self.hearing.name,
            runs=tuple(run.id for run in self.mended),
            rationale=self._rationale(),
            change=tuple(self.change),
            evidence=tuple(dict.fromkeys(self._evidence())),
            flips=tuple(flip for _, flip in self.flips),
            strength=self.strength,
            challenger="runs",
            before=self.hearing.label,
            after=self.repair.label,
        )
        return Proposal(challenge, grounds_in([*self.mended, *self.seconders]))

    def _rationale(self) -> str:
        count, total = len(self.mended), len(self.hearing.runs)
        deeds = "; ".join(map(_deed, self.repair.steps))
        text = f"{count} of {total} {'run' if total == 1 else 'runs'} {deeds}, and would otherwise pass."
        if self.seconders:
            text += f" {len(self.seconders)} more did the same, but {_fail(self.seconders)} for another reason too."
        if self.broken:
            text += f" The change would fail {len(self.broken)} that the case passes now."
        side = "change" if self.lean > 0 else "standing label"
        return f"{text} What the story and the results hold favours the {side}." if self.lean else text

    def _evidence(self) -> Iterator[Evidence]:
        reasons = {id(run): v.reasons for run, v in zip(self.hearing.runs, self.hearing.verdicts, strict=True)}
        for run in self.mended[:1]:
            yield Evidence(source=run.id, text=f"fails only on this: {' '.join(reasons[id(run)])}")
        for run in self.mended[1:_RUNS_QUOTED]:
            yield Evidence(source=run.id, text="fails only on the same.")
        for run in self.seconders[:_RUNS_QUOTED]:
            yield Evidence(source=run.id, text="does the same, and has another fault.")
        for part in self.weighed:
            yield from part.evidence
        for run in self.broken[:_RUNS_QUOTED]:
            yield Evidence(source=run.id, text="passes the case as it stands, and would fail.", against=True)


def candidates_in(hearing: Hearing) -> list[Candidate]:
    """The changes that would pass some failing run, the strongest first, whether warranted or not."""
    repairs: dict[frozenset[str], Repair] = {}
    asking: dict[str, set[int]] = {}
    numbers = {id(run): number for number, run in enumerate(hearing.runs)}
    failing = (run for run, verdict in zip(hearing.runs, hearing.verdicts, strict=True) if verdict.verdict == "fail")
    single = [repair for run in failing for repair in repairs_for(hearing, run)]
    for repair in (*single, *merged_writes(hearing, single)):
        change = frozenset(describe_case_change(hearing.label, repair.label))
        repairs.setdefault(change, repair)
        for line in change:
            asking.setdefault(line, set()).add(numbers[id(repair.run)])
    askers = {change: set.intersection(*(asking[line] for line in change)) for change in repairs if change}
    tried = sorted(askers, key=lambda change: (-len(askers[change]), len(change)))[:_CHANGES_TRIED]
    candidates = [Candidate(hearing, repairs[c], tuple(hearing.runs[n] for n in sorted(askers[c]))) for c in tried]
    return sorted(candidates, key=lambda candidate: -candidate.strength)


def proposals_from_runs(hearing: Hearing) -> list[Proposal]:
    """The strongest first."""
    kept: list[Candidate] = []
    for candidate in candidates_in(hearing):
        if candidate.mended and candidate.is_warranted and all(map(candidate.adds_to, kept)):
            kept.append(candidate)
    return [candidate.proposal() for candidate in kept]


def _fail(runs: list[Run]) -> str:
    return "fails" if len(runs) == 1 else "fail"


def _deed(step: Step) -> str:
    finding = step.finding
    if step.kind == "add":
        return f"made a write to {finding.tool} that no goal asks for"
    if step.kind == "drop":
        return f"did the rest of the task without meeting {finding.goal}"
    if step.kind == "unorder":
        return f"met {finding.goal} without waiting for {finding.after}"
    values = [
        f"no {value.path}" if value.kind == "missing" else f"{value.path} = {shown(value.actual, 60)}"
        for value in step.values
    ]
    return f"gave {', '.join(values) or 'values of their own'} for {finding.goal}"
