"""The ledger's file: locked while in use, only ever appended to, and safe against a crash at any point."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from goalpath.schemas.errors import InputError, faults_of
from goalpath.schemas.files import parse_json, read_bytes, write_text
from goalpath.versions.entries import AnyEntry, Revision, Ruling
from goalpath.versions.history import History
from goalpath.versions.label_files import LabelFiles

LOCK_SECONDS = 120

_ENTRY: TypeAdapter[AnyEntry] = TypeAdapter(AnyEntry)
_FOR_GIT = {".gitignore": "*.lock\n*.pending\n", ".gitattributes": "*.jsonl merge=union\n"}


@dataclass(frozen=True)
class Ledger:
    """Valid inside `opened` only."""

    files: LabelFiles
    history: History

    def append(self, *entries: AnyEntry) -> None:
        with self.files.ledger.open("ab") as stream:
            stream.write(b"".join(map(_line, entries)))
            stream.flush()
            os.fsync(stream.fileno())
        for entry in entries:
            self.history.add(entry)

    def commit(self, entry: Revision | Ruling) -> None:
        """Make the next version. Without the marker, a crash before `publish` would look like an edit by hand."""
        for name, change in entry.changes.items():
            self.files.check(name, change.after, name)
        write_text(_marker(self.files), str(self.history.version + 1))
        self.append(entry)
        self.files.publish(entry.changes)
        _marker(self.files).unlink()


@contextmanager
def opened(files: LabelFiles) -> Iterator[Ledger]:
    """The ledger, locked and in step with the user's files. The first use makes version 1."""
    folder = files.ledger.parent
    try:
        folder.mkdir(exist_ok=True)
        with FileLock(files.ledger.with_suffix(".lock"), timeout=LOCK_SECONDS):
            if not files.ledger.exists():
                for name, text in _FOR_GIT.items():
                    write_text(folder / name, text)
                files.ledger.touch()
            _finish_last_line(files.ledger)
            ledger = Ledger(files, read_history(files.ledger))
            _finish_last_commit(ledger)
            _log_edits(ledger)
            yield ledger
    except Timeout:
        raise InputError(f"{files.ledger}: another goalpath has held it for {LOCK_SECONDS} s. Try again.") from None
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be written ({error.strerror}). The ledger is kept there, so audit a copy that you own."
        ) from None


def current_history(files: LabelFiles) -> History:
    """For reading only. It starts no ledger, and is empty if there is none."""
    if not files.ledger.exists():
        return History()
    if not all(os.access(path, os.W_OK) for path in (files.ledger, files.ledger.parent)):
        return read_history(files.ledger)
    with opened(files) as ledger:
        return ledger.history


def read_history(path: Path) -> History:
    history = History()
    for number, line in enumerate(read_bytes(path).split(b"\n"), 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        try:
            history.add(_ENTRY.validate_python(parse_json(line, where)))
        except (InputError, ValueError) as error:
            fault = faults_of(error)[0] if isinstance(error, ValidationError) else "It is damaged or out of place."
            raise InputError(f"{where}: is no ledger entry. {fault} Restore the file from git or a backup.") from None
    return history


def _line(entry: AnyEntry) -> bytes:
    data = entry.model_dump(exclude_defaults=True)
    head = {"format_version": entry.format_version, "type": entry.type, "at": entry.at}
    return json.dumps(head | data, ensure_ascii=False).encode(errors="replace") + b"\n"


def _marker(files: LabelFiles) -> Path:
    return files.ledger.with_suffix(".pending")


def _finish_last_line(path: Path) -> None:
    """Half a line is a write that a crash cut short, and that nobody was told had succeeded."""
    data = read_bytes(path)
    tail = data[data.rfind(b"\n") + 1 :]
    if not tail:
        return
    try:
        parse_json(tail, "")
    except InputError:
        os.truncate(path, len(data) - len(tail))
    else:
        with path.open("ab") as stream:
            stream.write(b"\n")


def _finish_last_commit(ledger: Ledger) -> None:
    marker, history = _marker(ledger.files), ledger.history
    if marker.exists():
        if marker.read_text() == str(history.version):
            ledger.files.publish(history.versions[-1].changes)
        marker.unlink()


def _log_edits(ledger: Ledger) -> None:
    files, history = ledger.files, ledger.history
    changes = files.edits(history)
    if changes and not history.versions:
        ledger.append(Revision(type="start", reason="The audit began.", columns=files.columns, changes=changes))
    elif changes or files.columns != history.columns:
        ledger.append(Revision(type="edit", reason="Edited outside the audit.", columns=files.columns, changes=changes))
