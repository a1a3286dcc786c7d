"""What the modules for wire protocols share."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from goalpath.formats.sse import Event
from goalpath.schemas.run import Message, ToolCall


@dataclass(frozen=True, slots=True)
class Request:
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
    reply: list[Message]
    tools: Any = None
    """The request's tool definitions, as the provider spells them."""
    continues: str | None = None
    """The id under which the server holds the messages that come before `sent`."""
    known_as: tuple[str, ...] = ()
    """The ids by which a later request may continue this one."""
    failed: bool = False
    finished: bool = True
    """The response itself says that it is whole. Not all servers do, so this matters only if the connection broke."""
    fetched: bool = False
    """The client only read what the server holds, which may have been seen before."""
    kept: bool = False
    """The turn stays in the server's thread even if it failed, and its calls were made."""
    agent: str | None = None
    context: dict[str, Any] | None = None


class Wire(Protocol):
    """A module for one protocol."""

    def recognises(self, request: Request, events: list[Event]) -> bool: ...

    def read(self, request: Request, events: list[Event]) -> Exchange:
        """May raise any of `MALFORMED`."""


MALFORMED = (ValueError, LookupError, TypeError, AttributeError)
"""What JSON of an unexpected shape raises."""


def said(text: str | None, calls: Sequence[ToolCall] = ()) -> list[Message]:
    """The assistant's message, or none if it would be empty. Reasoning that leads the text is left out."""
    if text and text.lstrip().startswith("<think>"):
        text = text.partition("</think>")[2].lstrip()
    message: Message = {"role": "assistant", "content": text if text and not text.isspace() else None}
    if calls:
        message["tool_calls"] = list(calls)
    return [message] if calls or message["content"] else []


def result(content: str | None, call_id: Any, *, name: str | None = None, is_error: bool = False) -> Message:
    message: Message = {"role": "tool", "content": content or "", "tool_call_id": str(call_id or "")}
    if name:
        message["name"] = name
    if is_error:
        message["is_error"] = True
    return message


def system(text: str | None) -> list[Message]:
    return [{"role": "system", "content": text}] if text else []


def is_json(text: str) -> bool:
    if not text:
        return False
    if not text:
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
