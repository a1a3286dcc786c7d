"""Cutting run files into pieces that separate processes can read for themselves."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from goalpath.files.runs import MAX_LINE_BYTES, Record, parse_runs, read_runs, records_in
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import reading
from goalpath.schemas.run import Run

SHARD_BYTES = 4 * 2**20
SHARD_FILES = 200


class Lines(NamedTuple):
    """A stretch of whole lines in a JSON Lines file."""

    path: Path
    first: int
    start: int
    size: int


Shard = list[Path | Lines]


def shards_of(files: list[Path], size: int = SHARD_BYTES) -> Iterator[Shard]:
    """In the order of the runs, each of about `size` bytes."""
    shard: Shard = []
    filled = 0
    for piece, length in (pair for file in files for pair in _pieces(file, size)):
        shard.append(piece)
        filled += length
        if filled >= size or len(shard) >= SHARD_FILES:
            yield shard
            shard, filled = [], 0
    if shard:
        yield shard


def _pieces(file: Path, size: int) -> list[tuple[Path | Lines, int]]:
    """A file that cannot be cut stays whole, and whoever reads it reports what is wrong with it."""
    length = 0
    with suppress(InputError), reading(file):
        length = file.stat().st_size
        # Only a line that was read as bytes stands in the file as it is.
        if length > size and (first := next(records_in(file))).line and isinstance(first.text, bytes):
            return [(lines, lines.size) for lines in _stretches(file, size)]
    return [(file, length)]


def _stretches(file: Path, size: int) -> Iterator[Lines]:
    line, start = 1, 0
    with file.open("rb") as stream:
        while data := stream.read(size):
            rest = stream.readline(MAX_LINE_BYTES)
            if len(rest) == MAX_LINE_BYTES:
                raise InputError
            yield Lines(file, line, start, len(data) + len(rest))
            line, start = line + data.count(b"\n") + 1, start + len(data) + len(rest)


def read_shard(shard: Shard, on_problem: Callable[[str], None]) -> Iterator[tuple[Run, Record]]:
    """What `read_runs` gives for this part of the files."""
    for piece in shard:
        try:
            yield from _read_lines(piece, on_problem) if isinstance(piece, Lines) else read_runs(piece, on_problem)
        except InputError as error:
            on_problem(str(error))


def _read_lines(lines: Lines, on_problem: Callable[[str], None]) -> Iterator[tuple[Run, Record]]:
    with reading(lines.path), lines.path.open("rb") as stream:
        stream.seek(lines.start)
        data = stream.read(lines.size)
    for number, line in enumerate(data.split(b"\n"), lines.first):
        if (text := line.removeprefix(codecs.BOM_UTF8)).strip():
            record = Record(lines.path, number, text)
            try:
                yield from [(run, record) for run in parse_runs(record)]
            except InputError as error:
                on_problem(str(error))
