"""Splitting a file of runs into records: JSON texts that can each be parsed on their own.

A JSON Lines file with one run a line gives a record for each line. An Inspect archive gives one for each
sample. Any other file is one record.
"""

import codecs
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from goalpath.files.disk import check_size, read_text, reading
from goalpath.formats.logs import is_run_fragment
from goalpath.schemas.errors import InputError
from goalpath.text.encoding import is_utf16_or_32
from goalpath.text.json_text import parse_json

MAX_LINE_BYTES = 128 * 2**20
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
INSPECT_SUFFIX = ".eval"

# Where one indented JSON document ends and the next begins, as OpenTelemetry's console exporter and `jq` write them.
_DOCUMENT_BOUNDARY = re.compile(r"(?<=\n)\}(\s*\n\{)")


class RunRecord(NamedTuple):
    """One unparsed JSON value of a file."""

    path: Path
    line: int | None
    """Its line, in a JSON Lines file."""
    text: str | bytes
    too_long: bool = False
    """The line is over the limit, so `text` is empty."""
    member: str | None = None
    """Its name, in an archive."""

    @property
    def where(self) -> str:
        if self.member:
            return f"{self.path}, {self.member}"
        return f"{self.path}, line {self.line}" if self.line else str(self.path)

    def check_length(self) -> None:
        if self.too_long:
            raise InputError(f"{self.where}: is longer than {MAX_LINE_BYTES // 2**20} MiB. Shorten it.")


def read_records(path: Path) -> Iterator[RunRecord]:
    """The whole file, or each line if it has one run a line. Its first two readable lines decide which."""
    if path.suffix.lower() == INSPECT_SUFFIX:
        yield from _read_inspect_samples(path)
        return
    lines = _read_lines(path)
    head: list[RunRecord] = []
    readable: list[RunRecord] = []
    while len(readable) < 2 and (line := next(lines, None)):
        head.append(line)
        if not line.too_long:
            readable.append(line)
    if not head:
        raise InputError(f"{path}: is empty. Fill it or remove it.")
    if len(head) == 1:
        head[0].check_length()
        yield RunRecord(path, None, head[0].text)
        return
    first = _try_parse(readable[0]) if readable else None
    # A lone bracket opens an indented document, whatever the file is called.
    named_as_lines = path.suffix.lower() in JSON_LINES_SUFFIXES and len(head[0].text.strip()) != 1
    if is_run_fragment(first) or (
        first is None and named_as_lines and any(is_run_fragment(_try_parse(r)) for r in readable[1:])
    ):
        yield RunRecord(path, None, _join_as_list(chain(head, lines)))
    elif first is not None or named_as_lines:
        yield from chain(head, lines)
    else:
        lines.close()
        text, boundaries = _DOCUMENT_BOUNDARY.subn(r"},\1", read_text(path))
        yield RunRecord(path, None, f"[{text}]" if boundaries else text)


def split_lines(stream: BinaryIO, path: Path, first_number: int = 1) -> Iterator[RunRecord]:
    """The lines that are not blank. A line over the limit is skipped without being kept in memory."""
    for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES + 1), b""), first_number):
        if len(line) > MAX_LINE_BYTES:
            rest = line
            while rest and not rest.endswith(b"\n"):
                rest = stream.readline(2**20)
            yield RunRecord(path, number, b"", too_long=True)
        elif (text := line.removeprefix(codecs.BOM_UTF8)) and not text.isspace():
            yield RunRecord(path, number, text)


def _read_lines(path: Path) -> Generator[RunRecord, None, None]:
    with reading(path), path.open("rb", buffering=2**20) as stream:
        start = cast(BufferedReader, stream).peek(4)[:4096]
        _refuse_binary_traces(path, start)
        if not is_utf16_or_32(start[:4]):
            yield from split_lines(stream, path)
        else:
            texts = enumerate(read_text(path).split("\n"), 1)
            yield from (RunRecord(path, number, text) for number, text in texts if text.strip())


def _refuse_binary_traces(path: Path, start: bytes) -> None:
    # Every OTLP resource has a service.name. In protobuf the tag of its value follows, which JSON cannot contain.
    if b"service.name\x12" in start or path.suffix.lower() in (".pb", ".binpb"):
        raise InputError(
            f"{path}: is OTLP protobuf, which goalpath does not read. Export the trace as OTLP JSON: in the "
            "Collector's file exporter, set format: json."
        )
    if start.startswith(b"PAR1"):
        raise InputError(f"{path}: is Parquet, which goalpath does not read. Export the runs as JSON Lines.")


def _read_inspect_samples(path: Path) -> Iterator[RunRecord]:
    """An `.eval` log is a ZIP archive, compressed with Deflate or Zstandard, that has a JSON file for each sample."""
    import zlib

    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        with reading(path), zipfile.ZipFile(path) as archive:
            # A sample that was tried again is in the archive twice, and its name stands for the later one.
            names = dict.fromkeys(name for name in archive.namelist() if re.fullmatch(r"samples/.+\.json", name))
            if not names:
                raise InputError(f"{path}: is an Inspect log without samples. Run the task without --no-log-samples.")
            for name in names:
                too_long = archive.getinfo(name).file_size > MAX_LINE_BYTES
                with archive.open(name) as stream:
                    yield RunRecord(path, None, b"" if too_long else stream.read(MAX_LINE_BYTES), too_long, name)
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: is not a complete Inspect log ({error}). Copy it again.") from None


def _join_as_list(lines: Iterable[RunRecord]) -> bytes:
    """The lines as one JSON list, each still on its own line so that an error is reported there.

    One bad line makes the list unreadable, since a run that lacks a message or a span would get a wrong verdict.
    """
    joined, number = bytearray(b"["), 1
    for record in lines:
        assert record.line
        record.check_length()
        text = record.text.encode() if isinstance(record.text, str) else record.text
        joined += b"\n" * (record.line - number) + text.rstrip() + b","
        number = record.line
        check_size(record.path, len(joined))
    return bytes(joined[:-1] + b"]")


def _try_parse(record: RunRecord) -> Any:
    try:
        return parse_json(record.text, record.where)
    except InputError:
        return None
