"""Turning bytes into text, in the encodings that people save files in."""

import re
from contextlib import suppress

from goalpath.schemas.errors import InputError

_ARCHIVE_SIGNATURES = (b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ")
_WORD = re.compile(rb"[^\x00-\x2f]+")
_NON_ASCII = re.compile(rb"[\x80-\xff]+")
_NON_LATIN_WORD = re.compile(rb"(?<![A-Za-z])(?:([\x80-\xff])(?!\1)){3}|\x83")
"""Three non-ASCII bytes in a row that are not the end of a Latin word or a row of bullets, or Shift-JIS katakana."""


def is_utf16_or_32(data: bytes) -> bool:
    """Going by the first bytes. A line feed is more than one byte in these."""
    return data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in data[:2]


def decode(data: bytes, where: str) -> str:
    """Text from UTF-8, UTF-16, UTF-32, Windows-1252, Windows-1251, Shift-JIS or GB18030. Raises `InputError`."""
    if data.startswith(_ARCHIVE_SIGNATURES):
        raise InputError(f"{where}: is compressed, not text. Unpack it first.")
    line = 1
    try:
        if not is_utf16_or_32(data):
            return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line += data.count(b"\n", 0, error.start)
    if (encoding := _detect_encoding(data)) and not _is_partly_utf8(data, encoding):
        with suppress(UnicodeDecodeError):
            return data.decode(encoding)
    raise InputError(f"{where}: line {line} is not text in one encoding that goalpath reads. Save the file as UTF-8.")


def _detect_encoding(data: bytes) -> str | None:
    import chardet

    # Left to itself, chardet takes a lone accent for Cyrillic, and lets many English words outvote a few Russian ones.
    candidates = ["cp1252", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
    if b"\0" not in data and not is_utf16_or_32(data) and _NON_LATIN_WORD.search(data):
        data = b" ".join(word for word in _WORD.findall(data) if not word.isascii())
        candidates = ["cp1252", "utf-8-sig", "cp1251", "cp932", "gb18030"]
    return chardet.detect(data, max_bytes=len(data), include_encodings=candidates, compat_names=False)["encoding"]


def _is_partly_utf8(data: bytes, encoding: str) -> bool:
    """Legacy encodings accept nearly any bytes, so they would garble the UTF-8 part of a file that mixes two."""
    stretches = [] if encoding.startswith("utf") else _NON_ASCII.findall(data)
    valid = [stretch for stretch in stretches if stretch.decode("utf-8", "ignore").encode() == stretch]
    # Some text is valid UTF-8 by chance: an accent before a closing quotation mark, or a short word in another script.
    if encoding == "cp1252":
        return any(len(stretch) > 3 or stretch[0] in b"\xc2\xc3\xc4\xc5\xe2" for stretch in valid)
    return sum(map(len, valid)) > sum(map(len, stretches)) / 5
