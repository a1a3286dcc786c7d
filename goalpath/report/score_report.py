"""Verdicts in the terminal: each failure with its reasons, then the figures."""

from collections import Counter
from collections.abc import Iterable

from goalpath.report.console import format_percent, pluralize, say
from goalpath.schemas.verdict import Summary, Verdict

MAX_LISTED = 200
"""The most runs that are listed. The others are only counted."""
MAX_LISTED_WITH_PASSES = 20
"""With no more runs than this, passes are listed too."""

VERDICT_STYLES = {"pass": "bold green", "fail": "bold red", "error": "bold yellow"}
_MAX_REASONS = 8


class TerminalSummary:
    """What the terminal shows of a stream of verdicts."""

    def __init__(self) -> None:
        self.listed: list[Verdict] = []
        self.causes: Counter[str] = Counter()
        self.remarks: dict[str, None] = {}
        self._count = 0

    def add(self, verdict: Verdict) -> None:
        if self._count == MAX_LISTED_WITH_PASSES:
            self.listed = [listed for listed in self.listed if listed.verdict != "pass"]
        if (self._count < MAX_LISTED_WITH_PASSES or verdict.verdict != "pass") and len(self.listed) < MAX_LISTED:
            self.listed.append(verdict)
        self._count += 1
        for cause in {finding.cause for finding in verdict.findings}:
            self.causes[cause] += 1
        for remark in verdict.notes + verdict.reasons if verdict.verdict == "pass" else verdict.notes:
            if len(self.remarks) < MAX_LISTED_WITH_PASSES:
                self.remarks[remark] = None


def print_verdict(verdict: Verdict) -> None:
    case = f"  case {verdict.case}" if verdict.case and verdict.case != verdict.id else ""
    remarks = case + "  (unverified case)" * verdict.unverified + "  (reused)" * verdict.reused
    reasons = () if verdict.verdict == "pass" else verdict.reasons
    lines = (f"\n{reason}".replace("\n", "\n      ") for reason in reasons[:_MAX_REASONS])
    say((f"{verdict.verdict.upper():<6}", VERDICT_STYLES[verdict.verdict]), verdict.id, (remarks, "dim"), *lines)
    if len(reasons) > _MAX_REASONS:
        say((f"      … and {len(reasons) - _MAX_REASONS} more", "dim"))


def print_summary(digest: TerminalSummary, summary: Summary, version: int | None = None) -> None:
    for verdict in digest.listed:
        print_verdict(verdict)
    if (left := summary.failed + summary.errors - sum(v.verdict != "pass" for v in digest.listed)) > 0:
        say(f"… and {left:,} more that did not pass. -o DIR or --json gives them all.")
    say()
    counts = {"pass": f"{summary.passed:,} passed", "fail": f"{summary.failed:,} failed"}
    counts["error"] = pluralize(summary.errors, "error")
    totals = (summary.passed, summary.failed, summary.errors)
    parts = [
        (text, VERDICT_STYLES[kind] if total else "")
        for (kind, text), total in zip(counts.items(), totals, strict=True)
    ]
    say(f"{pluralize(summary.total, 'run')}: ", parts[0], ", ", parts[1], ", ", parts[2])
    for line in _format_figures(digest, summary, version):
        say(line)
    for remark in digest.remarks:
        say((remark, "dim"))
    if summary.missing:
        say(("The result is incomplete. Add the missing runs, or pass --allow-missing.", VERDICT_STYLES["error"]))


def list_usage(summary: Summary) -> Iterable[tuple[str, str]]:
    """Tokens, time and cost of the agent, the judge and the simulated user, where they are known."""
    if usage := summary.usage:
        coverage = f", in the {usage.runs:,} of {summary.total:,} runs that state it" * (usage.runs < summary.total)
        yield "Agent", usage.describe() + coverage
    for who, other in (("Judge", summary.judge_usage), ("Simulated user", summary.user_usage)):
        if other:
            yield who, other.describe()


def _format_figures(digest: TerminalSummary, summary: Summary, version: int | None) -> Iterable[str]:
    if summary.pass_rate is not None and summary.pass_rate_interval:
        low, high = summary.pass_rate_interval
        rate = format_percent(summary.pass_rate)
        yield f"Pass rate {rate} (95% interval {low:.0%} to {high:.0%})"
    if len(summary.pass_hat_k) > 1:
        for sign, rates in (("^", summary.pass_hat_k), ("@", summary.pass_at_k)):
            ks = dict.fromkeys([*list(rates)[:4], list(rates)[-1]])
            yield "  ".join(f"pass{sign}{k} {rates[k]:.2f}" for k in ks)
    if digest.causes:
        causes = sorted(digest.causes.items(), key=lambda pair: (-pair[1], pair[0]))
        yield "Failed runs by cause: " + ", ".join(f"{cause.replace('_', ' ')} {count:,}" for cause, count in causes)
    if summary.unverified:
        yield f"Unverified cases, whose tool results were simulated, judged {pluralize(summary.unverified, 'run')}."
    if summary.reused:
        yield f"Reused {pluralize(summary.reused, 'run')} from an earlier evaluation. Drop --resume to play all again."
    if missing := summary.cases_without_runs:
        more = ", …" if len(missing) > 5 else ""
        yield f"No run for {pluralize(len(missing), 'case')}: {', '.join(missing[:5])}{more}"
    if summary.problems:
        unreadable = pluralize(len(summary.problems), "file or line", "files or lines")
        yield f"Not counted: {unreadable} that could not be read."
    yield from (f"{who}: {words}" for who, words in list_usage(summary))
    if version is not None:
        yield f"Dataset version {version}"
