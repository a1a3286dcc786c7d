"""What the simulator needs from an agent. Every kind of agent implements `Agent` and `AgentSession`."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from goalpath.schemas.run import Message

OnMessage = Callable[[Message], None]
"""Receives a message while its turn is still in progress. It may be called from any thread."""

MissingResult = Literal["executed", "not_executed", "unknown"]
"""What it means when one of an agent's calls has no result at the end of the conversation."""


class AgentError(Exception):
    """The agent crashed, timed out, could not be reached or sent something unreadable."""


class StepLimitError(AgentError):
    """The agent keeps calling tools and never answers. Unlike a crash, that can be judged."""


@dataclass(frozen=True)
class FileUpload:
    path: Path
    id: str
    content_type: str


@dataclass(frozen=True)
class SessionOptions:
    """What a conversation starts with."""

    agent_name: str | None = None
    """Which of a server's agents to talk to."""
    context: dict[str, Any] | None = None
    upload: FileUpload | None = None
    recorded_prompt: str | None = None
    """The system prompt of the runs that are replayed, for a model that was given none."""


class AgentSession(Protocol):
    """The agent's side of one conversation. The attributes may change as the session learns about the agent."""

    missing_result: MissingResult = "unknown"
    hidden_calls_reason: str | None = None
    """Why the agent's calls cannot be seen, if they cannot."""
    agent_name: str | None = None
    """The server's name for the agent, if it has one."""

    async def send(self, text: str, on_message: OnMessage) -> list[Message]:
        """Send the user's text and return all messages of the answer, also those passed to `on_message` on the way.

        Raises `AgentError`. A session that asks a model itself calls `spending.check_budget` before each request, and
        `spending.note_usage` after it.
        """


class Agent(Protocol):
    may_escape_replay: bool = False
    """Whether the agent's own code could run a tool where goalpath does not intercept it."""

    @property
    def allows_overlap(self) -> bool:
        """Whether several sessions may be open at once."""
        return True

    def open_session(self, options: SessionOptions) -> AbstractAsyncContextManager[AgentSession]:
        """Start a conversation that shares nothing with any other. Raises `AgentError`."""
