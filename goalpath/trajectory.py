"""A run as a sequence of calls and replies, each call paired with its result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Message, ToolCall
from goalpath.text.json_text import parse_json
from goalpath.text.records import parse_records
from goalpath.text.values import parse

_UNPARSED: Any = object()
# Some chat templates open the tag themselves, and a reply that is cut off never closes it.
_REASONING = re.compile(r"<(think(?:ing)?)>.*?(?:</\1>|\Z)\s*|\A(?:(?!<think).)*?</think>\s*", re.DOTALL)


@dataclass(slots=True, eq=False)
class Call:
    tool: str
    message: int
    position: int
    """Its position among the calls of its message."""
    sent: ToolCall
    result: str | None = None
    result_message: int | None = None
    is_error: bool = False
    """The protocol's error flag. `tools.failures` also looks at the result."""
    is_delegation: bool = False
    """A sub-agent answered it, whose own calls are in the run."""
    _arguments: dict[str, Any] | None = _UNPARSED
    _value: Any = _UNPARSED
    _data: Any = _UNPARSED

    @property
    def answered_at(self) -> int:
        """The message of the result, or of the call if there is none."""
        return self.result_message or self.message

    @property
    def raw_arguments(self) -> str:
        return self.sent["function"]["arguments"]

    @property
    def arguments_unknown(self) -> bool:
        return self.sent.get("arguments_unknown", False)

    @property
    def arguments(self) -> dict[str, Any] | None:
        """None if they are not a JSON object."""
        if self._arguments is _UNPARSED:
            try:
                value = parse_json(self.raw_arguments or "null", "")
            except InputError:
                value = ""
            value = parse(value) if isinstance(value, str) else {} if value is None else value
            self._arguments = value if isinstance(value, dict) else None
        return self._arguments

    @property
    def value(self) -> Any:
        """The result, parsed where it can be."""
        if self._value is _UNPARSED:
            self._value = None if self.result is None else parse(self.result)
        return self._value

    @property
    def data(self) -> Any:
        """`value`, with a table or labelled lines read as records. Paths in a case refer to `value`, not to this."""
        if self._data is _UNPARSED:
            self._data = parse_records(self.value) if isinstance(self.value, str) else self.value
        return self._data


@dataclass(slots=True, eq=False)
class Reply:
    """Text or a widget that the agent sent to the user."""

    message: int
    text: str
    interaction: dict[str, Any] | None = None


Event = Call | Reply


def timeline(messages: Sequence[Message]) -> list[Event]:
    """The calls and replies in order. Those of one message are simultaneous."""
    events: list[Event] = []
    waiting: dict[str, list[Call]] = {}
    unmatched: list[int] = []
    has_sub_agents = False
    for index, message in enumerate(messages):
        role = message["role"]
        if role == "assistant":
            text = message["content"] or ""
            text = _REASONING.sub("", text) if "<" in text and "think" in text else text
            if message.get("internal"):
                has_sub_agents = True
            elif "interaction" in message:
                events.append(Reply(index, text, message["interaction"]))
            elif text and not text.isspace():
                events.append(Reply(index, text))
            if "tool_calls" in message:
                for position, sent in enumerate(message["tool_calls"]):
                    call = Call(sent["function"]["name"], index, position, sent)
                    events.append(call)
                    waiting.setdefault(sent["id"], []).append(call)
        elif role == "tool":
            call_id = message.get("tool_call_id")
            if call_id and (calls := waiting.get(call_id)):
                _attach_result(calls, calls, message, index)
            else:
                unmatched.append(index)
    if unmatched:
        _attach_unmatched_results(unmatched, waiting, messages)
    for event in events if has_sub_agents else ():
        if isinstance(event, Call):
            event.is_delegation = _is_delegation(event, messages)
    return events


def list_calls(messages: Sequence[Message]) -> list[Call]:
    """The calls in order, each with its result."""
    return [event for event in timeline(messages) if isinstance(event, Call)]


def _is_delegation(call: Call, messages: Sequence[Message]) -> bool:
    """A sub-agent's messages come just before the result that it returned."""
    earlier = (messages[index] for index in reversed(range(call.message + 1, call.answered_at)))
    last = next((message for message in earlier if message["role"] != "tool"), None)
    return bool(last and last.get("internal") and last.get("agent") != messages[call.message].get("agent"))


def _attach_result(choices: list[Call], waiting: list[Call], result: Message, index: int) -> None:
    """Give a result to the first call of the latest message among `choices`, as far as its name allows."""
    call = choices[0]
    if len(choices) > 1:
        named = [call for call in choices if call.tool == result.get("name")] or choices
        call = min(named, key=lambda call: (-call.message, call.position))
    waiting.remove(call)
    call.result = result["content"] or ""
    call.result_message = index if index > call.message else call.message
    call.is_error = result.get("is_error", False)


def _attach_unmatched_results(
    unmatched: list[int], waiting: dict[str, list[Call]], messages: Sequence[Message]
) -> None:
    """Match results that come before their call by id, and those with an empty, missing or changed id by position."""
    unanswered = sorted((call for calls in waiting.values() for call in calls), key=lambda call: call.message)
    by_position = []
    for index in unmatched:
        call_id = messages[index].get("tool_call_id")
        if call_id and (calls := waiting.get(call_id)):
            _attach_result(calls[:1], calls, messages[index], index)
        else:
            by_position.append(index)
    upcoming = [call for call in reversed(unanswered) if call.result_message is None]
    earlier: list[Call] = []
    for index in by_position:
        while upcoming and upcoming[-1].message < index:
            earlier.append(upcoming.pop())
        if earlier:
            _attach_result(earlier, earlier, messages[index], index)
