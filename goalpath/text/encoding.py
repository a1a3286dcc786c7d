"""Turning bytes into text, in the encodings that people save files in."""

import codecs
import re
from contextlib import suppress

from goalpath.schemas.errors import InputError

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_ARCHIVE_SIGNATURES = (b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ")
_WORD = re.compile(rb"[^\x00-\x2f]+")
_NON_ASCII = re.compile(rb"[\x80-\xff]+")
_NON_LATIN_WORD = re.compile(rb"(?:([\x80-\xff])(?!\1)){4}")
"""Four non-ASCII bytes in a row, other than a row of bullets or dashes."""


def detect_unicode_encoding(head: bytes) -> str | None:
    """The encoding that the first bytes declare: by a byte-order mark, or by the zero bytes of UTF-16."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    if len(head) >= 2 and (head[0] == 0) != (head[1] == 0):
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return None


def decode(data: bytes, where: str) -> str:
    """Text from UTF-8, UTF-16, UTF-32, Windows-1252, Windows-1251, Shift-JIS or GB18030. Raises `InputError`."""
    if data.startswith(_ARCHIVE_SIGNATURES):
        raise InputError(f"{where}: is compressed, not text. Unpack it first.")
    declared = detect_unicode_encoding(data)
    try:
        return data.decode(declared or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    if not declared and (guessed := _guess_encoding(data)) and not _is_partly_utf8(data, guessed):
        with suppress(UnicodeDecodeError):
            return data.decode(guessed)
    raise InputError(f"{where}: line {line} is not text in one encoding that goalpath reads. Save the file as UTF-8.")


def _guess_encoding(data: bytes) -> str | None:
    import chardet

    # Left to itself, chardet takes a lone accent for Cyrillic, and lets many English words outvote a few Russian ones.
    sample, candidates = data, ["cp1252", "utf-16-le", "utf-16-be"]
    if b"\0" not in data and _NON_LATIN_WORD.search(data):
        sample = b" ".join(word for word in _WORD.findall(data) if not word.isascii())
        candidates = ["cp1252", "cp1251", "cp932", "gb18030"]
    return chardet.detect(sample, max_bytes=len(sample), include_encodings=candidates, compat_names=False)["encoding"]


def _is_partly_utf8(data: bytes, guessed: str) -> bool:
    """Legacy encodings accept nearly any bytes, so they would garble the UTF-8 part of a file that mixes two."""
    stretches = _NON_ASCII.findall(data)
    valid = sum(len(stretch) for stretch in stretches if stretch.decode("utf-8", "ignore").encode() == stretch)
    # In Cyrillic and East Asian encodings, a short word is now and then valid UTF-8 by chance.
    return valid > (0 if guessed == "cp1252" else sum(map(len, stretches)) / 5)
