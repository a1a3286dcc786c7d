"""Embeddings from a local model or through litellm, cached on disk, and the search for the nearest ones."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from goalpath.llm.cache import cache_dir
from goalpath.llm.client import connect
from goalpath.llm.model import ModelError
from goalpath.schemas.base import FORMAT_VERSION
from goalpath.text.json_text import digest

Matrix = NDArray[np.float32]
Progress = Callable[[str, int, int], None]
"""A callback that gets the name of the current step, the number of items done, and the total."""

BATCH = 64
LONGEST_TEXT = 4000
"""In characters. Embedders read only the start of a long text, or refuse it."""
_KEYS_AT_ONCE = 900
LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = ("onnx/model.onnx", "config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_DIMENSIONS = 384
_loading = threading.Lock()


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        """One vector for each text, or a `ModelError`."""


class LocalEmbedder:
    """all-MiniLM-L6-v2 as ONNX. It is downloaded on first use, into Hugging Face's usual cache."""

    name = LOCAL_MODEL

    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        with _loading:
            model = _local_model()
        return list(model.embed(list(texts)))


@cache
def _local_model() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
    except ImportError:
        raise ModelError(
            "The local embedder is not installed. Run `pip install 'goalpath[embeddings]'`, or name another with "
            "--embedder MODEL."
        ) from None
    try:
        folder = _model_folder()
        if all(known["model"] != LOCAL_MODEL for known in TextEmbedding.list_supported_models()):
            source = ModelSource(hf=LOCAL_MODEL)
            TextEmbedding.add_custom_model(
                LOCAL_MODEL, PoolingType.MEAN, normalization=True, sources=source, dim=_DIMENSIONS
            )
        return TextEmbedding(LOCAL_MODEL, cache_dir=str(folder), specific_model_path=str(folder))
    except Exception as error:  # the hub, its HTTP client and onnxruntime share no base class
        said = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise ModelError(
            f"{LOCAL_MODEL} could not be downloaded or loaded ({said}). Check the connection to Hugging Face, or name "
            "another embedder with --embedder MODEL."
        ) from None


def _model_folder() -> Path:
    """The hub is asked only for files that are not on this machine yet."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    paths = [try_to_load_from_cache(LOCAL_MODEL, name) for name in _FILES]
    if not all(isinstance(path, str) for path in paths):
        paths = [hf_hub_download(LOCAL_MODEL, name) for name in _FILES]
    return Path(str(paths[-1])).parent


def ignore_progress(_what: str, _done: int, _total: int) -> None:
    """The default `Progress`."""


@dataclass(frozen=True)
class CachedEmbedder:
    """An embedder that embeds each text only once. Threads and processes may share its file."""

    embedder: Embedder
    file: Path
    progress: Progress = ignore_progress

    def of(self, texts: Sequence[str]) -> Matrix:
        """A row of length 1 for each text. Each batch is stored as it arrives, so a job that is cut off resumes."""
        texts = [text[:LONGEST_TEXT].strip() or "(empty)" for text in texts]
        keys = [hashlib.sha256(text.encode(errors="replace")).digest() for text in texts]
        text_of = dict(zip(keys, texts, strict=True))
        with self._database() as database:
            known = _read_vectors(database, list(text_of))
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


def cached_embedder(
    name: str | None = None, api_base: str | None = None, progress: Progress = ignore_progress
) -> CachedEmbedder:
    """The embedding model with this litellm name, or else the local one. Nothing is loaded before the first text."""
    embedder = LocalEmbedder() if name in (None, LOCAL_MODEL) else connect(str(name), api_base=api_base)
    name = digest([FORMAT_VERSION, embedder.name, api_base])
    return CachedEmbedder(embedder, cache_dir() / "vectors" / f"{name}.sqlite", progress)


def _read_vectors(database: sqlite3.Connection, keys: list[bytes]) -> dict[bytes, bytes]:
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
