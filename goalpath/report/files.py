"""Writing the report files of one scoring."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol, TextIO

from goalpath.evaluator.batch import Scored
from goalpath.report.junit import JUnit
from goalpath.report.metrics_csv import MetricsCsv
from goalpath.report.page.page import Page
from goalpath.report.results_json import ResultsJson
from goalpath.report.spool import Spool, spool_in
from goalpath.schemas.files import writing
from goalpath.schemas.verdict import Results


class Report(Protocol):
    """Takes runs one by one, and writes its file once the summary is known."""

    def add(self, scored: Scored, /) -> None: ...

    def write(self, stream: TextIO, results: Results, /) -> None: ...


REPORTS: dict[str, Callable[[Spool], Report]] = {
    "results.json": ResultsJson,
    "summary_metrics.csv": MetricsCsv,
    "junit.xml": JUnit,
    "report.html": Page,
}


def write_reports(folder: Path, scored: Iterable[Scored], finish: Callable[[], Results]) -> None:
    """Consume `scored`, then call `finish` for all that is not a run, and write the files of `REPORTS`.

    No file in `folder` is replaced until all have been written.
    """
    with ExitStack() as stack:
        reports = {name: start(stack.enter_context(spool_in(folder))) for name, start in REPORTS.items()}
        for one in scored:
            for report in reports.values():
                report.add(one)
        results = finish()
        for name, report in reports.items():
            stream = stack.enter_context(writing(folder / name))
            report.write(stream, results)
            stream.flush()
