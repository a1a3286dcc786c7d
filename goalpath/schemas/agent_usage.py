"""The tokens, cost and time of the agent under test. What goalpath's own models use is in `usage`."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import NonNegativeFloat, NonNegativeInt

from goalpath.schemas.base import Frozen


class _Amounts(Frozen):
    requests: NonNegativeInt = 1
    input_tokens: NonNegativeInt = 0
    """All of them, cached or not."""
    cached_tokens: NonNegativeInt = 0
    """The input tokens that were read from the provider's cache."""
    cache_write_tokens: NonNegativeInt = 0
    """The input tokens that were written to it, where that has a price of its own."""
    output_tokens: NonNegativeInt = 0
    """Reasoning included."""
    seconds: NonNegativeFloat | None = None
    """The time spent waiting for the model. None if that of any request is unknown."""
    cost: NonNegativeFloat | None = None
    """In US dollars. None if that of any request is unknown."""

    def __add__(self, other: Self) -> Self:
        pairs = ((name, value, getattr(other, name)) for name, value in self if name != "model")
        sums: dict[str, Any] = {name: None if a is None or b is None else a + b for name, a, b in pairs}
        return self.model_copy(update=sums)


class ModelUsage(_Amounts):
    """What one run asked of one model. Without a `cost`, it is priced when the run is scored."""

    model: str = ""
    """Empty if it is not known."""


class AgentUsage(_Amounts):
    """What one or more runs asked of all their models."""

    runs: NonNegativeInt = 1
    """How many runs these figures cover. A run that does not state its usage is not among them."""

    def describe(self) -> str:
        """One line for people, such as `3 requests, 900 tokens in and 80 out, 2.5 s, cost $0.0012`."""
        cost = "unknown" if self.cost is None else "under $0.0001" if 0 < self.cost < 1e-4 else f"${self.cost:,.4f}"
        seconds = "" if self.seconds is None else f"{self.seconds:,.1f} s, "
        return (
            f"{self.requests:,} request{'s' * (self.requests != 1)}, {self.input_tokens:,} tokens in and "
            f"{self.output_tokens:,} out, {seconds}cost {cost}"
        )


def sum_by_model(usages: Iterable[ModelUsage]) -> tuple[ModelUsage, ...] | None:
    """The value for `Run.usage`, from that of single requests."""
    totals: dict[str, ModelUsage] = {}
    for usage in usages:
        totals[usage.model] = totals[usage.model] + usage if usage.model in totals else usage
    return tuple(totals.values()) or None
