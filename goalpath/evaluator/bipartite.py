"""Bipartite matching of goals to events, on sets that are stored as the bits of an integer.

networkx has matchings too, but the search must extend one step by step and keep chosen events matched.
"""

from collections.abc import Iterable, Iterator, Sequence


def to_bits(numbers: Iterable[int]) -> int:
    bits = 0
    for number in numbers:
        bits |= 1 << number
    return bits


def iter_bits(bits: int) -> Iterator[int]:
    """The members of a set, in ascending order."""
    while bits:
        number = lowest_bit(bits)
        yield number
        bits ^= 1 << number


def lowest_bit(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


class BipartiteMatching:
    """Gives each goal at most one event, and no event to two goals."""

    def __init__(self, options: Sequence[int]) -> None:
        self.options = options
        """For each goal, the events that it can take."""
        self.event_of: dict[int, int] = {}
        self.goal_of: dict[int, int] = {}
        self.taken = 0

    def assign(self, goal: int, event: int) -> None:
        self.event_of[goal] = event
        self.goal_of[event] = goal
        self.taken |= 1 << event

    def match_goal(self, goal: int) -> bool:
        """Find `goal` an event along an augmenting path, which moves other goals to other events of theirs."""
        wanted_by: dict[int, int] = {}
        seen = 0
        queue = [goal]
        for current in queue:
            unseen = self.options[current] & ~seen
            if free := unseen & ~self.taken:
                event = lowest_bit(free)
                while current != goal:
                    released = self.event_of[current]
                    self.assign(current, event)
                    current, event = wanted_by[released], released
                self.assign(goal, event)
                return True
            seen |= unseen
            for event in iter_bits(unseen):
                wanted_by[event] = current
                queue.append(self.goal_of[event])
        return False

    def match_event(self, event: int, goals: Sequence[int], keep: int) -> bool:
        """Find `event` one of `goals`. Matched goals stay matched, and so do the events in `keep`."""
        moves_to: dict[int, int] = {}
        queue = [event]
        for current in queue:
            for goal in goals:
                if goal in moves_to or not self.options[goal] >> current & 1:
                    continue
                moves_to[goal] = current
                previous = self.event_of.get(goal)
                if previous is not None and keep >> previous & 1:
                    queue.append(previous)
                    continue
                if previous is not None:
                    del self.goal_of[previous]
                    self.taken ^= 1 << previous
                self._move_along(goal, moves_to)
                return True
        return False

    def _move_along(self, goal: int | None, moves_to: dict[int, int]) -> None:
        """Move `goal` to its new event, then the goal that this displaces, and so on."""
        while goal is not None:
            displaced = self.goal_of.get(moves_to[goal])
            self.assign(goal, moves_to[goal])
            goal = displaced


def maximum_matching(options: Sequence[int]) -> dict[int, int]:
    """As many goals as possible, each with its event."""
    matching = BipartiteMatching(options)
    for goal in range(len(options)):
        matching.match_goal(goal)
    return matching.event_of
