"""What grading says about one row, and about a table."""

from typing import Any, Literal

from goalpath.grader.claims import Quotation
from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, Frozen
from goalpath.schemas.verdict import Counts, Outcome


class RowName(Frozen):
    row: int
    """As the user sees it in the file."""
    key: str
    """Its id, else its input."""


class Mark(Frozen):
    """What a template makes of a row."""

    score: float | None
    """From 0 to 1. None with the verdict `error`."""
    verdict: Outcome
    reason: str
    notes: tuple[str, ...] = ()
    """What was not checked, or could not be done."""
    examples: tuple[RowName, ...] = ()
    """The reference rows that the judge was shown, most similar first."""
    quotations: tuple[Quotation, ...] = ()


class Grade(Mark, RowName):
    """A row of the outputs, with its mark."""

    input: Any = None
    output: Any = None
    expected: Any = None


class Doubled(Frozen):
    table: Literal["outputs", "reference"]
    key: str
    rows: tuple[int, ...]


class Agreement(Frozen):
    """How the verdicts compare with known labels. An `error` agrees with no label."""

    labelled: int
    accuracy: float
    kappa: float | None
    """Cohen's. None if labels and verdicts are all alike, which chance alone explains."""
    false_passes: int
    false_fails: int
    errors: int


class GradeSummary(Counts):
    template: str
    pass_rate: float
    """Of all rows of the outputs, errors included."""
    mean_score: float | None
    """Of the rows that have a score."""
    missing: tuple[RowName, ...] = ()
    """Reference rows without an output. They are in none of the counts."""
    unmatched: tuple[RowName, ...] = ()
    """Outputs without a reference row. Their verdict is `error`."""
    doubled: tuple[Doubled, ...] = ()
    agreement: Agreement | None = None
    notes: tuple[str, ...] = ()


class Grades(Frozen):
    format_version: FormatVersion = FORMAT_VERSION
    rows: tuple[Grade, ...]
    """In the order of the outputs."""
    summary: GradeSummary
    dataset_version: int | None = None
    """The version of the audited reference that was used, if it has a ledger."""


class UngradableError(Exception):
    """This row cannot be graded, though others may be. The message says why."""


def failed_mark(reason: str) -> Mark:
    return Mark(score=0, verdict="fail", reason=reason)


def error_mark(reason: str) -> Mark:
    return Mark(score=None, verdict="error", reason=reason)


def mark_against(threshold: float, score: float, detail: str) -> Mark:
    """A pass if `score` reaches `threshold`, but for the rounding of floats."""
    if score >= threshold - 1e-6:
        return Mark(score=score, verdict="pass", reason=detail)
    return Mark(score=score, verdict="fail", reason=f"{detail} The score {score:.3g} is below {threshold:.3g}.")
