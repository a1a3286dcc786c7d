"""LangSmith's runs as spans: flat as `list_runs` gives them, or nested under `child_runs`."""

from collections.abc import Iterator
from typing import Any

from goalpath.formats.messages import first_value
from goalpath.formats.timestamps import to_nanoseconds
from goalpath.formats.traces.spans import Span, parse_if_json
from goalpath.text import values

# A run's own `session_id` is its project's.
_THREAD_KEYS = ("thread_id", "session_id", "conversation_id")
_TOKEN_KEYS = ("prompt_tokens", "completion_tokens", "prompt_token_details")


def recognises(value: Any) -> bool:
    """A run, or a list that starts with one."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and "run_type" in first and ("id" in first or "run_id" in first)


def parse(value: Any) -> list[Span]:
    runs = value if isinstance(value, list) else [value]
    spans = {span.id: span for run in runs for span in _convert_tree(run, "")}
    for span in sorted(spans.values(), key=lambda span: (span.start, -span.end)):
        span.trace = span.trace or (span.parent in spans and spans[span.parent].trace) or span.parent or span.id
    return list(spans.values())


def _convert_tree(run: dict[str, Any], parent: str) -> Iterator[Span]:
    metadata = (parse_if_json(run.get("extra")) or {}).get("metadata") or run.get("metadata") or {}
    inputs, outputs = parse_if_json(run.get("inputs")), parse_if_json(run.get("outputs"))
    is_tool = run["run_type"] == "tool"
    attributes = {
        "langsmith.span.kind": run["run_type"],
        "tool.name": run["name"] if is_tool else None,
        "input.value": _unwrap_arguments(inputs) if is_tool else inputs,
        "output.value": outputs["output"] if isinstance(outputs, dict) and [*outputs] == ["output"] else outputs,
        "session.id": first_value(metadata, _THREAD_KEYS),
        "goalpath.case": metadata.get("goalpath.case"),
        "metadata": metadata,
        "tag.tags": run.get("tags"),
        "model": metadata.get("ls_model_name"),
        "usage": metadata.get("usage_metadata") or {key: run.get(key) for key in _TOKEN_KEYS},
        "llm.cost.total": run.get("total_cost"),
    }
    start = to_nanoseconds(run["start_time"])
    span = Span(
        trace=str(run.get("trace_id") or ""),
        id=str(first_value(run, ("id", "run_id"))),
        parent=str(run.get("parent_run_id") or parent),
        name=str(run["name"]),
        start=start,
        end=to_nanoseconds(run.get("end_time")) or start,
        attributes={key: value for key, value in attributes.items() if value is not None},
        events=[],
        # The exception comes first, and its traceback after it.
        error=str(run["error"]).partition("Traceback (most recent")[0].strip() if run.get("error") else None,
    )
    yield span
    for child in run.get("child_runs") or ():
        yield from _convert_tree(child, span.id)


def _unwrap_arguments(inputs: Any) -> Any:
    """LangChain's tracer may store the arguments as one text, in Python's syntax, under `input`."""
    if isinstance(inputs, dict) and [*inputs] == ["input"] and isinstance(text := inputs["input"], str):
        return arguments if isinstance(arguments := values.parse(text), dict) else text
    return inputs
