"""What goes into grading a row, and what comes out for a row and for a table."""

from typing import Any, Literal, NamedTuple

from goalpath.files.reference import ReferenceRow, RowValues, row_key
from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, NoExtraKeysModel
from goalpath.schemas.verdict import Counts, Outcome, Summary

_MAX_KEY_LENGTH = 80


class RowName(NoExtraKeysModel):
    """Identifies a row of a table."""

    row: int
    """Its number as the user sees it in the file. Rows in memory count from 1."""
    key: str
    """Its id, else its input."""


class OutputRow(NamedTuple):
    """A row of the outputs, with the values that the reference adds to it."""

    number: int
    values: RowValues
    reference_rows: tuple[ReferenceRow, ...] = ()
    """The rows that it was joined to."""
    error: str | None = None
    """Why it cannot be graded."""
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> RowName:
        key = self.reference_rows[0].key if self.reference_rows else row_key({**self.values, "output": ""})
        return RowName(row=self.number, key=key or f"row {self.number}")


class Quotation(NoExtraKeysModel):
    """Words from a source document that a judge cited for its verdict on a claim."""

    source: str
    text: str


class RowVerdict(NoExtraKeysModel):
    """What a template says about one row."""

    score: float | None
    """From 0 to 1. None with the verdict `error`."""
    verdict: Outcome
    reason: str
    notes: tuple[str, ...] = ()
    """What was not checked, or could not be done."""
    examples: tuple[RowName, ...] = ()
    """The reference rows that the judge was shown, most similar first."""
    quotations: tuple[Quotation, ...] = ()
    fields: dict[str, bool] = {}
    """From `json_fields`: whether each expected field is right."""
    expected_class: str | None = None
    predicted_class: str | None = None
    """From `classification`."""


class Grade(RowVerdict, RowName):
    """A row of the outputs, with its score and verdict. Under several templates, these are the worst of them."""

    input: Any = None
    context: Any = None
    output: Any = None
    expected: Any = None
    label: Outcome | None = None
    """The known verdict, from `--labels`."""
    groups: dict[str, str] = {}
    """Its cell in each column that `--by` names."""
    by_template: dict[str, RowVerdict] = {}
    """Empty unless there are several templates."""


class DuplicateRows(NoExtraKeysModel):
    """Rows of one table that have the same id or input."""

    table: Literal["outputs", "reference"]
    key: str
    rows: tuple[int, ...]


class LabelAgreement(NoExtraKeysModel):
    """How the verdicts compare with known labels. An `error` agrees with no label."""

    labelled: int
    accuracy: float
    kappa: float | None
    """Cohen's kappa. None if all labels and verdicts are the same, which chance alone explains."""
    false_passes: int
    false_fails: int
    errors: int


class FieldAccuracy(NoExtraKeysModel):
    """How often a JSON field was right, in the rows that expect it."""

    field: str
    correct: int
    total: int
    accuracy: float


class ClassFigures(NoExtraKeysModel):
    """How well one class was recognised."""

    precision: float
    recall: float
    f1: float
    support: int
    """The number of rows that expect it."""


class ClassificationSummary(NoExtraKeysModel):
    """The figures of a classifier."""

    accuracy: float
    macro_f1: float
    classes: dict[str, ClassFigures]
    confusion: dict[str, dict[str, int]]
    """The number of rows by expected class, then by predicted class. Zeros are left out."""


class GradeFigures(Counts):
    """The counts and rates of some rows."""

    pass_rate: float
    """Errors count as not passed."""
    mean_score: float | None
    """Of the rows that have a score."""
    agreement: LabelAgreement | None = None
    fields: tuple[FieldAccuracy, ...] = ()
    """From `json_fields`, the least accurate first."""
    classification: ClassificationSummary | None = None
    by_template: dict[str, "GradeFigures"] = {}
    """Empty unless there are several templates."""


class GradeSummary(GradeFigures):
    """The figures of a graded table, and the rows that could not be joined."""

    template: str
    """Its name. Several are joined by commas."""
    by_group: dict[str, dict[str, GradeFigures]] = {}
    """For each column that `--by` names, the figures by its values."""
    missing: tuple[RowName, ...] = ()
    """Reference rows without an output. They are in none of the counts."""
    unmatched: tuple[RowName, ...] = ()
    """Outputs without a reference row. Their verdict is `error`."""
    doubled: tuple[DuplicateRows, ...] = ()
    notes: tuple[str, ...] = ()
    allow_missing: bool = False
    """Whether the caller accepts `missing` rows."""
    min_pass_rate: float | None = None
    """The share of rows that must pass, if the caller asked for less than all."""


class Grades(NoExtraKeysModel):
    """The result of grading a table, and the content of `grade --json` and of its `results.json`."""

    format_version: FormatVersion = FORMAT_VERSION
    rows: tuple[Grade, ...]
    """In the order of the outputs."""
    summary: GradeSummary
    example_rows: dict[int, dict[str, Any]] = {}
    """By number, the reference rows that a judge was shown."""
    dataset_version: int | None = None
    """The version of the audited reference that was used, if it has a ledger."""

    @property
    def exit_status(self) -> int:
        """What the command would exit with: 0 for a pass, 1 for a failure, 2 if a row is missing or not graded."""
        shared = self.summary.model_dump(include={"passed", "failed", "errors", "allow_missing", "min_pass_rate"})
        return Summary(**shared, cases_without_runs=tuple(row.key for row in self.summary.missing)).exit_status


class UngradableError(Exception):
    """This row cannot be graded, though others may be. The message says why."""


def fail_verdict(reason: str) -> RowVerdict:
    return RowVerdict(score=0, verdict="fail", reason=reason)


def error_verdict(reason: str) -> RowVerdict:
    return RowVerdict(score=None, verdict="error", reason=reason)


def apply_threshold(threshold: float, score: float, reason: str) -> RowVerdict:
    """A pass if `score` reaches `threshold`, allowing for floating-point error."""
    if score >= threshold - 1e-6:
        return RowVerdict(score=score, verdict="pass", reason=reason)
    return RowVerdict(score=score, verdict="fail", reason=f"{reason} The score {score:.3g} is below {threshold:.3g}.")


def shorten_key(key: str) -> str:
    """A row's key on one short line."""
    text = " ".join(key.split())
    return text if len(text) <= _MAX_KEY_LENGTH else f"{text[:_MAX_KEY_LENGTH]}…"
