"""Counting what models use, and stopping at a budget."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from goalpath.llm.model import BudgetError
from goalpath.schemas.usage import Usage

_lock = threading.Lock()
_process_meters: list["Meter"] = []


class Meter:
    """Adds up the usage of the clients that share it, from any thread. `max_cost` is in US dollars."""

    def __init__(self, max_cost: float | None = None) -> None:
        self.max_cost = max_cost
        self.usage = Usage()

    def add(self, usage: Usage) -> None:
        with _lock:
            for meter in {self, *_process_meters}:
                meter.usage += usage

    def check_budget(self) -> None:
        """Raise `BudgetError` if no further request may be sent. Requests that are under way can overrun the budget."""
        if self.max_cost is None:
            return
        cost = self.usage.cost
        if cost is None:
            raise BudgetError("The model's price is unknown, so --max-cost cannot be kept. Leave it out.")
        if cost >= self.max_cost:
            raise BudgetError(f"Stopped at ${cost:,.4f}, since --max-cost is {self.max_cost:g}. Raise it to go on.")


@contextmanager
def meter_process() -> Iterator[Meter]:
    """A meter that counts what all clients in this process use while the block runs."""
    meter = Meter()
    with _lock:
        _process_meters.append(meter)
    try:
        yield meter
    finally:
        with _lock:
            _process_meters.remove(meter)
