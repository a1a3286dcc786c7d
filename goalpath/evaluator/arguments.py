"""Comparing a call's arguments with a goal's."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from goalpath.evaluator import patterns
from goalpath.evaluator.bindings import ANYTHING, NOTHING, Scope, described
from goalpath.evaluator.dates import find_dates
from goalpath.evaluator.expected import Expected, ExpectedArguments, plain
from goalpath.evaluator.folding import fold
from goalpath.evaluator.fuzzy import similar
from goalpath.evaluator.matching import pair_up
from goalpath.evaluator.values import as_number, dotted, identical, same, shown, spelled
from goalpath.schemas.matcher import Matcher
from goalpath.schemas.verdict import Difference


def arguments_match(expected: ExpectedArguments, actual: dict[str, Any] | None, scope: Scope) -> bool:
    """`actual` is None for arguments that are not a JSON object."""
    if actual is None:
        return expected.accepts_anything
    return _keys_match(expected.keys, _with_defaults(expected, actual), scope) and not _extras(expected, actual, scope)


def argument_differences(expected: ExpectedArguments, actual: dict[str, Any], scope: Scope) -> list[Difference]:
    extras = [Difference(path=key, kind="extra", actual=actual[key]) for key in _extras(expected, actual, scope)]
    return [*_key_differences(expected.keys, _with_defaults(expected, actual), scope), *extras]


def _with_defaults(expected: ExpectedArguments, actual: dict[str, Any]) -> dict[str, Any]:
    """To leave an argument out is to send its default."""
    if not expected.defaults:
        return actual
    required = {key for key, place in expected.keys.items() if place.strategy != "optional"}
    return {key: value for key, value in expected.defaults.items() if key in required} | actual


def _extras(expected: ExpectedArguments, actual: dict[str, Any], scope: Scope) -> list[str]:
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
        return _matches(plain(expected), actual, scope) and _matches(plain(actual), expected, scope)
    return same(expected, actual)


def _keys_match(keys: dict[str, Expected], actual: dict[str, Any], scope: Scope) -> bool:
    for key, place in keys.items():
        value = actual.get(key)
        if place.takes_its_equal and value == place.value and key in actual:
            continue  # The commonest case by far.
        if value is None and (place.ignored or place.strategy == "optional"):
            continue
        if key not in actual or not _matches(place, value, scope):
            return False
    return True


def _matches(place: Expected, actual: Any, scope: Scope) -> bool:
    if place.ignored or (place.takes_its_equal and actual == place.value):
        return True
    if place.matcher:
        return _obeys(place.matcher, place.value, actual, scope)
    if place.keys is not None:
        return isinstance(actual, dict) and _keys_match(place.keys, actual, scope)
    if place.items is not None:
        if not isinstance(actual, list) or len(actual) != len(place.items):
            return False
        in_order = all(_matches(item, value, scope) for item, value in zip(place.items, actual, strict=True))
        return in_order or len(_pair_items(place.items, actual, scope)) == len(actual)
    return similar(place.value, actual) if place.strategy == "fuzzy" else same(place.value, actual)


def _pair_items(items: list[Expected], actual: list[Any], scope: Scope) -> dict[int, int]:
    return pair_up([sum(1 << n for n, value in enumerate(actual) if _matches(item, value, scope)) for item in items])


def _obeys(matcher: Matcher, expected: Any, actual: Any, scope: Scope) -> bool:
    if matcher.exact:
        return identical(expected, actual)
    if matcher.pattern is not None:
        return actual is not None and patterns.find(matcher.pattern, spelled(actual), whole=True) is not None
    if matcher.tolerance is not None:
        wanted, given = as_number(expected), as_number(actual)
        return wanted is not None and given is not None and abs(wanted - given) <= Decimal(repr(matcher.tolerance))
    if matcher.one_of is not None:
        return any(_matches(plain(option), actual, scope) for option in matcher.one_of)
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


def _key_differences(keys: dict[str, Expected], actual: dict[str, Any], scope: Scope) -> Iterator[Difference]:
    for key, place in keys.items():
        if _keys_match({key: place}, actual, scope):
            continue
        if key in actual:
            yield from _differences(place, actual[key], scope)
        else:
            yield _difference(place, scope, kind="missing")


def _differences(place: Expected, actual: Any, scope: Scope) -> Iterator[Difference]:
    if place.keys is not None and isinstance(actual, dict):
        yield from _key_differences(place.keys, actual, scope)
    elif place.items is not None and isinstance(actual, list):
        paired = _pair_items(place.items, actual, scope)
        left = [index for index in range(len(actual)) if index not in paired.values()]
        for index, item in enumerate(place.items):
            if index not in paired and left:
                tried = {other: list(_differences(item, actual[other], scope)) for other in left[:10]}
                nearest = min(tried, key=lambda other: len(tried[other]))
                left.remove(nearest)
                yield from tried[nearest]
            elif index not in paired:
                yield _difference(item, scope, kind="missing")
        yield from (Difference(path=dotted((*place.path, index)), kind="extra", actual=actual[index]) for index in left)
    else:
        yield _difference(place, scope, actual=actual)


def _difference(place: Expected, scope: Scope, **fields: Any) -> Difference:
    expected, rule, matcher = place.value, "fuzzy" if place.strategy == "fuzzy" else None, place.matcher
    if matcher is None:
        pass
    elif matcher.exact:
        rule = "exactly"
    elif matcher.pattern is not None:
        expected, rule = matcher.pattern, "a pattern"
    elif matcher.tolerance is not None:
        rule = f"within {shown(matcher.tolerance)}"
    elif matcher.one_of is not None:
        expected, rule = list(matcher.one_of), "one of these"
    else:
        expected, rule = scope.value_of(matcher), described(matcher)
        if expected is NOTHING or expected is ANYTHING:
            expected, rule = None, f"{rule}, which this run does not hold"
        elif matcher.run_date:
            expected = (matcher.run_date.within or "{date}").replace("{date}", expected.isoformat())
    return Difference(path=dotted(place.path), expected=expected, rule=rule, **fields)
