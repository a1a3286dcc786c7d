"""Values that differ from run to run: an earlier call's result, or a date counted from the day of the run."""

import calendar
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, get_args

from goalpath.schemas.errors import CannotJudge
from goalpath.schemas.matcher import Binding, FromResult, RunDate, Weekday
from goalpath.text import patterns
from goalpath.text.values import parse, to_text
from goalpath.trajectory import Call

NOT_RESOLVED_YET: Any = object()
"""A value that is not known yet, and so matches everything."""
NOT_IN_RUN: Any = object()
"""A value that is absent from the run, and so matches nothing."""

WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)


@dataclass(slots=True)
class MissingDataPolicy:
    """What to assume when a check needs data that the run lacks, such as a result that was not logged.

    A run that passes on lenient assumptions is scored again on strict ones. If it then fails, its verdict is `error`.
    """

    lenient: bool = True
    reasons: dict[str, None] = field(default_factory=dict)
    """What was missing, as an ordered set."""

    def assume(self, reason: str) -> bool:
        """Record what is missing, and return whether to decide in the agent's favour."""
        self.reasons[reason] = None
        return self.lenient


@dataclass(slots=True)
class RunFacts:
    """The facts of one run from which bindings take their values."""

    day: date | None
    missing_data: MissingDataPolicy = field(default_factory=MissingDataPolicy)
    sources: Mapping[str, Call] = field(default_factory=dict)
    """By goal name, the calls that have been assigned so far."""

    def resolve(self, binding: Binding) -> Any:
        """The value of a binding in this run, or `NOT_RESOLVED_YET` or `NOT_IN_RUN`."""
        if binding.run_date:
            if self.day:
                return resolve_date(binding.run_date, self.day)
            return self._assume(
                'The case counts a date from the day of the run, but the run has no "started_at". Add it.'
            )
        assert binding.from_result
        call = self.sources.get(binding.from_result.goal)
        if call is None:
            return NOT_RESOLVED_YET
        if call.result is None:
            return self._assume(f"The case needs the result of {call.tool}, which is not in the run. Log results.")
        return extract_value(binding.from_result, call)

    def _assume(self, reason: str) -> Any:
        return NOT_RESOLVED_YET if self.missing_data.assume(reason) else NOT_IN_RUN


def resolve_date(rule: RunDate, day: date) -> date:
    try:
        year, month = divmod(day.year * 12 + day.month - 1 + rule.months, 12)
        day = date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1])) + timedelta(rule.days)
        return day + timedelta((WEEKDAYS.index(rule.weekday) - day.weekday()) % 7) if rule.weekday else day
    except (ValueError, OverflowError):
        raise CannotJudge(f'No date can be counted from {day}. Correct the run\'s "started_at".') from None


def extract_value(source: FromResult, call: Call) -> Any:
    """The value in a call's result that a binding points to, or `NOT_IN_RUN`."""
    value = _follow_path(call.value, source.path)
    if value is NOT_IN_RUN or source.pattern is None:
        return value.strip() if isinstance(value, str) else value
    match = patterns.find(source.pattern, to_text(value))
    return NOT_IN_RUN if match is None else match[1 if match.re.groups else 0]


def _follow_path(value: Any, path: str) -> Any:
    if not path:
        return value
    if isinstance(value, str):
        value = parse(value)
    step, _, rest = path.partition(".")
    if isinstance(value, list):
        return _follow_path(value[int(step)], rest) if step.isdecimal() and int(step[:9]) < len(value) else NOT_IN_RUN
    if isinstance(value, dict):
        # A key may have dots of its own.
        for key in value:
            if path == key or path.startswith(f"{key}."):
                return _follow_path(value[key], path[len(key) + 1 :])
    return NOT_IN_RUN


def describe_binding(binding: Binding) -> str:
    if binding.from_result:
        source = binding.from_result
        return f"{source.path} in the result of {source.goal}" if source.path else f"from the result of {source.goal}"
    assert binding.run_date
    rule = binding.run_date
    steps = "".join(f" {count:+} {unit}" for count, unit in ((rule.months, "months"), (rule.days, "days")) if count)
    text = f"the run's date{steps.replace('1 days', '1 day') if abs(rule.days) == 1 else steps}"
    return f"the first {rule.weekday.title()} from {text}" if rule.weekday else text
