"""What an agent's runs cost, by the price list that litellm ships. litellm itself takes seconds to import."""

from collections.abc import Sequence
from functools import cache, reduce
from importlib.metadata import distribution
from operator import add
from pathlib import Path
from typing import Any

from goalpath.files.disk import read_json
from goalpath.llm.meter import stated_price
from goalpath.schemas.usage import AgentUsage, ModelUsage


def price_run(usages: Sequence[ModelUsage] | None) -> AgentUsage | None:
    """The total of `Run.usage`. A cost is the one stated in the run, else by `GOALPATH_PRICES`, else by the list."""
    if not usages:
        return None
    priced = (AgentUsage(**usage.model_dump(exclude={"model", "cost"}), cost=_find_cost(usage)) for usage in usages)
    return reduce(add, priced).model_copy(update={"runs": 1})


def _find_cost(usage: ModelUsage) -> float | None:
    if usage.cost is not None:
        return usage.cost
    if not usage.input_tokens + usage.output_tokens:  # The provider did not count them.
        return None
    if price := stated_price(usage.model):
        return price.cost(usage.input_tokens, usage.output_tokens)
    listed = _load_prices().get(usage.model) or _load_prices().get(usage.model.partition("/")[2]) or {}
    read, written = listed.get("input_cost_per_token"), listed.get("output_cost_per_token")
    if read is None or written is None:
        return None
    return float(
        max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens) * read
        + usage.cached_tokens * listed.get("cache_read_input_token_cost", read)
        + usage.cache_write_tokens * listed.get("cache_creation_input_token_cost", read)
        + usage.output_tokens * written
    )


@cache
def _load_prices() -> dict[str, Any]:
    path = distribution("litellm").locate_file("litellm/model_prices_and_context_window_backup.json")
    return dict(read_json(Path(str(path))))
