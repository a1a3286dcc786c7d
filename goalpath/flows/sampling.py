"""Pick a few typical runs from a log, so that each flow has one before any has a second.

The log is read once. Each group of runs keeps a uniform random pool of its sound runs, on disk, so memory depends on
the number of groups and not of runs. Only a run that would enter a pool is checked for faults.
"""

import heapq
import pickle
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from goalpath.distill.case import distill
from goalpath.distill.indexed_run import IndexedRun, index_run
from goalpath.flows.flow import Flow, find_run_flow
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.tools.failures import found_nothing
from goalpath.trajectory import Call

_SMALLEST_POOL = 50

Steps = frozenset[tuple[str, str]]


class SampleGroup(NoExtraKeysModel):
    """The runs of a log that have one flow."""

    flow: Flow
    found_nothing: bool
    """Answers whose last read found nothing are a group of their own."""
    runs: int
    share: float
    """Of the runs that ended."""
    cases: tuple[str, ...] = ()
    """The names of the cases that were made from its runs."""
    all_faulted: bool = False
    """None of its runs was fit to be a case."""

    def describe(self) -> str:
        return self.flow.describe() + ", which finds nothing" * self.found_nothing


class Sample(NoExtraKeysModel):
    """How a suite was picked from a log."""

    groups: tuple[SampleGroup, ...]
    """The largest first."""
    unfinished: int
    """Runs that broke off. They are in no group."""
    passed_over: int
    """Runs that were considered and had a fault. Of a large group, only a few runs are considered."""


class _Candidate(NamedTuple):
    ticket: float
    """Random. A pool keeps the highest."""
    offset: int
    """Where the run is on disk."""
    steps: Steps
    request: int
    """A hash of what the user said."""


@dataclass
class _Pool:
    runs: int = 0
    candidates: list[_Candidate] = field(default_factory=list)
    """A heap."""


def pick_runs(
    runs: Iterable[Run], size: int, tools: Sequence[Tool], has_faults: Callable[[Run], bool], scratch: IO[bytes]
) -> tuple[Sample, list[list[Run]]]:
    """At most `size` runs, listed for each of the sample's groups. The same log gives the same runs."""
    pools: defaultdict[tuple[Flow, bool], _Pool] = defaultdict(_Pool)
    capacity, tickets = max(size, _SMALLEST_POOL), random.Random(0)
    unfinished = passed_over = 0
    for run in runs:
        if run.error:
            unfinished += 1
            continue
        indexed = index_run(run, tools)
        flow = find_run_flow(indexed)
        pool, ticket = pools[flow, _found_nothing(indexed, flow)], tickets.random()
        pool.runs += 1
        is_full = len(pool.candidates) == capacity
        if is_full and ticket <= pool.candidates[0].ticket:
            continue
        if has_faults(run):
            passed_over += 1
            continue
        request = hash(tuple(turn.text for turn in indexed.turns))
        candidate = _Candidate(ticket, scratch.tell(), frozenset(_list_steps(indexed)), request)
        pickle.dump(run, scratch)
        (heapq.heapreplace if is_full else heapq.heappush)(pool.candidates, candidate)

    keys = sorted(pools, key=lambda key: -pools[key].runs)
    picked, unusable = _fill([pools[key] for key in keys], size, tools, scratch)
    total = sum(pool.runs for pool in pools.values())
    groups = [
        SampleGroup(
            flow=key[0],
            found_nothing=key[1],
            runs=pools[key].runs,
            share=pools[key].runs / total,
            all_faulted=len(pools[key].candidates) == unusable[place],
        )
        for place, key in enumerate(keys)
    ]
    return Sample(groups=tuple(groups), unfinished=unfinished, passed_over=passed_over + unusable.total()), picked


def _found_nothing(run: IndexedRun, flow: Flow) -> bool:
    reads = (call for call in reversed(run.calls) if call.tool in flow.tools)
    return flow.outcome == "answer" and bool(flow.tools) and found_nothing(next(reads))


def _list_steps(run: IndexedRun) -> Iterator[tuple[str, str]]:
    """What tells the runs of one flow apart: the tools that they call, those that fail, and repeated writes."""
    yield from ((e.tool, "called" if e in run.calls else "failed") for e in run.events if isinstance(e, Call))
    yield from ((tool, "repeated") for tool, count in Counter(call.tool for call in run.writes).items() if count > 1)


def _fill(
    pools: Sequence[_Pool], size: int, tools: Sequence[Tool], scratch: IO[bytes]
) -> tuple[list[list[Run]], Counter[int]]:
    """The runs that are taken from each pool, and by pool how many were tried and give no case.

    Each pool gives one run. Then the runs with steps that no pick has come first, and those that repeat a request last.
    Among equals, the pool with the most runs for each of its picks is next.
    """
    picked: list[list[Run]] = [[] for _ in pools]
    unusable: Counter[int] = Counter()
    orders = [iter(_rank(pool.candidates)) for pool in pools]
    queue: list[tuple[tuple[bool, bool, bool, float], int, int]] = []

    def offer_next(place: int) -> None:
        if ranked := next(orders[place], None):
            (same_request, same_steps), candidate = ranked
            taken = len(picked[place])
            repeats = (True, same_request > 0, same_steps > 0) if taken else (False, False, False)
            turn = *repeats, -pools[place].runs / (taken + 1)
            heapq.heappush(queue, (turn, place, candidate.offset))

    for place in range(len(pools)):
        offer_next(place)
    while queue and size:
        _, place, offset = heapq.heappop(queue)
        scratch.seek(offset)
        run = pickle.load(scratch)
        try:
            distill(run, tools)
        except InputError:
            unusable[place] += 1
        else:
            picked[place].append(run)
            size -= 1
        offer_next(place)
    return picked, unusable


def _rank(candidates: Sequence[_Candidate]) -> list[tuple[tuple[int, int], _Candidate]]:
    """The best first, each with the number of more typical runs that have its request, and that have its steps.

    A run is the more typical, the fewer steps it differs by from the others in total.
    """
    having = Counter(step for candidate in candidates for step in candidate.steps)
    typical = sorted(candidates, key=lambda c: (sum(len(candidates) - 2 * having[step] for step in c.steps), c.offset))
    seen: Counter[Hashable] = Counter()
    ranked = []
    for candidate in typical:
        ranked.append(((seen[candidate.request], seen[candidate.steps]), candidate))
        seen.update([candidate.request, candidate.steps])
    return sorted(ranked, key=lambda pair: pair[0])
