"""The proxy's copy of one request and its response."""

import io
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import brotli  # type: ignore[import-untyped]
import zstandard

from goalpath.formats.wire import WireRequest

MAX_BODY_BYTES = 64 * 2**20
_CHUNK_BYTES = 2**20


class UnreadableBody(Exception):
    """The message completes the words "a body that"."""


class BodyCopy:
    """A copy of an HTTP body, limited in size both as sent and once decompressed."""

    def __init__(self, encoding: str = "") -> None:
        self._encoding = encoding
        self._chunks: list[bytes] = []
        self._size = 0

    def add(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if self._size <= MAX_BODY_BYTES:
            self._chunks.append(chunk)
        else:
            self._chunks.clear()

    def decode(self) -> bytes:
        """The decompressed body. Of a stream that was cut short, as much as can be read."""
        if self._size > MAX_BODY_BYTES:
            raise UnreadableBody(f"is larger than {MAX_BODY_BYTES // 2**20} MiB")
        data = b"".join(self._chunks)
        for name in reversed(self._encoding.lower().replace(",", " ").split()):
            if data and name != "identity":
                data = _decompress(data, name)
        return data


ParsedRequest = tuple[WireRequest, Callable[[str], str]]
"""A request, and the function that removes its credentials from a text."""


@dataclass(slots=True, repr=False)
class Traffic:
    """Filled in as the bytes pass. It contains credentials, and is never stored."""

    method: str
    path: str
    query: str
    headers: Mapping[str, str]
    request: BodyCopy
    response: BodyCopy = field(default_factory=BodyCopy)
    status: int = 0
    interruption: str | None = "the client hung up, or the recording ended"
    """Why the response is incomplete."""
    parsed_request: ParsedRequest | None = None
    observed: bool = False
    replayed: bool = False
    """The response came from a cassette."""
    started: float = field(default_factory=time.time)

    @property
    def has_error_status(self) -> bool:
        return self.status >= 300


def _decompress(data: bytes, name: str) -> bytes:
    if name not in _DECOMPRESSORS:
        raise UnreadableBody(f"has a Content-Encoding other than {', '.join(_DECOMPRESSORS)}")
    whole = io.BytesIO()
    try:
        for piece in _DECOMPRESSORS[name](data):
            whole.write(piece)
            if whole.tell() > MAX_BODY_BYTES:
                raise UnreadableBody(f"expands to more than {MAX_BODY_BYTES // 2**20} MiB")
    except (zlib.error, brotli.error, zstandard.ZstdError):
        raise UnreadableBody(f"is not the {name} that its header says") from None
    return whole.getvalue()


def _gunzip(data: bytes, window: int = 16 + zlib.MAX_WBITS) -> Iterator[bytes]:
    decoder = zlib.decompressobj(window)
    # In slices, since zlib copies all the input that it leaves unused.
    for start in range(0, len(data), 4096):
        rest = data[start : start + 4096]
        while rest:
            if decoder.eof:  # A stream may consist of several members.
                decoder = zlib.decompressobj(window)
            yield decoder.decompress(rest)
            rest = decoder.unused_data


def _inflate(data: bytes) -> Iterator[bytes]:
    has_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    return _gunzip(data, zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)


def _decompress_brotli(data: bytes) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    while piece := decoder.process(data, output_buffer_limit=_CHUNK_BYTES):
        yield piece
        data = b""


def _decompress_zstd(data: bytes) -> Iterator[bytes]:
    reader = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True)
    while piece := reader.read(_CHUNK_BYTES):
        yield piece


_DECOMPRESSORS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gunzip,
    "deflate": _inflate,
    "br": _decompress_brotli,
    "zstd": _decompress_zstd,
}
