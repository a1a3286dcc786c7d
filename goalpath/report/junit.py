"""`junit.xml`: one test per run. What could not be judged or read is an error, not a failure."""

from collections import Counter
from html import escape
from typing import TextIO

from goalpath.evaluator.batch import Scored
from goalpath.report.console import printable
from goalpath.report.spool import Spool
from goalpath.report.words import UNVERIFIED
from goalpath.schemas.verdict import Outcome, Results


class JUnit:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._counts: Counter[Outcome] = Counter()

    def add(self, scored: Scored) -> None:
        verdict = scored.verdict
        remarks = (*verdict.notes, UNVERIFIED) if verdict.unverified else verdict.notes
        if verdict.verdict == "pass":
            body, remarks = "", (*verdict.reasons, *remarks)
        elif verdict.verdict == "fail":
            body = _fault("failure", verdict.findings[0].cause if verdict.findings else "fail", verdict.reasons)
        else:
            body = _fault("error", "not_judged", verdict.reasons)
        if remarks:
            body += f"<system-out>{_lines(remarks)}</system-out>"
        self._counts[verdict.verdict] += 1
        self._spool.write(_test(verdict.case or "unknown case", verdict.id, body))

    def write(self, stream: TextIO, results: Results) -> None:
        problems = results.summary.problems
        totals = (
            f'name="goalpath" tests="{self._counts.total() + len(problems)}" '
            f'failures="{self._counts["fail"]}" errors="{self._counts["error"] + len(problems)}"'
        )
        stream.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites {totals}>\n')
        stream.write(f'  <testsuite {totals} skipped="0">\n')
        self._spool.copy_to(stream)
        for number, problem in enumerate(problems, 1):
            stream.write(_test("unreadable input", f"problem {number}", _fault("error", "not_read", (problem,))))
        stream.write("  </testsuite>\n</testsuites>\n")


def _test(case: str, run: str, body: str) -> str:
    return f'    <testcase classname="{_escaped(case)}" name="{_escaped(run)}">{body}</testcase>\n'


def _fault(element: str, kind: str, reasons: tuple[str, ...]) -> str:
    return f'<{element} type="{kind}" message="{_lines(reasons[:1])}">{_lines(reasons)}</{element}>'


def _lines(texts: tuple[str, ...]) -> str:
    return _escaped("\n".join(texts))


def _escaped(text: str) -> str:
    """XML has no way to hold most control characters, nor U+FFFE and U+FFFF, so they are spelled out."""
    return escape(printable(text)).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
