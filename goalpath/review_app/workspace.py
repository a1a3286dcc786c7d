"""The cases under review with their runs and verdicts. Only files that have changed are read and scored again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from goalpath.evaluator.dataset_scorer import DatasetScorer
from goalpath.evaluator.prepared import prepare_case
from goalpath.evaluator.run_scorer import score_prepared
from goalpath.files.cases import Dataset, list_case_files, parse_case
from goalpath.files.disk import read_json, reading
from goalpath.masking.masker import mask
from goalpath.review_app.marks import ReviewMarks
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.rules import Rules
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Verdict
from goalpath.text.json_text import digest
from goalpath.text.values import leaves
from goalpath.versions.entries import Label
from goalpath.versions.ledger import LabelStore
from goalpath.versions.table_file import TableFile


@dataclass(frozen=True)
class OpenCase:
    """A case as it is in a file, in a challenge or after some edits, with its runs."""

    name: str
    label: Label
    case: Case
    runs: dict[str, Run]
    """By id, with a number if that recurs."""
    tools: Sequence[Tool]
    rules: Rules
    scored: dict[str, Verdict] = field(default_factory=dict)
    """The verdicts that are known already."""

    @cached_property
    def digest(self) -> str:
        return digest(self.label)

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        if self.scored.keys() == self.runs.keys():
            return self.scored
        prepared = prepare_case(self.case, self.tools)
        return {key: score_prepared(prepared, run, rules=self.rules) for key, run in self.runs.items()}

    @cached_property
    def own_runs(self) -> dict[str, Run]:
        """The runs that the case was made from."""
        origin = self.case.goalpath.origin
        return {key: run for key, run in self.runs.items() if origin and key in origin.runs}

    @cached_property
    def search_text(self) -> str:
        return "\n".join([self.name, *self.runs, *(str(leaf) for _, leaf in leaves(self.label))]).casefold()

    def find_run(self, key: str) -> Run:
        if key not in self.runs:
            raise InputError(f"{self.name} has no run {key!r}. Start the review with the --runs that contain it.")
        return self.runs[key]


class Workspace:
    """A table has no cases, only challenges and a history."""

    def __init__(self, store: LabelStore, tools: Sequence[Tool], rules: Rules) -> None:
        self.store, self.tools, self.rules = store, list(tools), rules
        self.marks = ReviewMarks(store.ledger_path.with_name("reviews.jsonl"))
        self.cases: dict[str, OpenCase] = {}
        self.run_problems: list[str] = []
        self._unreadable: dict[str, str] = {}
        self._runs: dict[str, dict[str, Run]] = defaultdict(dict)
        self._stamps: dict[str, tuple[int, int, int]] = {}
        self.refresh()

    @property
    def is_table(self) -> bool:
        return isinstance(self.store, TableFile)

    @property
    def problems(self) -> list[str]:
        return mask([*self._unreadable.values(), *self.run_problems])

    def add_runs(self, runs: Iterable[tuple[Run, Path | None]], *, report: bool) -> None:
        """With `report`, a run without a case is a problem."""
        scorer = DatasetScorer(
            Dataset({name: one.case for name, one in self.cases.items()}, {}), self.tools, rules=self.rules
        )
        scored = {name: dict(one.verdicts) for name, one in self.cases.items()}
        for run, file in runs:
            verdict, run, case = scorer.score(run, file)
            if case is None:
                self.run_problems += [f"{run.id}: belongs to none of these cases."] * report
            elif run not in (known := self._runs[case.name]).values():
                key = run.id if run.id not in known else f"{run.id} ({len(known) + 1})"
                known[key], scored[case.name][key] = run, verdict
        for name in self._runs.keys() & self.cases.keys():
            self.cases[name] = replace(self.cases[name], runs=self._runs[name], scored=scored[name])

    def open(self, name: str, label: Label) -> OpenCase:
        return OpenCase(name, label, parse_case(label, name, name), self._runs.get(name, {}), self.tools, self.rules)

    def find(self, name: str) -> OpenCase:
        self.refresh()
        if name not in self.cases:
            raise InputError(self._unreadable.get(name) or f"{self.store.path}: has no case {name!r}.")
        return self.cases[name]

    def refresh(self) -> None:
        if self.is_table:
            return
        path = self.store.path
        with reading(path):
            files = [file for file in path.iterdir() if file.suffix.lower() == ".json"] if path.is_dir() else [path]
            stats = {file: file.stat() for file in files if not file.name.startswith(".")}
        stamps = {file.stem: (stat.st_mtime_ns, stat.st_size, stat.st_ino) for file, stat in stats.items()}
        for name in self._stamps.keys() - stamps.keys():
            self.cases.pop(name, None)
            self._unreadable.pop(name, None)
        faults = {file.stem: self._load(file) for file in stats if stamps[file.stem] != self._stamps.get(file.stem)}
        self._stamps = stamps
        if any(faults.values()):
            # The folder may also have files that are not meant to be cases, such as an agent's definition.
            meant = {file.stem for file in list_case_files(path)}
            self._unreadable |= {name: fault for name, fault in faults.items() if fault and name in meant}

    def _load(self, file: Path) -> str | None:
        """Returns why the file is not a case, if it is not."""
        self.cases.pop(file.stem, None)
        self._unreadable.pop(file.stem, None)
        try:
            self.cases[file.stem] = self.open(file.stem, read_json(file))
        except InputError as error:
            return str(error)
        return None
