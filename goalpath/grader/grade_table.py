"""Grading every row of a table under each template, with secrets kept out of the result."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from goalpath.files.disk import StrPath
from goalpath.files.reference import Reference, ReferenceRow, as_text
from goalpath.files.tables import Table
from goalpath.grader.figures import measure_groups, measure_rows
from goalpath.grader.grades import (
    DuplicateRows,
    Grade,
    Grades,
    GradeSummary,
    OutputRow,
    RowName,
    RowVerdict,
    UngradableError,
    error_verdict,
    fail_verdict,
)
from goalpath.grader.outputs_table import load_outputs
from goalpath.grader.templates import GradeOptions, GradingJob, RowGrader, Template, combine_templates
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
    reference: Reference | None,
    outputs: StrPath | Table,
    template: Template | Sequence[Template],
    options: GradeOptions,
    reference_table: Callable[[], Table] | None = None,
) -> Grades:
    """Under several templates, a row must pass them all. `reference_table` is asked for columns that only it has."""
    templates = [template] if isinstance(template, Template) else template
    table, joined = load_outputs(outputs, combine_templates(templates), reference, options)
    labels = _read_labels(table, options.labels) if options.labels else [None] * len(joined.rows)
    groups = dict(_read_groups(name, table, joined.rows, reference_table) for name in options.by)
    notes: list[str] = []
    gradable = [row for row in joined.rows if not row.error]
    # All are prepared first, so that a mistake in the options costs no call to a judge.
    graders = [_ErrorCatchingGrader(GradingJob(one, options, reference, gradable, notes.append)) for one in templates]
    verdicts = [_judge_rows(g, joined.rows, options) if g.template.uses_judge else map(g, joined.rows) for g in graders]
    masking = _GradeMasker(table, reference, graders)
    rows = tuple(
        masking.build_grade(row, found, labels[at], {column: cells[at] for column, cells in groups.items()})
        for at, (row, *found) in enumerate(zip(joined.rows, *verdicts, strict=True))
    )
    summary = GradeSummary(
        **dict(measure_rows(rows)),
        template=", ".join(one.name for one in templates),
        by_group={column: measure_groups(rows, column) for column in groups},
        missing=masking.mask_keys(joined.missing),
        unmatched=masking.mask_keys(joined.unmatched),
        doubled=masking.mask_keys(joined.duplicates),
        notes=tuple(notes),
        allow_missing=options.allow_missing,
        min_pass_rate=options.min_pass_rate,
    )
    shown = {example.row for row in rows for example in row.examples}
    return Grades(
        rows=rows,
        summary=summary,
        example_rows={row.number: masking.mask_example(row) for row in reference.rows if row.number in shown}
        if reference
        else {},
        dataset_version=reference.version if reference else None,
    )


class _ErrorCatchingGrader:
    """Turns what goes wrong in one row into that row's `error`, and gives up on a judge that cannot be reached."""

    def __init__(self, job: GradingJob) -> None:
        self.template = job.template
        self._grader = job.template.prepare(job)
        self._failures: list[ModelError] = []

    def __call__(self, row: OutputRow) -> RowVerdict:
        if row.error:
            return error_verdict(row.error)
        if isinstance(output := row.values["output"], str) and output.startswith("<think>"):
            row = row._replace(values={**row.values, "output": output.partition("</think>")[2].strip()})
        if row.values["output"] == "" and not self.template.grades_empty:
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

    def __init__(self, table: Table, reference: Reference | None, graders: Sequence[_ErrorCatchingGrader]) -> None:
        self._cells = {row.number: row.cells for row in table.rows}
        self._reference_columns = reference.columns if reference else {}
        self._graders = graders
        self._environment = Masker()

    def build_grade(
        self, row: OutputRow, verdicts: Sequence[RowVerdict], label: Outcome | None, groups: Mapping[str, str]
    ) -> Grade:
        masker = self._learn_secrets(row)
        values = {variable: masker.mask(value) for variable, value in row.values.items()}
        by_template = {}
        for grader, verdict in zip(self._graders, verdicts, strict=True):
            reason = verdict.reason
            if values != row.values and not grader.template.uses_judge:
                # A comparison quotes excerpts, and half a secret is not recognised. So take the masked row's reason.
                masked = grader(row._replace(values=values))
                reason = (
                    masked.reason if masked.verdict == verdict.verdict else "The verdict depends on a masked secret."
                )
            texts = {
                name: getattr(verdict, name) for name in ("notes", "quotations", "expected_class", "predicted_class")
            }
            update = {name: masker.mask(text) for name, text in (texts | {"reason": reason}).items() if text}
            update["fields"] = {masker.mask(field): is_right for field, is_right in verdict.fields.items()}
            update["examples"] = self.mask_keys(verdict.examples)
            by_template[grader.template.name] = verdict.model_copy(update=update)
        combined = _combine_verdicts(by_template)
        return Grade(
            **dict(combined) | {"notes": (*masker.mask(row.notes), *combined.notes)},
            row=row.number,
            key=masker.mask(row.name.key),
            label=label,
            groups={column: masker.mask(cell) for column, cell in groups.items()},
            by_template=by_template if len(by_template) > 1 else {},
            **{variable: values.get(variable) for variable in ("input", "context", "output", "expected")},
        )

    def mask_example(self, row: ReferenceRow) -> dict[str, Any]:
        cells = ({column: row.values[v]} for v, column in self._reference_columns.items() if v != "id")
        masker = Masker(self._environment).learn(*cells)
        return {variable: masker.mask(value) for variable, value in row.values.items() if value != ""}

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


def _read_groups(
    name: str, table: Table, rows: Sequence[OutputRow], reference_table: Callable[[], Table] | None
) -> tuple[str, list[str]]:
    """A column's name and its cell for each row, from the outputs or else from the reference."""
    if not table.find(name) and reference_table and (column := (reference := reference_table()).find(name)):
        cells = {row.number: as_text(row.cells[column]) for row in reference.rows}
        return column, [cells.get(row.reference_rows[0].number, "") if row.reference_rows else "" for row in rows]
    column = table.column(name)
    return column, [as_text(row.cells[column]) for row in table.rows]


def _combine_verdicts(by_template: Mapping[str, RowVerdict]) -> RowVerdict:
    """The worst verdict and the lowest score, with the reasons for that verdict and the details of all."""
    verdicts = list(by_template.values())
    if len(verdicts) == 1:
        return verdicts[0]
    outcome = max((verdict.verdict for verdict in verdicts), key=("pass", "fail", "error").index)
    details = {name: value for verdict in verdicts for name, value in verdict if value}
    return RowVerdict(
        **details
        | {
            "verdict": outcome,
            "score": None if outcome == "error" else min(verdict.score or 0 for verdict in verdicts),
            "reason": "\n".join(f"{name}: {one.reason}" for name, one in by_template.items() if one.verdict == outcome),
            "notes": tuple(dict.fromkeys(note for verdict in verdicts for note in verdict.notes)),
        }
    )
