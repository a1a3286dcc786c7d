"""Finding the calls that may meet a goal in a long run, without comparing every goal with every call."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from goalpath.evaluator.arguments import ExpectedArguments, ExpectedValue
from goalpath.text.values import as_number, fold_value, leaves
from goalpath.trajectory import Call


class CallIndex:
    """One tool's calls, grouped by their arguments and indexed by their values."""

    def __init__(self, calls: Sequence[tuple[int, Call]]) -> None:
        groups: dict[str | None, tuple[Call, list[int]]] = {}
        for event, call in calls:
            key = None if call.arguments_unknown else call.raw_arguments
            groups.setdefault(key, (call, []))[1].append(event)
        self._groups = list(groups.values())
        self._unknown = [groups[None]] if None in groups else []
        self._by_value: dict[Hashable, set[int]] = defaultdict(set)
        for number, (call, _) in enumerate(self._groups):
            for path, leaf in leaves({} if call.arguments_unknown else call.arguments or {}):
                self._by_value[path[0], _index_key(leaf)].add(number)

    def find_candidates(self, expected: ExpectedArguments) -> list[tuple[Call, list[int]]]:
        """One call from each group that may match, with the group's events."""
        having_value = [
            self._by_value[key, _index_key(leaf)]
            for key, node in expected.keys.items()
            if key not in expected.defaults
            for leaf in _strict_leaves(node)
        ]
        if not having_value:
            return self._groups
        having_all = set.intersection(*sorted(having_value, key=len))
        return [self._groups[number] for number in sorted(having_all)] + self._unknown


def _strict_leaves(node: ExpectedValue) -> Iterator[Any]:
    """The values that any matching call must contain."""
    if not node.is_literal or node.strategy != "strict":
        return
    if node.keys is None and node.items is None:
        yield from (leaf for _, leaf in leaves(node.value))
    for child in node.children:
        yield from _strict_leaves(child)


def _index_key(leaf: Any) -> Hashable:
    """Equal for any two values that match."""
    folded = fold_value(leaf) if isinstance(leaf, str) else leaf
    number = as_number(folded)
    return folded if number is None else number
