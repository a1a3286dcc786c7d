"""What requests to models used and cost."""

from goalpath.schemas.base import Frozen


class Usage(Frozen):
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
        cost = "unknown" if self.cost is None else "under $0.0001" if 0 < self.cost < 1e-4 else f"${self.cost:,.4f}"
        return (
            f"{self.requests:,} request{'s' * (self.requests != 1)} and {self.cached_replies:,} from the cache, "
            f"{self.input_tokens:,} tokens in and {self.output_tokens:,} out, cost {cost}"
        )
