"""Counting what models use and cost, and stopping at a budget."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from goalpath.llm.model import BudgetError
from goalpath.schemas.errors import InputError
from goalpath.schemas.usage import Usage

_PRICES_FORMAT = "GOALPATH_PRICES=MODEL=INPUT/OUTPUT, in dollars for a million tokens"
_PRICE = re.compile(r"\s*(\S+?)\s*=\s*(\d*\.?\d+)\s*/\s*(\d*\.?\d+)\s*")
_lock = threading.Lock()
_process_meters: list["Meter"] = []


class Price(NamedTuple):
    """In US dollars for a million tokens."""

    input: float
    output: float

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


def stated_price(model: str) -> Price | None:
    """The price that `GOALPATH_PRICES` gives for this name. Raises `InputError` if the variable cannot be read."""
    prices = {}
    for entry in filter(str.strip, os.environ.get("GOALPATH_PRICES", "").split(",")):
        if not (found := _PRICE.fullmatch(entry)):
            raise InputError(f"GOALPATH_PRICES: invalid entry {entry!r}. Write {_PRICES_FORMAT}.")
        prices[found[1]] = Price(float(found[2]), float(found[3]))
    return prices.get(model)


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
            raise BudgetError(
                f"The model's price is unknown, so --max-cost cannot be kept. State it as {_PRICES_FORMAT}."
            )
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
