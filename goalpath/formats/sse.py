"""The JSON values in an HTTP body: server-sent events, JSON Lines, one JSON array, or one document."""

import codecs
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from goalpath.schemas.errors import InputError
from goalpath.text.json_text import parse_json

Event = dict[str, Any]

DONE: Event = {"done": True}
"""Stands for the `[DONE]` with which some streams end."""


def events_in(body: bytes) -> list[Event]:
    """The JSON objects in a whole body, so the places at which the network cut it cannot matter.

    A last event that was cut short is left out. A broken one elsewhere raises `ValueError`.
    """
    body = body.removeprefix(codecs.BOM_UTF8).strip()
    if not body.startswith((b"{", b"[")):
        return _plain_events(body) or _parsed(list(_payloads(body)))
    try:
        value = parse_json(body, "")
    except InputError:
        return _parsed(body.splitlines())
    return [event for event in (value if isinstance(value, list) else [value]) if isinstance(event, dict)]


def _plain_events(body: bytes) -> list[Event] | None:
    """The usual stream, of nothing but one `data:` line for each event, is parsed in one go."""
    head = body.removesuffix(b"\n\ndata: [DONE]")
    payloads = head.removeprefix(b"data: ").split(b"\n\ndata: ")
    try:
        events = from_json(b"[%b]" % b",".join(payloads), cache_strings="keys")
    except ValueError:
        return None
    if len(events) != len(payloads) or set(map(type, events)) != {dict}:
        return None
    return events if head == body else [*events, DONE]


def _payloads(body: bytes) -> Iterator[bytes]:
    data: list[bytes] = []
    # Bytes, unlike text, are split only at CR and LF, and not at U+2028 inside a string.
    for line in body.splitlines():
        if line.startswith(b"data:"):
            data.append(line[5:].strip())
        elif not line and data:
            yield b"\n".join(data)
            data = []
    if data:
        yield b"\n".join(data)


def _parsed(payloads: list[bytes]) -> list[Event]:
    events = []
    for number, payload in enumerate(payloads, 1):
        if payload.startswith(b"{"):
            try:
                events.append(parse_json(payload, ""))
            except InputError:
                if b"\n" in payload:  # Some servers leave out the blank line between events.
                    events += _parsed(payload.splitlines())
                elif number < len(payloads):
                    raise ValueError(f"event {number} is not JSON") from None
        elif payload == b"[DONE]":
            events.append(DONE)
    return events
