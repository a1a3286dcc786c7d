"""The file of exchanges, one JSON line each. Its keys are a stored format, and keep their names.

Lines are only appended. The one exception is a line with a value that later turns out to be a secret.
"""

import logging
import os
import sqlite3
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, NoExtraKeysModel
from goalpath.schemas.errors import InputError, describe_faults
from goalpath.schemas.run import Message
from goalpath.schemas.tool import Tool
from goalpath.schemas.usage import ModelUsage

_LINE_START = b'{"format_version":'

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class EntryKeys:
    """The digests by which a later request's history finds an entry. `fingerprints` computes them."""

    exact: str
    """`plain`, the call ids and the system prompt."""
    plain: str
    """The history, and the reply's text or else its first call."""
    asked: str
    """The history alone."""
    turn: str
    """The last user message and the reply, for a history that was shortened."""
    reply: str | None = None
    """The reply alone, if it is unlikely to recur."""
    verbatim: str | None = None
    """`exact`, the text beside calls and the reply's other calls, if there are any."""


class Entry(NoExtraKeysModel):
    """One exchange, without the messages that are already in the entries it continues."""

    format_version: FormatVersion
    number: int
    started: float
    ended: float
    after: int | None = None
    """The entry that this one continues."""
    system: list[Message] = []
    """Only if it changed."""
    echo: Message | None = None
    """The earlier reply's calls as the client sent them back, with the ids that the results have."""
    history_opens_with_reply: bool = False
    """The request's history had nothing before the reply that it continues."""
    sent: list[Message] = []
    reply: list[Message] = []
    failed: str | None = None
    keys: EntryKeys | None = None
    known_as: tuple[str, ...] = ()
    """The response, conversation or thread ids by which a later request may continue this one."""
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
    usage: ModelUsage | None = None
    redacted: bool = False

    @property
    def agent_key(self) -> str:
        """What tells agents apart. Tools come first, since a system prompt may contain the time or the user's name."""
        return self.toolset or self.prompt


def open_index(schema: str) -> sqlite3.Connection:
    """A temporary database that spills to disk. The caller must keep two threads from using it at once."""
    database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    database.executescript(f"PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-1024; {schema}")
    database.execute("BEGIN")  # Never committed: nothing here has to last, and commits are slow.
    return database


class Journal:
    """A folder's `journal.jsonl`. One thread appends while others read."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "journal.jsonl"
        self.last = 0
        """The number of the newest entry."""
        self.replaced: set[int] = set()
        """The numbers of the entries that were replaced since the journal was opened."""
        self._lock = threading.Lock()
        self._positions = open_index("CREATE TABLE positions (number INTEGER PRIMARY KEY, start, length)")
        self._ends_mid_line = False
        self._file = open(self.path, "a+b", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600))  # noqa: SIM115
        try:
            self._scan()
        except BaseException:
            self.close()
            raise

    def _scan(self) -> None:
        start = 0
        with self.path.open("rb") as lines:
            for line_number, line in enumerate(lines, 1):
                self._ends_mid_line = not line.endswith(b"\n")
                try:
                    self._store_position(Entry.model_validate_json(line), start, len(line))
                except ValidationError as error:
                    if any(f["loc"] == ("format_version",) and f["type"] == "value_error" for f in error.errors()):
                        raise InputError(f"{self.path}: {describe_faults(error)[0]}") from None
                    if line.strip():
                        _log.warning("%s: line %d is incomplete or damaged, and was skipped.", self.path, line_number)
                start += len(line)
            lines.seek(0)
            if not self.last and not _LINE_START.startswith(lines.read(len(_LINE_START)).partition(b"\n")[0]):
                raise InputError(f"{self.path}: is not a goalpath journal. Move it, or choose another folder.")

    def append(self, **fields: Any) -> Entry:
        """Raises `OSError`. The line is handed to the system at once, so it survives a crash of this process."""
        entry = Entry(format_version=FORMAT_VERSION, number=self.last + 1, **fields)
        self._write(entry)
        return entry

    def replace(self, entry: Entry) -> None:
        """Append a new version of an entry, then blank out the old line. Of two lines, readers take the later."""
        with self._lock:
            start, length = self._get_position(entry.number) or (0, 0)
        self._write(entry)
        self.replaced.add(entry.number)
        with self.path.open("r+b") as file:
            file.seek(start)
            blank = b"\n".join(b" " * len(part) for part in file.read(length).split(b"\n"))
            file.seek(start)
            file.write(blank)

    def _write(self, entry: Entry) -> None:
        line = b"\n" * self._ends_mid_line + entry.model_dump_json(exclude_defaults=True).encode() + b"\n"
        with self._lock:
            start, rest, self._ends_mid_line = self._file.seek(0, os.SEEK_END), line, True
            while rest:
                rest = rest[self._file.write(rest) :]
            self._ends_mid_line = False
            self._store_position(entry, start, len(line))

    def _get_position(self, number: int | None) -> tuple[int, int] | None:
        query = "SELECT start, length FROM positions WHERE number = ?"
        return cast(tuple[int, int] | None, self._positions.execute(query, (number,)).fetchone())

    def _store_position(self, entry: Entry, start: int, length: int) -> None:
        self._positions.execute("INSERT OR REPLACE INTO positions VALUES (?, ?, ?)", (entry.number, start, length))
        self.last = max(self.last, entry.number)

    def read(self, number: int | None) -> Entry | None:
        with self._lock:
            position = self._get_position(number)
            if position is None:
                return None
            self._file.seek(position[0])
            line = self._file.read(position[1])
        try:
            return Entry.model_validate_json(line)
        except ValidationError:
            raise InputError(f"{self.path}: was changed during the recording. Start record again.") from None

    def read_after(self, number: int) -> Iterator[Entry]:
        """The entries after `number`, up to the one that is the newest now."""
        return filter(None, map(self.read, range(number + 1, self.last + 1)))

    def read_chain(self, number: int | None, limit: int = sys.maxsize) -> list[Entry]:
        """An entry and the latest of those that it continues, oldest first."""
        entries: list[Entry] = []
        while len(entries) < limit and (entry := self.read(number)):
            entries.append(entry)
            number = entry.after if entry.after and entry.after < entry.number else None
        return entries[::-1]

    def close(self) -> None:
        self._file.close()
        self._positions.close()
