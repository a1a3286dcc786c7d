"""Results that say "no" in plain words. Scoring lets them pass as successes, but no case should be built on one."""

import re
from typing import Any

from goalpath.generator.vocabulary import PEOPLE, among, name_words

_MISS = re.compile(
    r"""\bnot[ ](?:be[ ])?found\b | \bno[ ]such\b | \bdoes[ ]?n[o']t[ ]exist\b
      | \b(?:could[ ]?n[o']t|cannot|can't|unable[ ]to|failed[ ]to)[ ]
      | ^\W*(?:unknown|invalid|unauthori[sz]ed|forbidden|denied|insufficient|sorry|failed|failure|error|none|null)\b
        (?![ ]?[a-z]+[ ](?:is|are)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_DONE = re.compile(
    r"""^(?:no|false|[45]\d\d)\b
      | \b(?:not|already|unavailable|exceeds?|too[ ]\w+|insufficient|invalid|unknown|failed|must|only)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_REMARKS = ("message", "detail", "result")
_LONGEST_REMARK = 200


def is_empty(value: Any) -> bool:
    """Whether a read found nothing, which may well be the right answer."""
    if isinstance(value, str):
        return not value.strip() or bool(re.match(r"no\b", value, re.IGNORECASE))
    return value == [] or value == {} or (isinstance(value, dict) and len(value) <= 3 and [] in value.values())


def is_a_miss(value: Any, arguments: dict[str, Any]) -> bool:
    """Whether a read did not know what it was asked about."""
    if isinstance(value, dict):
        status = str(value.get("status")).lower().replace("_", " ")
        flagged = any(value.get(key) is False for key in ("success", "ok", "found"))
        return flagged or status in ("error", "not found") or any(is_a_miss(value.get(k), arguments) for k in _REMARKS)
    if not isinstance(value, str) or len(value) > _LONGEST_REMARK:
        return False
    # "No employee with that id" is a miss, and "No days off" an answer.
    subjects = [*PEOPLE, *(word for name in arguments for word in name_words(name))]
    lacking = re.match(r"no (\w+)", value.lower())
    return bool(_MISS.search(value) or (lacking and among(lacking[1], subjects) and "date" not in lacking[1]))


def is_not_done(value: Any, arguments: dict[str, Any]) -> bool:
    """Whether a write was turned down. What it repeats of its arguments does not count."""
    if isinstance(value, dict):
        remarks = (value.get(key) for key in (*_REMARKS, "status"))
        flags = [item for key, item in value.items() if isinstance(item, bool) and key not in arguments]
        denied = flags == [False] and len(value) <= 2
        return (
            denied or is_a_miss(value | dict.fromkeys(_REMARKS), {}) or any(is_not_done(r, arguments) for r in remarks)
        )
    if not isinstance(value, str) or value.strip() in ("null", "None"):
        return False
    for given in arguments.values():
        value = value.replace(str(given), "…") if given != "" else value
    return is_a_miss(value, {}) or bool(_NOT_DONE.search(value[:_LONGEST_REMARK]))
