"""What the recorder has saved in a folder, so that it can tell its own files from those that a person has edited."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from goalpath.schemas.base import FORMAT_VERSION
from goalpath.schemas.errors import InputError

_SCHEMA = f"""
PRAGMA synchronous=OFF; PRAGMA journal_mode=TRUNCATE; PRAGMA cache_size=-512; PRAGMA user_version={FORMAT_VERSION};
CREATE TABLE IF NOT EXISTS saved (run, started, name, last, told, hashes, at, PRIMARY KEY (run, started));
"""


class Saved(NamedTuple):
    run: int
    started: float
    """Of the run's entry. With it, a new journal's numbers are not taken for those of a deleted one."""
    name: str
    last: int
    """The entry up to which the files are complete."""
    told: bool
    """A model wrote the story."""
    hashes: str
    """Of the case as it was written. While a write is under way, also of the one before."""
    at: float


class Ledger:
    def __init__(self, folder: Path) -> None:
        path = folder / ".saved.sqlite"
        try:
            self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            if self._database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise InputError(f"{path}: was written by a later goalpath. Upgrade goalpath.")
            self._database.executescript(_SCHEMA)
        except sqlite3.Error as error:
            raise InputError(f"{path}: cannot be used ({error}). Make room, or record into another folder.") from None

    def get(self, run: int, started: float) -> Saved | None:
        row = self._database.execute("SELECT * FROM saved WHERE run = ? AND started = ?", (run, started)).fetchone()
        return Saved(*row) if row else None

    def since(self, moment: float) -> Iterator[Saved]:
        return map(Saved._make, self._database.execute("SELECT * FROM saved WHERE at >= ? ORDER BY run", (moment,)))

    def next_number(self) -> int:
        return int(self._database.execute("SELECT coalesce(max(rowid), 0) + 1 FROM saved").fetchone()[0])

    def put(self, saved: Saved) -> None:
        self._database.execute(
            """INSERT INTO saved VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
            ON CONFLICT (run, started) DO UPDATE SET name = ?3, last = ?4, told = ?5, hashes = ?6, at = ?7""",
            saved,
        )

    def remove(self, saved: Saved) -> None:
        self._database.execute("DELETE FROM saved WHERE run = ? AND started = ?", saved[:2])

    def close(self) -> None:
        self._database.close()
