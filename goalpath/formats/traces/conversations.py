"""Grouping traces into runs. A framework starts a trace for each turn, or even for each call of the model."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from goalpath.formats.messages import first_value, mark_sub_agents
from goalpath.formats.timestamps import to_iso_time
from goalpath.formats.traces.attributes import ModelCall
from goalpath.formats.traces.duplicates import is_same_request
from goalpath.formats.traces.model_calls import Trace, extract_messages, read_trace
from goalpath.formats.traces.spans import Span, parse_if_json
from goalpath.formats.traces.tool_calls import join_calls
from goalpath.formats.traces.tree import identify_source
from goalpath.schemas.run import Message
from goalpath.schemas.usage import sum_by_model

_SESSIONS = (
    *("gen_ai.conversation.id", "session.id", "gcp.vertex.agent.session_id", "langfuse.session.id"),
    *("traceloop.association.properties.thread_id", "ai.telemetry.metadata.sessionId"),
)
_TAGS = ("tag.tags", "langfuse.trace.tags")
_EMPTY = "its trace shows an agent, but no message and no call. Turn on the instrumentation's capture of content."


def from_spans(spans: list[Span]) -> list[dict[str, Any]]:
    """The fields of each run among the spans. Raises `ValueError` if there is none."""
    by_trace = defaultdict(list)
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        by_trace[span.trace].append(span)
    groups = _group_traces(_drop_duplicate_traces(list(filter(None, map(read_trace, by_trace.values())))))
    runs = [_convert_run(group, is_alone=len(groups) == 1) for group in groups]
    if all(run["error"] == _EMPTY for run in runs):
        raise ValueError(
            "contains spans, but no tool call or message was recognised in them. Export each trace with all its spans, "
            "observations or child runs. If it has them, trace the agent with OpenTelemetry GenAI or OpenInference "
            "instrumentation, and turn on its capture of content"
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
    """An instrumentation that knows nothing of another's trace starts one of its own. The fuller one is kept."""
    seen: dict[Hashable, dict[Hashable, list[ModelCall]]] = defaultdict(lambda: defaultdict(list))

    def get_similar(call: ModelCall) -> dict[Hashable, list[ModelCall]]:
        """Earlier calls with the same words from the user, by their source."""
        return seen[tuple(message["content"] for message in call.prompt if message["role"] == "user")]

    def is_duplicate(call: ModelCall) -> bool:
        others = (calls for source, calls in get_similar(call).items() if source != identify_source(call.span))
        return any(is_same_request(other, call) for calls in others for other in calls)

    kept = set()
    for trace in sorted(traces, key=lambda trace: (-len(trace.executions), -len(trace.spans))):
        if not (trace.model_calls and all(map(is_duplicate, trace.model_calls))):
            kept.add(trace.spans[0])
            for call in trace.model_calls:
                get_similar(call)[identify_source(call.span)].append(call)
    return [trace for trace in traces if trace.spans[0] in kept]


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
    usages = [usage for trace in traces for usage in trace.usage]
    tags = _list_tags(traces)
    return ({"tags": tags} if tags else {}) | {
        "id": None if is_alone else _find_attribute(first, _SESSIONS) or first.spans[0].trace.removeprefix("0x"),
        "case": next(filter(None, (_find_attribute(trace, ("goalpath.case",)) for trace in traces)), None),
        "started_at": to_iso_time(first.spans[0].start),
        "error": next(errors, None if messages else _EMPTY),
        "usage": sum_by_model(usages) if any(usage.input_tokens + usage.output_tokens for usage in usages) else None,
        "messages": mark_sub_agents(messages),
    }


def _list_tags(traces: list[Trace]) -> list[str]:
    """Those of each trace's first span. Frameworks tag the inner spans for their own purposes."""
    lists = (parse_if_json(first_value(trace.spans[0].attributes, _TAGS)) for trace in traces)
    return list(dict.fromkeys(str(tag) for tags in lists if isinstance(tags, list) for tag in tags))
