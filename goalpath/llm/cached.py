"""The models that grading uses, behind caches that all of a user's projects share."""

import os
from pathlib import Path

from goalpath.llm.client import connect
from goalpath.llm.model import Model
from goalpath.llm.vectors import Progress, Vectors, unwatched, vectors_for


def cache_dir() -> Path:
    if folder := os.environ.get("GOALPATH_CACHE_DIR"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "goalpath"


def cached_model(name: str, api_base: str | None = None) -> Model:
    return connect(name, api_base=api_base, cache_dir=cache_dir() / "replies")


def cached_embedder(name: str | None = None, api_base: str | None = None, progress: Progress = unwatched) -> Vectors:
    return vectors_for(name, api_base=api_base, cache_dir=cache_dir() / "vectors", progress=progress)
