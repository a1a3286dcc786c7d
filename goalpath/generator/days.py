"""The days that a story names, and how a tool wants them spelled."""

import calendar
import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from goalpath.distill.relative_dates import list_date_rules
from goalpath.evaluator.bindings import WEEKDAYS, resolve_date
from goalpath.text.dates import find_dates

_PART_OF_A_YEAR = re.compile(
    r"\b(?:([qh])([1-4])|(first|second|third|fourth) (q|h)(?:uarter|alf)) (?:of )?((?:19|20)\d\d)\b"
)
_YEAR = re.compile(r"(?:(?<=\bin )|(?<=\bfor )|(?<=\bduring )|(?<=\byear ))(?:19|20)\d\d\b(?![-/.]\d)")
_RELATIVE = re.compile(
    rf"\b(?:(?:day after )?tomorrow|today|tonight|yesterday|in \w+ (?:day|week)s?|(?<=on )(?:{'|'.join(WEEKDAYS)}))\b"
)
_LAYOUT = re.compile(r"\b(?:yyyy|mm|dd)(?:[-/.]?(?:yyyy|mm|dd)){2}\b|\byyyy-mm\b")


class Days(NamedTuple):
    start: int
    end: int
    days: tuple[date, ...]
    """One day, or the first and last of a period. None if the year is missing or day and month could be swapped."""


def days_in(story: str, today: date) -> Iterator[Days]:
    """Earlier finds win where two overlap."""
    text = "".join(lower if len(lower := character.lower()) == 1 else character for character in story)
    for span in find_dates(text):
        first = span.readings[0]
        days = tuple(dict.fromkeys(day for reading in span.readings if (day := reading.as_date())))
        if first.year and not first.day:
            days = _months(first.year, first.month, first.month)
        elif len(days) > 1 and not re.search("[a-z]", text[span.start : span.end]):
            days = ()
        yield Days(span.start, span.end, days)
    for match in _PART_OF_A_YEAR.finditer(text):
        months = 3 if (match[1] or match[4]) == "q" else 6
        last = months * int(match[2] or ("first", "second", "third", "fourth").index(match[3]) + 1)
        yield Days(*match.span(), _months(int(match[5]), last - months + 1, last) if last <= 12 else ())
    for match in _YEAR.finditer(text):
        yield Days(*match.span(), _months(int(match[0]), 1, 12))
    for match in _RELATIVE.finditer(text):
        rules = list_date_rules(match[0], weekdays=True)
        # "The day after tomorrow" also has the rule for "tomorrow", and the first reading of a weekday is the nearest.
        yield Days(
            *match.span(),
            tuple(resolve_date(rule, today) for rule in (rules[-1:] if "day after" in match[0] else rules[:1])),
        )


def layout_in(text: str) -> str | None:
    """The layout that a description asks for, such as `dd/mm/yyyy`."""
    match = _LAYOUT.search(text.lower())
    return match[0] if match else None


def spell(day: date, layout: str | None) -> str:
    return day.strftime((layout or "yyyy-mm-dd").replace("yyyy", "%Y").replace("dd", "%d").replace("mm", "%m"))


def _months(year: int, first: int, last: int) -> tuple[date, date]:
    return date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1])
