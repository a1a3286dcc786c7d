"""The four report files of a graded table. They have the names of those for runs, and one entry per row."""

import csv
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

from goalpath.files.disk import writing
from goalpath.files.reference import as_text
from goalpath.grader.grades import Grade, Grades, shorten_key
from goalpath.report import junit
from goalpath.report.grade_page import write_page
from goalpath.report.report_files import escape_cell
from goalpath.schemas.verdict import Outcome

_MISSING = "This reference row has no output."
_OPTIONAL_COLUMNS = ("input", "context", "expected", "output", "expected_class", "predicted_class", "label")


def write_grade_reports(folder: Path, grades: Grades) -> None:
    """No file in `folder` is replaced until all have been written."""
    writers = {
        "results.json": _write_json,
        "summary_metrics.csv": _write_csv,
        "junit.xml": _write_junit,
        "report.html": write_page,
    }
    with ExitStack() as stack:
        for name, write in writers.items():
            stream = stack.enter_context(writing(folder / name))
            write(stream, grades)
            stream.flush()


def _write_json(stream: TextIO, grades: Grades) -> None:
    """The summary first, then one row per line."""
    head = json.dumps(grades.model_dump(exclude={"rows"}), indent=2, ensure_ascii=False)
    stream.write(head.removesuffix("\n}") + ',\n  "rows": [')
    stream.writelines(f"{',' if at else ''}\n    {row.model_dump_json()}" for at, row in enumerate(grades.rows))
    stream.write("\n  ]\n}\n")


def _write_csv(stream: TextIO, grades: Grades) -> None:
    filled = [name for name in _OPTIONAL_COLUMNS if any(getattr(row, name) is not None for row in grades.rows)]
    by_template = [(name, part) for name in grades.summary.by_template for part in ("verdict", "score")]
    groups = [column for column in grades.summary.by_group if column not in filled]
    header = ["row", "key", "verdict", "score", "reason", *filled, *map("_".join, by_template), *groups, "notes"]
    rows = csv.writer(stream)
    rows.writerow(map(_format_cell, header))
    for row in grades.rows:
        cells = [getattr(row, name) for name in (*header[:5], *filled)]
        cells += [getattr(row.by_template[name], part) for name, part in by_template]
        rows.writerow(map(_format_cell, [*cells, *map(row.groups.get, groups), " ".join(row.notes)]))
    for missing in () if grades.summary.allow_missing else grades.summary.missing:
        rows.writerow(["", escape_cell(missing.key), "missing", "", _MISSING, *[""] * (len(header) - 5)])


def _format_cell(value: Any) -> str:
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else escape_cell(as_text(value))


def _write_junit(stream: TextIO, grades: Grades) -> None:
    summary = grades.summary
    missing = () if summary.allow_missing else summary.missing
    counts: Counter[Outcome] = Counter(
        {"pass": summary.passed, "fail": summary.failed, "error": summary.errors + len(missing)}
    )

    def list_tests() -> Iterator[str]:
        for row in grades.rows:
            name = f"row {row.row}" + ("" if row.key == f"row {row.row}" else f": {shorten_key(row.key)}")
            yield junit.format_test(summary.template, name, _format_test_body(row))
        for absent in missing:
            name = f"reference row {absent.row}: {shorten_key(absent.key)}"
            yield junit.format_test(summary.template, name, junit.format_result("error", "missing", [_MISSING]))

    stream.writelines(junit.format_suite(counts, list_tests()))


def _format_test_body(row: Grade) -> str:
    remarks = junit.format_output([f"Score: {row.score:.3g}", *row.notes] if row.score is not None else row.notes)
    if row.verdict == "pass":
        return remarks
    cells = {"Input": row.input, "Expected": row.expected, "Output": row.output}
    lines = [row.reason, *(f"{name}: {as_text(cell)}" for name, cell in cells.items() if cell is not None)]
    element, kind = ("failure", "wrong_answer") if row.verdict == "fail" else ("error", "not_judged")
    return junit.format_result(element, kind, lines) + remarks
