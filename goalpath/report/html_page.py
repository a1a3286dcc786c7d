"""The `report.html` of runs.

Python renders the summary and embeds the runs as JSON. The scripts in `assets` draw the list of cases and each run from
that, and put data into the page only as text nodes. Values reach them as text, since JavaScript rounds long numbers.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

from goalpath.evaluator.dataset_scorer import ScoredRun
from goalpath.masking.case_secrets import CaseSecrets
from goalpath.masking.masker import Masker
from goalpath.report.console import truncate
from goalpath.report.diagram import lay_out_goals, list_requirements
from goalpath.report.disk_buffer import ByteRange, Spool
from goalpath.report.display_names import CAUSES, REUSED, SIGNS, STATUSES, UNVERIFIED, reason_without_goal
from goalpath.report.pages import render_page, to_json
from goalpath.report.score_report import list_usage
from goalpath.report.top_k import Key, SizeLimit, TopK
from goalpath.report.transcript import (
    MAX_VALUE_LENGTH,
    build_transcript,
    locate_difference,
    mask_scored_run,
    wildcard_path,
)
from goalpath.schemas.case import Case
from goalpath.schemas.verdict import Cause, Difference, Finding, Results, Summary
from goalpath.text.values import format_path, format_value
from goalpath.trajectory import Call, list_calls

# Together these limit the size of the file, and with it the time that a browser takes to open it.
RUN_LIMIT = SizeLimit(items=20_000, bytes=16 * 2**20)
TRANSCRIPT_LIMIT = SizeLimit(items=20_000, bytes=16 * 2**20)
CASE_LIMIT = SizeLimit(items=20_000, bytes=8 * 2**20)
_MAX_TEXT_LENGTH = 20_000
_MAX_OPENING_LENGTH = 200

_SCRIPTS = ("dom.js", "address.js", "cases.js", "transcript.js", "graph.js", "run.js", "main.js")
_STYLES = ("base.css", "overview.css", "run.css")
LABELS = {"causes": CAUSES, "statuses": STATUSES, "signs": SIGNS, "unverified": UNVERIFIED, "reused": REUSED}


class HtmlWriter:
    """Where not all runs fit, it keeps failures before passes, and every case's first before any case's second."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._runs: TopK[int] = TopK(spool, RUN_LIMIT)
        self._transcripts: TopK[int] = TopK(spool, TRANSCRIPT_LIMIT)
        self._cases: TopK[str] = TopK(spool, CASE_LIMIT)
        self._failures = _FailureCounts()
        self._run_count = 0
        self._counts_by_case_and_pass: Counter[tuple[str | None, bool]] = Counter()
        self._unverified_cases: set[str | None] = set()
        self._has_calls = False
        self._masker = Masker()
        self._secrets_by_case: dict[str | None, CaseSecrets] = {}

    def add(self, scored: ScoredRun) -> None:
        verdict = scored.verdict
        self._failures.add(verdict.findings)
        self._has_calls |= verdict.metrics.total_tool_calls + verdict.metrics.expected_tool_calls > 0
        if verdict.unverified:
            self._unverified_cases.add(verdict.case)
        passed = verdict.verdict == "pass"
        earlier_runs = self._counts_by_case_and_pass[verdict.case, passed]
        self._counts_by_case_and_pass[verdict.case, passed] += 1
        self._run_count += 1
        rank = (not passed, -earlier_runs, -self._run_count)
        if not self._runs.has_room(rank):
            return
        scored = self._mask(scored)
        if self._runs.add(rank, self._run_count, lambda: to_json(describe_run(scored))):
            self._transcripts.add(rank, self._run_count, lambda: _encode_transcript(scored))
            if (case := scored.case) and verdict.case and not earlier_runs:
                self._cases.add(rank, verdict.case, lambda: _encode_case(case))

    def _mask(self, scored: ScoredRun) -> ScoredRun:
        if (name := scored.verdict.case) not in self._secrets_by_case:
            self._secrets_by_case[name] = CaseSecrets(scored.case, self._masker)
        return mask_scored_run(scored, self._secrets_by_case[name])

    def write(self, stream: TextIO, results: Results) -> None:
        runs = self._runs.kept()
        transcripts = {number: location for number, location in self._transcripts.kept().items() if number in runs}
        counts = _select_case_counts(results.summary)
        parts = render_page(
            "page.html",
            scripts=_SCRIPTS,
            styles=_STYLES,
            causes=CAUSES,
            is_scan=not (results.case_hashes or results.summary.by_case) and results.summary.total > 0,
            usage=list(list_usage(results.summary)),
            summary=results.summary,
            dataset_version=results.dataset_version,
            failures=self._failures,
            unverified_cases=len(self._unverified_cases),
            has_calls=self._has_calls,
            kept={"runs": len(runs), "transcripts": len(transcripts), "cases": len(counts)},
            data={
                "labels": [to_json(LABELS)],
                "counts": [to_json(counts)],
                "runs": self._stream_entries(runs),
                "transcripts": self._stream_entries(transcripts),
                "cases": self._stream_entries(self._cases.kept()),
            },
        )
        stream.writelines(parts)

    def _stream_entries(self, locations: Mapping[Key, ByteRange]) -> Iterator[str]:
        """A JSON list of [key, record] pairs, in pieces."""
        yield "["
        for number, (key, location) in enumerate(locations.items()):
            yield f"{',' if number else ''}\n[{to_json(key)},{self._spool.read(location)}]"
        yield "]"


class _FailureCounts:
    """Counts of failed runs. A run counts once for each cause, tool and argument among its findings."""

    def __init__(self) -> None:
        self.causes: Counter[Cause] = Counter()
        self.tools: Counter[str] = Counter()
        self.causes_by_tool: dict[str, Counter[Cause]] = defaultdict(Counter)
        self.arguments_by_tool: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, findings: tuple[Finding, ...]) -> None:
        _count_once(self.causes, (finding.cause for finding in findings))
        for tool in dict.fromkeys(finding.tool for finding in findings if finding.tool):
            of_tool = [finding for finding in findings if finding.tool == tool]
            self.tools[tool] += 1
            _count_once(self.causes_by_tool[tool], (finding.cause for finding in of_tool))
            _count_once(self.arguments_by_tool[tool], (wildcard_path(d.path) for f in of_tool for d in f.differences))


def _count_once(counts: Counter[Key], keys: Iterable[Key]) -> None:
    # A dictionary, not a set, so that ties come out in the same order every time.
    for key in dict.fromkeys(keys):
        counts[key] += 1


def _select_case_counts(summary: Summary) -> list[tuple[str, dict[str, Any]]]:
    """The counts of as many cases as fit, those that did not always pass first."""
    selected = heapq.nsmallest(CASE_LIMIT.items, summary.by_case.items(), key=lambda c: c[1].passed == c[1].total)
    return [(name, counts.model_dump()) for name, counts in selected]


def describe_run(scored: ScoredRun) -> dict[str, Any]:
    """A verdict as the scripts read it."""
    verdict = scored.verdict
    calls = {(call.message, call.position): call for call in list_calls(scored.run.messages)}
    opening = next((message["content"] for message in scored.run.messages if message["role"] == "user"), None)
    return {
        "id": verdict.id,
        "case": verdict.case,
        "trial": verdict.trial,
        "verdict": verdict.verdict,
        "unverified": verdict.unverified,
        "reused": verdict.reused,
        "opening": (opening or "")[:_MAX_OPENING_LENGTH],
        "reasons": [] if verdict.findings else verdict.reasons,
        "notes": verdict.notes,
        "findings": [_encode_finding(finding, calls) for finding in verdict.findings],
        "goals": verdict.goals,
        "tools": sorted({call.tool for call in calls.values()}),
        "usage": verdict.usage and verdict.usage.describe(),
        "calls": verdict.metrics.total_tool_calls,
    }


def _encode_transcript(scored: ScoredRun) -> str:
    return to_json(build_transcript(scored, _MAX_TEXT_LENGTH))


def _encode_case(case: Case) -> str:
    return to_json(
        {
            "story": truncate(case.story, _MAX_TEXT_LENGTH),
            "nodes": lay_out_goals(case),
            "rules": list_requirements(case),
        }
    )


def _encode_finding(finding: Finding, calls: Mapping[Any, Call]) -> dict[str, Any]:
    call = calls.get((finding.message, finding.call))
    differences = [
        _encode_difference(difference, (call and call.arguments) or {}) for difference in finding.differences
    ]
    return vars(finding) | {"reason": reason_without_goal(finding), "differences": differences}


def _encode_difference(difference: Difference, arguments: dict[str, Any]) -> dict[str, Any]:
    """`path` has the call's list positions, as the transcript shows them. `goalPath` is set if the goal's differ."""
    found = [format_path(path) for path in locate_difference(difference, arguments)]
    path = found[0] if len(found) == 1 else difference.path if found else wildcard_path(difference.path)
    return {
        "path": path,
        "goalPath": difference.path if path != difference.path and difference.kind != "extra" else None,
        "argument": wildcard_path(difference.path),
        "expected": None if difference.kind == "extra" else format_value(difference.expected, MAX_VALUE_LENGTH),
        "actual": None if difference.kind == "missing" else format_value(difference.actual, MAX_VALUE_LENGTH),
        "rule": difference.rule,
    }
