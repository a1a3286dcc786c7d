"""The one reader of tables: stories, references and outputs.

`text_tables` and `workbooks` return a grid of text cells, in which the header is found here, or for JSON, objects.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from goalpath.files.disk import StrPath, read_bytes
from goalpath.files.grid import MAX_CELLS, GridRow, column_key, find_header, format_cell
from goalpath.files.text_tables import NumberedObject, read_delimited, read_json_rows
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.text.encoding import decode

_SPREADSHEET_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')


class TableRow(NamedTuple):
    number: int
    """As the user sees it: the row of a spreadsheet, the line of JSON Lines, or the position in a JSON list."""
    cells: dict[str, Any]
    """Text for every column, empty if there is none. Lists and objects from JSON stay as they are."""


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: list[TableRow]
    duplicate_columns: frozenset[str] = frozenset()
    """Names that appear more than once in the header. In `columns`, the later ones end in ` (2)`, ` (3)` and so on."""

    def find(self, name: str) -> str | None:
        """The column of this name, whatever its letter case and spacing. An `InputError` if there are two."""
        key = column_key(name)
        found = [name] if name in self.columns else [column for column in self.columns if column_key(column) == key]
        if len(found) > 1 or self.duplicate_columns.intersection(found):
            raise InputError(f"{self.path}: has more than one column named {name!r}. Rename or remove all but one.")
        return found[0] if found else None

    def column(self, name: str) -> str:
        """As `find`, but a missing column is an `InputError` that offers the nearest name."""
        if (found := self.find(name)) is not None:
            return found
        listed = ", ".join(repr(column[:40]) for column in self.columns[:20]) or "none"
        hint = did_you_mean(name, self.columns) or " Add it to the header."
        raise InputError(f"{self.path}: has no column {name!r} (its columns: {listed}).{hint}")


def read_table(path: StrPath, *, wanted: Sequence[str] = ()) -> Table:
    """The table in a CSV, TSV, XLS, XLSX, JSON or JSON Lines file, without title rows and empty rows.

    `wanted` names columns that help to find the header, the separator and the sheet; they need not all be there. A
    JSON list of texts becomes one column with the first of these names.
    """
    path = Path(path)
    data = read_bytes(path)
    if data.startswith(_SPREADSHEET_MARKS):
        from goalpath.files.workbooks import read_workbook

        return _table_from_grid(path, read_workbook(data, wanted, str(path)), wanted)
    text = decode(data, str(path)).lstrip("\ufeff")
    if path.suffix.lower() in _JSON_SUFFIXES or _JSON_START.match(text):
        return table_from_records(path, read_json_rows(text, wanted, str(path)))
    if text.lstrip()[:20].lower().startswith(("<html", "<!doctype", "<?xml", "<table")):
        raise InputError(f"{path}: contains HTML or XML. Open it in a spreadsheet program and save it as XLSX or CSV.")
    return _table_from_grid(path, read_delimited(text, wanted, str(path)), wanted)


def _table_from_grid(path: Path, lines: list[GridRow], wanted: Sequence[str]) -> Table:
    if not lines:
        raise InputError(f"{path}: is empty. Write a header that names the columns, and rows below it.")
    start = find_header(lines, wanted)
    header = lines[start]
    # Files that were joined end to end repeat their header.
    body = [line for line in lines[start + 1 :] if line.cells != header.cells]
    width = len(header.cells)
    _check_size(path, len(body), width)
    _check_row_widths(path, header, body)
    for line in body:
        line.cells.extend([""] * (width - len(line.cells)))
    names, duplicates = _name_columns(header, body)
    rows = [TableRow(line.number, {name: line.cells[index] for index, name in names.items()}) for line in body]
    return Table(path, list(names.values()), rows, duplicates)


def _check_row_widths(path: Path, header: GridRow, body: list[GridRow]) -> None:
    """A stray separator pushes a row's cells to the right. If the last column is always empty, only the count shows."""
    width = len(header.cells)
    regular = [line for line in body if len(line.cells) == width]
    is_last_empty = (regular or not header.cells[-1]) and not any(line.cells[-1] for line in regular)
    for line in body:
        if len(line.cells) > width and any(line.cells[width - 1 if is_last_empty else width :]):
            raise InputError(
                f"{path}: row {line.number} has {len(line.cells)} cells, but the header in row {header.number} has "
                f'{width}. Put "..." around a cell that contains the separator, or name the extra column.'
            )


def _name_columns(header: GridRow, body: list[GridRow]) -> tuple[dict[int, str], frozenset[str]]:
    """A unique name for each column that is not empty, by its index, and the names that the header repeats."""
    names: dict[int, str] = {}
    seen: Counter[str] = Counter()
    for index, cell in enumerate(header.cells):
        if cell or any(line.cells[index] for line in body):
            name = " ".join(cell.split()) or f"column {index + 1}"
            seen[name] += 1
            names[index] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names, frozenset(name for name, count in seen.items() if count > 1)


def table_from_records(path: Path, records: list[NumberedObject]) -> Table:
    """A table from numbered objects. `path` names it in errors."""
    spellings: dict[str, str] = {}
    column_of = cache(lambda key: spellings.setdefault(column_key(key), key.strip()))
    filled = []
    for number, record in records:
        cells = {column_of(key): value for key, value in record.items()}
        # Keys that differ only in spelling are one column, unless one row has both.
        cells = cells if len(cells) == len(record) else record
        filled.append(
            TableRow(number, {k: v if isinstance(v, list | dict) else format_cell(v) for k, v in cells.items()})
        )
    empty = {name: "" for row in filled for name in row.cells}
    _check_size(path, len(filled), len(empty))
    rows = [TableRow(number, empty | cells) for number, cells in filled if any(cell != "" for cell in cells.values())]
    return Table(path, list(empty), rows)


def _check_size(path: Path, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(f"{path}: has {rows:,} rows of {columns:,} columns, over {MAX_CELLS:,} cells. Split it.")
