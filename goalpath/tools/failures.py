"""Telling from its result whether a call failed.

A write is held to a stricter test than a read. "Order not found" from a write means that nothing was changed, while
from a read it is an answer, and a read's `{"id": "P-1", "status": "failed"}` describes a payment and not the call.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

from goalpath.schemas.case import FailurePatterns
from goalpath.schemas.run import Message, ToolCall
from goalpath.text import patterns
from goalpath.text.lexicon import FAILURES, OBSTACLES, count_negations
from goalpath.text.negation import list_words, reports_failure, reports_success, split_clauses
from goalpath.text.records import unwrap_content
from goalpath.text.values import as_number, leaves, to_text
from goalpath.tools.effects import DeclaredEffects, effect_of, split_name
from goalpath.trajectory import Call

# "Error rate is 2%" and "Errors: 0" are answers, so the word must be followed as an error message would go on.
_STARTS_AS_ERROR = re.compile(
    r"""[\s"*\ufeff❌⚠\ufe0f]*(?:
        (?:(?:tool|fatal|mcp|api|http|server|internal|internal\ server|unexpected|validation)\ )?(?:error|exception)
            (?:[\s"*]*(?:[:：!,(\[\n]|-\s|\.\s|\.?$)|\ -?\d{3,}\b|\ (?:code\b:?\ ?\d|(?:in|from|when|while|occurred)\b
            |(?!handl|logg|report|track|monitor|budget|cod|correct|rat)[a-z]+ing\b))
      | (?:fehler|erreur|errore?|erro|fout|エラー|错误|ошибка)\s*[:：]
      | (?:(?:\w+\ )?(?:call|execution|request)\ )?failed(?:\ to\b|\ with\b|:(?!\s*\d+(?:,|\s*$|\s*\n)))
      | \[(?:error|exception)\] | <(?:tool_use_)?error>
      | (?-i:(?:[a-z_]+\.)*[A-Z]\w*(?:Error|Exception))(?:[:(]|$)
      | traceback\ \(most\ recent\ call | an\ (?:unexpected\ )?error\ (?:has\ )?occurred
      | (?:http(?:/[\d.]+)?|status(?:\ code)?):?\ [45]\d\d\b
      | [45]\d\d:?\ (?:bad|unauthorized|forbidden|not\ found|conflict|unprocessable|too\ many|internal|service|gateway)
      | \S+\ is\ not\ a\ valid\ tool\b
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_HTTP_SUCCESS = re.compile(r"\s*(?:http(?:/[\d.]+)?|status)?:? ?20[0-6]:? (?:ok|created|accepted|no content)\b", re.I)
_NO_ERROR = re.compile(r"0+|20\d|false|none|ok|no.?error|(?:.* )?success\w*\W*", re.IGNORECASE)
_EXIT_KEYS = frozenset(("exitcode", "exitstatus", "returncode"))
_FAILING_EXITS = range(1, 200)
"""Some APIs give an HTTP status under the same keys."""
_SUCCESS_KEYS = frozenset(("success", "ok", "succeeded", "successful", "issuccess"))
_STATUS_KEYS = frozenset(("status", "statuscode", "httpstatus", "httpcode", "result", "outcome"))
_MESSAGE_KEYS = frozenset(("message", "msg", "detail", "details", "reason", "result", "title"))
_ENVELOPE_KEYS = _SUCCESS_KEYS.union(
    _STATUS_KEYS, _MESSAGE_KEYS, "code errors type body headers requestid timestamp".split()
)
_OUTCOME_KEYS = _ENVELOPE_KEYS | _EXIT_KEYS | {"error", "iserror"}
_LONGEST_REFUSAL = 400
"""In characters. A longer result is data, unless it has a field or an opening that says otherwise."""

_NEGATIVE_WORDS = FAILURES | OBSTACLES
_FIELDS_OF_A_REFUSAL = 3
_NO_OVERRIDES = FailurePatterns()


def call_failed(call: Call, declared: DeclaredEffects, overrides: FailurePatterns = _NO_OVERRIDES) -> bool:
    """Whether the case's `overrides`, the protocol or the result say so. A call without a result did not fail."""
    result = call.result
    if result:
        if overrides.succeeded and any(patterns.find(pattern, result) for pattern in overrides.succeeded):
            return False
        if overrides.failed and any(patterns.find(pattern, result) for pattern in overrides.failed):
            return True
    if call.is_error or not result:
        return call.is_error
    if not result.startswith(("{", "[{")) and _STARTS_AS_ERROR.match(result):
        return True
    is_write = effect_of(call, declared).effect == "write"
    if not (is_write or _may_have_failure_field(result)):
        return False
    value = call.value
    if isinstance(value, dict):
        return _has_failure_field(value, call, is_write=is_write) or (is_write and _has_failure_in_content(value, call))
    return is_write and isinstance(value, str) and _is_refusal(value, call)


def _has_failure_in_content(envelope: dict[str, Any], call: Call) -> bool:
    """For a write whose MCP envelope reports no error, so that only a plain sign in its text counts."""
    inner = unwrap_content(envelope)
    if isinstance(inner, dict) and inner is not envelope:
        return _has_failure_field(inner, call, is_write=True)
    return isinstance(inner, str) and _STARTS_AS_ERROR.match(inner) is not None


def _may_have_failure_field(result: str) -> bool:
    """For a read. Parsing every long result would take most of the time of scoring."""
    if result[0] == "[" or "{" not in result[:8]:
        return False
    return len(result) <= _LONGEST_REFUSAL or "rror" in result or "uccess" in result or '"ok"' in result


def result_failed(message: Message) -> bool:
    """`call_failed` for a result that is shown by itself, without its call's arguments."""
    sent: ToolCall = {"id": "", "type": "function", "function": {"name": message.get("name", ""), "arguments": ""}}
    call = Call(sent["function"]["name"], 0, 0, sent, message["content"], is_error=message.get("is_error", False))
    return call_failed(call, {})


def found_nothing(call: Call) -> bool:
    """Whether a read's result is empty, or only says that there is no such thing."""
    if call.result is None or len(call.result) > _LONGEST_REFUSAL:
        return False
    value = call.value
    if isinstance(value, dict):
        given = (call.arguments or {}).values()
        rest = [item for item in value.values() if item not in given and item not in ([], {}, None, 0, "")]
        return not rest if not _is_envelope(value) else all(_says_none(to_text(item)) for item in rest)
    return value == [] or (isinstance(value, str) and (value.strip() in ("", "null", "None") or _says_none(value)))


def found_no_record(call: Call) -> bool:
    """`found_nothing`, except for a record whose figure is zero, such as `{"refills": 0}`."""
    fields = list(call.value.values()) if isinstance(call.value, dict) else []
    return found_nothing(call) and (0 not in fields or [] in fields)


def _says_none(text: str) -> bool:
    clauses = list(split_clauses(text.replace("_", " ")))
    return len(clauses) == 1 and (count_negations(clauses[0]) > 0 or clauses[0][0] in OBSTACLES)


def _normalize_key(key: str) -> str:
    return key.lower().replace("_", "")


@lru_cache(maxsize=256)
def _find_outcome_keys(keys: tuple[str, ...]) -> dict[str, str]:
    """Those of an object's keys that can speak of the call, by their normal spelling."""
    return {name: key for key in keys if (name := _normalize_key(key)) in _OUTCOME_KEYS}


def _is_envelope(value: dict[str, Any]) -> bool:
    """Whether an object speaks only of the call, and contains no record."""
    return all(_normalize_key(key) in _ENVELOPE_KEYS for key, item in value.items() if item is not None)


def _has_failure_field(record: dict[str, Any], call: Call, *, is_write: bool) -> bool:
    """`record` is the call's result, or what that wraps."""
    if keys := _find_outcome_keys(tuple(record)):
        fields = {name: record[key] for name, key in keys.items()}
        if fields.get("error") or fields.get("iserror") is True:
            return True
        if flags := [fields[key] for key in _SUCCESS_KEYS.intersection(fields) if isinstance(fields[key], bool)]:
            return not all(flags)
        if is_write and _has_failure_status(fields, call):
            return True
        if _is_envelope(record) and _is_failure_envelope(fields, call, is_write=is_write):
            return True
    return is_write and _has_failure_in_data(record, call)


def _has_failure_status(fields: dict[str, Any], call: Call) -> bool:
    statuses = [fields[key] for key in _STATUS_KEYS.intersection(fields)]
    return any(fields[key] in _FAILING_EXITS for key in _EXIT_KEYS.intersection(fields)) or any(
        _is_http_error(status) or _is_failure_status(status, call) for status in statuses
    )


def _is_failure_envelope(fields: dict[str, Any], call: Call, *, is_write: bool) -> bool:
    if fields.get("errors") or _is_http_error(fields.get("code")):
        return True
    statuses = {key: fields[key] for key in _STATUS_KEYS.intersection(fields)}
    if not is_write:
        return any(status == "error" or _is_http_error(status) for status in statuses.values())
    is_silent = not any(status and isinstance(status, str | int) for key, status in statuses.items() if key != "result")
    messages = (fields[key] for key in _MESSAGE_KEYS.intersection(fields) if isinstance(fields[key], str))
    is_short = len(to_text(fields)) <= _LONGEST_REFUSAL
    return is_silent and is_short and any(_is_refusal(message, call) for message in messages)


def _has_failure_in_data(record: dict[str, Any], call: Call) -> bool:
    """For a write, under keys of any name."""
    if record.get("resourceType") == "OperationOutcome":  # FHIR
        return any(path[-1:] == ("severity",) and leaf in ("error", "fatal") for path, leaf in leaves(record))
    if "rror" in (call.result or "") and _has_only_errors(record):
        return True
    if "state" in record and _is_failure_status(record["state"], call):
        # Beside other data, a state describes a record and not the call.
        rest = {key: item for key, item in record.items() if key != "state" and "error" not in key.lower()}
        if _is_envelope(rest):
            return True
    is_short = len(record) <= _FIELDS_OF_A_REFUSAL
    for key, item in record.items():
        # {"cancelled": false}, from cancel_order
        if item is False and reports_success([_normalize_key(key)], split_name(call.tool)[:1]):
            return True
        if is_short and _is_failure_field(_normalize_key(key), item, call):
            return True
    return False


def _has_only_errors(value: dict[str, Any]) -> bool:
    """Whether fields such as `errorCode` or GraphQL's `userErrors` are all that a result has, at any depth."""
    filled = {key: item for key, item in value.items() if item not in (None, "", [], {})}
    if not all("error" in key.lower() for key in filled):
        return len(filled) == 1 and any(isinstance(item, dict) and _has_only_errors(item) for item in filled.values())
    return bool(filled) and not any(_NO_ERROR.fullmatch(to_text(item)) for item in filled.values())


def _is_failure_field(key: str, item: Any, call: Call) -> bool:
    """For keys in other languages: `{"fehler": "..."}`, or `{"estado": "rechazada"}`."""
    if key in FAILURES and isinstance(item, str):
        return bool(item.strip())
    is_english = key.isascii() and key.endswith(("status", "state", "reason"))
    return not is_english and isinstance(item, str) and item.isalpha() and _is_failure_status(item, call)


def _is_http_error(status: Any) -> bool:
    return (code := as_number(status)) is not None and 400 <= code <= 599


def _is_failure_status(status: Any, call: Call) -> bool:
    """ "rejected" is a failure, unless that is what the call asked for: `reject_claim`, `set_status("rejected")`."""
    words = list_words(status) if isinstance(status, str) else []
    return len(words) <= 3 and reports_failure(words) and reports_failure(words, {*_list_requested_words(call, words)})


def _list_requested_words(call: Call, words: list[str]) -> Iterator[str]:
    """Those of `words` that come from the call itself: from its arguments, or from its tool's name."""
    stems = tuple(word[:-1] if len(word) > 3 else word for word in split_name(call.tool) if len(word) > 2)
    texts = (leaf for _, leaf in leaves(call.arguments or {}) if isinstance(leaf, str))
    given = {word for text in texts for word in list_words(text[:_LONGEST_REFUSAL])}
    return (word for word in words if word in given or (word in _NEGATIVE_WORDS and word.startswith(stems)))


def _is_refusal(text: str, call: Call) -> bool:
    """Whether a write answered in plain words that it did not happen. The first clause that says either way decides."""
    if text.strip().lower() in ("false", "none"):
        return text.strip().lower() == "false"
    if len(text) > _LONGEST_REFUSAL or _HTTP_SUCCESS.match(text):
        return False
    for _, leaf in leaves(call.arguments or {}):
        if isinstance(leaf, str) and " " in leaf.strip():
            text = text.replace(leaf, "…")
    if text.strip().count("\n") > 1:
        return False
    negative = [word for word in list_words(text) if word in _NEGATIVE_WORDS]
    requested = set(_list_requested_words(call, negative)) if negative else set()
    for number, clause in enumerate(split_clauses(text)):
        words = [word for word in _drop_reassurance(clause) if word not in requested]
        if reports_success(_drop_reassurance(clause), split_name(call.tool)):
            return False
        if reports_failure(words) or (number == 0 and (count_negations(words) or not OBSTACLES.isdisjoint(words))):
            return True
    return False


def _drop_reassurance(words: list[str]) -> list[str]:
    """Cut a clause before "with no fee", "without delay" or "no errors", which do not say that the call failed."""
    for at, (word, following) in enumerate(pairwise(words)):
        if word == "without" or (word, following) == ("with", "no") or (word == "no" and following.startswith("error")):
            return words[:at]
    return words
