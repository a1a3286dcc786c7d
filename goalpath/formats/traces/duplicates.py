"""Spans that two instrumentations wrote for one event, such as a framework's and its model client's."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import TypeVar

from goalpath.formats.traces.attributes import ModelCall, ToolExecution
from goalpath.formats.traces.spans import Span
from goalpath.formats.traces.tree import identify_source
from goalpath.schemas.run import Message
from goalpath.text.values import parse

Event = TypeVar("Event", ModelCall, ToolExecution)


def merge_model_calls(calls: list[ModelCall]) -> list[ModelCall]:
    return _merge(calls, is_same_request, _combine_model_calls)


def merge_executions(executions: list[ToolExecution]) -> list[ToolExecution]:
    return _merge(executions, _is_same_execution, _combine_executions)


def is_same_request(one: ModelCall, other: ModelCall) -> bool:
    """Whether they overlap in time and agree in all that both recorded."""
    asked = [[message["content"] for message in call.prompt if message["role"] == "user"] for call in (one, other)]
    said = [_summarize(call.output) for call in (one, other)]
    compared = [first == second for first, second in (asked, said) if first and second]
    return _overlap(one.span, other.span) and bool(compared) and all(compared)


def _merge(
    events: list[Event], is_same: Callable[[Event, Event], bool], combine: Callable[[Event, Event], Event]
) -> list[Event]:
    """One instrumentation has one span for an event, so its equal spans are separate events that ran in parallel."""
    merged: list[Event] = []
    sources: dict[int, set[Hashable]] = defaultdict(set)
    running: list[int] = []
    for event in events:
        source = identify_source(event.span)
        running = [place for place in running if merged[place].span.end >= event.span.start]
        equal = (place for place in running if source not in sources[place] and is_same(merged[place], event))
        if (place := next(equal, None)) is None:
            running.append(place := len(merged))
            merged.append(event)
        else:
            merged[place] = combine(merged[place], event)
        sources[place].add(source)
    return merged


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end


def _summarize(output: list[Message]) -> list[object]:
    """The calls, else the text. Ids are left out, since one instrumentation may lack them."""
    functions = [call["function"] for message in output for call in message.get("tool_calls", ())]
    calls: list[object] = [(function["name"], parse(function["arguments"])) for function in functions]
    return calls or [(message["content"] or "").strip() for message in output]


def _combine_model_calls(outer: ModelCall, inner: ModelCall) -> ModelCall:
    """The inner one is nearer to the provider, and has the calls' ids. Either may know the agent."""
    return replace(
        outer,
        prompt=inner.prompt or outer.prompt,
        output=inner.output or outer.output,
        container=outer.container or inner.container,
        agent=outer.agent or inner.agent,
        error=outer.error and inner.error,
    )


def _is_same_execution(one: ToolExecution, other: ToolExecution) -> bool:
    if one.tool != other.tool or not _overlap(one.span, other.span):
        return False
    if one.call_id and other.call_id:
        return one.call_id == other.call_id
    both_known = isinstance(one.arguments, dict) and isinstance(other.arguments, dict)
    return not both_known or one.arguments == other.arguments


def _combine_executions(outer: ToolExecution, inner: ToolExecution) -> ToolExecution:
    return replace(
        outer,
        call_id=outer.call_id or inner.call_id,
        arguments=inner.arguments if isinstance(inner.arguments, dict) else outer.arguments,
        result=inner.result if outer.result is None else outer.result,
        failed=outer.failed or inner.failed,
    )
