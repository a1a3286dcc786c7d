"""The values that the agent was free to pick, since neither the user nor a result determined them."""

import re
from datetime import date
from typing import Any, NamedTuple

from goalpath.distill.indexed_run import IndexedRun, cached_per_run
from goalpath.distill.relative_dates import has_relative_date, split_date
from goalpath.distill.value_sources import user_said
from goalpath.evaluator.agent_context import AgentContext
from goalpath.text.dates import Day
from goalpath.text.keywords import shorten
from goalpath.text.lexicon import MONTH_NUMBERS, TIME_UNITS, WEEKDAY_NUMBERS
from goalpath.text.tokens import fold, tokenize
from goalpath.text.values import JsonPath, to_text
from goalpath.tools.argument_kinds import is_id_key, is_placeholder, schema_at, updates_record
from goalpath.trajectory import Call

_TIME = re.compile(r"\d\d?:\d\d")
_ISO_DATE = re.compile(r"(\d{4})-(\d\d-\d\d)")
_HOUR = re.compile(r"\b(?:at|um|à|las|às|alle|om) \d\d?\b|\d ?(?:h|uhr|uur)\b|\d[時时点]|morning|noon|evening|night\b")
_CALENDAR_WORDS = MONTH_NUMBERS.keys() - {"may"} | WEEKDAY_NUMBERS.keys() | TIME_UNITS
_DATES_TRIED = 50


class _TimeTalk(NamedTuple):
    """The first message in which the user speaks of time at all, of a time of day, and of a year."""

    anything: float
    hour: float
    year: float


def is_free_text(run: IndexedRun, call: Call, path: JsonPath, value: Any) -> bool:
    """Whether a text without a source is a placeholder such as "TBD", or words in a field that may be left out."""
    tool = run.tools.get(call.tool)
    if not isinstance(value, str) or "enum" in schema_at(tool, path):
        return False
    if tool is None or path[0] not in tool.properties or path[0] in tool.parameters.get("required", ()):
        return is_placeholder(value)
    is_documented = fold(value) in fold(f"{tool.description} {to_text(tool.properties[str(path[0])])}")
    is_wording = len(tokens := tokenize(value)) > 1 and not any(token.is_fact for token in tokens)
    return is_placeholder(value) or (is_wording and not is_documented)


def list_restated_fields(run: IndexedRun, call: Call) -> list[str]:
    """The arguments of an update that only repeat what the record has, so that another run may leave them out."""
    required = tool.parameters.get("required", ()) if (tool := run.tools.get(call.tool)) else ()
    fields = [key for key in call.arguments or () if not is_id_key((key,))] if updates_record(call.tool) else []
    restated = [key for key in fields if _read_context(run).restates(call, key)]
    return [key for key in restated if key not in required] if len(restated) < len(fields) else []


@cached_per_run
def _read_context(run: IndexedRun) -> AgentContext:
    return AgentContext(run.messages, run.calls)


def is_free_date(run: IndexedRun, call: Call, value: Any) -> bool:
    """Whether `value` is a date that no result has, in a conversation in which the user never spoke of time."""
    dated = split_date(value)
    if not dated or _find_time_talk(run).anything < call.message or _was_returned(run, dated[0].isoformat(), call):
        return False
    # It may be a result's date plus a result's number of days, such as a notice period.
    distances = (abs((dated[0] - other).days) for other in _list_read_dates(run))
    return not any(days > 6 and any(run.result_index.find_equal(days)) for days in distances)


def is_free_time(run: IndexedRun, call: Call, value: str) -> bool:
    """Whether a timestamp has a time of day that neither the user nor a result about that day could have determined."""
    time, dated = _TIME.search(value), split_date(value)
    if not (time and dated) or _find_time_talk(run).hour < call.message:
        return False
    return not (_was_returned(run, dated[0].isoformat(), call) or _was_returned(run, time[0], call))


def make_date_pattern(run: IndexedRun, call: Call, value: Any) -> str | None:
    """A pattern for an ISO date of which the user gave only a part. The year or the time of day is then left free."""
    if not isinstance(value, str) or not (match := _ISO_DATE.match(value)):
        return None
    is_time_free = is_free_time(run, call, value)
    has_context = run.day or _find_time_talk(run).year < call.message or _list_read_dates(run)
    knows_year = has_context or not user_said(run, match[0], call.message)
    if knows_year and not is_time_free:
        return None
    rest = ".*" if is_time_free else re.escape(value[match.end() :])
    return (match[1] if knows_year else r"\d{4}") + f"-{match[2]}{rest}"


def _was_returned(run: IndexedRun, value: str, before: Call) -> bool:
    return next((found.owner.answered_at < before.message for found in run.result_index.find(value)), False)


@cached_per_run
def _find_time_talk(run: IndexedRun) -> _TimeTalk:
    anything = hour = year = float("inf")
    for message, text in reversed([(-1, run.instructions), *run.turns]):
        tokens = tokenize(text := shorten(text))
        days = (token.meanings[0] for token in tokens)
        if any(isinstance(day, Day) and day.year for day in days) or re.search(r"\b20\d\d\b", text):
            year = message
        if message >= 0 and (any(token.kind == "time" for token in tokens) or _HOUR.search(fold(text))):
            anything = hour = message
        is_dated = any(token.kind == "date" or token.text in _CALENDAR_WORDS for token in tokens)
        if message >= 0 and (is_dated or has_relative_date([text]) or re.search(r"\d(?:st|nd|rd|th)\b", text)):
            anything = message
    return _TimeTalk(anything, hour, year)


@cached_per_run
def _list_read_dates(run: IndexedRun) -> list[date]:
    reads = (call.result or "" for call in run.calls if not run.is_write(call))
    texts = list(dict.fromkeys(match[0] for text in reads for match in _ISO_DATE.finditer(text)))
    return [dated[0] for text in texts[:_DATES_TRIED] if (dated := split_date(text))]
