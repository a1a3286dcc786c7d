"""What the reports call things, so that the page and the terminal agree."""

from goalpath.schemas.verdict import Cause, Finding

CAUSES: dict[Cause, str] = {
    "missing_call": "Missing call",
    "wrong_argument": "Wrong argument",
    "wrong_result": "Wrong result",
    "wrong_order": "Wrong order",
    "unexpected_write": "Unexpected write",
    "forbidden_call": "Forbidden call",
    "failed_call": "Failed call",
    "missing_keyword": "Missing keyword",
    "missing_reply": "Missing reply",
    "wrong_answer": "Wrong answer",
}
STATUSES = {"met": "met", "missed": "missed", "out_of_order": "out of order", "skipped": "skipped"}
SIGNS = {"met": "✓", "missed": "✗", "out_of_order": "↕", "skipped": "○"}
UNVERIFIED = "The case is unverified: it is based on simulated tool results."
REUSED = "Reused: this run was saved by an earlier evaluation, and was not played again."
MISSING = "Missing: there is no run for this case. Add one, or pass --allow-missing."


def bare_reason(finding: Finding) -> str:
    """The reason without its leading goal name, for places where the goal is plain to see."""
    return finding.reason.removeprefix(f"{finding.goal}: ")


def clipped(text: str, length: int) -> str:
    """`text`, or its start with a note of how much is left out."""
    return text if len(text) <= length else f"{text[:length]}… [{len(text) - length:,} more characters]"


def percent(share: float) -> str:
    """Such as `42%` or `41.7%`. Only all is 100% and only none is 0%."""
    bounded = share if share in (0, 1) else min(max(share, 0.001), 0.999)
    return f"{bounded * 100:.1f}".removesuffix(".0") + "%"
