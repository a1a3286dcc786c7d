"""`.saved.sqlite`: what the recorder wrote to a folder, so that it can tell its own files from a person's."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from goalpath.distill.writer import UNKNOWN, Fingerprint
from goalpath.masking.placeholders import placeholder_for
from goalpath.recorder.fingerprints import digest
from goalpath.schemas.base import FORMAT_VERSION
from goalpath.schemas.errors import InputError
from goalpath.schemas.tool import Tool

_SCHEMA = f"""
PRAGMA synchronous=OFF; PRAGMA journal_mode=TRUNCATE; PRAGMA cache_size=-512; PRAGMA secure_delete=ON;
PRAGMA user_version={FORMAT_VERSION};
CREATE TABLE IF NOT EXISTS saved (run, started, name, last, told, hashes, at, PRIMARY KEY (run, started));
CREATE TABLE IF NOT EXISTS tools (digest PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS removed (run, started, placeholder, length, PRIMARY KEY (run, started, placeholder));
"""
_RUN_PREFIX = "run:"


class SavedRun(NamedTuple):
    """A row of the table `saved`, in the order of its columns."""

    run: int
    started: float
    """When the run's entry started. It keeps the numbers of a new journal apart from those of a deleted one."""
    name: str
    """Empty if the run has no files of its own."""
    last: int
    """The last entry that has been dealt with. 0 while the files are being written."""
    has_model_story: bool
    hashes: str
    """See `format_hashes`. While the files are being written, both the old and the new ones count as the recorder's."""
    saved_at: float

    @property
    def fingerprints(self) -> list[Fingerprint]:
        """What the files may be if nobody has touched them. Rows of earlier releases have no hash of the run."""
        words = self.hashes.split()
        runs = [word.removeprefix(_RUN_PREFIX) for word in words if word.startswith(_RUN_PREFIX)] or [UNKNOWN]
        cases = [word for word in words if not word.startswith(_RUN_PREFIX)] or ["None"]
        return [Fingerprint(*(None if one == "None" else one for one in pair)) for pair in product(cases, runs)]


def format_hashes(*fingerprints: Fingerprint) -> str:
    return " ".join(f"{fingerprint.case} {_RUN_PREFIX}{fingerprint.run}" for fingerprint in fingerprints)


class SaveLog:
    def __init__(self, folder: Path) -> None:
        path = folder / ".saved.sqlite"
        try:
            self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            if self._database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise InputError(f"{path}: was written by a later goalpath. Upgrade goalpath.")
            self._database.executescript(_SCHEMA)
        except sqlite3.Error as error:
            raise InputError(f"{path}: cannot be used ({error}). Make room, or record into another folder.") from None

    def get(self, run: int, started: float) -> SavedRun | None:
        row = self._database.execute("SELECT * FROM saved WHERE run = ? AND started = ?", (run, started)).fetchone()
        return SavedRun(*row) if row else None

    def list_saved(self, since: float = 0) -> Iterator[SavedRun]:
        return map(SavedRun._make, self._database.execute("SELECT * FROM saved WHERE at >= ? ORDER BY run", (since,)))

    def next_number(self) -> int:
        return int(self._database.execute("SELECT coalesce(max(rowid), 0) + 1 FROM saved").fetchone()[0])

    def put(self, saved: SavedRun) -> None:
        self._database.execute(
            """INSERT INTO saved VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
            ON CONFLICT (run, started) DO UPDATE SET name = ?3, last = ?4, told = ?5, hashes = ?6, at = ?7""",
            saved,
        )

    def remove(self, saved: SavedRun) -> None:
        self._database.execute("DELETE FROM saved WHERE run = ? AND started = ?", (saved.run, saved.started))

    def add_removed(self, saved: SavedRun, values: Iterable[str]) -> None:
        """Remember that a person took these values out of the run's case."""
        rows = [(saved.run, saved.started, placeholder_for(value), len(value)) for value in values]
        self._database.executemany("INSERT OR IGNORE INTO removed VALUES (?, ?, ?, ?)", rows)

    def get_removed(self, saved: SavedRun) -> dict[str, int]:
        """The length of each such value, by its placeholder."""
        query = "SELECT placeholder, length FROM removed WHERE run = ? AND started = ?"
        return dict(self._database.execute(query, (saved.run, saved.started)))

    def add_tools(self, tools: Iterable[Tool]) -> None:
        """Remember that these definitions came from recorded traffic."""
        self._database.executemany("INSERT OR IGNORE INTO tools VALUES (?)", [(_digest_tool(tool),) for tool in tools])

    def has_tool(self, tool: Tool) -> bool:
        return bool(self._database.execute("SELECT 1 FROM tools WHERE digest = ?", (_digest_tool(tool),)).fetchone())

    def close(self) -> None:
        self._database.close()


def _digest_tool(tool: Tool) -> str:
    """Without the effect, which people are invited to add."""
    return digest(json.dumps([tool.name, tool.description, tool.parameters, tool.returns], sort_keys=True))
