"""What the reports call things, so that the page, the files and the terminal agree."""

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
    "skipped_check": "Skipped check",
    "unconfirmed_write": "Unconfirmed write",
    "unsupported_claim": "Unsupported claim",
    "forbidden_keyword": "Forbidden keyword",
    "loop": "Loop",
    "broken_rule": "Broken rule",
    "unknown_tool": "Unknown tool",
    "invalid_arguments": "Invalid arguments",
}
STATUSES = {"met": "met", "missed": "missed", "out_of_order": "out of order", "skipped": "skipped"}
SIGNS = {"met": "✓", "missed": "✗", "out_of_order": "↕", "skipped": "○"}
UNVERIFIED = "The case is unverified: it is based on simulated tool results."
REUSED = "Reused: this run was saved by an earlier evaluation, and was not played again."
MISSING = "Missing: this case has no run or output. Add one, or pass --allow-missing."


def reason_without_goal(finding: Finding) -> str:
    """The reason without its leading goal name, for places where the goal is already shown."""
    return finding.reason.removeprefix(f"{finding.goal}: ")
