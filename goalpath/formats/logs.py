"""Detecting the format of a log from its content, and converting it to the fields of runs."""

from collections.abc import Callable
from typing import Any, NamedTuple

from goalpath.formats import adk_evalsets, claude_code, inspect_logs, tau_results
from goalpath.formats.logged_usage import read_run_usage, sum_responses
from goalpath.formats.message_lists import MESSAGE_FORMATS, MESSAGE_KEYS, convert_messages, is_message
from goalpath.formats.messages import extract_text, system_messages
from goalpath.formats.openai_messages import need_no_conversion
from goalpath.formats.traces import langfuse, langsmith
from goalpath.formats.traces.spans import Span, contains_spans, parse_spans
from goalpath.schemas.run import ValidMessages

_DATE_KEYS = ("started_at", "date", "timestamp", "created_at")


class LogFormat(NamedTuple):
    name: str
    recognises: Callable[[Any], bool]
    read: Callable[[Any], list[dict[str, Any]]]
    spans_lines: bool = False
    """A run may be spread over the items of a list or the lines of a file, so `read` is given them all."""


def _trace_reader(parse: Callable[[Any], list[Span]]) -> Callable[[Any], list[dict[str, Any]]]:
    def read(value: Any) -> list[dict[str, Any]]:
        from goalpath.formats.traces.conversations import from_spans  # Most logs need none of these modules.

        return from_spans(parse(value))

    return read


LOG_FORMATS = (
    LogFormat("Inspect logs", inspect_logs.recognises, inspect_logs.read),
    LogFormat("τ²-bench results", tau_results.recognises, tau_results.read),
    LogFormat("Google ADK evalsets", adk_evalsets.recognises, adk_evalsets.read),
    LogFormat("LangSmith exports", langsmith.recognises, _trace_reader(langsmith.parse), spans_lines=True),
    LogFormat("Langfuse exports", langfuse.recognises, _trace_reader(langfuse.parse), spans_lines=True),
    LogFormat("OpenTelemetry or MLflow traces", contains_spans, _trace_reader(parse_spans), spans_lines=True),
    LogFormat("Claude Code sessions", claude_code.recognises, claude_code.read, spans_lines=True),
)
"""The first that recognises a value reads it."""


def is_run_fragment(value: Any) -> bool:
    """Whether a JSON value is only part of a run, so that it must be read together with its neighbours."""
    return is_message(value) or (not is_run(value) and any(f.recognises(value) for f in LOG_FORMATS if f.spans_lines))


def convert_log(value: Any) -> list[dict[str, Any]]:
    """The fields of each run in a JSON value. Raises `ValueError` with the place and the remedy."""
    if is_run(value):
        return [_convert_run(value)]
    if isinstance(value, list) and value and is_message(value[0]):
        return [{"messages": convert_messages(value), "usage": sum_responses(value)}]
    for known in LOG_FORMATS:
        if known.recognises(value):
            try:
                return known.read(value)
            except (LookupError, TypeError, AttributeError, OverflowError) as error:
                raise ValueError(f"is not complete as {known.name} are ({error!r}). Export it again") from None
    if isinstance(value, list) and value:
        return [run for place, item in enumerate(value, 1) for run in _convert_item(place, item)]
    if isinstance(value, dict) and (inner := _unwrap(value)) is not None:
        return convert_log(inner)
    raise ValueError(
        'is not a run. A run is {"id": ..., "case": ..., "messages": [...]} or a list of messages. goalpath reads '
        f"messages from {', '.join(sorted(known.name for known in MESSAGE_FORMATS))}; "
        f"and {', '.join(known.name for known in LOG_FORMATS)}"
    )


def is_run(value: Any) -> bool:
    """Inspect's samples and τ²-bench's simulations have `messages` too, and readers of their own."""
    has_messages = isinstance(value, dict) and isinstance(value.get("messages"), list)
    return has_messages and not inspect_logs.is_sample(value) and not tau_results.is_simulation(value)


def _convert_item(place: int, item: Any) -> list[dict[str, Any]]:
    try:
        return convert_log(item)
    except ValueError as error:
        raise ValueError(f"item {place}: {error}") from None


def _unwrap(value: dict[str, Any]) -> Any:
    """A list of runs, or a run from a LangGraph state, a ShareGPT record, or a request and its output."""
    if isinstance(value.get("runs"), list):
        return value["runs"]
    if isinstance(state := value.get("values"), dict) and "messages" in state:
        return {key: item for key, item in value.items() if key != "values"} | {"messages": state["messages"]}
    keys = [key for key in MESSAGE_KEYS if isinstance(value.get(key), list)]
    messages = [item for key in keys for item in value[key]]
    if not (messages and is_message(messages[0])):
        return None
    asked = [{"role": "user", "content": value["input"]}] if isinstance(value.get("input"), str) else []
    return {key: item for key, item in value.items() if key not in keys} | {"messages": asked + messages}


def _convert_run(value: dict[str, Any]) -> dict[str, Any]:
    is_plain = need_no_conversion(raw := value["messages"])
    run: dict[str, Any] = value | {"messages": ValidMessages(raw) if is_plain else convert_messages(raw)}
    if isinstance(run.get("system"), str | list):
        run["messages"][:0] = system_messages(extract_text(run.pop("system") or None))
    may_state_usage = "usage" in run or not is_plain
    if may_state_usage and not isinstance(run.get("usage"), list) and (usage := read_run_usage(value)):
        run |= {"usage": usage} | ({"logged_usage": run["usage"]} if run.get("usage") else {})
    for key in ("id", "case"):
        if type(run.get(key)) is int:
            run[key] = str(run[key])
    for key in _DATE_KEYS:
        if key in run and isinstance(run[key], str) and run[key][:4].isdigit() and run[key][4:5] == "-":
            run.setdefault("started_at", run[key])
    return run
