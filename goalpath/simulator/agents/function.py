"""A Python function that takes the conversation as OpenAI messages and returns the new ones."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

from goalpath.formats.wire import said
from goalpath.schemas.run import Message
from goalpath.simulator.agents.agent import Agent, AgentError, Conversation, Scene, Show
from goalpath.simulator.live_messages import messages_in
from goalpath.simulator.users_code import Raised, UsersCode, takes


@dataclass(frozen=True)
class FunctionAgent(Agent):
    function: Callable[..., Any]
    code: UsersCode

    @asynccontextmanager
    async def conversation(self, scene: Scene) -> AsyncIterator[Conversation]:
        history: list[Message] = []
        context = {"context": deepcopy(scene.context or {})} if takes(self.function, "context") else {}

        async def send(text: str, show: Show) -> list[Message]:
            asked: Message = {"role": "user", "content": text}
            try:
                returned = await self.code.call(partial(self.function, deepcopy([*history, asked]), **context))
                if isinstance(returned, Iterator | AsyncIterator):
                    drain = _drained if isinstance(returned, Iterator) else _drained_async
                    returned = await self.code.call(partial(drain, returned, show))
            except Raised as raised:
                if isinstance(raised.cause, AgentError):
                    raise raised.cause from None
                raise AgentError(f"The agent crashed: {raised}.") from None
            new = said(returned) if isinstance(returned, str) else _after(asked, _read(returned))
            history.extend([asked, *new])
            return new

        yield Conversation(send)


def _read(returned: Any) -> list[Message]:
    try:
        return messages_in(returned)
    except ValueError as error:
        raise AgentError(
            f"What the agent returned cannot be read: {error}. Return a list of the new messages."
        ) from None


def _after(asked: Message, messages: list[Message]) -> list[Message]:
    """Many functions return the whole conversation, whose earlier calls must not count twice."""
    echoes = [place for place, message in enumerate(messages, 1) if message.items() >= asked.items()]
    return messages[max(echoes, default=0) :]


def _drained(stream: Any, show: Show) -> list[Message]:
    return [message for item in stream for message in _shown(item, show)]


async def _drained_async(stream: Any, show: Show) -> list[Message]:
    return [message async for item in stream for message in _shown(item, show)]


def _shown(item: Any, show: Show) -> list[Message]:
    # Pieces of text are refused: each would count as a reply of its own, and none would hold all keywords.
    messages = _read(item)
    for message in messages:
        show(message)
    return messages
