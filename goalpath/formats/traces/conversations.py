"""Grouping traces into runs. A framework starts a trace for each turn, or even for each call of the model."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from goalpath.formats.messages import MALFORMED, first_value, mark_sub_agents
from goalpath.formats.timestamps import to_iso_time
from goalpath.formats.traces.model_calls import ModelCall, Trace, extract_messages, read_trace
from goalpath.formats.traces.spans import Span, parse_spans
from goalpath.formats.traces.tool_calls import join_calls
from goalpath.schemas.run import Message

_SESSIONS = (
    *("gen_ai.conversation.id", "session.id", "gcp.vertex.agent.session_id", "langfuse.session.id"),
    *("traceloop.association.properties.thread_id", "ai.telemetry.metadata.sessionId"),
)
_EMPTY = "its trace shows an agent, but no message and no call. Turn on the instrumentation's capture of content."


def from_spans(value: Any) -> list[dict[str, Any]]:
    """The fields of each run among the spans in a JSON value. Raises `ValueError` if there is none."""
    try:
        spans = parse_spans(value)
    except (*MALFORMED, OverflowError) as error:
        raise ValueError(f"contains a span that cannot be read ({error!r}). Export the trace as OTLP JSON") from None
    by_trace = defaultdict(list)
    for span in spans:
        by_trace[span.trace].append(span)
    groups = _group_traces(_drop_duplicate_traces(list(filter(None, map(read_trace, by_trace.values())))))
    runs = [_convert_run(group, is_alone=len(groups) == 1) for group in groups]
    if all(run["error"] == _EMPTY for run in runs):
        raise ValueError(
            "contains spans, but no tool call or message was recognised in them. Trace the agent with "
            "OpenTelemetry GenAI or OpenInference instrumentation, and turn on its capture of content"
        )
    return runs


def _find_attribute(trace: Trace, keys: tuple[str, ...]) -> str | None:
    """The outermost value. A sub-agent may have a session of its own."""
    return next((str(value) for span in trace.spans if (value := first_value(span.attributes, keys))), None)


def _continuation_key(messages: list[Message]) -> Hashable:
    """What a conversation that ends in these messages has in common with the prompt that continues it."""
    last = max((place for place, message in enumerate(messages) if message["role"] == "assistant"), default=None)
    if last is None:
        return None
    asked = tuple(message["content"] for message in messages[:last] if message["role"] == "user")
    call_ids = [call["id"] or call["function"]["name"] for call in messages[last].get("tool_calls", ())]
    return asked, call_ids[-1] if call_ids else (messages[last]["content"] or "").strip()


def _drop_duplicate_traces(traces: list[Trace]) -> list[Trace]:
    """An instrumented client that knows nothing of the framework's trace starts one of its own for the same call."""
    inside: dict[Hashable, list[Span]] = defaultdict(list)
    for model_call in (
        model_call for trace in traces if len(trace.spans) > 1 for model_call in trace.model_calls if model_call.output
    ):
        inside[_continuation_key(model_call.prompt + model_call.output)].append(model_call.span)

    def is_duplicate(model_call: ModelCall) -> bool:
        equal_calls = inside.get(_continuation_key(model_call.prompt + model_call.output), ())
        return any(outer.start <= model_call.span.start and model_call.span.end <= outer.end for outer in equal_calls)

    return [
        trace
        for trace in traces
        if not (len(trace.spans) == len(trace.model_calls) == 1 and is_duplicate(trace.model_calls[0]))
    ]


def _group_traces(traces: list[Trace]) -> list[list[Trace]]:
    """Traces belong together by their session's id. Without one, a trace joins the one that its prompt continues."""
    groups: list[list[Trace]] = []
    sessions: dict[str, list[Trace]] = {}
    endings: dict[Hashable, list[list[Trace]]] = defaultdict(list)
    callers: dict[str, list[Trace]] = {}
    for trace in traces:
        model_calls = [model_call for model_call in trace.model_calls if not model_call.container]
        if session := _find_attribute(trace, _SESSIONS):
            group = sessions.setdefault(session, [])
        elif model_calls:
            continued = endings.get(_continuation_key(model_calls[0].prompt))
            group = continued.pop() if continued else []
        else:
            group = next(
                (callers[execution.call_id] for execution in trace.executions if execution.call_id in callers), []
            )
        if not group:
            groups.append(group)
        group.append(trace)
        if (
            model_calls
            and model_calls[-1].output
            and (ending := _continuation_key(model_calls[-1].prompt + model_calls[-1].output))
        ):
            endings[ending].append(group)
            callers |= {call["id"]: group for call in model_calls[-1].output[-1].get("tool_calls", ()) if call["id"]}
    return groups


def _convert_run(traces: list[Trace], *, is_alone: bool) -> dict[str, Any]:
    first = traces[0]
    messages = join_calls(extract_messages(traces), [execution for trace in traces for execution in trace.executions])
    errors = (model_call.error for trace in traces for model_call in trace.model_calls if model_call.error)
    return {
        "id": None if is_alone else _find_attribute(first, _SESSIONS) or first.spans[0].trace.removeprefix("0x"),
        "case": next(filter(None, (_find_attribute(trace, ("goalpath.case",)) for trace in traces)), None),
        "started_at": to_iso_time(first.spans[0].start),
        "error": next(errors, None if messages else _EMPTY),
        "messages": mark_sub_agents(messages),
    }
