"""Keeping the most wanted part of a stream."""

import heapq
from collections.abc import Callable, Hashable
from typing import Generic, NamedTuple, TypeVar

from goalpath.report.spool import Span, Spool

Key = TypeVar("Key", bound=Hashable)
Rank = tuple[int, ...]
"""The higher, the more wanted. No two are equal."""


class Budget(NamedTuple):
    texts: int
    size: int
    """In bytes."""


class Shelf(Generic[Key]):
    """The texts of the highest ranks that fit a budget. They lie in a spool; only their places are in memory."""

    def __init__(self, spool: Spool, budget: Budget) -> None:
        self._spool = spool
        self._budget = budget
        self._heap: list[tuple[Rank, Key, Span]] = []
        self._size = 0
        self._best_dropped: Rank = ()

    def offer(self, rank: Rank, key: Key, text: Callable[[], str]) -> bool:
        """Whether the text is kept for now. It is not even made if a more wanted one has been dropped."""
        if rank < self._best_dropped:
            return False
        made = text()
        # One huge text must not push out all the others.
        if len(made) > self._budget.size // 4:
            return False
        span = self._spool.write(made)
        heapq.heappush(self._heap, (rank, key, span))
        self._size += span.size
        while self._size > self._budget.size or len(self._heap) > self._budget.texts:
            self._best_dropped, _, dropped = heapq.heappop(self._heap)
            self._size -= dropped.size
        return rank > self._best_dropped

    def kept(self) -> dict[Key, Span]:
        """In the order of arrival."""
        return {key: span for _, key, span in sorted(self._heap, key=lambda entry: entry[2])}
