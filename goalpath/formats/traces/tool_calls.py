"""Joining the calls that models asked for to the spans that ran them and the results that later prompts repeat."""

from dataclasses import dataclass

from goalpath.formats.messages import logged_call, tool_result
from goalpath.formats.traces.attributes import ToolExecution
from goalpath.formats.traces.edits import find_edit
from goalpath.formats.traces.model_calls import TimedMessage, timed_message
from goalpath.formats.traces.spans import parse_if_json
from goalpath.schemas.run import Message, ToolCall


@dataclass(slots=True, eq=False)
class _JoinedCall:
    sent: ToolCall
    request: TimedMessage
    execution: ToolExecution | None = None
    prompt_result: TimedMessage | None = None
    """The result as a later prompt repeats it."""

    @property
    def tool(self) -> str:
        return self.sent["function"]["name"]


def join_calls(entries: list[TimedMessage], executions: list[ToolExecution]) -> list[Message]:
    """The run's messages in order of time, with one call and at most one result for each use of a tool."""
    kept: list[TimedMessage] = []
    calls: list[_JoinedCall] = []
    unexecuted: list[_JoinedCall] = []
    unanswered: list[_JoinedCall] = []
    events: list[tuple[int, TimedMessage | ToolExecution]] = [(entry.time, entry) for entry in entries]
    events += [(execution.span.start, execution) for execution in executions]
    for _, event in sorted(events, key=lambda pair: pair[0]):
        if isinstance(event, ToolExecution):
            if call := _match_execution(event, unexecuted):
                unexecuted.remove(call)
            else:
                calls.append(call := _add_unrequested(event, kept, calls))
                unanswered.append(call)
            call.execution = event
        elif event.message["role"] != "tool":
            kept.append(event)
            requested = [_JoinedCall(sent.copy(), event) for sent in event.message.get("tool_calls", ())]
            if requested:
                event.message["tool_calls"] = [call.sent for call in requested]
            calls += requested
            unexecuted += requested
            unanswered += requested
        elif call := _match_result(event, unanswered):
            call.prompt_result = event
            unanswered.remove(call)
            kept.append(event)
    late = _complete_calls(calls)
    ordered = [entry for own in kept for entry in (own, *late.get(own, ()))]
    return [entry.message for entry in sorted(ordered, key=lambda entry: entry.time)]


def _first_of_last_message(calls: list[_JoinedCall]) -> _JoinedCall | None:
    """The first call of the last message."""
    return next((call for call in calls if call.request is calls[-1].request), None)


def _match_execution(execution: ToolExecution, unexecuted: list[_JoinedCall]) -> _JoinedCall | None:
    """Match by id, else by name and arguments. On a coarse clock, a result may precede the start of its span."""
    by_id = [call for call in unexecuted if execution.call_id and call.sent["id"] == execution.call_id]
    named = [
        call
        for call in unexecuted
        if call.tool == execution.tool and not (call.prompt_result and call.prompt_result.time < execution.span.start)
    ]
    named = [call for call in named if call.request.container is execution.container] or named
    named = [call for call in named if call.prompt_result] or named
    alike = [call for call in named if _has_same_arguments(call.sent, execution)]
    return _first_of_last_message([call for call in by_id if call in named] or by_id or alike or named)


def _has_same_arguments(sent: ToolCall, execution: ToolExecution) -> bool:
    arguments = parse_if_json(sent["function"]["arguments"])
    return bool(
        arguments == execution.arguments
        or (isinstance(arguments, dict) and [*arguments.values()] == [execution.arguments])
    )


def _match_result(prompt_result: TimedMessage, unanswered: list[_JoinedCall]) -> _JoinedCall | None:
    own = [call for call in unanswered if call.request.container is prompt_result.container]
    call_id, name = prompt_result.message.get("tool_call_id"), prompt_result.message.get("name")
    by_id = [
        call for call in own if call_id and call_id in (call.sent["id"], call.execution and call.execution.call_id)
    ]
    return _first_of_last_message(by_id or [call for call in own if name in (None, call.tool)])


def _add_unrequested(execution: ToolExecution, kept: list[TimedMessage], calls: list[_JoinedCall]) -> _JoinedCall:
    """A call that no model's output shows. Those that overlap in time were sent together."""
    sent = logged_call(execution.tool, None, execution.call_id)
    last = calls[-1] if calls else None
    if (
        last
        and last.execution
        and last.execution.container is execution.container
        and last.execution.span.start <= execution.span.start < last.execution.span.end
    ):
        last.request.message["tool_calls"].append(sent)
        return _JoinedCall(sent, last.request)
    # An agent that acts by writing code or `Action: search` wrote that text for its framework.
    before = next((entry.message for entry in reversed(kept) if entry.container is execution.container), None)
    if before and before["role"] == "assistant" and execution.tool in (before["content"] or ""):
        before["internal"] = True
    message: Message = {"role": "assistant", "content": None, "tool_calls": [sent]}
    kept.append(request := timed_message(execution.span.start, message, execution.container, execution.agent))
    return _JoinedCall(sent, request)


def _complete_calls(calls: list[_JoinedCall]) -> dict[TimedMessage, list[TimedMessage]]:
    """Give each call an id of its own, its arguments from whichever span has them, and its result.

    Returns the results that no prompt repeats, by the message that contains their call.
    """
    late: dict[TimedMessage, list[TimedMessage]] = {}
    taken = {""}
    for number, call in enumerate(calls, 1):
        sent, execution, prompt_result = call.sent, call.execution, call.prompt_result
        if sent["id"] in taken:
            sent["id"] = f"{sent['id'] or 'call'}-{number}"
        taken.add(sent["id"])
        if execution and sent.get("arguments_unknown") and isinstance(execution.arguments, dict):
            sent["function"] = logged_call(call.tool, execution.arguments, None)["function"]
            del sent["arguments_unknown"]
        elif execution and (edited := find_edit(sent, execution)):
            sent["function"] = edited
        failed = bool((execution and execution.failed) or (prompt_result and prompt_result.message.get("is_error")))
        texts = (
            execution and execution.result,
            prompt_result and prompt_result.message["content"],
            execution and execution.span.error,
        )
        text = next((text for text in texts if isinstance(text, str) and text), "")
        answer = tool_result(text, sent["id"], name=call.tool, is_error=failed)
        if agent := call.request.message.get("agent"):
            answer["agent"] = agent
        if prompt_result:
            prompt_result.message = answer
            if execution:
                prompt_result.time = max(call.request.time, min(prompt_result.time, execution.span.end))
        elif execution and (failed or execution.result is not None):
            late.setdefault(call.request, []).append(TimedMessage(execution.span.end, answer, execution.container))
    return late
