"""The append-only file of exchanges, one JSON line each."""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from goalpath.recorder.scratch import scratch_database
from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, Frozen
from goalpath.schemas.errors import InputError, faults_of
from goalpath.schemas.run import Message
from goalpath.schemas.tool import Tool

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class Keys:
    """Digests by which a later request's history finds an entry. See `likeness`."""

    exact: str
    plain: str
    asked: str
    turn: str
    reply: str | None = None


class Entry(Frozen):
    """One exchange, without what the entries that it continues already hold."""

    format_version: FormatVersion
    number: int
    started: float
    ended: float
    after: int | None = None
    """The entry that this one continues."""
    system: list[Message] = []
    """Only where it changed."""
    echo: Message | None = None
    """The earlier reply's calls as the client sent them back, with the ids that the results have."""
    sent: list[Message] = []
    reply: list[Message] = []
    failed: str | None = None
    keys: Keys | None = None
    known_as: tuple[str, ...] = ()
    session: str | None = None
    trace: str | None = None
    """This and `session` are digests, as no header is stored."""
    prompt: str = ""
    """A digest of the system prompt."""
    toolset: str = ""
    """A digest of the names of the tools on offer."""
    tools: list[Tool] = []
    """Only the first time that this list is seen."""
    agent: str | None = None
    context: dict[str, Any] | None = None
    redacted: bool = False


class Journal:
    """One thread appends while others read."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "journal.jsonl"
        self.last = 0
        """The number of the newest entry."""
        self._lock = threading.Lock()
        self._places = scratch_database("CREATE TABLE places (number INTEGER PRIMARY KEY, start, length)")
        self._torn = False
        self._file = open(self.path, "a+b", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600))  # noqa: SIM115
        try:
            self._scan()
        except BaseException:
            self.close()
            raise

    def _scan(self) -> None:
        start = 0
        with self.path.open("rb") as lines:
            for place, line in enumerate(lines, 1):
                self._torn = not line.endswith(b"\n")
                try:
                    self._note(Entry.model_validate_json(line), start, len(line))
                except ValidationError as error:
                    if any(f["loc"] == ("format_version",) and f["type"] == "value_error" for f in error.errors()):
                        raise InputError(f"{self.path}: {faults_of(error)[0]}") from None
                    if line.strip():
                        _log.warning("%s: line %d is incomplete or damaged, and was passed over.", self.path, place)
                start += len(line)

    def append(self, **fields: Any) -> Entry:
        """Raises `OSError`. The line is handed to the system at once, so it outlasts this process."""
        entry = Entry(format_version=FORMAT_VERSION, number=self.last + 1, **fields)
        line = b"\n" * self._torn + entry.model_dump_json(exclude_defaults=True).encode() + b"\n"
        with self._lock:
            start, rest, self._torn = self._file.seek(0, os.SEEK_END), line, True
            while rest:
                rest = rest[self._file.write(rest) :]
            self._torn = False
            self._note(entry, start, len(line))
        return entry

    def _note(self, entry: Entry, start: int, length: int) -> None:
        self._places.execute("INSERT OR REPLACE INTO places VALUES (?, ?, ?)", (entry.number, start, length))
        self.last = max(self.last, entry.number)

    def get(self, number: int | None) -> Entry | None:
        with self._lock:
            place = self._places.execute("SELECT start, length FROM places WHERE number = ?", (number,)).fetchone()
            if place is None:
                return None
            self._file.seek(place[0])
            line = self._file.read(place[1])
        try:
            return Entry.model_validate_json(line)
        except ValidationError:
            raise InputError(f"{self.path}: was changed during the recording. Start record again.") from None

    def since(self, number: int) -> Iterator[Entry]:
        """The entries after `number`, up to the one that is the newest now."""
        return filter(None, map(self.get, range(number + 1, self.last + 1)))

    def chain(self, number: int | None, limit: int = sys.maxsize) -> list[Entry]:
        """An entry and the latest of those that it continues, oldest first."""
        entries: list[Entry] = []
        while len(entries) < limit and (entry := self.get(number)):
            entries.append(entry)
            number = entry.after if entry.after and entry.after < entry.number else None
        return entries[::-1]

    def close(self) -> None:
        self._file.close()
        self._places.close()
