"""A Python function that takes the conversation as OpenAI messages and returns the new ones."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

from goalpath.formats.messages import MALFORMED, assistant_messages
from goalpath.schemas.run import Message
from goalpath.simulator.agents.framework_turn import explain_crash
from goalpath.simulator.agents.interface import Agent, AgentError, AgentSession, OnMessage, SessionOptions
from goalpath.simulator.live_messages import from_python_objects
from goalpath.simulator.user_code import UserCodeError, UserCodeRunner, has_parameter, shorten_error

_EXAMPLE = (
    '[{"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "get_order", "arguments": "{}"}}]}, '
    '{"role": "tool", "tool_call_id": "1", "content": "shipped"}, {"role": "assistant", "content": "It has shipped."}]'
)


@dataclass(frozen=True)
class FunctionAgent(Agent):
    function: Callable[..., Any]
    code: UserCodeRunner
    may_escape_replay = True

    @asynccontextmanager
    async def open_session(self, options: SessionOptions) -> AsyncIterator[AgentSession]:
        function = self.function
        if has_parameter(function, "context"):
            function = partial(function, context=deepcopy(options.context or {}))
        yield _FunctionSession(function, self.code)


class _FunctionSession(AgentSession):
    def __init__(self, function: Callable[..., Any], code: UserCodeRunner) -> None:
        self._function = function
        self._code = code
        self._history: list[Message] = []

    async def send(self, text: str, on_message: OnMessage) -> list[Message]:
        request: Message = {"role": "user", "content": text}
        try:
            returned = await self._code.call(partial(self._function, deepcopy([*self._history, request])))
            if isinstance(returned, Iterator | AsyncIterator):
                collect = _collect if isinstance(returned, Iterator) else _collect_async
                returned = await self._code.call(partial(collect, returned, on_message))
        except UserCodeError as error:
            raise explain_crash(error) from None
        answer = (
            assistant_messages(returned) if isinstance(returned, str) else _drop_history(_convert(returned), request)
        )
        self._history += [request, *answer]
        return answer


def _convert(returned: Any) -> list[Message]:
    try:
        return from_python_objects(returned)
    except MALFORMED as error:
        reason = error if isinstance(error, ValueError) else "a message has a part of the wrong type"
        raise AgentError(
            f"What the agent returned cannot be read: {reason}. It returned {shorten_error(repr(returned))}. "
            f"Return the reply as text, or a list of the new messages, such as {_EXAMPLE}"
        ) from None


def _drop_history(messages: list[Message], request: Message) -> list[Message]:
    """Keep what follows `request`. Many functions return the whole conversation, whose calls must not count twice."""
    ends = [end for end, message in enumerate(messages, 1) if message.items() >= request.items()]
    return messages[max(ends, default=0) :]


def _collect(stream: Any, on_message: OnMessage) -> list[Message]:
    return [message for item in stream for message in _forward(item, on_message)]


async def _collect_async(stream: Any, on_message: OnMessage) -> list[Message]:
    return [message async for item in stream for message in _forward(item, on_message)]


def _forward(item: Any, on_message: OnMessage) -> list[Message]:
    # Text fragments are refused: each would count as a reply of its own, and none would contain all keywords.
    messages = _convert(item)
    for message in messages:
        on_message(message)
    return messages
