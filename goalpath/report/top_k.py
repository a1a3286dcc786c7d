"""Keep the top-ranked items of a stream within a byte budget."""

import heapq
from collections.abc import Callable, Hashable
from typing import Generic, NamedTuple, TypeVar

from goalpath.report.disk_buffer import ByteRange, Spool

Key = TypeVar("Key", bound=Hashable)
Rank = tuple[int, ...]
"""Higher ranks are kept first. No two are equal."""


class SizeLimit(NamedTuple):
    items: int
    bytes: int


class TopK(Generic[Key]):
    """The top-ranked texts that fit a limit. The texts are in a spool, and only their positions are in memory."""

    def __init__(self, spool: Spool, limit: SizeLimit) -> None:
        self._spool = spool
        self._limit = limit
        self._heap: list[tuple[Rank, Key, ByteRange]] = []
        self._size = 0
        self._best_dropped: Rank = ()

    def has_room(self, rank: Rank) -> bool:
        """False if a higher rank has already been dropped."""
        return rank > self._best_dropped

    def add(self, rank: Rank, key: Key, build_text: Callable[[], str]) -> bool:
        """Returns whether the text is kept for now. It is built only if there is room."""
        if not self.has_room(rank):
            return False
        text = build_text()
        # One huge text must not push out all the others.
        if len(text) > self._limit.bytes // 4:
            return False
        location = self._spool.write(text)
        heapq.heappush(self._heap, (rank, key, location))
        self._size += location.size
        while self._size > self._limit.bytes or len(self._heap) > self._limit.items:
            self._best_dropped, _, dropped = heapq.heappop(self._heap)
            self._size -= dropped.size
        return self.has_room(rank)

    def kept(self) -> dict[Key, ByteRange]:
        """In the order of arrival."""
        return {key: location for _, key, location in sorted(self._heap, key=lambda entry: entry[2])}
