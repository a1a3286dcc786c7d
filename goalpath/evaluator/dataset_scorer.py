"""Scoring many runs against a dataset: finding each run's case, and counting the verdicts."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from goalpath.evaluator.judge import Judge
from goalpath.evaluator.metrics import VerdictCounter
from goalpath.evaluator.prepared import PreparedCase, prepare_case
from goalpath.evaluator.rule_validation import find_ineffective_rules
from goalpath.evaluator.run_scorer import error_verdict, score_prepared
from goalpath.files.cases import Dataset, case_hash
from goalpath.files.runs import parse_case_name
from goalpath.llm.list_prices import price_run
from goalpath.masking.case_secrets import CaseSecrets
from goalpath.masking.masker import Masker, mask
from goalpath.schemas.case import Case
from goalpath.schemas.errors import did_you_mean
from goalpath.schemas.key_typos import find_key_typos
from goalpath.schemas.rules import NO_RULES, Rules
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.usage import Usage
from goalpath.schemas.verdict import Results, Summary, Verdict


class ScoredRun(NamedTuple):
    """A verdict with the run and the case that it is about."""

    verdict: Verdict
    run: Run
    case: Case | None
    """None if the run's case is unknown or unreadable."""


class DatasetScorer:
    """Scores runs against the cases of one dataset, and keeps count."""

    def __init__(
        self,
        dataset: Dataset,
        tools: list[Tool],
        judge: Judge | None = None,
        *,
        rules: Rules = NO_RULES,
        version: int | None = None,
        allow_missing: bool = False,
        min_pass_rate: float | None = None,
        mask_if: Callable[[Verdict], bool] | None = None,
    ) -> None:
        self.dataset = dataset
        self.rules = rules
        self.allow_missing = allow_missing
        self.min_pass_rate = min_pass_rate
        self.version = version
        """The audited version that `dataset` is, if it has a ledger."""
        self.problems = list(dataset.unreadable.values())
        """Input that cannot be used. Whoever reads the runs adds to it."""
        for name, case in dataset.cases.items():
            self.problems += [f"{name}.json: {fault}" for fault in find_key_typos(case)]
        self.problems += find_ineffective_rules(rules, tools, dataset.cases.values())
        self.user_usage: Usage | None = None
        """What the simulated user used. Whoever plays the runs sets it."""
        self.workers_usage = Usage()
        """What the judge used in other processes."""
        self._tools = tools
        self._judge = judge
        self._mask_if = mask_if
        self._masker = Masker()
        self._prepared: dict[str, PreparedCase] = {}
        self._counter = VerdictCounter()
        self._names = {case.dataset_name: name for name, case in dataset.cases.items() if case.dataset_name}
        self._names |= {name: name for name in (*dataset.cases, *dataset.unreadable)}

    def score(self, run: Run, file: Path | None = None, *, reused: bool = False) -> ScoredRun:
        """`file` is where the run was read from. `reused` marks a run kept from an earlier evaluation."""
        if self._masker.may_change(run.id):  # A session's token can be its id.
            run = run.model_copy(update={"id": self._masker.mask(run.id)})
        verdict = self._reach_verdict(run, file)
        if run.usage:
            verdict = verdict.model_copy(update={"usage": price_run(run.usage)})
        return self.add(verdict.model_copy(update={"reused": True}) if reused else verdict, run)

    def add(self, verdict: Verdict, run: Run) -> ScoredRun:
        """Count a verdict, which may have been reached in another process."""
        self._counter.add(verdict)
        return ScoredRun(verdict, run, self.dataset.cases.get(verdict.case or ""))

    def summary(self) -> Summary:
        summary = self._counter.summary(self.dataset.cases, mask(self.problems))
        judged = getattr(getattr(self._judge, "model", None), "usage", None)  # A user's own judge may count nothing.
        settings = {"allow_missing": self.allow_missing, "min_pass_rate": self.min_pass_rate}
        judge_usage = judged + self.workers_usage if isinstance(judged, Usage) else None
        return summary.model_copy(update=settings | {"judge_usage": judge_usage, "user_usage": self.user_usage})

    def results(self, verdicts: tuple[Verdict, ...] = ()) -> Results:
        """The results so far. The scorer keeps no verdicts, so `runs` contains only those that are passed in."""
        hashes = {name: case_hash(case) for name, case in self.dataset.cases.items()}
        return Results(runs=verdicts, summary=self.summary(), case_hashes=hashes, dataset_version=self.version)

    def _reach_verdict(self, run: Run, file: Path | None) -> Verdict:
        name = self._find_case(run, file)
        if name is not None and name in self.dataset.cases:
            return score_prepared(self._prepare(name), run, self._judge, self.rules)
        verdict = error_verdict(run, name or run.case, self._explain_missing_case(run, name))
        return CaseSecrets(None, self._masker).mask_verdict(verdict, run)

    def _prepare(self, name: str) -> PreparedCase:
        if name not in self._prepared:
            self._prepared[name] = prepare_case(self.dataset.cases[name], self._tools, self._masker)
            self._prepared[name].secrets.mask_if = self._mask_if
        return self._prepared[name]

    def _find_case(self, run: Run, file: Path | None) -> str | None:
        """The case that the run names, else the one that its file is named after, else the only one."""
        if run.case:
            return self._names.get(run.case) or self._names.get(run.case.removesuffix(".json"))
        if file and (name := self._names.get(file.stem) or self._names.get(parse_case_name(file))):
            return name
        names = self.dataset.cases or self.dataset.unreadable
        return next(iter(names)) if len(self.dataset.cases) + len(self.dataset.unreadable) == 1 else None

    def _explain_missing_case(self, run: Run, name: str | None) -> str:
        if name is not None:
            return f"Its case cannot be read: {self.dataset.unreadable[name]}"
        if run.case:
            hint = did_you_mean(run.case, self._names)
            return f'No case is named {run.case!r}. Add it, or correct the run\'s "case".{hint}'
        return 'The run does not say which case it is for. Give it a "case", or name its file after the case.'
