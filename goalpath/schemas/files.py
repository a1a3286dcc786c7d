"""Reading text as people save it, and writing it so that a crash loses nothing."""

import codecs
import hashlib
import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import pydantic_core

from goalpath.schemas.errors import InputError

StrPath = str | os.PathLike[str]

MAX_FILE_BYTES = 512 * 2**20
"""For files that are read whole. JSON Lines files of runs are read line by line and may be of any size."""
MAX_NESTING = 100

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_ARCHIVE_MARKS = (b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ")
_DEVICE_NAMES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the system's refusal to read `path` into an `InputError`."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file or folder. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path and its permissions.") from None


def too_large(path: Path) -> InputError:
    return InputError(f"{path}: is larger than {MAX_FILE_BYTES // 2**20} MiB. Split it into smaller files.")


def read_bytes(path: Path) -> bytes:
    with reading(path), path.open("rb") as stream:
        size = path.stat().st_size
        # A pipe has no size to go by.
        if size > MAX_FILE_BYTES or len(data := stream.read(size or MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
            raise too_large(path)
        return data


def encoding_of(head: bytes) -> str | None:
    """The encoding that a file's first bytes give away: by a byte-order mark, or by the zeros of UTF-16."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if len(head) >= 2 and (head[0] == 0) != (head[1] == 0):
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return None


def decode(data: bytes, where: str) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    if data.startswith(_ARCHIVE_MARKS):
        raise InputError(f"{where}: is compressed, not text. Unpack it first.")
    marked = encoding_of(data)
    try:
        return data.decode(marked or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    # Windows-1252 accepts nearly any bytes, so it would garble a file that is UTF-8 in other places.
    if not marked and data.decode("utf-8", "ignore").isascii():
        try:
            return data.decode("cp1252")
        except UnicodeDecodeError:
            pass
    raise InputError(f"{where}: line {line} is not text in one encoding that goalpath reads. Save the file as UTF-8.")


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


def parse_json(text: str | bytes, where: str) -> Any:
    """The value of a JSON text, or an `InputError` that starts with `where` and gives the line and column."""
    try:
        return pydantic_core.from_json(text, cache_strings="keys")
    except (ValueError, TypeError):
        # The slower parser also reads half an emoji, as cut-off logs hold, and words its errors better.
        return _parse_slowly(decode(text, where) if isinstance(text, bytes) else text, where)


def _parse_slowly(text: str, where: str, **hooks: Any) -> Any:
    if not text.strip():
        raise InputError(f"{where}: is empty. Fill it or remove it.")
    try:
        return _mended(json.loads(text, **hooks), MAX_NESTING)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}" if "\n" in text.strip() else f"column {error.colno}"
        raise InputError(f"{where}: is not valid JSON at {place} ({error.msg}). Correct it there.") from None
    except RecursionError:
        raise InputError(f"{where}: is nested more than {MAX_NESTING} levels deep. Flatten it.") from None
    except ValueError as error:
        raise InputError(f"{where}: {str(error).split(';')[0]}. Correct it.") from None


def _mended(value: Any, levels: int) -> Any:
    """`value` with each lone surrogate, which no file or terminal can take, replaced by U+FFFD."""
    if levels < 0:
        raise RecursionError
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, list):
        return [_mended(item, levels - 1) for item in value]
    if isinstance(value, dict):
        return {_mended(key, levels): _mended(item, levels - 1) for key, item in value.items()}
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"the key {key!r} stands twice in one object, so one of its values would be lost")
        result[key] = value
    return result


def read_json(path: Path) -> Any:
    """A JSON file that people edit. A repeated key is refused."""
    return _parse_slowly(read_text(path), str(path), object_pairs_hook=_without_repeats)


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    """A UTF-8 stream whose content takes the place of `path` when the block ends well, and not otherwise."""
    scratch = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with scratch.open("w", encoding="utf-8", errors="replace", newline="") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Make room or choose another folder.") from None


def write_text(path: Path, text: str) -> None:
    with writing(path) as stream:
        stream.write(text)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def safe_name(name: str) -> str:
    """A file stem that stays inside its folder on any system. Names that differ stay different."""
    plain = re.sub(r"[^\w.@+=, ()-]+", "-", name).strip(". -")
    plain = plain.encode()[:150].decode(errors="ignore")
    # A dataset folder passes over files that end in `agent.json`.
    if plain == name and plain and not plain.endswith("agent") and not _DEVICE_NAMES.match(plain):
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{plain.replace('.', '-') or 'unnamed'}-{digest}"
