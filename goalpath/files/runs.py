"""Reading runs from a JSON file, a JSON Lines file or a folder, one at a time."""

import codecs
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from goalpath.files.own_reports import is_own_report
from goalpath.formats.logs import is_piece, runs_in
from goalpath.formats.plain_runs import plain_run
from goalpath.schemas.errors import InputError, faults_of
from goalpath.schemas.files import MAX_FILE_BYTES, StrPath, encoding_of, parse_json, read_text, reading, too_large
from goalpath.schemas.run import Run

MAX_LINE_BYTES = 128 * 2**20

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_FILE_NAME = re.compile(r"(?P<id>(?P<case>.*?)(\.run(?P<trial>\d+))?)(\.messages)?", re.DOTALL)
# Where one indented JSON document ends and the next begins, as OpenTelemetry's console exporter and `jq` write them.
_SEAM = re.compile(r"(?<=\n)\}(\s*\n\{)")
# What Orchestrate's framework leaves beside the runs in its `messages` folder.
_NOT_RUNS = (".metrics.json", ".analyze.json", ".metadata.json")


@dataclass(frozen=True, slots=True)
class Record:
    """One unparsed JSON value of a file."""

    path: Path
    line: int | None
    """Its line, in a JSON Lines file."""
    text: str | bytes

    @property
    def where(self) -> str:
        return f"{self.path}, line {self.line}" if self.line else str(self.path)


def run_paths(path: StrPath) -> list[Path]:
    """The run files that `path` stands for: itself, or those in a folder and its sub-folders."""
    place = Path(path)
    with reading(place):
        place.stat()
        if not place.is_dir():
            return [place]
        place = find_runs_folder(place)
        files = [
            file
            for file in sorted(place.rglob("*"))
            if file.suffix.lower() in _SUFFIXES
            and not file.name.endswith(_NOT_RUNS)
            and not any(part.startswith(".") for part in file.relative_to(place).parts)
            and file.is_file()
            and not is_own_report(file)
        ]
    if not files:
        raise InputError(f"{place}: holds no runs. Name a folder with *.json or *.jsonl files.")
    return files


def find_runs_folder(folder: Path) -> Path:
    """The `runs` or `messages` folder inside a dataset or an evaluation's output, else `folder` itself."""
    for inner in ("runs", "messages"):
        if (folder / inner).is_dir() and not any(folder.glob("*.jsonl")):
            return find_runs_folder(folder / inner)
    return folder


def case_named_by(path: Path) -> str:
    """`data_simple` for `data_simple.run2.messages.json`."""
    return _name_parts(path)["case"]


def _name_parts(path: Path) -> re.Match[str]:
    parts = _FILE_NAME.fullmatch(path.stem)
    assert parts  # every part of the pattern may be empty
    return parts


def records_in(path: Path) -> Iterator[Record]:
    """The whole file, or each line if it has one run to a line."""
    lines = _lines(path)
    first = next(lines, None)
    if first is None:
        raise InputError(f"{path}: is empty. Fill it or remove it.")
    second = next(lines, None)
    is_lines = path.suffix.lower() in _SUFFIXES[1:] and len(first.text.strip()) > 1
    if second is None:
        yield Record(path, None, first.text)
    elif is_piece(opening := _value_or_none(first)) or (
        opening is None and is_lines and is_piece(_value_or_none(second))
    ):
        yield Record(path, None, _as_list(chain((first, second), lines)))
    elif opening is not None or is_lines:
        yield first
        yield second
        yield from lines
    else:
        lines.close()
        text, seams = _SEAM.subn(r"},\1", read_text(path))
        yield Record(path, None, f"[{text}]" if seams else text)


def _as_list(lines: Iterable[Record]) -> bytes:
    """The lines as one JSON list, each still on its own line so that a fault is reported there."""
    joined, number = bytearray(b"["), 1
    for record in lines:
        assert record.line
        text = record.text.encode() if isinstance(record.text, str) else record.text
        joined += b"\n" * (record.line - number) + text.rstrip() + b","
        number = record.line
        if len(joined) > MAX_FILE_BYTES:
            raise too_large(record.path)
    return bytes(joined[:-1] + b"]")


def _value_or_none(record: Record) -> Any:
    try:
        return parse_json(record.text, record.where)
    except InputError:
        return None


def _lines(path: Path) -> Generator[Record, None, None]:
    with reading(path), path.open("rb", buffering=2**20) as stream:
        encoding = encoding_of(cast(BufferedReader, stream).peek(4)[:4])
        if encoding not in (None, "utf-8-sig"):
            texts = enumerate(read_text(path).split("\n"), 1)
            yield from (Record(path, number, text) for number, text in texts if text.strip())
            return
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise InputError(f"{path}, line {number}: is longer than {MAX_LINE_BYTES // 2**20} MiB. Shorten it.")
            if (text := line.removeprefix(codecs.BOM_UTF8)) and not text.isspace():
                yield Record(path, number, text)


def parse_runs(record: Record) -> list[Run]:
    """The runs in a record. One without an id is named after its file, and its place there if the file has several."""
    try:
        plain = plain_run(record.text)
        found = runs_in(plain | {"messages": []} if plain else parse_json(record.text, record.where))
        for position, fields in enumerate(found, 1):
            if not fields.get("id"):
                name = _name_parts(record.path)
                places = [record.line, position if len(found) > 1 else None]
                fields["id"] = "-".join([name["id"], *(str(place) for place in places if place)])
                if name["trial"]:
                    fields.setdefault("trial", int(name["trial"]))
        runs = [Run.model_validate(fields) for fields in found]
        if plain:
            runs[0].messages.extend(plain["messages"])
        return runs
    except ValidationError as error:
        raise InputError(f"{record.where}: {faults_of(error)[0]}") from None
    except ValueError as error:
        raise InputError(f"{record.where}: {error}.") from None


def read_runs(path: StrPath, on_problem: Callable[[str], None]) -> Iterator[tuple[Run, Record]]:
    """Each run with its origin. A file or line that cannot be read is reported, and the rest is still read."""
    for file in run_paths(path):
        try:
            for record in records_in(file):
                try:
                    yield from [(run, record) for run in parse_runs(record)]
                except InputError as error:
                    on_problem(str(error))
        except InputError as error:
            on_problem(str(error))


def load_runs(path: StrPath) -> list[Run]:
    """All runs in a file or folder, in any format that goalpath reads. Raises `InputError` if one cannot be read."""
    problems: list[str] = []
    runs = [run for run, _ in read_runs(path, problems.append)]
    if problems:
        raise InputError("\n".join(problems))
    return runs
