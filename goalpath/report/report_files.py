"""The files in an output folder: clearing the earlier ones, and writing the new ones.

Runs arrive as a stream, but each file starts with totals. So each writer puts its runs into a `Spool`, and assembles
its file at the end. To add a file, write a `ReportWriter`, list it in `WRITERS`, and give it a signature in
`goalpath.files.own_reports`.
"""

import csv
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path
from typing import Protocol, TextIO

from pydantic_core import PydanticSerializationError

from goalpath.evaluator.dataset_scorer import ScoredRun
from goalpath.files.disk import StrPath, write_text, writing
from goalpath.files.overwrite_checks import check_report_folder, is_same_file, list_paths
from goalpath.files.own_reports import REPORT_NAMES, is_own_report
from goalpath.masking.masker import mask
from goalpath.report.console import printable
from goalpath.report.disk_buffer import Spool, open_spool
from goalpath.report.display_names import MISSING, REUSED, UNVERIFIED
from goalpath.report.html_page import HtmlWriter
from goalpath.report.junit import format_output, format_result, format_suite, format_test
from goalpath.schemas.errors import InputError
from goalpath.schemas.verdict import Metrics, Outcome, Results, Summary


class ReportWriter(Protocol):
    """Takes runs one by one, and writes its file once the summary is known."""

    def add(self, scored: ScoredRun, /) -> None: ...

    def write(self, stream: TextIO, results: Results, /) -> None: ...


class JsonWriter:
    """`results.json`: the summary first, then one run per line."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool

    def add(self, scored: ScoredRun) -> None:
        try:
            text = scored.verdict.model_dump_json()
        except PydanticSerializationError:
            # Pydantic refuses a lone surrogate, which a live agent may send. The spool replaces it.
            text = json.dumps(scored.verdict.model_dump(), ensure_ascii=False, default=str)
        self._spool.write(f"{',' if self._spool.size else ''}\n    {text}")

    def write(self, stream: TextIO, results: Results) -> None:
        head = json.dumps(results.model_dump(exclude={"runs"}), indent=2, ensure_ascii=False)
        stream.write(head.removesuffix("\n}") + ',\n  "runs": [')
        stream.writelines(self._spool.read_lines())
        stream.write("\n  ]\n}\n")


_metric_values = attrgetter(*Metrics.model_fields)
# Spreadsheets for East Asian languages also accept the full-width signs.
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")


class CsvWriter:
    """`summary_metrics.csv`: one row per run, and an error row for each missing case and unreadable input.

    A last column, `note`, tells these and reused runs from the others. A file with nothing to note has exactly
    Orchestrate's columns.
    """

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._run_counts: Counter[str | None] = Counter()
        self._rows = csv.writer(spool)
        self._has_notes = False

    def add(self, scored: ScoredRun) -> None:
        verdict = scored.verdict
        self._run_counts[verdict.case] += 1
        number = verdict.trial or self._run_counts[verdict.case]
        self._add_row(verdict.case or "", number, verdict.metrics, "reused" if verdict.reused else "")

    def write(self, stream: TextIO, results: Results) -> None:
        not_scored = Metrics(is_error=True)
        for case in results.summary.missing:
            self._add_row(case, 0, not_scored, "missing")
        for problem in results.summary.problems:
            self._add_row("", 0, not_scored, f"unreadable: {problem}")
        csv.writer(stream).writerow(["dataset_name", "run_idx", *Metrics.model_fields] + ["note"] * self._has_notes)
        lines = self._spool.read_lines()
        stream.writelines(lines if self._has_notes else (line.removesuffix(",\r\n") + "\r\n" for line in lines))

    def _add_row(self, case: str, number: int, metrics: Metrics, note: str) -> None:
        self._has_notes |= bool(note)
        self._rows.writerow([escape_cell(case), number, *_metric_values(metrics), note and escape_cell(note)])


def escape_cell(text: str) -> str:
    """One line that no spreadsheet runs as a formula, even one that splits rows at semicolons or tabs."""
    cell = printable(text).replace("\t", "\\t").replace("\n", "\\n")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(_FORMULA_SIGNS) else part for part in cell.split(";"))


class JUnitWriter:
    """`junit.xml`: one test per run. What is missing, unreadable or not judged is an error, not a failure."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._counts: Counter[Outcome] = Counter()

    def add(self, scored: ScoredRun) -> None:
        verdict = scored.verdict
        remarks = [*verdict.notes, *[UNVERIFIED] * verdict.unverified, *[REUSED] * verdict.reused]
        if verdict.verdict == "pass":
            body, remarks = "", [*verdict.reasons, *remarks]
        elif verdict.verdict == "fail":
            body = format_result("failure", verdict.findings[0].cause if verdict.findings else "fail", verdict.reasons)
        else:
            body = format_result("error", "not_judged", verdict.reasons)
        body += format_output(remarks)
        self._counts[verdict.verdict] += 1
        self._spool.write(format_test(verdict.case or "unknown case", verdict.id, body))

    def write(self, stream: TextIO, results: Results) -> None:
        for test in _format_unscored_tests(results.summary):
            self._counts["error"] += 1
            self._spool.write(test)
        stream.writelines(format_suite(self._counts, self._spool.read_lines()))


def _format_unscored_tests(summary: Summary) -> Iterator[str]:
    """An error for everything that makes the result incomplete and is not a run."""
    for case in summary.missing:
        yield format_test(case, "missing", format_result("error", "missing", [MISSING]))
    for number, problem in enumerate(summary.problems, 1):
        yield format_test("unreadable input", f"problem {number}", format_result("error", "not_read", [problem]))
    if not (summary.total or summary.missing or summary.problems):
        yield format_test("goalpath", "runs", format_result("error", "missing", ["There are no runs."]))


WRITERS: dict[str, Callable[[Spool], ReportWriter]] = {
    "results.json": JsonWriter,
    "summary_metrics.csv": CsvWriter,
    "junit.xml": JUnitWriter,
    "report.html": HtmlWriter,
}


def write_reports(folder: Path, scored: Iterable[ScoredRun], finish: Callable[[], Results]) -> None:
    """Consume `scored`, call `finish` for the summary, and write the files in `WRITERS`.

    No file in `folder` is replaced until all have been written.
    """
    with ExitStack() as stack:
        writers = {name: create(stack.enter_context(open_spool(folder))) for name, create in WRITERS.items()}
        for scored_run in scored:
            for writer in writers.values():
                writer.add(scored_run)
        results = finish()
        summary = results.summary.model_copy(update={"problems": mask(results.summary.problems)})
        results = results.model_copy(update={"summary": summary})
        for name, writer in writers.items():
            stream = stack.enter_context(writing(folder / name))
            writer.write(stream, results)
            stream.flush()


def clear_reports(
    folder: StrPath,
    *,
    cases: object = None,
    runs: object = None,
    inputs: Sequence[object] = (),
    overwrite: bool = False,
) -> None:
    """Remove goalpath's earlier reports, so that a command that dies does not appear to have passed.

    Call it before any work that can fail. An earlier `junit.xml` is replaced by one with an error, since CI systems
    often ignore a missing file. Inputs and other programs' files are never touched; `check_report_folder` then raises
    `InputError` if the new reports would replace one.
    """
    input_paths = [path for given in (cases, runs, *inputs) for path in list_paths(given)]
    for report in [path for name in REPORT_NAMES if is_own_report(path := Path(folder, name))]:
        if not any(is_same_file(report, path) for path in input_paths):
            _clear_report(report)
    check_report_folder(folder, cases=cases, runs=runs, inputs=inputs, overwrite=overwrite)


def _clear_report(path: Path) -> None:
    if path.name == "junit.xml":
        body = format_result("error", "unfinished", ["goalpath did not finish. Its output says why."])
        write_text(path, "".join(format_suite(Counter(["error"]), [format_test("goalpath", "finished", body)])))
        return
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be replaced ({error.strerror}). Choose another output folder.") from None
