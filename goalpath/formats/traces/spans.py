"""Spans from OTLP JSON, Tempo, Jaeger, Zipkin, Phoenix, the Python SDK's own JSON, and flat lists."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from goalpath.formats.messages import MALFORMED, first_value
from goalpath.formats.timestamps import to_nanoseconds

Attributes = dict[str, Any]

_TRACE_IDS = ("traceId", "trace_id", "traceID", "context.trace_id")
_SPAN_IDS = ("spanId", "span_id", "spanID", "context.span_id")
_PARENT_IDS = ("parentSpanId", "parent_span_id", "parent_id", "parentId", "parentSpanContext.spanId")
_STARTS = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")
_ENDS = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
_STATUSES = ("status.code", "status.status_code", "status_code", "status")
_ENVELOPES = ("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs", "spans")
_PARENT_KEYS = (
    *(*_ENVELOPES, "scopeSpans", "scope_spans", "instrumentationLibrarySpans", "trace", "traces", "data", "result"),
    *("scopeLogs", "scope_logs", "logRecords", "log_records"),
)
_HIDDEN = ("__REDACTED__", "<not serializable>", "<not specified>", "N/A")


@dataclass(slots=True, eq=False)
class Span:
    trace: str
    id: str
    parent: str
    name: str
    start: int
    """Nanoseconds since 1970."""
    end: int
    attributes: Attributes
    events: list[tuple[str, Attributes]]
    error: str | None
    """What the span's status says, if that is an error."""


class CutShortError(ValueError):
    """An attribute is JSON whose end the exporter cut off."""

    def __init__(self, attribute: str) -> None:
        super().__init__(f"{attribute} is not complete JSON, so the exporter may have cut it short")


def contains_spans(value: Any) -> bool:
    """Whether a JSON value is a span, or an envelope or list that starts with one."""
    if isinstance(value, list):
        return bool(value) and contains_spans(value[0])
    if not isinstance(value, dict) or "role" in value or "messages" in value:
        return False
    if _is_span(value) or any(isinstance(value.get(key), list) for key in _ENVELOPES):
        return True
    return any(contains_spans(value.get(key)) for key in _PARENT_KEYS)


def parse_spans(value: Any) -> list[Span]:
    """Each span once. Log records that belong to a span are among its events."""
    try:
        return _parse_spans(value)
    except (*MALFORMED, OverflowError) as error:
        raise ValueError(f"contains a span that cannot be read ({error!r}). Export the trace as OTLP JSON") from None


def _parse_spans(value: Any) -> list[Span]:
    spans: dict[tuple[str, str], Span] = {}
    records = []
    for raw in _find_raw_spans(value):
        fields = _flatten({key: item for key, item in raw.items() if key not in ("attributes", "events")})
        key = str(first_value(fields, _TRACE_IDS)), str(first_value(fields, (*_SPAN_IDS, "id")))
        if "body" in raw or "eventName" in raw:
            records.append((key, raw))
        else:
            spans[key] = _convert_span(raw, fields, *key)
    for key, record in records:
        if key in spans:
            spans[key].events.append(_convert_event(record))
    return list(spans.values())


def parse_if_json(value: Any) -> Any:
    """The object or list that an attribute spells as JSON, else the attribute."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def unquote(value: Any) -> Any:
    """The text that a JSON string spells, else the value. Some exporters write everything as JSON, even text."""
    if isinstance(value, str) and value.startswith('"'):
        try:
            return json.loads(value)
        except ValueError:
            pass
    return value


def _is_span(value: dict[str, Any]) -> bool:
    context = first_value(value, ("context", "spanContext"))
    ids = value | context if isinstance(context, dict) else value
    return first_value(ids, _TRACE_IDS) is not None and (first_value(ids, _SPAN_IDS) is not None or "traceId" in ids)


def _find_raw_spans(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _find_raw_spans(item)
    elif isinstance(value, dict):
        if _is_span(value) and "spans" not in value:
            yield (value.get("spanContext") or {}) | value
        else:
            for key in _PARENT_KEYS:
                yield from _find_raw_spans(value.get(key))


def _convert_span(raw: dict[str, Any], fields: dict[str, Any], trace: str, span_id: str) -> Span:
    columns = {key.removeprefix("attributes."): item for key, item in raw.items() if key.startswith("attributes.")}
    attributes = _convert_attributes(first_value(raw, ("attributes", "tags")) or columns)
    if isinstance(kind := raw.get("span_kind"), str) and kind.upper() in ("LLM", "TOOL", "AGENT", "CHAIN"):
        attributes.setdefault("openinference.span.kind", kind)
    start = to_nanoseconds(first_value(fields, _STARTS))
    end = first_value(fields, _ENDS)
    status = str(first_value(fields, _STATUSES) or attributes.get("otel.status_code")).upper()
    failed = status == "2" or status.endswith("ERROR") or attributes.get("error") is True or "error.type" in attributes
    message = first_value(fields, ("status.message", "status.description", "status_message"))
    return Span(
        trace=trace,
        id=span_id,
        parent=str(first_value(fields, (*_PARENT_IDS, "references.0.spanID")) or ""),
        name=str(first_value(fields, ("name", "operationName")) or ""),
        start=start,
        end=to_nanoseconds(end) if end else start + 1000 * int(raw.get("duration") or 0),
        attributes=attributes,
        events=[_convert_event(event) for event in first_value(raw, ("events", "span_events", "logs")) or ()],
        error=str(message or attributes.get("error.type") or "") if failed else None,
    )


def _convert_event(raw: dict[str, Any]) -> tuple[str, Attributes]:
    attributes = _convert_attributes(first_value(raw, ("attributes", "fields")))
    if isinstance(body := parse_if_json(_unwrap_value(raw.get("body"))), dict):
        attributes |= body
    name = first_value(raw, ("name", "event_name", "eventName")) or first_value(attributes, ("event.name", "event"))
    return str(name), attributes


def _convert_attributes(raw: Any) -> Attributes:
    raw = parse_if_json(raw) or {}
    given = {item["key"]: _unwrap_value(item.get("value")) for item in raw} if isinstance(raw, list) else raw
    return {key: value for key, value in _flatten(given).items() if value is not None and value not in _HIDDEN}


def _unwrap_value(value: Any) -> Any:
    """The plain value of an OTLP `AnyValue`."""
    if not isinstance(value, dict) or len(value) > 1:
        return value
    for key, inner in value.items():
        match key.replace("_v", "V"):
            case "arrayValue":
                return [_unwrap_value(item) for item in inner.get("values", ())]
            case "kvlistValue":
                return {item["key"]: _unwrap_value(item.get("value")) for item in inner.get("values", ())}
            case "intValue":
                return int(inner)
            case "stringValue" | "boolValue" | "doubleValue" | "bytesValue":
                return inner
    return value or None


def _flatten(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Each value under its dotted path as well, since some exporters nest what others spell as `a.b.0.c`."""
    flat = {}
    for key, value in fields.items():
        flat[f"{prefix}{key}"] = value
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = dict(enumerate(value))
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
    return flat
