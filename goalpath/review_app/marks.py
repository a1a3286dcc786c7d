"""Marks on cases and runs: "reviewed" and "the agent is wrong". They are appended to a file beside the ledger."""

from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field, ValidationError

from goalpath.files.disk import changing_folder, read_bytes
from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, NoExtraKeysModel


class ReviewMark(NoExtraKeysModel):
    """It applies until what it is about changes, or a later line withdraws it."""

    format_version: FormatVersion = FORMAT_VERSION
    at: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    by: str
    reason: str
    case: str
    run: str | None = None
    """Set if the mark says that the agent is wrong in this run."""
    digest: str
    """Of the case, or of the run's messages."""
    withdrawn: bool = False


class ReviewMarks:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._size = 0
        self._latest: dict[tuple[str, str | None, str], ReviewMark] = {}

    def read(self) -> dict[tuple[str, str | None, str], ReviewMark]:
        """The marks that are not withdrawn, by case, run and digest."""
        size = self._path.stat().st_size if self._path.exists() else 0
        if size != self._size:
            marks = filter(None, map(_parse_line, read_bytes(self._path).splitlines() if size else ()))
            latest = {(mark.case, mark.run, mark.digest): mark for mark in sorted(marks, key=lambda mark: mark.at)}
            self._size, self._latest = size, {key: mark for key, mark in latest.items() if not mark.withdrawn}
        return self._latest

    def add(self, mark: ReviewMark) -> None:
        with changing_folder(self._path.parent), self._path.open("a+b") as stream:
            # A crash may have left half a line, which must not swallow this one.
            stream.seek(max(stream.tell() - 1, 0))
            separator = b"" if stream.read(1) in (b"", b"\n") else b"\n"
            stream.write(separator + mark.model_dump_json(exclude_none=True).encode() + b"\n")


def _parse_line(line: bytes) -> ReviewMark | None:
    """A damaged line only makes its case or run come up again."""
    try:
        return ReviewMark.model_validate_json(line)
    except ValidationError:
        return None
