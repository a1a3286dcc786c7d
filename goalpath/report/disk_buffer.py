"""Scratch space on disk, so that a report's memory does not grow with the number of runs."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from goalpath.schemas.errors import InputError


class ByteRange(NamedTuple):
    """The position of a text in a spool."""

    start: int
    size: int


class Spool:
    """A temporary file that is first appended to, and then read."""

    def __init__(self, folder: Path, file: BinaryIO) -> None:
        self._folder = folder
        self._file = file
        self.size = 0

    def write(self, text: str) -> ByteRange:
        try:
            size = self._file.write(text.encode(errors="replace"))
        except OSError as error:
            raise _write_error(self._folder, error) from None
        self.size += size
        return ByteRange(self.size - size, size)

    def read(self, location: ByteRange) -> str:
        self._file.seek(location.start)
        return self._file.read(location.size).decode()

    def read_lines(self) -> Iterator[str]:
        self._file.seek(0)
        return (line.decode() for line in self._file)


@contextmanager
def open_spool(folder: Path) -> Iterator[Spool]:
    """A spool that leaves nothing behind. It is put beside the reports, since the system's /tmp is often memory."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        file = tempfile.TemporaryFile(dir=folder, prefix=".")  # noqa: SIM115
    except OSError as error:
        raise _write_error(folder, error) from None
    try:
        yield Spool(folder, file)
    finally:
        # On a full disk, closing would fail again and hide the first error.
        with suppress(OSError):
            file.close()


def _write_error(folder: Path, error: OSError) -> InputError:
    return InputError(
        f"{folder}: reports cannot be written there ({error.strerror}). Make room or choose another folder."
    )
