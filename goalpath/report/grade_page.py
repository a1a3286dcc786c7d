"""The `report.html` of a graded table.

Python renders the figures, and `assets/rows.js` lists the rows. Each row has tags, such as `Wrong field: total`, and a
figure that can be chosen names the tag of its rows.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, TextIO

from rapidfuzz.distance import LCSseq

from goalpath.evaluator.metrics import pass_rate_interval
from goalpath.files.reference import as_text
from goalpath.grader.classification import NO_CLASS
from goalpath.grader.grades import Grade, Grades, RowVerdict
from goalpath.grader.json_fields import find_json, parse_cell
from goalpath.grader.templates import TEMPLATES
from goalpath.report.console import truncate
from goalpath.report.grade_report import list_warnings
from goalpath.report.pages import render_page, to_json
from goalpath.report.top_k import SizeLimit
from goalpath.schemas.verdict import Counts

ROW_LIMIT = SizeLimit(items=20_000, bytes=24 * 2**20)
_MAX_TEXT_LENGTH = 20_000
_MAX_WARNINGS = 100
_BINS = [f"{tenth / 10:g} to under {(tenth + 1) / 10:g}" for tenth in range(10)] + ["1"]
_PIECE = re.compile(r"\w+(?:[.,'’-]\w+)*|\s+|.")


def write_page(stream: TextIO, grades: Grades) -> None:
    summary = grades.summary
    is_ranking = all(name in TEMPLATES and TEMPLATES[name].ranks for name in summary.template.split(", "))
    rows = _select_rows(grades.rows, is_ranking)
    bins: dict[str, Counter[tuple[str, str]]] = {name: Counter() for name in summary.by_template or [summary.template]}
    trials: dict[str, Counter[str]] = {}
    for row in grades.rows:
        trials.setdefault(as_text([row.key, row.context, row.expected]), Counter())[row.verdict] += 1
        for name, verdict in (row.by_template or {summary.template: row}).items():
            bins[name][_find_bin(verdict), verdict.verdict] += 1
    examples = {
        number: {name: _as_short_text(cell) for name, cell in cells.items()}
        for number, cells in grades.example_rows.items()
    }
    parts = render_page(
        "grades.html",
        scripts=("dom.js", "rows.js"),
        styles=("base.css", "overview.css", "grades.css"),
        data={"labels": ["{}"], "rows": ["[", ",\n".join(rows), "]"], "examples": [to_json(examples)]},
        summary=summary,
        dataset_version=grades.dataset_version,
        interval=pass_rate_interval([Counts.model_validate(counts) for counts in trials.values()]),
        warnings=list(list_warnings(grades, _MAX_WARNINGS)),
        bins=bins,
        bin_names=_BINS,
        no_class=NO_CLASS,
        is_ranking=is_ranking,
        listed=len(rows),
        filled=[name for name in ("input", "expected") if any(getattr(row, name) for row in grades.rows)],
    )
    stream.writelines(parts)


def _select_rows(rows: Sequence[Grade], is_ranking: bool) -> list[str]:
    """As many as fit, as JSON. Passes are left out first."""
    selected, size = [], 0
    for row in sorted(rows, key=lambda row: row.verdict == "pass")[: ROW_LIMIT.items]:
        text = _encode_row(row, is_ranking)
        if (size := size + len(text.encode(errors="replace"))) > ROW_LIMIT.bytes:
            break
        selected.append(text)
    return selected


def _encode_row(row: Grade, is_ranking: bool) -> str:
    expected, output = _align_json(row) or (_as_short_text(row.expected), _as_short_text(row.output))
    is_marked = row.verdict != "error" and row.expected is not None and (row.verdict == "fail" or row.score != 1)
    marked = (
        (_mark_absent if is_ranking else _mark_differences)(expected, output) if is_marked else ([expected], [output])
    )
    is_json = expected != _as_short_text(row.expected)
    return to_json(
        {
            "row": row.row,
            "id": "" if row.key in (f"row {row.row}", as_text(row.input)) else _as_short_text(row.key),
            "verdict": row.verdict,
            "score": row.score,
            "reason": _as_short_text(row.reason),
            "input": _as_short_text(row.input),
            "context": _as_short_text(row.context),
            "expected": marked[0],
            "output": marked[1],
            "written": _as_short_text(row.output) if is_json else "",
            "label": row.label,
            "notes": row.notes,
            "groups": row.groups,
            "templates": {name: (one.verdict, one.score, one.reason) for name, one in row.by_template.items()},
            "examples": [example.row for example in row.examples],
            "quotations": row.quotations,
            "tags": list(_list_tags(row)),
        }
    )


def _list_tags(row: Grade) -> Iterator[str]:
    for name, verdict in (row.by_template or {"": row}).items():
        yield f"{name or 'Score'}: {_find_bin(verdict)}"
    yield from (f"Wrong field: {field}" for field, is_right in row.fields.items() if not is_right)
    yield from (f"{column}: {cell}" for column, cell in row.groups.items())
    if row.expected_class:
        yield f"Expected {row.expected_class}"
        yield f"Expected {row.expected_class}, got {row.predicted_class}"
    if row.label and row.verdict not in (row.label, "error"):
        yield f"Wrongly {row.verdict}ed"


def _find_bin(verdict: RowVerdict) -> str:
    return "no score" if verdict.score is None else _BINS[int(verdict.score * 10 + 1e-6)]


def _as_short_text(cell: Any) -> str:
    return "" if cell is None else truncate(as_text(cell), _MAX_TEXT_LENGTH)


def _align_json(row: Grade) -> tuple[str, str] | None:
    """Two objects with a line for each field, in the same order."""
    expected = parse_cell(row.expected)
    if not isinstance(expected, dict) or len(found := find_json(row.output)) != 1 or not isinstance(found[0], dict):
        return None
    first, second = (
        "\n".join(
            f"{key}: {json.dumps(value[key], ensure_ascii=False, sort_keys=True)}"
            for key in expected | found[0]
            if key in value
        )
        for value in (expected, found[0])
    )
    return _as_short_text(first or "{}"), _as_short_text(second or "{}")


def _mark_differences(expected: str, output: str) -> tuple[list[str], list[str]]:
    """Each text in pieces, of which every second one is not in the other text."""
    ours, theirs = _PIECE.findall(expected), _PIECE.findall(output)
    places = [[at for at, piece in enumerate(pieces) if not piece.isspace()] for pieces in (ours, theirs)]
    words = ([pieces[at].casefold() for at in found] for pieces, found in zip((ours, theirs), places, strict=True))
    blocks = LCSseq.editops(*words).as_matching_blocks()
    shared = (
        {places[0][at] for b in blocks for at in range(b.a, b.a + b.size)},
        {places[1][at] for b in blocks for at in range(b.b, b.b + b.size)},
    )
    differing = set(places[0]) - shared[0], set(places[1]) - shared[1]
    # A full stop or quotation mark is only worth marking if no word differs.
    in_words = [
        {at for at in found if pieces[at] not in '.!?,"'}
        for found, pieces in zip(differing, (ours, theirs), strict=True)
    ]
    differing = (in_words[0], in_words[1]) if any(in_words) else differing
    if not any(differing):
        return ([expected], [output]) if expected == output else (["", expected], ["", output])
    return _split_at_marks(ours, differing[0]), _split_at_marks(theirs, differing[1])


def _mark_absent(expected: str, output: str) -> tuple[list[str], list[str]]:
    """As `_mark_differences`, whatever the order: a relevant item is not marked for its rank."""
    ours, theirs = _PIECE.findall(expected), _PIECE.findall(output)
    absent = set(ours) ^ set(theirs)
    first, second = (
        _split_at_marks(pieces, {at for at, piece in enumerate(pieces) if piece in absent and piece[0].isalnum()})
        for pieces in (ours, theirs)
    )
    return first, second


def _split_at_marks(pieces: Sequence[str], marked: set[int]) -> list[str]:
    def is_marked(at: int) -> bool:
        return at in marked or (pieces[at] == " " and {at - 1, at + 1} <= marked)

    runs = ["".join(pieces[at] for at in run) for _, run in groupby(range(len(pieces)), is_marked)]
    return ["", *runs] if 0 in marked else runs
