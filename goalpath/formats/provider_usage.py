"""The tokens that a provider reports in a response, in any wire protocol."""

from typing import Any

from goalpath.schemas.usage import ModelUsage

_WRAPPERS = ("response", "message", "interaction", "metadata", "x_groq")
_INPUT = ("prompt_tokens", "input_tokens", "inputTokens", "promptTokenCount", "total_input_tokens", "prompt_eval_count")
_OUTPUT = (
    "completion_tokens",
    "output_tokens",
    "outputTokens",
    "candidatesTokenCount",
    "total_output_tokens",
    "eval_count",
)
_CACHED = ("cached_tokens", "prompt_cache_hit_tokens", "cachedContentTokenCount", "total_cached_tokens")
# Gemini's output leaves out its thoughts, which in OpenAI's spelling show only in the total. Anthropic's and Bedrock's
# input leaves out what their cache handled.
_THOUGHTS = ("thoughtsTokenCount", "total_thought_tokens")
_CACHE_READS = ("cache_read_input_tokens", "cacheReadInputTokens")
_CACHE_WRITES = ("cache_creation_input_tokens", "cacheWriteInputTokens")


def read_usage(events: list[dict[str, Any]], asked_model: str, seconds: float | None = None) -> ModelUsage | None:
    """None if the response counts no tokens. A stream reports running totals, in its first or its last events."""
    counts: dict[str, Any] = {}
    model = asked_model
    for event in events[:1] + events[1:][-3:]:
        for part in (event, *filter(None, map(event.get, _WRAPPERS))):
            if not isinstance(part, dict):
                continue
            model = part.get("model") or part.get("modelVersion") or model
            found = part if "eval_count" in part else part.get("usage") or part.get("usageMetadata")
            if isinstance(found, dict):
                counts |= {key: value for key, value in found.items() if value}
    if not counts:
        return None
    details = counts.get("prompt_tokens_details") or counts.get("input_tokens_details")
    counts |= details if isinstance(details, dict) else {}
    reads, writes = _get_count(counts, _CACHE_READS), _get_count(counts, _CACHE_WRITES)
    uncounted = 0 if "prompt_tokens" in counts else reads + writes  # Gateways give both spellings.
    read, written = _get_count(counts, _INPUT) + uncounted, _get_count(counts, _OUTPUT) + _get_count(counts, _THOUGHTS)
    written = max(written, _get_count(counts, ("total_tokens",)) - read) if "prompt_tokens" in counts else written
    if not read + written:
        return None
    return ModelUsage(
        model=str(model),
        input_tokens=read,
        cached_tokens=reads or _get_count(counts, _CACHED),
        cache_write_tokens=writes,
        output_tokens=written,
        seconds=seconds,
    )


def _get_count(counts: dict[str, Any], keys: tuple[str, ...]) -> int:
    return next(
        (int(count) for key in keys if isinstance(count := counts.get(key), int | float) and 0 < count < 2**63), 0
    )
