"""Scoring the runs in files against a dataset."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from goalpath.evaluator.judge import Judge
from goalpath.evaluator.plan import Plan, plan_for
from goalpath.evaluator.scoring import error_verdict, verdict_on
from goalpath.evaluator.summary import Tally
from goalpath.files.cases import Dataset, case_hash
from goalpath.files.runs import case_named_by, read_runs
from goalpath.schemas.case import Case
from goalpath.schemas.errors import did_you_mean
from goalpath.schemas.files import StrPath
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Results, Summary, Verdict


class Scored(NamedTuple):
    verdict: Verdict
    run: Run
    case: Case | None
    """None if the run's case is unknown or unreadable."""


class Scorer:
    """Judges runs against the cases of one dataset, and keeps count."""

    def __init__(
        self,
        dataset: Dataset,
        tools: list[Tool],
        judge: Judge | None = None,
        *,
        version: int | None = None,
        measured: bool = True,
        allow_missing: bool = False,
        min_pass_rate: float | None = None,
    ) -> None:
        self.dataset = dataset
        self.allow_missing = allow_missing
        self.min_pass_rate = min_pass_rate
        self.version = version
        """The audited version that `dataset` is, if it has a ledger."""
        self.problems = list(dataset.unreadable.values())
        self._tools = tools
        self._judge = judge
        self._measured = measured
        self._plans: dict[str, Plan] = {}
        self._tally = Tally()
        self._names = {case.dataset_name: name for name, case in dataset.cases.items() if case.dataset_name}
        self._names |= {name: name for name in (*dataset.cases, *dataset.unreadable)}

    def score_files(self, runs: StrPath) -> Iterator[Scored]:
        """One run at a time, so that memory does not grow with their number."""
        for run, record in read_runs(runs, self.problems.append):
            yield self.score(run, record.path)

    def score(self, run: Run, file: Path | None = None) -> Scored:
        name = self._case_of(run, file)
        case = self.dataset.cases.get(name) if name else None
        if name is None:
            verdict = error_verdict(run, run.case, self._why_no_case(run))
        elif case is None:
            verdict = error_verdict(run, name, f"Its case cannot be read: {self.dataset.unreadable[name]}")
        else:
            if name not in self._plans:
                self._plans[name] = plan_for(case, self._tools)
            verdict = verdict_on(self._plans[name], run, self._judge, measured=self._measured)
        return self.count(verdict, run)

    def count(self, verdict: Verdict, run: Run) -> Scored:
        """Take in a verdict, also one that was reached in another process."""
        self._tally.add(verdict)
        return Scored(verdict, run, self.dataset.cases.get(verdict.case or ""))

    def summary(self) -> Summary:
        summary = self._tally.summary(self.dataset.cases, self.problems)
        return summary.model_copy(update={"allow_missing": self.allow_missing, "min_pass_rate": self.min_pass_rate})

    def results(self, verdicts: tuple[Verdict, ...] = ()) -> Results:
        """A caller that streams the verdicts gives none, and gets all the rest."""
        hashes = {name: case_hash(case) for name, case in self.dataset.cases.items()}
        return Results(runs=verdicts, summary=self.summary(), case_hashes=hashes, dataset_version=self.version)

    def _case_of(self, run: Run, file: Path | None) -> str | None:
        if run.case:
            return self._names.get(run.case) or self._names.get(run.case.removesuffix(".json"))
        if file and (name := self._names.get(file.stem) or self._names.get(case_named_by(file))):
            return name
        names = set(self._names.values())
        return names.pop() if len(names) == 1 else None

    def _why_no_case(self, run: Run) -> str:
        if run.case:
            hint = did_you_mean(run.case, self._names)
            return f'No case is named {run.case!r}. Add it, or correct the run\'s "case".{hint}'
        return 'The run does not say which case it is for. Give it a "case", or name its file after the case.'
