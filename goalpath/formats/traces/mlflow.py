"""MLflow's spans: attributes are JSON, and a tool's span may be named after the method that ran it."""

import re
from typing import Any

from goalpath.formats.messages import first_value
from goalpath.formats.traces.spans import Span, parse_if_json, unquote

_TYPE, _INPUTS = "mlflow.spanType", "mlflow.spanInputs"
_ARGUMENTS = ("args", "arguments", "tool_args")
_METHOD = re.compile(r"[A-Z]\w*\.\w+|_?(call|execute|run)_tool")


def normalize_spans(spans: list[Span]) -> None:
    """Change those of one trace's spans that MLflow wrote, in place, to look like any other instrumentation's."""
    names = {span.name for span in spans}
    for span in (span for span in spans if _TYPE in span.attributes):
        span.attributes = {key: unquote(value) for key, value in span.attributes.items() if value != "null"}
        # Older versions numbered the spans of a trace that share a name.
        stem, _, number = span.name.rpartition("_")
        if number.isdecimal() and {f"{stem}_1", f"{stem}_2"} <= names:
            span.name = stem
        if span.attributes.get(_TYPE) == "TOOL" and _METHOD.fullmatch(span.name):
            _unwrap_tool(span)


def _unwrap_tool(span: Span) -> None:
    if span.name.endswith(".list_tools"):
        span.attributes[_TYPE] = "UNKNOWN"
    elif call := _find_call(parse_if_json(span.attributes.get(_INPUTS))):
        span.attributes["tool.name"] = first_value(call, ("tool_name", "name"))
        span.attributes["tool.call.id"] = call.get("tool_call_id")
        span.attributes[_INPUTS] = first_value(call, _ARGUMENTS) or {}
    elif name := span.attributes.get("name"):
        span.attributes["tool.name"] = name


def _find_call(value: Any) -> dict[str, Any] | None:
    """The outermost object among a method's inputs that has a tool's name and arguments."""
    if not isinstance(value, dict):
        return None
    if isinstance(first_value(value, ("tool_name", "name")), str) and any(key in value for key in _ARGUMENTS):
        return value
    return next(filter(None, map(_find_call, value.values())), None)
