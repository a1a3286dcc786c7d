"""The binary framing in which Bedrock streams JSON events."""

import base64
import re
import struct
from collections.abc import Iterator
from typing import Any

from goalpath.text.json_text import parse_json

_PRELUDE = struct.Struct(">II4x")
"""A frame's length, the length of its headers, and a checksum."""
_CHECKSUM_BYTES = 4
_EVENT_TYPE = re.compile(rb":event-type\x07(..)", re.DOTALL)


def is_event_stream(body: bytes) -> bool:
    """A frame opens with its length, whose first byte is zero. No text does."""
    return body.startswith(b"\0") and body.startswith(b":", _PRELUDE.size + 1)


def parse_event_stream(body: bytes) -> Iterator[dict[str, Any]]:
    """Each event as `{type: payload}`, and an exception as `{"error": True}`. A frame that was cut is left out."""
    start = 0
    while start + _PRELUDE.size <= len(body):
        length, header_length = _PRELUDE.unpack_from(body, start)
        headers, end = start + _PRELUDE.size, start + length
        if length < _PRELUDE.size + header_length + _CHECKSUM_BYTES:
            raise ValueError("a frame is shorter than its parts")
        if end > len(body):
            return
        if found := _EVENT_TYPE.search(body, headers, headers + header_length):
            kind = body[found.end() : found.end() + int.from_bytes(found[1])].decode()
            payload = parse_json(body[headers + header_length : end - _CHECKSUM_BYTES], "")
            # InvokeModel wraps the events of the model's own protocol.
            yield parse_json(base64.b64decode(payload["bytes"]), "") if kind == "chunk" else {kind: payload}
        else:
            yield {"error": True}
        start = end
