"""What the simulator needs from an agent."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from goalpath.schemas.run import Message

Show = Callable[[Message], None]
"""Told of a message while its turn is still going on. It may be called from any thread."""

Send = Callable[[str, Show], Awaitable[list[Message]]]
"""Gives the agent the user's next text, and returns all of the turn's messages, shown or not."""


class AgentError(Exception):
    """The agent crashed, could not be reached or sent something unreadable. The message is a verdict's reason."""


class OutOfSteps(AgentError):
    """The agent keeps calling tools and never answers. Unlike a crash, that can be judged."""


@dataclass(frozen=True)
class Upload:
    path: Path
    id: str
    content_type: str


@dataclass(frozen=True)
class Scene:
    """What a conversation starts from."""

    agent: str | None = None
    """Which of a server's agents is meant."""
    context: dict[str, Any] | None = None
    upload: Upload | None = None


@dataclass
class Conversation:
    send: Send
    blind: str | None = None
    """Why the agent's calls cannot be seen, for as long as that is so."""
    agent: str | None = None
    """The name that the server knows the agent by, once it has answered."""


class Agent(Protocol):
    @property
    def one_at_a_time(self) -> bool:
        """Whether conversations that overlap could not be told apart."""
        return False

    def conversation(self, scene: Scene) -> AbstractAsyncContextManager[Conversation]:
        """A new conversation, which knows nothing of any other. Opening it and sending raise `AgentError`."""
