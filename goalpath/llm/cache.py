"""Replies kept on disk, so that a job that is run again does not pay twice."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from goalpath.files.disk import read_json, write_json
from goalpath.masking.masker import Masker
from goalpath.schemas.base import FORMAT_VERSION
from goalpath.schemas.errors import InputError


def cache_dir() -> Path:
    """The cache folder that all of a user's projects share."""
    return Path(os.environ.get("GOALPATH_CACHE_DIR") or user_cache_path("goalpath"))


def fetch_cached(folder: Path, request: object, fetch: Callable[[], dict[str, Any]]) -> tuple[dict[str, Any], bool]:
    """The reply to `request`, and whether it came from `folder` and not from `fetch`.

    Each reply has a file of its own that is written atomically, so threads and processes may share the folder.
    A damaged file, or one of another format, is fetched again. A reply that contains a secret is not stored.
    """
    path = folder / f"{hashlib.sha256(json.dumps(request).encode()).hexdigest()[:32]}.json"
    try:
        match read_json(path):
            case {"format_version": version, "reply": dict(reply)} if version == FORMAT_VERSION:
                return reply, True
    except InputError:
        pass
    reply = fetch()
    if Masker().learn(request, reply).mask(reply) is reply:
        write_json(path, {"format_version": FORMAT_VERSION, "reply": reply})
    return reply, False
