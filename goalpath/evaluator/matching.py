"""Bipartite matching. A set of choices is an integer with one bit for each, which keeps large cases quick."""

from collections.abc import Iterator, Sequence


def members(choices: int) -> Iterator[int]:
    while choices:
        choice = lowest(choices)
        yield choice
        choices ^= 1 << choice


def lowest(choices: int) -> int:
    return (choices & -choices).bit_length() - 1


class Matching:
    """Gives takers one choice each, and no choice to two."""

    def __init__(self, options: Sequence[int]) -> None:
        self.options = options
        self.choice_of: dict[int, int] = {}
        self.taker_of: dict[int, int] = {}
        self.taken = 0

    def give(self, taker: int, choice: int) -> None:
        self.choice_of[taker] = choice
        self.taker_of[choice] = taker
        self.taken |= 1 << choice

    def serve(self, taker: int) -> bool:
        """Find `taker` a choice, moving others to other choices of theirs if need be."""
        wanted_by: dict[int, int] = {}
        seen = 0
        queue = [taker]
        for current in queue:
            fresh = self.options[current] & ~seen
            if free := fresh & ~self.taken:
                choice = lowest(free)
                while current != taker:
                    given_up = self.choice_of[current]
                    self.give(current, choice)
                    current, choice = wanted_by[given_up], given_up
                self.give(taker, choice)
                return True
            seen |= fresh
            for choice in members(fresh):
                wanted_by[choice] = current
                queue.append(self.taker_of[choice])
        return False

    def use(self, choice: int, takers: Sequence[int], keep: int) -> bool:
        """Have one of `takers` take `choice`. Whoever has a choice keeps one, and choices in `keep` stay taken."""
        moves_to: dict[int, int] = {}
        queue = [choice]
        for current in queue:
            for taker in takers:
                if taker in moves_to or not self.options[taker] >> current & 1:
                    continue
                moves_to[taker] = current
                held = self.choice_of.get(taker)
                if held is not None and keep >> held & 1:
                    queue.append(held)
                    continue
                if held is not None:
                    del self.taker_of[held]
                    self.taken ^= 1 << held
                mover: int | None = taker
                while mover is not None:
                    displaced = self.taker_of.get(moves_to[mover])
                    self.give(mover, moves_to[mover])
                    mover = displaced
                return True
        return False


def pair_up(options: Sequence[int]) -> dict[int, int]:
    """As many takers as possible, each with its choice."""
    matching = Matching(options)
    for taker in range(len(options)):
        matching.serve(taker)
    return matching.choice_of
