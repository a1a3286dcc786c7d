"""Assigning events to goals so that every edge is kept. Goals and events are only numbers here.

The problem is NP-hard, so this is a complete search that is quick on the graphs that occur. Each step narrows the
goals' options by the edges, and then finds a matching that disregards edges. If the matching happens to keep them all,
it is the answer; otherwise the options are split in two, so that neither half allows the same mistake again.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from goalpath.evaluator.bipartite import BipartiteMatching, iter_bits, lowest_bit, to_bits
from goalpath.schemas.errors import CannotJudge

BUDGET = 2_000_000
"""Goals and edges looked at, over all steps. A count, so that a verdict does not depend on the machine."""

Assignment = dict[int, int]
"""The event that meets each goal."""


@dataclass(slots=True)
class AssignmentProblem:
    """The goals of a case and the events of a run. Sets of events are stored as bits."""

    options: Sequence[int]
    """For each goal, one bit for each event that could meet it. Goals are in topological order."""
    times: Sequence[int]
    """For each event, its message, in ascending order."""
    edges: Sequence[tuple[int, int]] = ()
    """Sorted. An edge applies only if both of its goals are met."""
    optional: frozenset[int] = frozenset()
    shared: frozenset[int] = frozenset()
    """Goals that may share their event with others, as text goals share a reply."""
    must_use: int = 0
    """Events that must meet some goal."""
    sources: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """For each bound goal, the goals on whose events it depends."""
    meets_bound_goal: Callable[[int, int, Assignment], bool] = lambda goal, event, sources: True
    """Whether an event meets a bound goal, given the events of some or all of its sources."""

    def later_than(self, event: int) -> int:
        return -1 << bisect_right(self.times, self.times[event])

    def earlier_than(self, event: int) -> int:
        return (1 << bisect_left(self.times, self.times[event])) - 1

    def broken_edges(self, assignment: Assignment) -> list[tuple[int, int]]:
        times, met = self.times, assignment
        return [(a, b) for a, b in self.edges if a in met and b in met and times[met[a]] >= times[met[b]]]

    def satisfies_bindings(self, goal: int, event: int, assignment: Assignment) -> bool:
        """Whether an event meets a bound goal, as far as the goal's sources are assigned."""
        chosen = {source: assignment[source] for source in self.sources.get(goal, ()) if source in assignment}
        return not chosen or self.meets_bound_goal(goal, event, chosen)


class _SearchState(NamedTuple):
    options: list[int]
    undecided: frozenset[int]
    """Optional goals that may still be left out."""

    def restrict(self, goal: int, options: int) -> "_SearchState":
        return self._replace(options=[*self.options[:goal], self.options[goal] & options, *self.options[goal + 1 :]])

    def with_or_without(self, goal: int) -> list["_SearchState"]:
        return [self._replace(undecided=self.undecided - {goal}), self.restrict(goal, 0)]


def find_best(problem: AssignmentProblem) -> Assignment:
    """A solution, or else the closest assignment."""
    if not (problem.edges or problem.sources or problem.optional):
        required = sorted(range(len(problem.options)), key=lambda goal: problem.options[goal].bit_length())
        return _match_ignoring_edges(problem, problem.options, required, ())[0]
    solution = solve(problem)
    return find_closest(problem) if solution is None else solution


def solve(problem: AssignmentProblem, budget: int = BUDGET) -> Assignment | None:
    """An assignment, or None if there is none. Raises `CannotJudge` when the budget runs out."""
    if any(not choices and goal not in problem.optional for goal, choices in enumerate(problem.options)):
        return None
    symmetries: list[tuple[int, int]] | None = None
    stack = [_SearchState(list(problem.options), problem.optional)]
    while stack:
        budget -= len(problem.options) + len(problem.edges) + len(symmetries or ())
        if budget < 0:
            raise CannotJudge(
                "The search for an assignment of calls to goals outgrew its budget. "
                "Split the case, or give similar goals arguments that tell them apart."
            )
        state = stack.pop()
        if not _narrow(problem, state, symmetries or ()):
            continue
        required = [goal for goal in range(len(state.options)) if goal not in state.undecided]
        required.sort(key=lambda goal: state.options[goal].bit_length())
        assignment, unused = _match_ignoring_edges(problem, state.options, required, state.undecided)
        if unused or any(goal not in assignment for goal in required):
            continue
        halves = _split(problem, state, assignment)
        if not halves:
            return assignment
        if symmetries is None:
            excluded = problem.optional.union(problem.shared, problem.sources, *problem.sources.values())
            symmetries = symmetry_constraints(problem.options, problem.edges, excluded)
        stack += reversed(halves)
    return None


def _narrow(problem: AssignmentProblem, state: _SearchState, symmetries: Sequence[tuple[int, int]]) -> bool:
    """Drop the options that the edges and bindings rule out. False if a required goal has none left."""
    _narrow_by_bindings(problem, state)
    options, undecided = state
    before = None
    while options != before:
        before = options.copy()
        for a, b in problem.edges:
            if options[a] and a not in undecided:
                options[b] &= problem.later_than(lowest_bit(options[a]))
        for a, b in symmetries:
            options[b] &= -1 << (lowest_bit(options[a]) + 1)
        for a, b in reversed(problem.edges):
            if options[b] and b not in undecided:
                options[a] &= problem.earlier_than(options[b].bit_length() - 1)
        for a, b in reversed(symmetries):
            options[a] &= (1 << options[b].bit_length() >> 1) - 1
        if not all(choices or goal in undecided for goal, choices in enumerate(options)):
            return False
    return True


def _narrow_by_bindings(problem: AssignmentProblem, state: _SearchState) -> None:
    options, undecided = state
    settled = {
        goal: lowest_bit(options[goal])
        for sources in problem.sources.values()
        for goal in sources
        if goal not in undecided and options[goal].bit_count() == 1
    }
    for goal, sources in problem.sources.items():
        if not settled.keys().isdisjoint(sources):
            options[goal] = to_bits(e for e in iter_bits(options[goal]) if problem.satisfies_bindings(goal, e, settled))


def _match_ignoring_edges(
    problem: AssignmentProblem, options: Sequence[int], required: Iterable[int], optional: Iterable[int]
) -> tuple[Assignment, int]:
    """Events for as many required goals as can have one, with the `must_use` events that no goal can take.

    Edges and bindings only guide the first pick, so some may be broken.
    """
    before: dict[int, list[int]] = {}
    for a, b in problem.edges:
        before.setdefault(b, []).append(a)
    matching = BipartiteMatching(options)
    picks: Assignment = {}

    def pick(goal: int, choices: int) -> int:
        preferred = choices
        for earlier in before.get(goal, ()):
            if earlier in picks:
                preferred &= problem.later_than(picks[earlier])
        if goal in problem.sources:
            preferred = next((1 << e for e in iter_bits(preferred) if problem.satisfies_bindings(goal, e, picks)), 0)
        return lowest_bit(preferred & problem.must_use or preferred or choices)

    exclusive = []
    for goal in required:
        if goal in problem.shared:
            if options[goal]:
                picks[goal] = pick(goal, options[goal])
        elif options[goal]:
            exclusive.append(goal)
            if free := options[goal] & ~matching.taken:
                picks[goal] = pick(goal, free)
                matching.assign(goal, picks[goal])
            elif matching.match_goal(goal):
                picks.update(matching.event_of)
    unused = _match_leftovers(matching, [*exclusive, *optional], problem.must_use)
    return picks | matching.event_of, unused


def _match_leftovers(matching: BipartiteMatching, goals: list[int], must_use: int) -> int:
    """Find goals for the `must_use` events that have none yet, and return the events for which that fails."""
    leftovers = must_use & ~matching.taken
    if not leftovers:
        return 0
    wanted = 0
    for goal in goals:
        wanted |= matching.options[goal]
    failed = to_bits(
        event for event in iter_bits(leftovers & wanted) if not matching.match_event(event, goals, must_use)
    )
    return failed | leftovers & ~wanted


def _split(problem: AssignmentProblem, state: _SearchState, assignment: Assignment) -> list[_SearchState]:
    """Two states that between them contain every solution of `state` but not `assignment`; none if it is a solution."""
    for goal, sources in problem.sources.items():
        if goal not in assignment:
            continue
        has_sources = all(source in assignment for source in sources)
        if not (has_sources and problem.satisfies_bindings(goal, assignment[goal], assignment)):
            return _split_on_binding(state, goal, sources, assignment)
    for a, b in problem.broken_edges(assignment):
        for goal in (a, b):
            if goal in state.undecided:
                return state.with_or_without(goal)
        early = problem.earlier_than((assignment[a] + assignment[b]) // 2)
        return [state.restrict(a, early), state.restrict(a, ~early)]
    return []


def _split_on_binding(
    state: _SearchState, goal: int, sources: Sequence[int], assignment: Assignment
) -> list[_SearchState]:
    """Decide on optional goals first, then fix the event of each source, and last rule out the goal's own event."""
    if goal in state.undecided:
        return state.with_or_without(goal)
    if not state.undecided.isdisjoint(sources):
        return [state._replace(undecided=state.undecided.difference(sources))]
    for source in sources:
        if state.options[source].bit_count() > 1:
            chosen = 1 << assignment[source]
            return [state.restrict(source, chosen), state.restrict(source, ~chosen)]
    return [state.restrict(goal, ~(1 << assignment[goal]))]


def find_closest(problem: AssignmentProblem) -> Assignment:
    """For a problem without a solution: as many goals as can be met, breaking as little as a short search allows."""
    assignment = dict(_meet_most_goals(problem))
    for goal, sources in problem.sources.items():
        if goal in assignment:
            lacks_source = goal in problem.optional and not all(source in assignment for source in sources)
            if lacks_source or not problem.satisfies_bindings(goal, assignment[goal], assignment):
                del assignment[goal]
    return assignment


def _meet_most_goals(problem: AssignmentProblem) -> Assignment:
    """Drop first the goals that cannot be met, then the rule against extra writes, then the edges."""
    required = [goal for goal in range(len(problem.options)) if goal not in problem.optional]
    forwards = _match_ignoring_edges(problem, problem.options, required, problem.optional)
    if not problem.sources and not problem.broken_edges(forwards[0]):
        return forwards[0]
    # Where similar goals compete for too few calls, it matters which of them goes without.
    backwards = _match_ignoring_edges(problem, problem.options, reversed(required), problem.optional)
    for edges, must_use in ((problem.edges, problem.must_use), (problem.edges, 0), ((), 0)):
        for assignment, unused in (forwards, backwards):
            part = _restrict_to_goals(problem, assignment.keys() | problem.optional)
            try:
                found = solve(replace(part, edges=edges, must_use=must_use & ~unused), BUDGET // 50)
            except CannotJudge:
                found = None
            if found is not None:
                return found if edges or problem.sources else forwards[0]
    return forwards[0]


def _restrict_to_goals(problem: AssignmentProblem, goals: set[int]) -> AssignmentProblem:
    return replace(
        problem,
        options=[options if goal in goals else 0 for goal, options in enumerate(problem.options)],
        optional=problem.optional.union(goal for goal in range(len(problem.options)) if goal not in goals),
        sources={goal: [s for s in sources if s in goals] for goal, sources in problem.sources.items()},
    )


def add_optional_goals(problem: AssignmentProblem, assignment: Assignment) -> Assignment:
    """Add the optional goals that are met without moving others. They change no verdict, but count in the metrics."""
    if not (unmet := sorted(problem.optional.difference(assignment))):
        return assignment
    assignment = dict(assignment)
    taken = to_bits(event for goal, event in assignment.items() if goal not in problem.shared)
    edges: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for edge in problem.edges:
        for goal in edge:
            edges[goal].append(edge)
    for goal in unmet:
        if not all(source in assignment for source in problem.sources.get(goal, ())):
            continue
        choices = problem.options[goal] if goal in problem.shared else problem.options[goal] & ~taken
        for a, b in edges[goal]:
            if b == goal and a in assignment:
                choices &= problem.later_than(assignment[a])
            elif a == goal and b in assignment:
                choices &= problem.earlier_than(assignment[b])
        event = next((e for e in iter_bits(choices) if problem.satisfies_bindings(goal, e, assignment)), None)
        if event is not None:
            assignment[goal] = event
            taken |= 0 if goal in problem.shared else 1 << event
    return assignment


def symmetry_constraints(
    options: Sequence[int], edges: Sequence[tuple[int, int]], excluded: frozenset[int]
) -> list[tuple[int, int]]:
    """Pairs of interchangeable goals, of which the first may be assumed to have the earlier event.

    They spare the search from trying every permutation. Chains of goals are interchangeable if they have the same
    options link by link, and the same predecessors and successors. Sorting each link's events across such chains keeps
    all edges. Goals in `excluded` are never paired.
    """
    before: dict[int, list[int]] = defaultdict(list)
    after: dict[int, list[int]] = defaultdict(list)
    for a, b in edges:
        after[a].append(b)
        before[b].append(a)
    links = {a: b for a, b in edges if len(after[a]) == len(before[b]) == 1 and a not in excluded and b not in excluded}
    groups: dict[Hashable, list[list[int]]] = defaultdict(list)
    for head in sorted(set(range(len(options))) - excluded - set(links.values())):
        chain = [head]
        while chain[-1] in links:
            chain.append(links[chain[-1]])
        groups[tuple(options[goal] for goal in chain), tuple(before[head]), tuple(after[chain[-1]])].append(chain)
    return [
        pair for chains in groups.values() for left, right in pairwise(chains) for pair in zip(left, right, strict=True)
    ]
