"""Vectors kept on disk by model and text, and the search for the nearest ones."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from goalpath.llm.embedder import Embedder, embedder_for
from goalpath.llm.model import ModelError
from goalpath.schemas.base import FORMAT_VERSION

Matrix = NDArray[np.float32]
Progress = Callable[[str, int, int], None]
"""Is told what is being done, how many are done, and of how many."""

BATCH = 64
LONGEST_TEXT = 4000
"""In characters. Embedders read only the start of a long text, or refuse it."""
_KEYS_AT_ONCE = 900


def unwatched(_what: str, _done: int, _total: int) -> None:
    """The `Progress` of a job that nobody watches."""


@dataclass(frozen=True)
class Vectors:
    """An embedder that sees each text once. Threads and processes may share its file."""

    embedder: Embedder
    file: Path
    progress: Progress = unwatched

    def of(self, texts: Sequence[str]) -> Matrix:
        """A row of length 1 for each text. Each batch is stored as it arrives, so a job that is cut off resumes."""
        texts = [text[:LONGEST_TEXT].strip() or "(empty)" for text in texts]
        keys = [hashlib.sha256(text.encode(errors="replace")).digest() for text in texts]
        text_of = dict(zip(keys, texts, strict=True))
        with self._database() as database:
            known = _stored(database, list(text_of))
            # Texts of like length share a batch, which saves padding.
            missing = sorted((key for key in text_of if key not in known), key=lambda key: len(text_of[key]))
            for start in range(0, len(missing), BATCH):
                batch = missing[start : start + BATCH]
                fresh = dict(zip(batch, self._embed([text_of[key] for key in batch]), strict=True))
                with database:
                    database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", fresh.items())
                known |= fresh
                if len(text_of) > BATCH:
                    self.progress("Embedding", len(known), len(text_of))
            sizes = {len(row[0]) for row in database.execute("SELECT vector FROM vectors LIMIT 1")}
        if len(sizes | set(map(len, known.values()))) > 1:
            raise ModelError(f"{self.embedder.name} now gives vectors of another size. Delete {self.file}.")
        rows = np.frombuffer(b"".join(known[key] for key in keys), dtype=np.float32)
        return rows.reshape(len(keys), -1 if keys else 0)

    def _embed(self, texts: list[str]) -> list[bytes]:
        vectors = self.embedder.embed(texts)
        try:
            matrix = np.array(vectors, dtype=np.float32).reshape(len(texts), len(vectors[0]))
        except (ValueError, TypeError, IndexError):
            matrix = np.zeros((1, 1), dtype=np.float32)
        lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
        if not (np.isfinite(lengths) & (lengths > 0)).all():
            raise ModelError(f"{self.embedder.name} did not give one vector for each text. Name an embedding model.")
        return [row.tobytes() for row in matrix / lengths]

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.file, timeout=60)) as database:
                database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
                yield database
        except (OSError, sqlite3.Error) as error:
            raise ModelError(
                f"{self.file}: the cache of vectors cannot be used ({error}). Delete it, or set GOALPATH_CACHE_DIR."
            ) from None


def vectors_for(name: str | None, *, api_base: str | None, cache_dir: Path, progress: Progress = unwatched) -> Vectors:
    """The cached embedder with this litellm name, or else the local one."""
    embedder = embedder_for(name, api_base=api_base)
    digest = hashlib.sha256(json.dumps([FORMAT_VERSION, embedder.name, api_base]).encode()).hexdigest()[:16]
    return Vectors(embedder, cache_dir / f"{digest}.sqlite", progress)


def _stored(database: sqlite3.Connection, keys: list[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        some = keys[start : start + _KEYS_AT_ONCE]
        found.update(
            database.execute(f"SELECT key, vector FROM vectors WHERE key IN ({','.join('?' * len(some))})", some)
        )
    return found


def nearest(matrix: Matrix, query: Matrix, count: int, without: Sequence[int] = ()) -> list[int]:
    """The positions of the `count` rows most like `query`, best first, none of them in `without`."""
    scores = matrix @ query
    scores[list(without)] = -np.inf
    best = np.argpartition(scores, -count)[-count:] if 0 < count < len(scores) else np.arange(len(scores))[:count]
    return sorted((int(row) for row in best if scores[row] > -np.inf), key=lambda row: (-scores[row], row))
