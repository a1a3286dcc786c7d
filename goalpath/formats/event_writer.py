"""Writes events as a response body again, in the framing that `sse.parse_events` took off."""

import base64
import json
import struct
import zlib
from collections.abc import Sequence
from typing import Any, Literal

from goalpath.formats.aws_event_stream import is_event_stream
from goalpath.formats.sse import DONE, Event

Framing = Literal["json", "array", "lines", "sse", "aws", "aws-chunks"]

CONTENT_TYPES: dict[Framing, str] = {
    "json": "application/json",
    "array": "application/json",
    "lines": "application/x-ndjson",
    "sse": "text/event-stream",
    "aws": "application/vnd.amazon.eventstream",
    "aws-chunks": "application/vnd.amazon.eventstream",
}


def detect_framing(body: bytes, events: Sequence[Event]) -> Framing:
    if is_event_stream(body):
        return "aws-chunks" if b":event-type\x07\x00\x05chunk" in body[:200] else "aws"
    start = body[:100].lstrip(b"\xef\xbb\xbf \r\n\t")[:1]
    if start == b"{":
        return "json" if len(events) == 1 else "lines"
    return "array" if start == b"[" else "sse"


def format_events(events: Sequence[Event], framing: Framing) -> bytes:
    match framing:
        case "array":
            return _dump(events)
        case "sse":
            return b"".join(map(_format_sse, events))
        case "aws":
            return b"".join(_format_frame(kind, _dump(payload)) for event in events for kind, payload in event.items())
        case "aws-chunks":
            chunks = ({"bytes": base64.b64encode(_dump(event)).decode()} for event in events)
            return b"".join(_format_frame("chunk", _dump(chunk)) for chunk in chunks)
    return b"".join(_dump(event) + b"\n" for event in events)


def _format_sse(event: Event) -> bytes:
    """Anthropic's clients go by the event's name, which every provider that sends one repeats in the data."""
    name = event.get("type") or event.get("event_type")
    data = b"[DONE]" if event == DONE else _dump(event)
    return (f"event: {name}\n".encode() if name else b"") + b"data: " + data + b"\n\n"


def _format_frame(kind: str, payload: bytes) -> bytes:
    """Two lengths, their checksum, the headers, the payload, and a checksum of it all."""
    named = ((":event-type", kind), (":content-type", "application/json"), (":message-type", "event"))
    headers = b"".join(b"%c%b\x07%b%b" % (len(k), k.encode(), len(v).to_bytes(2), v.encode()) for k, v in named)
    frame = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame += zlib.crc32(frame).to_bytes(4) + headers + payload
    return frame + zlib.crc32(frame).to_bytes(4)


def _dump(value: Any) -> bytes:
    return json.dumps(value).encode()
