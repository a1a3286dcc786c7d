"""Assigning events to goals so that every edge is kept. Goals and events are only numbers here.

The problem is NP-hard, so this is a complete search that is quick on the graphs that occur. Each step narrows the
goals' options by the edges, and then finds a matching that disregards edges. If the matching happens to keep them all,
it is the answer; otherwise the options are split in two, so that neither half allows the same mistake again.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from goalpath.evaluator.matching import Matching, lowest, members
from goalpath.evaluator.twins import twin_order
from goalpath.schemas.errors import CannotJudge

BUDGET = 2_000_000
"""Goals and edges looked at, over all steps. A count, so that a verdict does not depend on the machine."""

Assignment = dict[int, int]
"""The event that meets each goal."""


@dataclass(slots=True)
class Puzzle:
    options: Sequence[int]
    """For each goal, one bit for each event that could meet it. Goals are in topological order."""
    times: Sequence[int]
    """For each event, its message, in ascending order."""
    edges: Sequence[tuple[int, int]] = ()
    """Sorted. An edge holds if both its goals are met."""
    optional: frozenset[int] = frozenset()
    sharing: frozenset[int] = frozenset()
    """Goals that do not use their event up."""
    must_use: int = 0
    """Events that must meet some goal."""
    sources: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """For each bound goal, the goals on whose events it depends."""
    agrees: Callable[[int, int, Assignment], bool] = lambda goal, event, sources: True
    """Whether an event meets a bound goal, given the events of some or all of its sources."""

    def later_than(self, event: int) -> int:
        return -1 << bisect_right(self.times, self.times[event])

    def earlier_than(self, event: int) -> int:
        return (1 << bisect_left(self.times, self.times[event])) - 1

    def broken_edges(self, assignment: Assignment) -> list[tuple[int, int]]:
        times, met = self.times, assignment
        return [(a, b) for a, b in self.edges if a in met and b in met and times[met[a]] >= times[met[b]]]

    def binding_holds(self, goal: int, event: int, assignment: Assignment) -> bool:
        """As far as the goal's sources are assigned."""
        chosen = {source: assignment[source] for source in self.sources.get(goal, ()) if source in assignment}
        return not chosen or self.agrees(goal, event, chosen)


class _State(NamedTuple):
    options: list[int]
    undecided: frozenset[int]
    """Optional goals that may still be left out."""

    def where(self, goal: int, options: int) -> "_State":
        return self._replace(options=[*self.options[:goal], self.options[goal] & options, *self.options[goal + 1 :]])

    def with_or_without(self, goal: int) -> list["_State"]:
        return [self._replace(undecided=self.undecided - {goal}), self.where(goal, 0)]


def solve(puzzle: Puzzle, budget: int = BUDGET) -> Assignment | None:
    """An assignment, or None if there is none. Raises `CannotJudge` when the budget runs out."""
    if any(not choices and goal not in puzzle.optional for goal, choices in enumerate(puzzle.options)):
        return None
    twins: list[tuple[int, int]] | None = None
    stack = [_State(list(puzzle.options), puzzle.optional)]
    while stack:
        budget -= len(puzzle.options) + len(puzzle.edges) + len(twins or ())
        if budget < 0:
            raise CannotJudge(
                "The search for an assignment of calls to goals outgrew its budget. "
                "Split the case, or give alike goals arguments that tell them apart."
            )
        state = stack.pop()
        if not _narrow(puzzle, state, twins or ()):
            continue
        required = [goal for goal in range(len(state.options)) if goal not in state.undecided]
        required.sort(key=lambda goal: state.options[goal].bit_length())
        assignment, unused = rough_assignment(puzzle, state.options, required, state.undecided)
        if unused or any(goal not in assignment for goal in required):
            continue
        halves = _split(puzzle, state, assignment)
        if not halves:
            return assignment
        if twins is None:
            unlike = puzzle.optional.union(puzzle.sharing, puzzle.sources, *puzzle.sources.values())
            twins = twin_order(puzzle.options, puzzle.edges, unlike)
        stack += reversed(halves)
    return None


def _narrow(puzzle: Puzzle, state: _State, twins: Sequence[tuple[int, int]]) -> bool:
    """Drop the options that the edges and bindings rule out. False if a required goal has none left."""
    options, undecided = state
    settled = {
        goal: lowest(options[goal])
        for sources in puzzle.sources.values()
        for goal in sources
        if goal not in undecided and options[goal].bit_count() == 1
    }
    for goal, sources in puzzle.sources.items():
        if not settled.keys().isdisjoint(sources):
            options[goal] = sum(1 << e for e in members(options[goal]) if puzzle.binding_holds(goal, e, settled))
    before = None
    while options != before:
        before = options.copy()
        for a, b in puzzle.edges:
            if options[a] and a not in undecided:
                options[b] &= puzzle.later_than(lowest(options[a]))
        for a, b in twins:
            options[b] &= -1 << (lowest(options[a]) + 1)
        for a, b in reversed(puzzle.edges):
            if options[b] and b not in undecided:
                options[a] &= puzzle.earlier_than(options[b].bit_length() - 1)
        for a, b in reversed(twins):
            options[a] &= (1 << options[b].bit_length() >> 1) - 1
        if not all(choices or goal in undecided for goal, choices in enumerate(options)):
            return False
    return True


def rough_assignment(
    puzzle: Puzzle, options: Sequence[int], required: Iterable[int], optional: Iterable[int]
) -> tuple[Assignment, int]:
    """Events for as many required goals as can have one, with the `must_use` events that no goal can take.

    Edges and bindings only guide the first pick, so some may be broken.
    """
    before: dict[int, list[int]] = {}
    for a, b in puzzle.edges:
        before.setdefault(b, []).append(a)
    matching = Matching(options)
    picks: Assignment = {}

    def pick(goal: int, choices: int) -> int:
        preferred = choices
        for earlier in before.get(goal, ()):
            if earlier in picks:
                preferred &= puzzle.later_than(picks[earlier])
        if goal in puzzle.sources:
            preferred = next((1 << e for e in members(preferred) if puzzle.binding_holds(goal, e, picks)), 0)
        return lowest(preferred & puzzle.must_use or preferred or choices)

    takers = []
    for goal in required:
        if goal in puzzle.sharing:
            if options[goal]:
                picks[goal] = pick(goal, options[goal])
        elif options[goal]:
            takers.append(goal)
            if free := options[goal] & ~matching.taken:
                picks[goal] = pick(goal, free)
                matching.give(goal, picks[goal])
            elif matching.serve(goal):
                picks.update(matching.choice_of)
    unused = 0
    if left := puzzle.must_use & ~matching.taken:
        takers += optional
        wanted = 0
        for goal in takers:
            wanted |= options[goal]
        for event in members(left):
            if not (wanted >> event & 1 and matching.use(event, takers, puzzle.must_use)):
                unused |= 1 << event
    return picks | matching.choice_of, unused


def _split(puzzle: Puzzle, state: _State, assignment: Assignment) -> list[_State]:
    """Two states that between them hold every solution of `state` but not `assignment`; none if it is a solution."""
    for goal, sources in puzzle.sources.items():
        if goal not in assignment:
            continue
        if all(source in assignment for source in sources) and puzzle.binding_holds(goal, assignment[goal], assignment):
            continue
        if goal in state.undecided:
            return state.with_or_without(goal)
        if not state.undecided.isdisjoint(sources):
            return [state._replace(undecided=state.undecided.difference(sources))]
        for source in sources:
            if state.options[source].bit_count() > 1:
                return [state.where(source, 1 << assignment[source]), state.where(source, ~(1 << assignment[source]))]
        return [state.where(goal, ~(1 << assignment[goal]))]
    for a, b in puzzle.broken_edges(assignment):
        for goal in (a, b):
            if goal in state.undecided:
                return state.with_or_without(goal)
        early = puzzle.earlier_than((assignment[a] + assignment[b]) // 2)
        return [state.where(a, early), state.where(a, ~early)]
    return []


def closest(puzzle: Puzzle) -> Assignment:
    """For a puzzle without a solution: as many goals as can be met, breaking as little as a short search allows."""
    required = [goal for goal in range(len(puzzle.options)) if goal not in puzzle.optional]
    rough = rough_assignment(puzzle, puzzle.options, required, puzzle.optional)
    if not puzzle.sources and not puzzle.broken_edges(rough[0]):
        return rough[0]
    # Where alike goals compete for too few calls, it matters which of them goes without.
    backwards = rough_assignment(puzzle, puzzle.options, reversed(required), puzzle.optional)
    for edges, must_use in ((puzzle.edges, puzzle.must_use), (puzzle.edges, 0), ((), 0)):
        for assignment, unused in (rough, backwards):
            part = _only(puzzle, assignment.keys() | puzzle.optional)
            try:
                found = solve(replace(part, edges=edges, must_use=must_use & ~unused), BUDGET // 50)
            except CannotJudge:
                found = None
            if found is not None:
                return found if edges or puzzle.sources else rough[0]
    return rough[0]


def _only(puzzle: Puzzle, goals: set[int]) -> Puzzle:
    return replace(
        puzzle,
        options=[options if goal in goals else 0 for goal, options in enumerate(puzzle.options)],
        optional=puzzle.optional.union(goal for goal in range(len(puzzle.options)) if goal not in goals),
        sources={goal: [s for s in sources if s in goals] for goal, sources in puzzle.sources.items()},
    )


def with_optional_goals(puzzle: Puzzle, assignment: Assignment) -> Assignment:
    """Add the optional goals that are met as things stand. They change no verdict, but count in the metrics."""
    for goal in sorted(puzzle.optional.difference(assignment)) if puzzle.optional else ():
        if not all(source in assignment for source in puzzle.sources.get(goal, ())):
            continue
        choices = puzzle.options[goal]
        if goal not in puzzle.sharing:
            choices &= ~sum(1 << event for other, event in assignment.items() if other not in puzzle.sharing)
        for a, b in puzzle.edges:
            if b == goal and a in assignment:
                choices &= puzzle.later_than(assignment[a])
            elif a == goal and b in assignment:
                choices &= puzzle.earlier_than(assignment[b])
        event = next((e for e in members(choices) if puzzle.binding_holds(goal, e, assignment)), None)
        if event is not None:
            assignment = assignment | {goal: event}
    return assignment
