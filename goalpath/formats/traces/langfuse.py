"""Langfuse's traces and observations as spans: from the UI's downloads, the public API and blob storage exports."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pydantic.alias_generators import to_snake

from goalpath.formats.logged_usage import to_amount
from goalpath.formats.messages import first_value
from goalpath.formats.timestamps import to_nanoseconds
from goalpath.formats.traces.spans import Span, parse_if_json, unquote

Row = dict[str, Any]

_ENVELOPES = ("trace", "traces", "observations", "data")
_TYPES = (
    *("SPAN", "GENERATION", "EVENT", "AGENT", "TOOL"),
    *("CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"),
)
_TRACE_KEYS = ("htmlPath", "bookmarked", "projectId", "project_id", "sessionId", "session_id")
# The API cuts long metadata short, so only these short attributes of the original span are taken from it.
_ATTRIBUTES = (
    *("gen_ai.tool.name", "gen_ai.tool.call.id", "tool.name", "ai.toolCall.name", "ai.toolCall.id"),
    *("tool_call_id", "goalpath.case"),
)


def recognises(value: Any) -> bool:
    """An observation or a trace, or an envelope or list that starts with one."""
    if isinstance(value, list):
        return bool(value) and recognises(value[0])
    if not isinstance(value, dict):
        return False
    return _is_observation(value) or _is_trace(value) or any(recognises(value.get(key)) for key in _ENVELOPES)


def parse(value: Any) -> list[Span]:
    """A span for each observation, and one around them for each trace that the file has."""
    traces: dict[str, Row] = {}
    observations: dict[str, dict[str, Span]] = defaultdict(dict)
    for row in _find_rows(value):
        if _is_observation(row):
            observations[row["trace_id"]][row["id"]] = _convert_observation(row)
        else:
            traces[row["id"]] = row
    roots = [_convert_trace(row, list(observations[name].values())) for name, row in traces.items()]
    return roots + [span for spans in observations.values() for span in spans.values()]


def _is_observation(row: Row) -> bool:
    return row.get("type") in _TYPES and "id" in row and ("startTime" in row or "start_time" in row)


def _is_trace(row: Row) -> bool:
    is_named = "name" in row and any(key in row for key in _TRACE_KEYS)
    return "id" in row and "timestamp" in row and (is_named or "observations" in row)


def _find_rows(value: Any, trace_id: str | None = None) -> Iterator[Row]:
    """Traces and observations with their keys in snake_case."""
    if isinstance(value, list):
        for item in value:
            yield from _find_rows(item, trace_id)
    elif isinstance(value, dict):
        inner = [value[key] for key in (*_ENVELOPES, "children") if value.get(key)]
        if _is_observation(value):
            yield {"trace_id": trace_id} | {to_snake(key): item for key, item in value.items()}
        elif "id" in value and "timestamp" in value:
            trace_id = value["id"]
            yield {to_snake(key): item for key, item in value.items()}
        elif not any(key in value for key in _ENVELOPES):
            raise ValueError("has a row that is neither a Langfuse trace nor an observation. Export all its fields")
        yield from _find_rows(inner, trace_id)


def _convert_observation(row: Row) -> Span:
    start = to_nanoseconds(row["start_time"])
    return Span(
        trace=str(row["trace_id"]),
        id=row["id"],
        parent=row.get("parent_observation_id") or "",
        name=row.get("name") or "",
        start=start,
        end=to_nanoseconds(row.get("end_time")) or start,
        attributes=_read_attributes(row, row["type"]),
        events=[],
        error=(row.get("status_message") or "") if row.get("level") == "ERROR" else None,
    )


def _convert_trace(row: Row, observations: list[Span]) -> Span:
    """A trace's input and output alone are a run only if it says that it has no observations, which may be calls."""
    root_id = f"trace {row['id']}"
    for span in observations:
        span.parent = span.parent or root_id
    times = [to_nanoseconds(row["timestamp"]), *(time for span in observations for time in (span.start, span.end))]
    attributes = _read_attributes(row, "AGENT" if row.get("observations") == observations == [] else "SPAN")
    return Span(row["id"], root_id, "", row.get("name") or "", min(times), max(times), attributes, [], None)


def _read_attributes(row: Row, kind: str) -> dict[str, Any]:
    metadata = _decode(row.get("metadata"))
    metadata = metadata if isinstance(metadata, dict) else {}
    original = _decode(metadata.get("attributes"))
    metadata = {key: unquote(value) for key, value in metadata.items()}
    given = metadata | (original if isinstance(original, dict) else {})
    sent = _decode(row.get("input"))
    if kind == "GENERATION" and isinstance(sent, list):
        sent = [message for message in sent if not _is_tool_definition(message)]
    attributes = {key: unquote(given.get(key) or given.get(f"attributes.{key}")) for key in _ATTRIBUTES} | {
        "langfuse.observation.type": kind,
        "langfuse.observation.input": sent,
        "langfuse.observation.output": unquote(row.get("output")),
        "session.id": row.get("session_id"),
        "langfuse.trace.tags": row.get("tags"),
        "metadata": metadata,
    }
    attributes |= _read_usage(row) if kind == "GENERATION" else {}
    return {key: value for key, value in attributes.items() if value is not None}


def _read_usage(row: Row) -> dict[str, Any]:
    """Langfuse counts each token under one key, whose name says whether it is input or output."""
    counts, costs = _decode(row.get("usage_details") or row.get("usage")), _decode(row.get("cost_details"))
    counts = {key: count for key, count in counts.items() if "cost" not in key} if isinstance(counts, dict) else {}
    reads, writes = (
        sum(to_amount(count) or 0 for key, count in counts.items() if re.search(pattern, key))
        for pattern in ("cached|cache_read", "cache_creation")
    )
    read, written = (
        sum(to_amount(count) or 0 for key, count in counts.items() if word in key.split("_"))
        for word in ("input", "output")
    )
    cost = costs.get("total") if isinstance(costs, dict) else None
    return {
        "model": first_value(row, ("model", "provided_model_name")),
        "usage": {"input_tokens": read, "output_tokens": written}
        | {"cache_read_tokens": reads, "cache_write_tokens": writes},
        "llm.cost.total": cost or first_value(row, ("calculated_total_cost", "total_cost")),
    }


def _decode(value: Any) -> Any:
    return parse_if_json(unquote(value))


def _is_tool_definition(message: Any) -> bool:
    """Langfuse's LangChain handler appends the tools on offer to the prompt, as messages of the role `tool`."""
    is_tool = isinstance(message, dict) and message.get("role") == "tool"
    return is_tool and "tool_call_id" not in message and isinstance(message.get("content"), dict)
