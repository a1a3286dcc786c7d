"""Joining the calls that models asked for to the spans that ran them and the results that prompts brought back."""

from dataclasses import dataclass

from goalpath.formats.part_messages import logged_call
from goalpath.formats.traces.dialogue import Entry, entry
from goalpath.formats.traces.executions import Execution
from goalpath.formats.traces.spans import parsed
from goalpath.formats.wire import result
from goalpath.schemas.run import Message, ToolCall


@dataclass(slots=True, eq=False)
class _Call:
    sent: ToolCall
    asked: Entry
    ran: Execution | None = None
    echo: Entry | None = None
    """The result as a later prompt holds it."""

    @property
    def tool(self) -> str:
        return self.sent["function"]["name"]


def with_calls(entries: list[Entry], executions: list[Execution]) -> list[Message]:
    """The run's messages in order of time, with one call and at most one result for each use of a tool."""
    kept: list[Entry] = []
    calls: list[_Call] = []
    unrun: list[_Call] = []
    waiting: list[_Call] = []
    events: list[tuple[int, Entry | Execution]] = [(found.time, found) for found in entries]
    events += [(ran.span.start, ran) for ran in executions]
    for _, event in sorted(events, key=lambda pair: pair[0]):
        if isinstance(event, Execution):
            if call := _requested(event, unrun):
                unrun.remove(call)
            else:
                calls.append(call := _unrequested(event, kept, calls))
                waiting.append(call)
            call.ran = event
        elif event.message["role"] != "tool":
            kept.append(event)
            asked = [_Call(sent.copy(), event) for sent in event.message.get("tool_calls", ())]
            if asked:
                event.message["tool_calls"] = [call.sent for call in asked]
            calls += asked
            unrun += asked
            waiting += asked
        elif call := _answered(event, waiting):
            call.echo = event
            waiting.remove(call)
            kept.append(event)
    late = _complete(calls)
    ordered = [found for own in kept for found in (own, *late.get(own, ()))]
    return [found.message for found in sorted(ordered, key=lambda found: found.time)]


def _latest(calls: list[_Call]) -> _Call | None:
    """The first call of the last message."""
    return next((call for call in calls if call.asked is calls[-1].asked), None)


def _requested(ran: Execution, unrun: list[_Call]) -> _Call | None:
    """By id, else by name and arguments. On a coarse clock, a call's result may be back by the time its span starts."""
    by_id = [call for call in unrun if ran.call_id and call.sent["id"] == ran.call_id]
    named = [call for call in unrun if call.tool == ran.tool and not (call.echo and call.echo.time < ran.span.start)]
    named = [call for call in named if call.asked.host is ran.host] or named
    named = [call for call in named if call.echo] or named
    alike = [call for call in named if _is_given(call.sent, ran)]
    return _latest([call for call in by_id if call in named] or by_id or alike or named)


def _is_given(sent: ToolCall, ran: Execution) -> bool:
    arguments = parsed(sent["function"]["arguments"])
    return bool(arguments == ran.given or (isinstance(arguments, dict) and [*arguments.values()] == [ran.given]))


def _answered(echo: Entry, waiting: list[_Call]) -> _Call | None:
    own = [call for call in waiting if call.asked.host is echo.host]
    call_id, name = echo.message.get("tool_call_id"), echo.message.get("name")
    by_id = [call for call in own if call_id and call_id in (call.sent["id"], call.ran and call.ran.call_id)]
    return _latest(by_id or [call for call in own if name in (None, call.tool)])


def _unrequested(ran: Execution, kept: list[Entry], calls: list[_Call]) -> _Call:
    """A call that no model's output shows. Those that overlap in time were sent together."""
    sent = logged_call(ran.tool, None, ran.call_id)
    last = calls[-1] if calls else None
    if last and last.ran and last.ran.host is ran.host and last.ran.span.start <= ran.span.start < last.ran.span.end:
        last.asked.message["tool_calls"].append(sent)
        return _Call(sent, last.asked)
    # An agent that acts by writing code or `Action: search` wrote that text for its framework.
    before = next((found.message for found in reversed(kept) if found.host is ran.host), None)
    if before and before["role"] == "assistant" and ran.tool in (before["content"] or ""):
        before["internal"] = True
    message: Message = {"role": "assistant", "content": None, "tool_calls": [sent]}
    kept.append(asked := entry(ran.span.start, message, ran.host, ran.agent))
    return _Call(sent, asked)


def _complete(calls: list[_Call]) -> dict[Entry, list[Entry]]:
    """Give each call an id of its own, its arguments from whichever span has them, and its result.

    Returns the results that no prompt brought back, by the message that holds their call.
    """
    late: dict[Entry, list[Entry]] = {}
    taken = {""}
    for number, call in enumerate(calls, 1):
        sent, ran, echo = call.sent, call.ran, call.echo
        if sent["id"] in taken:
            sent["id"] = f"{sent['id'] or 'call'}-{number}"
        taken.add(sent["id"])
        if ran and sent.get("arguments_unknown") and isinstance(ran.given, dict):
            sent["function"] = logged_call(call.tool, ran.given, None)["function"]
            del sent["arguments_unknown"]
        failed = bool((ran and ran.failed) or (echo and echo.message.get("is_error")))
        texts = (ran and ran.result, echo and echo.message["content"], ran and ran.span.error)
        text = next((text for text in texts if isinstance(text, str) and text), "")
        answer = result(text, sent["id"], name=call.tool, is_error=failed)
        if agent := call.asked.message.get("agent"):
            answer["agent"] = agent
        if echo:
            echo.message = answer
            echo.time = max(call.asked.time, min(echo.time, ran.span.end)) if ran else echo.time
        elif ran and (failed or ran.result is not None):
            late.setdefault(call.asked, []).append(Entry(ran.span.end, answer, ran.host))
    return late
