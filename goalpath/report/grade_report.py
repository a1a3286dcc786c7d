"""Graded rows and their figures in the terminal."""

import json
from collections.abc import Iterable, Iterator, Sequence

from goalpath.grader.grades import Grade, GradeFigures, Grades, GradeSummary, LabelAgreement, RowName, shorten_key
from goalpath.grader.templates import Template
from goalpath.report.console import format_percent, pluralize, say
from goalpath.report.score_report import MAX_LISTED, MAX_LISTED_WITH_PASSES, VERDICT_STYLES

_MAX_NAMED = 5
_MAX_TABLE_ROWS = 40
_MAX_MATRIX_CLASSES = 8


def print_templates(templates: Iterable[Template], *, as_json: bool) -> None:
    if as_json:
        keys = ("name", "summary", "variables", "optional")
        print(json.dumps({"templates": [{key: getattr(template, key) for key in keys} for template in templates]}))
        return
    for template in templates:
        needs = ", ".join([*template.variables, *(f"[{variable}]" for variable in template.optional)])
        say((f"{template.name:<24}", "bold"), needs, (f"\n{'':<24}{template.summary}", "dim"))


def print_grades(grades: Grades) -> None:
    summary = grades.summary
    listed = [row for row in grades.rows if summary.total <= MAX_LISTED_WITH_PASSES or row.verdict != "pass"]
    for row in listed[:MAX_LISTED]:
        _print_row(row)
    if len(listed) > MAX_LISTED:
        say(f"… and {len(listed) - MAX_LISTED:,} more that did not pass. -o DIR or --json gives them all.")
    say()
    errors = pluralize(summary.errors, "error")
    missing = f". {len(summary.missing):,} more had no output." if summary.missing else ""
    say(f"{pluralize(summary.total, 'row')}: {summary.passed:,} passed, {summary.failed:,} failed, {errors}{missing}")
    if summary.mean_score is not None and not summary.by_template:
        scored = f" over the {pluralize(summary.total - summary.errors, 'row')} with a score" if summary.errors else ""
        say(f"Mean score of {summary.template}: {summary.mean_score:.3f}{scored}")
    if grades.dataset_version is not None:
        say(f"Dataset version {grades.dataset_version}")
    if summary.agreement:
        say(_format_agreement(summary.agreement))
    _print_breakdowns(summary)


def list_warnings(grades: Grades, limit: int = _MAX_NAMED) -> Iterator[str]:
    """What the counts do not show: rows that could not be joined, and what could not be done."""
    summary = grades.summary
    if summary.missing:
        yield f"Missing, and not counted: no output for {_format_rows(summary.missing, 'reference row', limit)}"
        if not summary.allow_missing:
            yield "The result is incomplete. Add the missing outputs, or pass --allow-missing."
    if summary.unmatched:
        yield f"Unmatched: no reference row for {_format_rows(summary.unmatched, 'output', limit)}"
    for duplicate in summary.doubled[:limit]:
        rows = ", ".join(map(str, duplicate.rows[:limit])) + (", …" if len(duplicate.rows) > limit else "")
        yield f"Duplicates in the {duplicate.table}: rows {rows} ({shorten_key(duplicate.key)})"
    if len(summary.doubled) > limit:
        yield f"… and {len(summary.doubled) - limit:,} more duplicates. --json gives them all."
    yield from summary.notes
    rows_by_note: dict[str, list[int]] = {}
    for row in grades.rows:
        for note in row.notes:
            rows_by_note.setdefault(note, []).append(row.row)
    for note, numbers in list(rows_by_note.items())[: 4 * limit]:
        yield f"Row {numbers[0]}{f' and {len(numbers) - 1:,} more' if numbers[1:] else ''}: {note}"
    if len(rows_by_note) > 4 * limit:
        yield f"… and {len(rows_by_note) - 4 * limit:,} more notes. --json gives them all."


def _print_row(row: Grade) -> None:
    score = "" if row.score is None else f"  {row.score:.2f}"
    key = "" if row.key == f"row {row.row}" else f"  {shorten_key(row.key)}"
    say((f"{row.verdict.upper():<6}", VERDICT_STYLES[row.verdict]), f"row {row.row}{score}{key}")
    if row.verdict != "pass":
        say("      ", row.reason.replace("\n", "\n      "))


def _print_breakdowns(summary: GradeSummary) -> None:
    for title, groups in (("Template", summary.by_template), *summary.by_group.items()):
        header = [title, "Passed", "Pass rate", "Mean score", *["Agreement"] * bool(summary.agreement)]
        _print_table(header, [_list_figures(name, figures)[: len(header)] for name, figures in groups.items()])
    fields = [[f.field, f"{f.correct:,}/{f.total:,}", format_percent(f.accuracy)] for f in summary.fields]
    _print_table(["Field", "Right", "Accuracy"], fields)
    if not (result := summary.classification):
        return
    classes = [
        [label, f"{c.precision:.2f}", f"{c.recall:.2f}", f"{c.f1:.2f}", f"{c.support:,}"]
        for label, c in result.classes.items()
    ]
    _print_table(["Class", "Precision", "Recall", "F1", "Rows"], classes)
    say(f"Accuracy {format_percent(result.accuracy)}, macro F1 {result.macro_f1:.2f}")
    if len(result.classes) <= _MAX_MATRIX_CLASSES:
        columns = list(dict.fromkeys([*result.classes, *(label for row in result.confusion.values() for label in row)]))
        matrix = [
            [label, *(f"{row.get(column, 0):,}" for column in columns)] for label, row in result.confusion.items()
        ]
        _print_table(["Expected \\ predicted", *columns], matrix)


def _list_figures(name: str, figures: GradeFigures) -> list[str]:
    score = "" if figures.mean_score is None else f"{figures.mean_score:.3f}"
    agreement = format_percent(figures.agreement.accuracy) if figures.agreement else ""
    return [
        name or "(empty)",
        f"{figures.passed:,}/{figures.total:,}",
        format_percent(figures.pass_rate),
        score,
        agreement,
    ]


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Names on the left and numbers on the right. Nothing is printed without rows."""
    if not rows:
        return
    lines = [[shorten_key(cell) for cell in line] for line in (header, *rows[:_MAX_TABLE_ROWS])]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    say()
    for at, (name, *cells) in enumerate(lines):
        say(("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]), "" if at else "bold"))
    if len(rows) > _MAX_TABLE_ROWS:
        say(f"… and {len(rows) - _MAX_TABLE_ROWS:,} more. --json gives them all.")


def _format_agreement(agreement: LabelAgreement) -> str:
    kappa = "undefined" if agreement.kappa is None else f"{agreement.kappa:.2f}"
    return (
        f"Agreement with {pluralize(agreement.labelled, 'label')}: accuracy {format_percent(agreement.accuracy)}, "
        f"kappa {kappa} ({agreement.false_passes:,} wrongly passed, {agreement.false_fails:,} wrongly failed, "
        f"{agreement.errors:,} not judged)"
    )


def _format_rows(rows: Sequence[RowName], noun: str, limit: int) -> str:
    named = "".join(f"\n  row {row.row}  {shorten_key(row.key)}" for row in rows[:limit])
    return pluralize(len(rows), noun) + named + ("\n  …" if len(rows) > limit else "")
