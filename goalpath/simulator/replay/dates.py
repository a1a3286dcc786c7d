"""Move the dates that a case counts from the day of the run, so that a recording's "tomorrow" is tomorrow again."""

import re
from collections.abc import Callable, Iterator
from datetime import date

from goalpath.evaluator.bindings import WEEKDAYS, resolve_date
from goalpath.masking.redaction import rewrite_message
from goalpath.schemas.case import Case
from goalpath.schemas.run import Run
from goalpath.text.lexicon import MONTHS


def make_date_mover(case: Case, recorded_on: date | None, today: date) -> Callable[[str], str]:
    """A function that replaces the recording's day and its bound dates in a text. Every other date stays."""
    rules = [binding.run_date for goal in case.named_goals for binding in goal.bindings if binding.run_date]
    if not rules or recorded_on is None or recorded_on == today:
        return str
    moves = {recorded_on: today} | {resolve_date(rule, recorded_on): resolve_date(rule, today) for rule in rules}
    spellings = {old: new for pair in moves.items() for old, new in zip(*map(_spell, pair), strict=True)}
    longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    # "January 5" is another date where another year follows it.
    pattern = re.compile(rf"(?<!\d)(?:{longest_first})(?!\d|(?:st|nd|rd|th)\b|,? (?:19|20)\d\d\b)")
    return lambda text: pattern.sub(lambda match: spellings[match[0]], text)


def move_dates(run: Run, case: Case, today: date) -> Run:
    """The run as it would have been recorded today."""
    move = make_date_mover(case, run.day, today)
    if move is str:
        return run
    messages = [rewrite_message(message, move) for message in run.messages]
    return run.model_copy(update={"messages": messages, "started_at": today.isoformat()})


def _spell(day: date) -> Iterator[str]:
    """The usual spellings of a date, always in the same order."""
    month, weekday = MONTHS[day.month - 1].title(), WEEKDAYS[day.weekday()].title()
    numeric = [f"{day:{form}}" for form in ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y")]
    worded = [
        form.format(month=name, day=day.day, year=day.year)
        for name in (month, month[:3])
        for form in ("{month} {day}, {year}", "{day} {month} {year}", "{month} {day}", "{day} {month}")
    ]
    for text in numeric + worded:
        yield from (text, f"{weekday}, {text}", f"{weekday} {text}", f"{text} ({weekday})")
