"""Comparing a call's arguments with a goal's."""

from datetime import date
from decimal import Decimal
from typing import Any

from goalpath.evaluator.bindings import ANYTHING, NOTHING, Scope
from goalpath.evaluator.expected import Expected, ExpectedArguments, plain
from goalpath.evaluator.matching import pair_up
from goalpath.schemas.matcher import Matcher
from goalpath.text import patterns
from goalpath.text.dates import find_dates
from goalpath.text.folding import fold
from goalpath.text.fuzzy import similar
from goalpath.text.values import as_number, identical, same, spelled


def arguments_match(expected: ExpectedArguments, actual: dict[str, Any] | None, scope: Scope) -> bool:
    """`actual` is None for arguments that are not a JSON object."""
    if actual is None:
        return expected.accepts_anything
    return keys_match(expected.keys, with_defaults(expected, actual), scope) and not extras(expected, actual, scope)


def with_defaults(expected: ExpectedArguments, actual: dict[str, Any]) -> dict[str, Any]:
    """To leave an argument out is to send its default."""
    if not expected.defaults:
        return actual
    required = {key for key, place in expected.keys.items() if place.strategy != "optional"}
    return {key: value for key, value in expected.defaults.items() if key in required} | actual


def extras(expected: ExpectedArguments, actual: dict[str, Any], scope: Scope) -> list[str]:
    if not expected.closed:
        return []
    return [
        key
        for key, value in actual.items()
        if key not in expected.keys
        and value is not None
        and not (key in expected.defaults and _equal(expected.defaults[key], value, scope))
    ]


def _equal(expected: Any, actual: Any, scope: Scope) -> bool:
    if isinstance(expected, dict | list):
        return matches(plain(expected), actual, scope) and matches(plain(actual), expected, scope)
    return same(expected, actual)


def keys_match(keys: dict[str, Expected], actual: dict[str, Any], scope: Scope) -> bool:
    for key, place in keys.items():
        value = actual.get(key)
        if place.takes_its_equal and value == place.value and key in actual:
            continue  # The commonest case by far.
        if value is None and (place.ignored or place.strategy == "optional"):
            continue
        if key not in actual or not matches(place, value, scope):
            return False
    return True


def matches(place: Expected, actual: Any, scope: Scope) -> bool:
    if place.ignored or (place.takes_its_equal and actual == place.value):
        return True
    if place.matcher:
        return _obeys(place.matcher, place.value, actual, scope)
    if place.keys is not None:
        return isinstance(actual, dict) and keys_match(place.keys, actual, scope)
    if place.items is not None:
        if not isinstance(actual, list) or len(actual) != len(place.items):
            return False
        in_order = all(matches(item, value, scope) for item, value in zip(place.items, actual, strict=True))
        return in_order or len(pair_items(place.items, actual, scope)) == len(actual)
    return similar(place.value, actual) if place.strategy == "fuzzy" else same(place.value, actual)


def pair_items(items: list[Expected], actual: list[Any], scope: Scope) -> dict[int, int]:
    return pair_up([sum(1 << n for n, value in enumerate(actual) if matches(item, value, scope)) for item in items])


def _obeys(matcher: Matcher, expected: Any, actual: Any, scope: Scope) -> bool:
    if matcher.exact:
        return identical(expected, actual)
    if matcher.pattern is not None:
        return actual is not None and patterns.find(matcher.pattern, spelled(actual), whole=True) is not None
    if matcher.tolerance is not None:
        wanted, given = as_number(expected), as_number(actual)
        return wanted is not None and given is not None and abs(wanted - given) <= Decimal(repr(matcher.tolerance))
    if matcher.one_of is not None:
        return any(matches(plain(option), actual, scope) for option in matcher.one_of)
    value = scope.value_of(matcher)
    if value is ANYTHING or value is NOTHING:
        return value is ANYTHING
    if matcher.run_date:
        return _is_on(value, matcher.run_date.within, actual)
    return _equal(value, actual, scope)


def _is_on(day: date, within: str | None, actual: Any) -> bool:
    text = fold(spelled(actual))
    spans = find_dates(text)
    if len(spans) != 1 or spans[0].readings[0].as_date() != day:
        return False
    if within is None:
        return True
    before, _, after = fold(within).partition("{date}")
    # The "T" of an ISO time counts as part of the date before it.
    return text[: spans[0].start] == before and text[spans[0].end :].strip() == after.removeprefix("t").strip()
