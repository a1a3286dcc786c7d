"""The tokens, cost and time that a log states, as frameworks spell them. `provider_usage` reads the providers' own."""

import math
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from goalpath.formats.messages import first_value
from goalpath.formats.provider_usage import read_usage
from goalpath.schemas.usage import ModelUsage, sum_by_model

_INPUT = ("input_tokens", "prompt_tokens", "request_tokens", "inputTokens", "promptTokens", "prompt")
_OUTPUT = ("output_tokens", "completion_tokens", "response_tokens", "outputTokens", "completionTokens", "completion")
_TOTAL = ("total_tokens", "totalTokens", "total")
_CACHE_READS = (
    *("cache_read.input_tokens", "cache_read_input_tokens", "cache_read_tokens", "input_tokens_cache_read"),
    *("prompt_details.cache_read", "input_token_details.cache_read", "cachedInputTokens"),
    "prompt_token_details.cache_read",
)
_CACHE_WRITES = (
    *("cache_creation.input_tokens", "cache_creation_input_tokens", "cache_write_tokens", "input_tokens_cache_write"),
    *("prompt_details.cache_write", "input_token_details.cache_creation", "cache_write_input_tokens"),
    "prompt_token_details.cache_creation",
)


def read_counts(counts: Any, model: Any, *, seconds: Any = None, cost: Any = None) -> ModelUsage | None:
    """None if no token is counted. A cost of 0 is what most tools write when they know no price."""
    if not isinstance(counts, dict):
        return None
    inner = ((key, item) for key, item in counts.items() if isinstance(item, dict))
    flat = counts | {f"{key}.{name}": value for key, item in inner for name, value in item.items()}
    read, written, total, cached, stored = (
        int(to_amount(first_value(flat, keys)) or 0) for keys in (_INPUT, _OUTPUT, _TOTAL, _CACHE_READS, _CACHE_WRITES)
    )
    # Some count the cache's tokens as input, and some beside it.
    if cached + stored > read or total == read + written + cached + stored:
        read += cached + stored
    if not read + written:
        return None
    return ModelUsage(
        model=str(model or ""),
        input_tokens=read,
        cached_tokens=cached,
        cache_write_tokens=stored,
        output_tokens=written,
        seconds=to_amount(seconds),
        cost=to_amount(cost),
    )


def to_amount(value: Any) -> float | None:
    """A positive number, which exporters may write as text. Anything else is not known, and costs no run."""
    with suppress(TypeError, ValueError, OverflowError):
        if 0 < (amount := float(value)) < math.inf:
            return amount
    return None


def read_run_usage(record: dict[str, Any]) -> tuple[ModelUsage, ...] | None:
    """The totals that a record of a run states, or else the sum of what its messages state."""
    if isinstance(record.get("usage"), dict) and (total := _read_response(record)):
        return (total.model_copy(update={"requests": int(to_amount(record["usage"].get("requests")) or 1)}),)
    return sum_responses(record["messages"])


def sum_responses(messages: Iterable[Any]) -> tuple[ModelUsage, ...] | None:
    """A message of the user may state what a simulated user took, which is not the agent's."""
    responses = (item for item in messages if isinstance(item, dict) and item.get("role") != "user")
    return sum_by_model(filter(None, map(_read_response, responses)))


def _read_response(item: dict[str, Any]) -> ModelUsage | None:
    fields = _get_object(item, "kwargs", "data") or item
    if counts := _get_object(fields, "usage_metadata"):  # LangChain
        model = first_value(_get_object(fields, "response_metadata"), ("model_name", "model", "model_id"))
        return read_counts(counts, model)
    if not (counts := _get_object(item, "usage", "usageMetadata")):
        return None
    cost = to_amount(item.get("cost") or counts.get("cost"))
    if "model_name" in item:  # Pydantic AI
        return read_counts(counts, item["model_name"], seconds=_parse_duration(item.get("duration")), cost=cost)
    model, seconds = str(counts.get("model") or ""), to_amount(item.get("generation_time_seconds"))
    usage = read_usage([item], model, seconds) or read_counts(counts, item.get("model") or model, seconds=seconds)
    return usage and usage.model_copy(update={"cost": cost})


def _get_object(fields: dict[str, Any], *keys: str) -> dict[str, Any]:
    value = first_value(fields, keys)
    return value if isinstance(value, dict) else {}


def _parse_duration(text: Any) -> float | None:
    with suppress(ValidationError):
        return _duration_adapter().validate_python(text).total_seconds()
    return None


@cache
def _duration_adapter() -> TypeAdapter[timedelta]:
    return TypeAdapter(timedelta)
