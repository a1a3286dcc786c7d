"""`summary_metrics.csv`: one row per run, with Orchestrate's columns."""

import csv
from collections import Counter
from operator import attrgetter
from typing import TextIO

from goalpath.evaluator.batch import Scored
from goalpath.report.console import printable
from goalpath.report.spool import Spool
from goalpath.schemas.verdict import Metrics, Results

_metrics_of = attrgetter(*Metrics.model_fields)
# Spreadsheets for East Asian languages also take the full-width signs.
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")


class MetricsCsv:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._runs: Counter[str | None] = Counter()
        self._rows = csv.writer(spool)
        self._rows.writerow(["dataset_name", "run_idx", *Metrics.model_fields])

    def add(self, scored: Scored) -> None:
        verdict = scored.verdict
        self._runs[verdict.case] += 1
        number = verdict.trial or self._runs[verdict.case]
        self._rows.writerow([_as_text(verdict.case or ""), number, *_metrics_of(verdict.metrics)])

    def write(self, stream: TextIO, _results: Results) -> None:
        self._spool.copy_to(stream)


def _as_text(name: str) -> str:
    """A cell that no spreadsheet runs as a formula, even one that splits rows at semicolons or tabs."""
    cell = printable(name).replace("\t", "\\t").replace("\n", "\\n")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(_FORMULA_SIGNS) else part for part in cell.split(";"))
