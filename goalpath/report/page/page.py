"""Gathering runs for the page, and writing it."""

import base64
import hashlib
import heapq
from collections import Counter
from collections.abc import Iterator, Mapping
from importlib.resources import files
from typing import Any, TextIO

import jinja2

from goalpath.evaluator.batch import Scored
from goalpath.report import words
from goalpath.report.console import counted, printable
from goalpath.report.page.hotspots import Hotspots
from goalpath.report.page.records import case_record, embedded, run_record, transcript_record
from goalpath.report.page.shelf import Budget, Key, Shelf
from goalpath.report.spool import Span, Spool
from goalpath.schemas.verdict import Results, Summary

# Together these bound the file, and with it the time that a browser takes to open it.
RUNS = Budget(texts=20_000, size=16 * 2**20)
TRANSCRIPTS = Budget(texts=20_000, size=16 * 2**20)
CASES = Budget(texts=20_000, size=8 * 2**20)

_SCRIPTS = ("dom.js", "cases.js", "transcript.js", "graph.js", "run.js", "main.js")
_STYLES = ("base.css", "overview.css", "run.css")


class Page:
    """Keeps failures before passes, and the first such run of every case before the second of any."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._runs: Shelf[int] = Shelf(spool, RUNS)
        self._transcripts: Shelf[int] = Shelf(spool, TRANSCRIPTS)
        self._cases: Shelf[str] = Shelf(spool, CASES)
        self._hotspots = Hotspots()
        self._count = 0
        self._earlier: dict[bool, Counter[str | None]] = {False: Counter(), True: Counter()}
        """By whether they went wrong, the number of each case's runs so far."""
        self._unverified: set[str | None] = set()
        self._has_calls = False

    def add(self, scored: Scored) -> None:
        verdict, _, case = scored
        self._hotspots.add(verdict.findings)
        self._has_calls |= verdict.metrics.total_tool_calls + verdict.metrics.expected_tool_calls > 0
        if verdict.unverified:
            self._unverified.add(verdict.case)
        went_wrong = verdict.verdict != "pass"
        earlier = self._earlier[went_wrong][verdict.case]
        self._earlier[went_wrong][verdict.case] += 1
        self._count += 1
        rank = (went_wrong, -earlier, -self._count)
        if self._runs.offer(rank, self._count, lambda: run_record(scored)):
            self._transcripts.offer(rank, self._count, lambda: transcript_record(scored))
            if case and verdict.case and not earlier:
                self._cases.offer(rank, verdict.case, lambda: case_record(case))

    def write(self, stream: TextIO, results: Results) -> None:
        runs = self._runs.kept()
        transcripts = {number: span for number, span in self._transcripts.kept().items() if number in runs}
        counts = _counts_by_case(results.summary)
        script, style = _assets(*_SCRIPTS), _assets(*_STYLES)
        vocabulary = {"causes": words.CAUSES, "statuses": words.STATUSES, "signs": words.SIGNS}
        parts = _template().generate(
            summary=results.summary,
            dataset_version=results.dataset_version,
            hotspots=self._hotspots,
            unverified_cases=len(self._unverified),
            has_calls=self._has_calls,
            kept={"runs": len(runs), "transcripts": len(transcripts), "cases": len(counts)},
            data={
                "words": [embedded(vocabulary | {"unverified": words.UNVERIFIED, "reused": words.REUSED})],
                "counts": [embedded(counts)],
                "runs": self._entries(runs),
                "transcripts": self._entries(transcripts),
                "cases": self._entries(self._cases.kept()),
            },
            script=script,
            style=style,
            policy=f"default-src 'none'; img-src data:; script-src {_hash(script)}; style-src {_hash(style)}",
        )
        stream.writelines(parts)

    def _entries(self, spans: Mapping[Key, Span]) -> Iterator[str]:
        """A JSON list of [key, record] pairs, in pieces."""
        yield "["
        for number, (key, span) in enumerate(spans.items()):
            yield f"{',' if number else ''}\n[{embedded(key)},{self._spool.read(span)}]"
        yield "]"


def _counts_by_case(summary: Summary) -> list[tuple[str, dict[str, Any]]]:
    worst = heapq.nsmallest(CASES.texts, summary.by_case.items(), key=lambda item: item[1].passed == item[1].total)
    return [(name, counts.model_dump()) for name, counts in worst]


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_assets),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": words.percent, "counted": counted, "printable": printable, "n": "{:,}".format}
    return environment.get_template("page.html", globals={"causes": words.CAUSES})


def _assets(*names: str) -> str:
    return "\n".join((files(__package__) / "assets" / name).read_text(encoding="utf-8") for name in names)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
