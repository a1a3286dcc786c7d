"""Telling from its result whether a call failed."""

import re

from goalpath.schemas.case import FailureRules
from goalpath.text import patterns
from goalpath.text.values import parse

# "Error rate is 2%" and "Errors: 0" are answers, so the word must be followed as an error message would go on.
_STARTS_AS_ERROR = re.compile(
    r"""[\s"*\ufeff❌⚠\ufe0f]*(?:
        (?:(?:tool|fatal|mcp|api|http|server|internal|internal\ server|unexpected|validation)\ )?(?:error|exception)
            (?:[\s"*]*(?:[:：!,(\[\n]|-\s|\.\s|\.?$)|\ -?\d{3,}\b|\ (?:code\b:?\ ?\d|(?:in|from|when|while|occurred)\b
            |(?!handl|logg|report|track|monitor|budget|cod|correct|rat)[a-z]+ing\b))
      | (?:(?:tool\ )?(?:call|execution|request)\ )?failed(?:\ to\b|:(?!\s*\d+(?:,|\s*$|\s*\n)))
      | \[(?:error|exception)\] | <(?:tool_use_)?error>
      | (?-i:(?:[a-z_]+\.)*[A-Z]\w*(?:Error|Exception))(?:[:(]|$)
      | traceback\ \(most\ recent\ call | an\ (?:unexpected\ )?error\ (?:has\ )?occurred
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_NO_RULES = FailureRules()


def failed(result: str | None, *, is_error: bool = False, rules: FailureRules = _NO_RULES) -> bool:
    """`is_error` is what the protocol said. A call without a recorded result did not fail."""
    if result:
        if rules.succeeded and any(patterns.find(pattern, result) for pattern in rules.succeeded):
            return False
        if rules.failed and any(patterns.find(pattern, result) for pattern in rules.failed):
            return True
    return is_error or bool(result and _reads_as_failure(result))


def _reads_as_failure(result: str) -> bool:
    if not result.startswith(("{", "[{")) and _STARTS_AS_ERROR.match(result):
        return True
    if "rror" not in result:
        return False
    value = parse(result)
    return isinstance(value, dict) and bool(value.get("error") or value.get("Error") or value.get("isError") is True)
