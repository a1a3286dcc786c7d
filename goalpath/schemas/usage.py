"""Tokens and cost: `Usage` for goalpath's own models, and `ModelUsage` and `AgentUsage` for the agent under test."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import NonNegativeFloat, NonNegativeInt

from goalpath.schemas.base import NoExtraKeysModel


class Usage(NoExtraKeysModel):
    """Requests, tokens and cost. Usages can be added with `+`."""

    requests: int = 0
    """Requests sent, retries included."""
    cached_replies: int = 0
    """Replies taken from the cache, which use no tokens."""
    input_tokens: int = 0
    output_tokens: int = 0
    """Reasoning included."""
    cost: float | None = 0
    """In US dollars. None if the price of any reply is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            requests=self.requests + other.requests,
            cached_replies=self.cached_replies + other.cached_replies,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
        )

    def describe(self) -> str:
        """One line for people, such as `3 requests and 1 from the cache, 900 tokens in and 80 out, cost $0.0012`."""
        return (
            f"{self.requests:,} request{'s' * (self.requests != 1)} and {self.cached_replies:,} from the cache, "
            f"{self.input_tokens:,} tokens in and {self.output_tokens:,} out, cost {_format_cost(self.cost)}"
        )


class _Amounts(NoExtraKeysModel):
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
        seconds = "" if self.seconds is None else f"{self.seconds:,.1f} s, "
        return (
            f"{self.requests:,} request{'s' * (self.requests != 1)}, {self.input_tokens:,} tokens in and "
            f"{self.output_tokens:,} out, {seconds}cost {_format_cost(self.cost)}"
        )


def _format_cost(cost: float | None) -> str:
    return "unknown" if cost is None else "under $0.0001" if 0 < cost < 1e-4 else f"${cost:,.4f}"


def sum_by_model(usages: Iterable[ModelUsage]) -> tuple[ModelUsage, ...] | None:
    """The value for `Run.usage`, from that of single requests."""
    totals: dict[str, ModelUsage] = {}
    for usage in usages:
        totals[usage.model] = totals[usage.model] + usage if usage.model in totals else usage
    return tuple(totals.values()) or None
