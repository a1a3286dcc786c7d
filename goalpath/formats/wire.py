"""The interface of a wire protocol: how one HTTP request and its response become messages."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from goalpath.formats.sse import Event
from goalpath.schemas.run import Message


@dataclass(frozen=True, slots=True)
class WireRequest:
    path: str
    """Without the query string."""
    body: dict[str, Any]
    """Empty unless the body is a JSON object."""
    method: str = "POST"
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Exchange:
    """One request and its response, whatever the protocol."""

    sent: list[Message]
    """The messages in the request."""
    reply: list[Message]
    tools: Any = None
    """The request's tool definitions, as the provider spells them."""
    discovered_tools: Any = None
    """Definitions that the provider found, such as those of a hosted MCP server. Not every request has them."""
    continues: str | None = None
    """The id under which the server stores the messages that come before `sent`."""
    known_as: tuple[str, ...] = ()
    """The ids by which a later request may continue this one."""
    failed: bool = False
    finished: bool = True
    """The response itself says that it is complete. Not all servers do, so it matters only if the connection broke."""
    fetched: bool = False
    """The client only read what the server has stored, which may have been seen before."""
    record_if_failed: bool = False
    """The turn stays on the server even if the response failed, and its calls were made."""
    agent: str | None = None
    context: dict[str, Any] | None = None
    """Variables that the client sent with the request. They become the case's `runtime_context`."""


class WireProtocol(Protocol):
    """What a module for one protocol provides. `events` are the JSON objects in the response's body."""

    def recognises(self, request: WireRequest, events: list[Event]) -> bool:
        """Whether this is a chat in this protocol."""

    def read(self, request: WireRequest, events: list[Event]) -> Exchange:
        """The messages that were sent and received. May raise any of `messages.MALFORMED`.

        To find a stored response, cassettes call it without `events`.
        """
