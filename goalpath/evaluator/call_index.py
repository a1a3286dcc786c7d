"""Finding the calls whose arguments are worth comparing with a goal's."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from goalpath.evaluator.expected import Expected, ExpectedArguments
from goalpath.evaluator.matching import members
from goalpath.text.folding import fold
from goalpath.text.values import as_number, leaves
from goalpath.trajectory import Call

_FEW = 8


class CallIndex:
    """One tool's calls. Those with the same arguments are compared once, and many are looked up by their values."""

    def __init__(self, calls: Sequence[tuple[int, Call]]) -> None:
        firsts: dict[str | None, Call] = {}
        events: dict[str | None, int] = {}
        for event, call in calls:
            key = None if call.arguments_unknown else call.raw_arguments
            firsts.setdefault(key, call)
            events[key] = events.get(key, 0) | 1 << event
        self._groups = [(firsts[key], events[key]) for key in firsts]
        self._holding: dict[Hashable, int] = defaultdict(int)
        self._unknown = 0
        if len(self._groups) > _FEW:
            for group, (call, _) in enumerate(self._groups):
                self._unknown |= call.arguments_unknown << group
                for path, leaf in leaves(call.arguments or {}):
                    self._holding[path[0], _coarse(leaf)] |= 1 << group

    def worth_comparing(self, expected: ExpectedArguments) -> list[tuple[Call, int]]:
        """One call for each set of arguments that may match, with a bit for each event that has them."""
        if len(self._groups) <= _FEW:
            return self._groups
        groups = (1 << len(self._groups)) - 1
        for key, place in expected.keys.items():
            if key not in expected.defaults:
                for leaf in _strict_leaves(place):
                    groups &= self._holding.get((key, _coarse(leaf)), 0)
        return [self._groups[group] for group in members(groups | self._unknown)]


def _strict_leaves(place: Expected) -> Iterator[Any]:
    if place.ignored or place.matcher or place.strategy != "strict":
        return
    if place.keys is None and place.items is None:
        yield place.value
    for inner in place.keys.values() if place.keys else place.items or ():
        yield from _strict_leaves(inner)


def _coarse(leaf: Any) -> Hashable:
    """The same for any two leaves that are the same value."""
    folded = fold(leaf) if isinstance(leaf, str) else leaf
    number = as_number(folded)
    return folded if number is None else number
