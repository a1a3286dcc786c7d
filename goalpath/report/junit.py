"""The elements of `junit.xml`, for runs and for rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from goalpath.report.console import printable
from goalpath.schemas.verdict import Outcome


def format_suite(counts: Counter[Outcome], tests: Iterable[str]) -> Iterator[str]:
    totals = f'name="goalpath" tests="{counts.total()}" failures="{counts["fail"]}" errors="{counts["error"]}"'
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites {totals}>\n  <testsuite {totals} skipped="0">\n'
    yield from tests
    yield "  </testsuite>\n</testsuites>\n"


def format_test(group: str, name: str, body: str) -> str:
    return f'    <testcase classname="{_escape_xml(group)}" name="{_escape_xml(name)}">{body}</testcase>\n'


def format_result(element: str, kind: str, reasons: Sequence[str]) -> str:
    return f'<{element} type="{kind}" message="{_escape_xml(*reasons[:1])}">{_escape_xml(*reasons)}</{element}>'


def format_output(lines: Sequence[str]) -> str:
    return f"<system-out>{_escape_xml(*lines)}</system-out>" if lines else ""


def _escape_xml(*lines: str) -> str:
    """XML cannot contain most control characters, U+FFFE or U+FFFF, so they are spelled out."""
    return escape(printable("\n".join(lines))).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
