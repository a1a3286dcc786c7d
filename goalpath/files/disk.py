"""Reading files as people save them, and writing them so that a crash loses nothing."""

import hashlib
import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from goalpath.schemas.errors import InputError
from goalpath.text.encoding import decode
from goalpath.text.json_text import parse_edited_json

StrPath = str | os.PathLike[str]

MAX_FILE_BYTES = 512 * 2**20
"""For files that are read whole. JSON Lines files of runs are read line by line and may be of any size."""

ORCHESTRATE_SIDE_FILES = (".metrics", ".analyze", ".metadata")
"""How the stems end of the files that Orchestrate's framework leaves beside its runs."""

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


def check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: is larger than {MAX_FILE_BYTES // 2**20} MiB. Split it into smaller files.")


def read_bytes(path: Path) -> bytes:
    with reading(path), path.open("rb") as stream:
        size = path.stat().st_size
        check_size(path, size)
        data = stream.read(size or MAX_FILE_BYTES + 1)  # A pipe reports a size of zero.
        check_size(path, len(data))
        return data


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


def read_json(path: Path) -> Any:
    """Read a JSON file that people edit. A duplicate key is refused."""
    return parse_edited_json(read_text(path), str(path))


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    """A UTF-8 stream whose content replaces `path` only if the block ends without an error."""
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


def format_json(value: Any) -> str:
    """The text of a JSON file as goalpath writes it."""
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def write_json(path: Path, value: Any) -> None:
    write_text(path, format_json(value))


@contextmanager
def changing_folder(folder: Path) -> Iterator[None]:
    """Turn the system's refusal to change `folder` into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror}). Choose another folder.") from None


@contextmanager
def lock_folder(folder: Path, lock: str, when_taken: str) -> Iterator[None]:
    """Create `folder` and lock the file `lock` in it. If another process has it, the error says `when_taken`."""
    from filelock import FileLock, Timeout

    with changing_folder(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            acquired = FileLock(folder / lock, timeout=0).acquire()
        except Timeout:
            raise InputError(f"{folder}: {when_taken}") from None
    with acquired:
        yield


def safe_name(name: str) -> str:
    """A file stem that stays inside its folder on any system. Names that differ stay different."""
    plain = re.sub(r"[^\w.@+=, ()-]+", "-", name).strip(". -")
    plain = plain.encode()[:150].decode(errors="ignore")
    # Orchestrate's framework skips a case whose file ends in `agent.json`.
    is_reserved = plain.endswith(("agent", *ORCHESTRATE_SIDE_FILES)) or _DEVICE_NAMES.match(plain)
    if plain and plain == name and not is_reserved:
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{plain.replace('.', '-') or 'unnamed'}-{digest}"
