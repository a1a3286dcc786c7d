"""Dates that the user gave in words such as "tomorrow"."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache

from goalpath.evaluator.bindings import WEEKDAYS, resolve_date
from goalpath.schemas.matcher import RunDate
from goalpath.text.dates import find_dates
from goalpath.text.lexicon import ENGLISH_NUMBERS
from goalpath.text.tokens import fold

_DAYS = {
    0: r"\b(today|tonight|this (morning|afternoon|evening)|heute|aujourd'hui|hoy|hoje|oggi)\b|今日|今天",
    1: r"\b(tomorrow|morgen|demain|mañana|amanhã|domani)\b|明日|明天",
    2: r"\b(day after tomorrow|übermorgen|après-demain|pasado mañana)\b|明後日|后天",
    -1: r"\b(yesterday|last night|gestern|ayer|ontem|ieri)\b|昨日|昨天",
    -2: r"\b(day before yesterday|vorgestern|avant-hier)\b",
}
_COUNTS = {"a": 1, "an": 1, "the": 1} | {word: count for word, count in ENGLISH_NUMBERS.items() if 0 < count <= 12}
_COUNT = rf"(?P<count>\d{{1,2}}|[1-3]\d\d|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>day|week|fortnight|month|year)s?"
_SPANS = (
    (1, re.compile(rf"\b(?:in|within|next|coming) (?:{_COUNT} )?{_UNIT}\b")),
    (1, re.compile(rf"\b{_COUNT} {_UNIT} from (?:now|today)\b")),
    (-1, re.compile(rf"\b(?:last|past) (?:{_COUNT} )?{_UNIT}\b")),
    (-1, re.compile(rf"\b{_COUNT} {_UNIT} ago\b")),
)
_DIGIT = re.compile(r"\d")
_WEEKDAY = re.compile(rf"\b(?:(last|next) )?({'|'.join(WEEKDAYS)})\b")
_PERIOD = re.compile(r"\b(this|next|last|end of( the)?) (weekend|week|month|quarter|year)\b|(business|working) day")


def split_date(value: object) -> tuple[date, str] | None:
    """The one date that an argument contains, and the argument with `{date}` in its place."""
    if not isinstance(value, str) or not _DIGIT.search(value):
        return None
    folded = fold(value)
    spans = find_dates(folded)
    if len(spans) != 1 or len(folded) != len(value) or not (day := spans[0].readings[0].as_date()):
        return None
    start, end, _ = spans[0]
    return day, f"{value[:start]}{{date}}{value[end - (folded[end - 1] == 't') :]}"


def has_relative_date(said: Sequence[str]) -> bool:
    return any(list_relative_dates(fold(text), weekdays=False) or _PERIOD.search(fold(text)) for text in said)


def find_relative_date(day: date, today: date, said: Sequence[str]) -> RunDate | None:
    """The relative date by which the user's words lead from `today` to `day`."""
    for text in reversed(said):
        for relative in list_relative_dates(fold(text), weekdays=True):
            if resolve_date(relative, today) == day:
                return relative
    return None


def find_day_offset(day: date, today: date, said: Sequence[str]) -> RunDate | None:
    """For a date that was worked out from a relative one, such as the end of "three nights from tomorrow"."""
    folded = fold("\n".join(said))
    if find_dates(folded) or _PERIOD.search(folded) or _WEEKDAY.search(folded) or abs((day - today).days) > 366:
        return None
    relatives = list_relative_dates(folded, weekdays=False)
    return (
        RunDate(days=(day - today).days) if relatives and not any(relative.months for relative in relatives) else None
    )


@lru_cache(maxsize=4096)
def list_relative_dates(folded: str, *, weekdays: bool) -> list[RunDate]:
    days = [RunDate(days=count) for count, words in _DAYS.items() if re.search(words, folded)]
    return [*days, *_read_spans(folded), *(_read_weekdays(folded) if weekdays else ())]


def _read_spans(folded: str) -> Iterator[RunDate]:
    for sign, pattern in _SPANS:
        for match in pattern.finditer(folded):
            word = match["count"] or "one"
            count = sign * (_COUNTS.get(word) or int(word))
            if days := {"day": 1, "week": 7, "fortnight": 14}.get(match["unit"]):
                yield RunDate(days=count * days)
            elif abs(months := count * (12 if match["unit"] == "year" else 1)) <= 1200:
                yield RunDate(months=months)


def _read_weekdays(folded: str) -> Iterator[RunDate]:
    """People disagree on "next Friday", so each reading is offered, and the run shows which one was meant."""
    for which, weekday in _WEEKDAY.findall(folded):
        starts = {"last": (-7, -14), "next": (1, 7, 8), "": (1, 0, -6)}[which]
        yield from (RunDate(days=start, weekday=weekday) for start in starts)
    if "next week" in folded:
        yield RunDate(days=1, weekday="monday")
