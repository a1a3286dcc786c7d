"""Output folders that only one process may write to at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from goalpath.schemas.errors import InputError


@contextmanager
def writable(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror}). Choose another folder.") from None


@contextmanager
def claimed(folder: Path, lock: str, when_taken: str) -> Iterator[None]:
    """Makes the folder, and holds the file `lock` in it."""
    with writable(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(folder / lock, timeout=0).acquire()
        except Timeout:
            raise InputError(f"{folder}: {when_taken}") from None
    with held:
        yield
