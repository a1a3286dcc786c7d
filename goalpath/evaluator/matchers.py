"""What each matcher demands of an argument.

Scoring and the reasons for a failure both use the `ResolvedMatcher` that `resolve_matcher` returns.
"""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from goalpath.evaluator.bindings import NOT_IN_RUN, NOT_RESOLVED_YET, RunFacts, describe_binding
from goalpath.schemas.matcher import Matcher
from goalpath.text import patterns
from goalpath.text.dates import find_dates
from goalpath.text.tokens import fold
from goalpath.text.values import as_number, equal_as_json, format_value, same_value, to_text

DefaultMatch = Callable[[Any, Any], bool]
"""Whether an expected value accepts an actual one when no matcher applies."""


class ResolvedMatcher(NamedTuple):
    """A matcher, resolved for one argument in one run."""

    accepts: Callable[[Any], bool]
    expected: Any
    """What a failure shows as the expected value."""
    description: str
    """What a failure adds in brackets after that value."""


def resolve_matcher(matcher: Matcher, expected: Any, facts: RunFacts, default_match: DefaultMatch) -> ResolvedMatcher:
    """The matcher for an argument whose value in the goal's `args` is `expected`.

    `facts` are the run's date and its earlier results. Only `run_date` and `from_result` need them.
    """
    if matcher.exact:
        return ResolvedMatcher(partial(equal_as_json, expected), expected, "exactly")
    if matcher.pattern is not None:
        return ResolvedMatcher(partial(_matches_pattern, matcher.pattern), matcher.pattern, "a pattern")
    if (tolerance := matcher.tolerance) is not None:
        return ResolvedMatcher(partial(_is_within, tolerance, expected), expected, f"within {format_value(tolerance)}")
    if (choices := matcher.one_of) is not None:
        return ResolvedMatcher(
            lambda actual: any(default_match(c, actual) for c in choices), [*choices], "one of these"
        )
    return _resolve_binding(matcher, facts, default_match)


def _resolve_binding(matcher: Matcher, facts: RunFacts, default_match: DefaultMatch) -> ResolvedMatcher:
    value, description = facts.resolve(matcher), describe_binding(matcher)
    if value is NOT_RESOLVED_YET or value is NOT_IN_RUN:
        return ResolvedMatcher(lambda _: value is NOT_RESOLVED_YET, None, f"{description}, which is not in this run")
    if matcher.run_date:
        template = matcher.run_date.within
        example = (template or "{date}").replace("{date}", value.isoformat())
        return ResolvedMatcher(partial(_contains_date, value, template), example, description)
    return ResolvedMatcher(partial(is_equal, value, default_match=default_match), value, description)


def is_equal(expected: Any, actual: Any, default_match: DefaultMatch) -> bool:
    """The default match overlooks extra keys, so objects and lists need it in both directions."""
    if isinstance(expected, dict | list):
        return default_match(expected, actual) and default_match(actual, expected)
    return same_value(expected, actual)


def _matches_pattern(pattern: str, actual: Any) -> bool:
    return actual is not None and patterns.find(pattern, to_text(actual), whole=True) is not None


def _is_within(tolerance: float, expected: Any, actual: Any) -> bool:
    wanted, given = as_number(expected), as_number(actual)
    return wanted is not None and given is not None and abs(wanted - given) <= Decimal(repr(tolerance))


def _contains_date(day: date, template: str | None, actual: Any) -> bool:
    text = fold(to_text(actual))
    spans = find_dates(text)
    if len(spans) != 1 or spans[0].readings[0].as_date() != day:
        return False
    if template is None or same_value(template.replace("{date}", day.isoformat()), actual):
        return True
    before, _, after = fold(template).partition("{date}")
    # The "T" of an ISO time counts as part of the date before it.
    return text[: spans[0].start] == before and text[spans[0].end :].strip() == after.removeprefix("t").strip()
