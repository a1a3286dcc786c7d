"""Where a call's arguments depart from a goal's."""

from typing import Any, Literal, NamedTuple

from goalpath.evaluator.arguments import extras, keys_match, pair_items, with_defaults
from goalpath.evaluator.bindings import ANYTHING, NOTHING, Scope, described
from goalpath.evaluator.expected import Expected, ExpectedArguments
from goalpath.schemas.verdict import Difference
from goalpath.text.values import Path, dotted, shown

_ITEMS_COMPARED = 10


class Departure(NamedTuple):
    """A difference that is not yet in words. Most are only counted, to find the nearest call or item."""

    kind: Literal["differs", "missing", "extra"]
    path: Path
    place: Expected | None
    actual: Any = None

    def worded(self, scope: Scope) -> Difference:
        expected, rule = _demand(self.place, scope) if self.place else (None, None)
        return Difference(path=dotted(self.path), kind=self.kind, expected=expected, actual=self.actual, rule=rule)


def departures(expected: ExpectedArguments, actual: dict[str, Any], scope: Scope) -> list[Departure]:
    found = _in_keys(expected.keys, with_defaults(expected, actual), scope)
    return found + [Departure("extra", (key,), None, actual[key]) for key in extras(expected, actual, scope)]


def _in_keys(keys: dict[str, Expected], actual: dict[str, Any], scope: Scope) -> list[Departure]:
    found = []
    for key, place in keys.items():
        if not keys_match({key: place}, actual, scope):
            found += _at(place, actual[key], scope) if key in actual else [Departure("missing", place.path, place)]
    return found


def _at(place: Expected, actual: Any, scope: Scope) -> list[Departure]:
    if place.keys is not None and isinstance(actual, dict):
        return _in_keys(place.keys, actual, scope)
    if place.items is None or not isinstance(actual, list):
        return [Departure("differs", place.path, place, actual)]
    paired = pair_items(place.items, actual, scope)
    left = [index for index in range(len(actual)) if index not in paired.values()]
    found = []
    for index, item in enumerate(place.items):
        if index not in paired and left:
            tried = {other: _at(item, actual[other], scope) for other in left[:_ITEMS_COMPARED]}
            nearest = min(tried, key=lambda other: len(tried[other]))
            left.remove(nearest)
            found += tried[nearest]
        elif index not in paired:
            found.append(Departure("missing", item.path, item))
    return found + [Departure("extra", (*place.path, index), None, actual[index]) for index in left]


def _demand(place: Expected, scope: Scope) -> tuple[Any, str | None]:
    """The value that is expected, and the rule in words."""
    matcher = place.matcher
    if matcher is None:
        return place.value, "fuzzy" if place.strategy == "fuzzy" else None
    if matcher.exact:
        return place.value, "exactly"
    if matcher.pattern is not None:
        return matcher.pattern, "a pattern"
    if matcher.tolerance is not None:
        return place.value, f"within {shown(matcher.tolerance)}"
    if matcher.one_of is not None:
        return list(matcher.one_of), "one of these"
    value, rule = scope.value_of(matcher), described(matcher)
    if value is NOTHING or value is ANYTHING:
        return None, f"{rule}, which this run does not hold"
    if matcher.run_date:
        value = (matcher.run_date.within or "{date}").replace("{date}", value.isoformat())
    return value, rule
