"""Grouping traces into runs. A framework starts a trace for each turn, or even for each call of the model."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from goalpath.formats.part_messages import first_of
from goalpath.formats.sub_agents import with_sub_agents
from goalpath.formats.timestamps import iso_time
from goalpath.formats.traces.calls import with_calls
from goalpath.formats.traces.dialogue import dialogue
from goalpath.formats.traces.spans import Span, spans_in
from goalpath.formats.traces.steps import Step, Trace, read_trace
from goalpath.formats.wire import MALFORMED
from goalpath.schemas.run import Message

_SESSIONS = (
    *("gen_ai.conversation.id", "session.id", "gcp.vertex.agent.session_id", "langfuse.session.id"),
    *("traceloop.association.properties.thread_id", "ai.telemetry.metadata.sessionId"),
)
_EMPTY = "its trace shows an agent, but no message and no call. Turn on the instrumentation's capture of content."


def runs_of_spans(value: Any) -> list[dict[str, Any]]:
    """The fields of each run among the spans in a JSON value. Raises `ValueError` if there is none."""
    try:
        spans = spans_in(value)
    except (*MALFORMED, OverflowError) as error:
        raise ValueError(f"holds a span that cannot be read ({error!r}). Export the trace as OTLP JSON") from None
    by_trace = defaultdict(list)
    for span in spans:
        by_trace[span.trace].append(span)
    groups = _grouped(_without_doubles(list(filter(None, map(read_trace, by_trace.values())))))
    runs = [_run(group, is_alone=len(groups) == 1) for group in groups]
    if all(run["error"] == _EMPTY for run in runs):
        raise ValueError(
            "holds spans, but no tool call or message was recognised in them. Trace the agent with "
            "OpenTelemetry GenAI or OpenInference instrumentation, and turn on its capture of content"
        )
    return runs


def _attribute(trace: Trace, keys: tuple[str, ...]) -> str | None:
    """The outermost value. A sub-agent may have a session of its own."""
    return next((str(value) for span in trace.spans if (value := first_of(span.attributes, keys))), None)


def _gist(messages: list[Message]) -> Hashable:
    """What a conversation that ends in these messages has in common with the prompt that continues it."""
    last = max((place for place, message in enumerate(messages) if message["role"] == "assistant"), default=None)
    if last is None:
        return None
    asked = tuple(message["content"] for message in messages[:last] if message["role"] == "user")
    call_ids = [call["id"] or call["function"]["name"] for call in messages[last].get("tool_calls", ())]
    return asked, call_ids[-1] if call_ids else (messages[last]["content"] or "").strip()


def _without_doubles(traces: list[Trace]) -> list[Trace]:
    """An instrumented client that knows nothing of the framework's trace starts one of its own for the same call."""
    inside: dict[Hashable, list[Span]] = defaultdict(list)
    for step in (step for trace in traces if len(trace.spans) > 1 for step in trace.steps if step.output):
        inside[_gist(step.prompt + step.output)].append(step.span)

    def is_double(step: Step) -> bool:
        twins = inside.get(_gist(step.prompt + step.output), ())
        return any(twin.start <= step.span.start and step.span.end <= twin.end for twin in twins)

    return [trace for trace in traces if not (len(trace.spans) == len(trace.steps) == 1 and is_double(trace.steps[0]))]


def _grouped(traces: list[Trace]) -> list[list[Trace]]:
    """Traces belong together by their session's id. Without one, a trace joins the one that its prompt continues."""
    groups: list[list[Trace]] = []
    sessions: dict[str, list[Trace]] = {}
    endings: dict[Hashable, list[list[Trace]]] = defaultdict(list)
    callers: dict[str, list[Trace]] = {}
    for trace in traces:
        steps = [step for step in trace.steps if not step.host]
        if session := _attribute(trace, _SESSIONS):
            group = sessions.setdefault(session, [])
        elif steps:
            continued = endings.get(_gist(steps[0].prompt))
            group = continued.pop() if continued else []
        else:
            group = next((callers[ran.call_id] for ran in trace.executions if ran.call_id in callers), [])
        if not group:
            groups.append(group)
        group.append(trace)
        if steps and steps[-1].output and (ending := _gist(steps[-1].prompt + steps[-1].output)):
            endings[ending].append(group)
            callers |= {call["id"]: group for call in steps[-1].output[-1].get("tool_calls", ()) if call["id"]}
    return groups


def _run(traces: list[Trace], *, is_alone: bool) -> dict[str, Any]:
    first = traces[0]
    messages = with_calls(dialogue(traces), [ran for trace in traces for ran in trace.executions])
    faults = (step.fault for trace in traces for step in trace.steps if step.fault)
    return {
        "id": None if is_alone else _attribute(first, _SESSIONS) or first.spans[0].trace.removeprefix("0x"),
        "case": next(filter(None, (_attribute(trace, ("goalpath.case",)) for trace in traces)), None),
        "started_at": iso_time(first.spans[0].start),
        "error": next(faults, None if messages else _EMPTY),
        "messages": with_sub_agents(messages),
    }
