"""What the reports call things, so that the page and the terminal agree."""

from goalpath.schemas.verdict import Cause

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
UNVERIFIED = "The case is unverified: it rests on simulated tool results."


def clipped(text: str, length: int) -> str:
    """`text`, or its start with a note of how much is left out."""
    return text if len(text) <= length else f"{text[:length]}… [{len(text) - length:,} more characters]"
