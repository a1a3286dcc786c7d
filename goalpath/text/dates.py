"""Find dates in text, in numeric forms and with the month names of the lexicon."""

import re
from datetime import date
from typing import NamedTuple

from goalpath.text.lexicon import MONTH_NUMBERS, MONTHS

_ABBREVIATIONS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
_OTHER_MONTHS = [name for name in MONTH_NUMBERS if name not in MONTHS]
MONTH_WORDS = MONTH_NUMBERS | _ABBREVIATIONS | {"sept": 9}
"""Every word that is read as a month in a date."""

_MONTH = rf"(?P<month>{'|'.join(MONTHS)}|sept|{'|'.join(_ABBREVIATIONS)})(?![a-z])"
_OTHER_MONTH = rf"(?P<month>{'|'.join(_OTHER_MONTHS)})\b"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[12]\d{3})"
_START = r"(?=\d)(?<![0-9a-z_])(?<![0-9a-z][-./])"
_END = r"(?:t(?=\d\d:?\d\d)|(?![0-9a-z_]|[.:/-]\d))"
_RANGE = r"(?:\s?(?:-|to|and)\s?(?P<last>[0-3]?\d)(?:st|nd|rd|th)?)?"

# Earlier spellings win where two overlap.
_WITHOUT_ENGLISH = [
    re.compile(pattern)
    for pattern in (
        rf"(?=\d)(?:{_START}|(?<=-\d\d[-/])){_YEAR}([-/.])(?P<month>[01]?\d)\2(?P<day>[0-3]?\d)"
        rf"(?:{_END}|(?=[-/]\d{{4}}-))",
        rf"{_START}(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d){_END}",
        rf"{_START}(?P<month>[0-3]?\d)(?P<mark>[-/.])(?P<day>[0-3]?\d)(?P=mark){_YEAR}{_END}",
        rf"(?=\d)(?<!\d)(?:{_YEAR}\s?[年년]\s?)?(?P<month>[01]?\d)\s?[月월]\s?(?P<day>[0-3]?\d)\s?[日일号]",
        rf"{_START}{_DAY}(?:\.|er)?\s(?:de\s)?{_OTHER_MONTH}(?:\s(?:de\s)?{_YEAR}{_END})?",
    )
]
_ENGLISH = [
    re.compile(pattern)
    for pattern in (
        rf"{_START}{_DAY}{_RANGE}(?:\.?\s(?:of\s)?|-)?{_MONTH}\.?,?[\s-]?{_YEAR}{_END}",
        rf"(?<![a-z]){_MONTH}\.?\s(?:the\s)?{_DAY}{_RANGE}(?:,\s?|\s(?:of\s)?){_YEAR}{_END}",
        rf"(?<![a-z]){_MONTH}\.?\s(?:the\s)?{_DAY}(?:-(?P<last>[0-3]?\d))?{_END}(?!,\d{{3}})",
        # "5 may be used" contains no date.
        rf"{_START}{_DAY}\s(?:of\s)?(?!may\s(?!(?:and|to|at|or|until)\b)[a-z]){_MONTH}",
        rf"(?<![a-z]){_MONTH}\.?,?\s{_YEAR}{_END}",
    )
]
_ANY_MONTH = re.compile("|".join(_ABBREVIATIONS))
_LINK = re.compile(r"[\s,]*(?:and|or|to|through|until|&|-)?\s*")


class Day(NamedTuple):
    """A date of which the text may have left out the year or the day."""

    year: int | None
    month: int
    day: int | None

    def as_date(self) -> date | None:
        """None if the year or the day is missing, or the calendar has no such day."""
        try:
            return date(self.year or 0, self.month, self.day or 0)
        except ValueError:
            return None


class DateSpan(NamedTuple):
    start: int
    end: int
    readings: tuple[Day, ...]
    """The likeliest first. `01/05/2025` has two, and a range such as `January 5-7` has both its ends."""


def find_dates(folded: str) -> list[DateSpan]:
    """The dates in a text that went through `fold`, in order."""
    spans: list[DateSpan] = []
    for pattern in _WITHOUT_ENGLISH + _ENGLISH if _ANY_MONTH.search(folded) else _WITHOUT_ENGLISH:
        found = [
            DateSpan(*match.span(), readings)
            for match in pattern.finditer(folded)
            if (readings := _list_readings(match))
        ]
        folded = _blank_out(folded, found)
        spans += found
    spans.sort()
    # In "January 5 and March 11, 2025" the year is said once for both.
    for index in reversed(range(len(spans) - 1)):
        this, following = spans[index], spans[index + 1]
        day, next_day = this.readings[0], following.readings[0]
        if not day.year and next_day.year and _LINK.fullmatch(folded, this.end, following.start):
            year = next_day.year - (day.month > next_day.month)
            if readings := tuple(dated for d in this.readings if _is_valid(dated := d._replace(year=year))):
                spans[index] = this._replace(readings=readings)
    return spans


def _blank_out(text: str, spans: list[DateSpan]) -> str:
    pieces, position = [], 0
    for span in spans:
        pieces += [text[position : span.start], "\0" * (span.end - span.start)]
        position = span.end
    return "".join(pieces) + text[position:]


def _list_readings(match: re.Match[str]) -> tuple[Day, ...]:
    parts = match.groupdict()
    year = int(parts["year"]) if parts.get("year") else None
    name = parts["month"]
    month = int(name) if name.isdigit() else MONTH_WORDS[name]
    day = int(parts["day"]) if parts.get("day") else None
    readings = [Day(year, month, day)]
    if parts.get("mark") and day:
        readings.insert(0 if parts["mark"] == "." else 1, Day(year, day, month))
    if parts.get("last"):
        readings.append(Day(year, month, int(parts["last"])))
    return tuple(filter(_is_valid, readings))


def _is_valid(day: Day) -> bool:
    try:
        date(day.year or 2000, day.month, 1 if day.day is None else day.day)
    except ValueError:
        return False
    return True
