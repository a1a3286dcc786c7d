"""Cutting files of runs into shards that separate processes can read for themselves."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from goalpath.files.disk import reading
from goalpath.files.run_records import MAX_LINE_BYTES, RunRecord, read_records, split_lines
from goalpath.files.runs import parse_records, read_runs
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run

SHARD_BYTES = 4 * 2**20
SHARD_FILES = 200


class LineRange(NamedTuple):
    """Consecutive whole lines of a JSON Lines file."""

    path: Path
    first_line: int
    offset: int
    size: int


Shard = list[Path | LineRange]


def split_into_shards(files: list[Path], size: int = SHARD_BYTES) -> Iterator[Shard]:
    """Shards of about `size` bytes, in the order of the runs."""
    shard: Shard = []
    filled = 0
    for piece, length in (pair for file in files for pair in _split_file(file, size)):
        shard.append(piece)
        filled += length
        if filled >= size or len(shard) >= SHARD_FILES:
            yield shard
            shard, filled = [], 0
    if shard:
        yield shard


def read_shard(shard: Shard, on_problem: Callable[[str], None]) -> Iterator[tuple[Run, RunRecord]]:
    """What `read_runs` gives for this part of the files."""
    for piece in shard:
        try:
            if isinstance(piece, LineRange):
                yield from parse_records(_read_range(piece), on_problem)
            else:
                yield from read_runs(piece, on_problem)
        except InputError as error:
            on_problem(str(error))


def _split_file(file: Path, size: int) -> list[tuple[Path | LineRange, int]]:
    """The pieces with their sizes. A file that cannot be cut stays whole, and its reader reports what is wrong."""
    length = 0
    with suppress(InputError), reading(file):
        length = file.stat().st_size
        # Lines that had to be decoded first, as in UTF-16, have no byte offsets.
        if length > size and (first := next(read_records(file))).line and isinstance(first.text, bytes):
            return [(lines, lines.size) for lines in _find_line_ranges(file, size)]
    return [(file, length)]


def _find_line_ranges(file: Path, size: int) -> Iterator[LineRange]:
    line, offset = 1, 0
    with file.open("rb") as stream:
        while data := stream.read(size):
            rest = stream.readline(MAX_LINE_BYTES)
            if len(rest) == MAX_LINE_BYTES:
                raise InputError(f"{file}: has a line that is too long for a shard.")
            yield LineRange(file, line, offset, len(data) + len(rest))
            line, offset = line + data.count(b"\n") + 1, offset + len(data) + len(rest)


def _read_range(lines: LineRange) -> Iterator[RunRecord]:
    with reading(lines.path), lines.path.open("rb") as stream:
        stream.seek(lines.offset)
        return split_lines(io.BytesIO(stream.read(lines.size)), lines.path, lines.first_line)
