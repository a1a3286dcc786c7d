"""The values of one run to which arguments and keywords are bound."""

import calendar
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, get_args

from goalpath.evaluator.doubts import Doubts
from goalpath.schemas.errors import CannotJudge
from goalpath.schemas.matcher import Binding, FromResult, RunDate, Weekday
from goalpath.text import patterns
from goalpath.text.values import parse, spelled
from goalpath.trajectory import Call

ANYTHING: Any = object()
"""Stands for a value that is not settled, and so rules nothing out."""
NOTHING: Any = object()
"""Stands for a value that the run does not hold, and so equals none."""

WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)


@dataclass(slots=True)
class Scope:
    day: date | None
    doubts: Doubts
    sources: Mapping[str, Call]
    """The calls that meet earlier goals, as far as they have been chosen."""

    def value_of(self, binding: Binding) -> Any:
        if binding.run_date:
            if self.day:
                return date_for(binding.run_date, self.day)
            return self._unknown(
                'The case counts a date from the day of the run, but the run has no "started_at". Add it.'
            )
        assert binding.from_result
        call = self.sources.get(binding.from_result.goal)
        if call is None:
            return ANYTHING
        if call.result is None:
            return self._unknown(f"The case needs the result of {call.tool}, which the run does not hold. Log results.")
        return value_at(binding.from_result, call)

    def _unknown(self, reason: str) -> Any:
        return ANYTHING if self.doubts.benefit(reason) else NOTHING


def date_for(rule: RunDate, day: date) -> date:
    try:
        year, month = divmod(day.year * 12 + day.month - 1 + rule.months, 12)
        day = date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1])) + timedelta(rule.days)
        return day + timedelta((WEEKDAYS.index(rule.weekday) - day.weekday()) % 7) if rule.weekday else day
    except (ValueError, OverflowError):
        raise CannotJudge(f'No date can be counted from {day}. Correct the run\'s "started_at".') from None


def value_at(place: FromResult, call: Call) -> Any:
    value = _follow(call.value, place.path)
    if value is NOTHING or place.pattern is None:
        return value.strip() if isinstance(value, str) else value
    match = patterns.find(place.pattern, spelled(value))
    return NOTHING if match is None else match[1 if match.re.groups else 0]


def _follow(value: Any, path: str) -> Any:
    if not path:
        return value
    if isinstance(value, str):
        value = parse(value)
    step, _, rest = path.partition(".")
    if isinstance(value, list):
        return _follow(value[int(step)], rest) if step.isdecimal() and int(step[:9]) < len(value) else NOTHING
    if isinstance(value, dict):
        # A key may have dots of its own.
        for key in value:
            if path == key or path.startswith(f"{key}."):
                return _follow(value[key], path[len(key) + 1 :])
    return NOTHING


def described(binding: Binding) -> str:
    if binding.from_result:
        place = binding.from_result
        return f"{place.path} in the result of {place.goal}" if place.path else f"from the result of {place.goal}"
    assert binding.run_date
    rule = binding.run_date
    steps = "".join(f" {count:+} {unit}" for count, unit in ((rule.months, "months"), (rule.days, "days")) if count)
    text = f"the run's date{steps.replace('1 days', '1 day') if abs(rule.days) == 1 else steps}"
    return f"the first {rule.weekday.title()} from {text}" if rule.weekday else text
