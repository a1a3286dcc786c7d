"""Count what the agent's models use in each trial, and keep an evaluation within `--max-cost`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from goalpath.llm.list_prices import price_run
from goalpath.llm.meter import Meter
from goalpath.llm.model import BudgetError
from goalpath.schemas.usage import ModelUsage, Usage


class _Tally(NamedTuple):
    requests: list[ModelUsage]
    budget: Meter


_lock = threading.Lock()
_current: ContextVar[_Tally | None] = ContextVar("tally", default=None)


@contextmanager
def counting_usage(budget: Meter) -> Iterator[list[ModelUsage]]:
    """Collect what the agent reports through `note_usage`. All trials of a process share one `budget`."""
    tally = _Tally([], budget)
    token = _current.set(tally)
    try:
        yield tally.requests
    finally:
        _current.reset(token)


def is_counting() -> bool:
    return _current.get() is not None


def note_usage(usage: ModelUsage) -> None:
    if tally := _current.get():
        tally.requests.append(usage)
        if tally.budget.max_cost is not None and (priced := price_run([usage])):
            with _lock:  # `Meter.add` would also count this as a use of goalpath's own models.
                tally.budget.usage += Usage(cost=priced.cost)


def check_budget() -> None:
    """Call this before each request of the agent's. Raises `BudgetError`."""
    if tally := _current.get():
        tally.budget.check_budget()


def explain_spent_budget(max_cost: float, costs: list[float | None]) -> str | None:
    """Why no further trial may start, given what the agent, the user model and the judge have cost."""
    meter = Meter(max_cost)
    meter.usage = sum((Usage(cost=cost) for cost in costs), Usage())
    try:
        meter.check_budget()
    except BudgetError as error:
        return str(error)
    return None


class AgentCostMeter(Meter):
    """Counts the tokens and cost of a `model:` agent, whose one client serves all trials."""

    def __init__(self, model: str) -> None:
        super().__init__()
        self._model = model

    def add(self, usage: Usage) -> None:
        note_usage(ModelUsage(model=self._model, seconds=0, **usage.model_dump(exclude={"cached_replies"})))

    def check_budget(self) -> None:
        check_budget()
