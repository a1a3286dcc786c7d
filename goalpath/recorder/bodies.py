"""Our copy of an HTTP body, which is limited in size both as it is sent and once it is decompressed."""

import io
import zlib
from collections.abc import Callable, Iterator

import brotli  # type: ignore[import-untyped]
import zstandard

MAX_BYTES = 64 * 2**20
_STEP = 2**20


class Unreadable(Exception):
    """The message completes the words "a body that"."""


class Body:
    def __init__(self, encoding: str = "") -> None:
        self._encoding = encoding
        self._chunks: list[bytes] = []
        self._size = 0

    def add(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if self._size <= MAX_BYTES:
            self._chunks.append(chunk)
        else:
            self._chunks.clear()

    def decoded(self) -> bytes:
        """What was sent, or as much as can be had of a compressed stream that was cut short."""
        if self._size > MAX_BYTES:
            raise Unreadable(f"is larger than {MAX_BYTES // 2**20} MiB")
        data = b"".join(self._chunks)
        for name in reversed(self._encoding.lower().replace(",", " ").split()):
            if data and name != "identity":
                data = _expanded(data, name)
        return data


def _expanded(data: bytes, name: str) -> bytes:
    if name not in _DECODERS:
        raise Unreadable(f"has a Content-Encoding other than {', '.join(_DECODERS)}")
    whole = io.BytesIO()
    try:
        for piece in _DECODERS[name](data):
            whole.write(piece)
            if whole.tell() > MAX_BYTES:
                raise Unreadable(f"expands to more than {MAX_BYTES // 2**20} MiB")
    except (zlib.error, brotli.error, zstandard.ZstdError):
        raise Unreadable(f"is not the {name} that its header says") from None
    return whole.getvalue()


def _inflate(data: bytes, window: int = 16 + zlib.MAX_WBITS) -> Iterator[bytes]:
    decoder = zlib.decompressobj(window)
    # In slices, since zlib copies all the input that it leaves unused.
    for start in range(0, len(data), 4096):
        rest = data[start : start + 4096]
        while rest:
            if decoder.eof:  # A stream may consist of several members.
                decoder = zlib.decompressobj(window)
            yield decoder.decompress(rest)
            rest = decoder.unused_data


def _deflate(data: bytes) -> Iterator[bytes]:
    has_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    return _inflate(data, zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)


def _brotli(data: bytes) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    while piece := decoder.process(data, output_buffer_limit=_STEP):
        yield piece
        data = b""


def _zstd(data: bytes) -> Iterator[bytes]:
    reader = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True)
    while piece := reader.read(_STEP):
        yield piece


_DECODERS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _inflate,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
