"""Messages as lines for a person to read."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from goalpath.schemas.run import Message
from goalpath.text.values import parse, shown
from goalpath.tools.failures import failed

_WIDTH = 300


class Entry(NamedTuple):
    kind: Literal["user", "agent", "call", "result", "failed"]
    text: str


def entries_of(message: Message) -> Iterator[Entry]:
    if message["role"] == "tool":
        text = " ".join((message["content"] or "").split())
        went_wrong = failed(message["content"], is_error=message.get("is_error", False))
        yield Entry("failed" if went_wrong else "result", text if len(text) <= _WIDTH else f"{text[: _WIDTH - 1]}…")
    elif text := seen_in(message):
        yield Entry("user" if message["role"] == "user" else "agent", text)
    for call in message.get("tool_calls", ()):
        arguments = parse(call["function"]["arguments"])
        if isinstance(arguments, dict):
            arguments = ", ".join(f"{key}={shown(value)}" for key, value in arguments.items())
        yield Entry("call", f"{call['function']['name']}({arguments})")


def seen_in(message: Message) -> str:
    """What the user wrote or was shown in a message."""
    if message["role"] not in ("user", "assistant") or message.get("internal"):
        return ""
    widget = shown(message["interaction"], 1000) if "interaction" in message else None
    return "\n".join(filter(None, (message["content"], widget))).strip()
