"""What the page's scripts are told of a run and of a case, as JSON."""

import json
from typing import Any

from goalpath.evaluator.batch import Scored
from goalpath.report.diagram import diagram_of, rules_of
from goalpath.report.marking import VALUE_WIDTH, shape_of
from goalpath.report.transcript import transcript_of
from goalpath.report.words import bare_reason, clipped
from goalpath.schemas.case import Case
from goalpath.schemas.verdict import Difference, Finding
from goalpath.text.values import format_value

_TEXT_LENGTH = 20_000
_OPENING_LENGTH = 200


def embedded(value: Any) -> str:
    """JSON that can neither end the script element around it nor open a comment there."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=vars).replace("<", "\\u003c")


def run_record(scored: Scored) -> str:
    verdict = scored.verdict
    opening = next((message["content"] for message in scored.run.messages if message["role"] == "user"), None)
    return embedded(
        {
            "id": verdict.id,
            "case": verdict.case,
            "trial": verdict.trial,
            "verdict": verdict.verdict,
            "unverified": verdict.unverified,
            "reused": verdict.reused,
            "opening": (opening or "")[:_OPENING_LENGTH],
            "reasons": [] if verdict.findings else verdict.reasons,
            "notes": verdict.notes,
            "findings": [_finding(finding) for finding in verdict.findings],
            "goals": verdict.goals,
            "calls": verdict.metrics.total_tool_calls,
        }
    )


def transcript_record(scored: Scored) -> str:
    return embedded(transcript_of(scored, _TEXT_LENGTH))


def case_record(case: Case) -> str:
    return embedded({"story": clipped(case.story, _TEXT_LENGTH), "nodes": diagram_of(case), "rules": rules_of(case)})


def _finding(finding: Finding) -> dict[str, Any]:
    differences = [_difference(difference) for difference in finding.differences]
    return vars(finding) | {"reason": bare_reason(finding), "differences": differences}


def _difference(difference: Difference) -> dict[str, Any]:
    return {
        "path": difference.path,
        "argument": shape_of(difference.path),
        "expected": None if difference.kind == "extra" else format_value(difference.expected, VALUE_WIDTH),
        "actual": None if difference.kind == "missing" else format_value(difference.actual, VALUE_WIDTH),
        "rule": difference.rule,
    }
