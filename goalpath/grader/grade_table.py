"""Grading every row of a table, and comparing the verdicts with known labels."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import TypeVar

from goalpath.files.disk import StrPath
from goalpath.files.reference import Reference, as_text
from goalpath.files.tables import Table
from goalpath.grader.grades import (
    DuplicateRows,
    Grade,
    Grades,
    GradeSummary,
    LabelAgreement,
    OutputRow,
    RowName,
    RowVerdict,
    UngradableError,
    error_verdict,
    fail_verdict,
)
from goalpath.grader.outputs_table import load_outputs
from goalpath.grader.templates import GradeOptions, GradingJob, RowGrader, Template
from goalpath.llm.model import ModelError, UnusableReplyError
from goalpath.masking.masker import Masker
from goalpath.schemas.errors import InputError
from goalpath.schemas.verdict import Outcome

MAX_CONNECTION_FAILURES = 3
"""After this many in a row, the judge is not asked again."""

_Keyed = TypeVar("_Keyed", RowName, DuplicateRows)

_LABEL_WORDS: dict[Outcome, str] = {
    "pass": "pass passed yes y true 1 1.0 correct right supported",
    "fail": "fail failed no n false 0 0.0 incorrect wrong contradicted inconclusive",
}
_LABELS = {word: label for label, words in _LABEL_WORDS.items() for word in words.split()}


def grade_table(
    reference: Reference | None, outputs: StrPath | Table, template: Template, options: GradeOptions
) -> Grades:
    table, joined = load_outputs(outputs, template, reference, options)
    labels = _read_labels(table, options.labels) if options.labels else None
    notes: list[str] = []
    job = GradingJob(template, options, reference, [row for row in joined.rows if not row.error], notes.append)
    grader = _ErrorCatchingGrader(template.prepare(job))
    verdicts = _judge_rows(grader, joined.rows, options) if template.uses_judge else map(grader, joined.rows)
    masking = _GradeMasker(table, reference, None if template.uses_judge else grader)
    rows = tuple(map(masking.build_grade, joined.rows, verdicts))
    outcomes = [row.verdict for row in rows]
    scores = [row.score for row in rows if row.score is not None]
    summary = GradeSummary(
        passed=outcomes.count("pass"),
        failed=outcomes.count("fail"),
        errors=outcomes.count("error"),
        template=template.name,
        pass_rate=outcomes.count("pass") / len(rows),
        mean_score=fmean(scores) if scores else None,
        missing=masking.mask_keys(joined.missing),
        unmatched=masking.mask_keys(joined.unmatched),
        doubled=masking.mask_keys(joined.duplicates),
        agreement=measure_agreement(labels, outcomes) if labels else None,
        notes=tuple(notes),
        allow_missing=options.allow_missing,
        min_pass_rate=options.min_pass_rate,
    )
    return Grades(rows=rows, summary=summary, dataset_version=reference.version if reference else None)


class _ErrorCatchingGrader:
    """Turns what goes wrong in one row into that row's `error`, and gives up on a judge that cannot be reached."""

    def __init__(self, grader: RowGrader) -> None:
        self._grader = grader
        self._failures: list[ModelError] = []

    def __call__(self, row: OutputRow) -> RowVerdict:
        if row.error:
            return error_verdict(row.error)
        if row.values["output"] == "":
            return fail_verdict("The output is empty.")
        if len(failures := self._failures) >= MAX_CONNECTION_FAILURES:
            return error_verdict(f"Not tried, after {MAX_CONNECTION_FAILURES} failures in a row: {failures[-1]}")
        try:
            verdict = self._grader(row)
        except (UngradableError, UnusableReplyError) as error:
            verdict = error_verdict(str(error))
        except ModelError as error:
            self._failures.append(error)
            return error_verdict(str(error))
        self._failures = []
        return verdict


def _judge_rows(grader: RowGrader, rows: Sequence[OutputRow], options: GradeOptions) -> list[RowVerdict]:
    pool = ThreadPoolExecutor(options.jobs)
    verdicts = []
    try:
        for verdict in (pool.map if options.jobs > 1 else map)(grader, rows):
            verdicts.append(verdict)
            options.progress("Judging", len(verdicts), len(rows))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return verdicts


class _GradeMasker:
    """Keeps secrets out of the results. Rows are graded unmasked, so masking changes no verdict."""

    def __init__(self, table: Table, reference: Reference | None, regrade: RowGrader | None) -> None:
        self._cells = {row.number: row.cells for row in table.rows}
        self._reference_columns = reference.columns if reference else {}
        self._regrade = regrade
        self._environment = Masker()

    def build_grade(self, row: OutputRow, verdict: RowVerdict) -> Grade:
        masker = self._learn_secrets(row)
        values = {variable: masker.mask(value) for variable, value in row.values.items()}
        reason = verdict.reason
        if self._regrade and values != row.values:
            # A comparison quotes excerpts, and half a secret is not recognised. So take the masked row's reason.
            masked = self._regrade(row._replace(values=values))
            reason = masked.reason if masked.verdict == verdict.verdict else "The verdict depends on a masked secret."
        return Grade(
            row=row.number,
            key=masker.mask(row.name.key),
            score=verdict.score,
            verdict=verdict.verdict,
            reason=masker.mask(reason),
            notes=masker.mask((*row.notes, *verdict.notes)),
            examples=self.mask_keys(verdict.examples),
            quotations=masker.mask(verdict.quotations),
            **{variable: values.get(variable) for variable in ("input", "output", "expected")},
        )

    def mask_keys(self, items: Sequence[_Keyed]) -> tuple[_Keyed, ...]:
        keys = (Masker(self._environment).learn(item.key).mask(item.key) for item in items)
        return tuple(item.model_copy(update={"key": key}) for item, key in zip(items, keys, strict=True))

    def _learn_secrets(self, row: OutputRow) -> Masker:
        """From the cells under their column names, since a column may be called "password". An id is not a secret."""
        cells = [*self._cells[row.number].items()]
        for match in row.reference_rows[:1]:
            cells += [(column, match.values[variable]) for variable, column in self._reference_columns.items()]
        row_id = row.values.get("id")
        return Masker(self._environment).learn(*({column: cell} for column, cell in cells if cell != row_id))


def _read_labels(table: Table, name: str) -> list[Outcome | None]:
    """Each row's label, or None where the cell is empty."""
    column = table.column(name)
    words = [as_text(row.cells[column]).lower() for row in table.rows]
    for row, word in zip(table.rows, words, strict=True):
        if word and word not in _LABELS:
            raise InputError(
                f"{table.path}: row {row.number} has the label {word[:40]!r}. Write pass or fail, or yes or no."
            )
    if not any(words):
        raise InputError(f"{table.path}: {column!r} contains no labels. Write pass or fail into it.")
    return [_LABELS.get(word) for word in words]


def measure_agreement(labels: Sequence[Outcome | None], verdicts: Sequence[Outcome]) -> LabelAgreement:
    """Compare verdicts with labels. At least one row must have a label."""
    pairs = [(label, verdict) for label, verdict in zip(labels, verdicts, strict=True) if label]
    label_counts, verdict_counts = Counter(label for label, _ in pairs), Counter(verdict for _, verdict in pairs)
    accuracy = sum(label == verdict for label, verdict in pairs) / len(pairs)
    chance = sum(label_counts[label] * verdict_counts[label] for label in label_counts) / len(pairs) ** 2
    return LabelAgreement(
        labelled=len(pairs),
        accuracy=accuracy,
        kappa=(accuracy - chance) / (1 - chance) if chance < 1 else None,
        false_passes=pairs.count(("fail", "pass")),
        false_fails=pairs.count(("pass", "fail")),
        errors=verdict_counts["error"],
    )
