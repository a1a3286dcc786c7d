"""A Python function that takes the conversation as OpenAI messages and returns the new ones."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel, ValidationError

from goalpath.formats.langchain_messages import from_langchain
from goalpath.formats.logs import runs_in
from goalpath.formats.wire import said
from goalpath.schemas.errors import faults_of
from goalpath.schemas.run import Message, Run
from goalpath.simulator.agents.agent import Agent, AgentError, Conversation, Scene, Show
from goalpath.simulator.users_code import Raised, UsersCode, takes


@dataclass(frozen=True)
class FunctionAgent(Agent):
    function: Callable[..., Any]
    code: UsersCode

    @asynccontextmanager
    async def conversation(self, scene: Scene) -> AsyncIterator[Conversation]:
        history: list[Message] = []
        context = {"context": deepcopy(scene.context) or {}} if takes(self.function, "context") else {}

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
            new = _after(asked, messages_in(returned))
            history.extend([asked, *new])
            return new

        yield Conversation(send)


def messages_in(returned: Any) -> list[Message]:
    """The messages in a text, a message, a list of them or a state that holds one, in any format that goalpath reads."""
    if isinstance(returned, str):
        return said(returned)
    if isinstance(returned, dict) and "messages" in returned:
        returned = returned["messages"]
    items = list(returned) if isinstance(returned, list | tuple) else [returned]
    try:
        if odd := [item for item in items if not isinstance(item, dict | BaseModel)]:
            raise ValueError(f"{odd[0]!r:.60} is not a message")
        if any(hasattr(item, "lc_attributes") for item in items):
            return from_langchain(items)
        plain = [item if isinstance(item, dict) else item.model_dump(exclude_none=True) for item in items]
        # The round trip refuses, now, what could not be saved later.
        return Run.model_validate(Run(**runs_in({"messages": plain})[0]).model_dump(mode="json")).messages
    except (ValueError, TypeError) as error:
        fault = faults_of(error)[0] if isinstance(error, ValidationError) else str(error)
        raise AgentError(
            f"What the agent returned cannot be read: {fault.rstrip('.')}. Return the new messages as a list."
        ) from None


def _after(asked: Message, messages: list[Message]) -> list[Message]:
    """Many functions return the whole conversation, whose earlier calls must not count twice."""
    echoes = [place for place, message in enumerate(messages, 1) if message == asked]
    return messages[max(echoes, default=0) :]


def _drained(stream: Any, show: Show) -> list[Message]:
    return [message for item in stream for message in _shown(item, show)]


async def _drained_async(stream: Any, show: Show) -> list[Message]:
    return [message async for item in stream for message in _shown(item, show)]


def _shown(item: Any, show: Show) -> list[Message]:
    # Pieces of text are refused: each would count as a reply of its own, and none would hold all keywords.
    messages = messages_in([item] if isinstance(item, str) else item)
    for message in messages:
        show(message)
    return messages
