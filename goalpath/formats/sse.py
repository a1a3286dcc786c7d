"""The JSON values in an HTTP body: server-sent events, JSON Lines, one JSON array, one document, or AWS frames."""

import codecs
from typing import Any

from goalpath.formats.aws_event_stream import is_event_stream, parse_event_stream
from goalpath.schemas.errors import InputError
from goalpath.text.json_text import parse_json

Event = dict[str, Any]

DONE: Event = {"done": True}
"""Represents the `[DONE]` with which some streams end."""


def parse_events(body: bytes) -> list[Event]:
    """The JSON objects in a whole body, so that it does not matter where the network split it.

    A last event that was cut short is left out. A broken one elsewhere raises `ValueError`.
    """
    if is_event_stream(body):
        return list(parse_event_stream(body))
    body = body.removeprefix(codecs.BOM_UTF8).strip()
    if not body.startswith((b"{", b"[")):
        return _parse_events(_split_events(body))
    try:
        value = parse_json(body, "")
    except InputError:
        return _parse_events(body.splitlines())
    return [event for event in (value if isinstance(value, list) else [value]) if isinstance(event, dict)]


def _split_events(body: bytes) -> list[bytes]:
    payloads = []
    data: list[bytes] = []
    # Bytes, unlike text, are split only at CR and LF, and not at U+2028 inside a string.
    for line in (*body.splitlines(), b""):
        if line[:5] == b"data:":
            data.append(line[5:].strip())
        elif data and not line:
            payloads.append(b"\n".join(data))
            data = []
    return payloads


def _parse_events(payloads: list[bytes]) -> list[Event]:
    events = []
    for number, payload in enumerate(payloads, 1):
        if payload.startswith(b"{"):
            try:
                events.append(parse_json(payload, ""))
            except InputError:
                if b"\n" in payload:  # Some servers leave out the blank line between events.
                    events += _parse_events(payload.splitlines())
                elif number < len(payloads):
                    raise ValueError(f"event {number} is not JSON") from None
        elif payload == b"[DONE]":
            events.append(DONE)
    return events
