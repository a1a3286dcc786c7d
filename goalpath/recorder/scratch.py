"""Indexes that stay out of memory."""

import sqlite3


def scratch_database(schema: str) -> sqlite3.Connection:
    """A database that spills into a nameless temporary file. Its user keeps two threads from sharing it at once."""
    database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    database.executescript(f"PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-1024; {schema}")
    database.execute("BEGIN")  # Never ended: nothing here has to last, and commits are slow.
    return database
