"""Tables in text files: CSV, TSV, Markdown, JSON and JSON Lines.

The separator is detected from the content, since a file's suffix is often wrong.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from goalpath.files.grid import HEADER_SEARCH_ROWS, GridRow, column_key, count_wanted_columns, find_header
from goalpath.schemas.errors import InputError
from goalpath.text.json_text import parse_json

MAX_CELL_CHARACTERS = 16 * 2**20

_SEPARATORS = "\t,;|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_FENCED = re.compile(r"\s*+```\w*(\n.*\n)```\s*", re.DOTALL)
"""A table that was copied from a chat, with its Markdown fence."""

NumberedObject = tuple[int, dict[str, Any]]


class _Dialect(NamedTuple):
    separator: str
    quoted: bool = True


def read_delimited(text: str, wanted: Sequence[str], where: str) -> list[GridRow]:
    """The rows that are not empty, numbered as a spreadsheet would show them."""
    if "\0" in text:
        raise InputError(f"{where}: is not a text file. Save the table as CSV (UTF-8), XLSX or JSON.")
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    text = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _rank_separator(text, candidate, wanted))
    try:
        return list(_parse_rows(text, _Dialect(separator), where))
    except InputError:
        # Many programs write tab-separated text without any quoting, so a quotation mark there is just a character.
        if separator != "\t" or "\t" not in text:
            raise
        return list(_parse_rows(text, _Dialect(separator, quoted=False), where))


def _parse_rows(text: str, dialect: _Dialect, where: str, *, strict: bool = True) -> Iterator[GridRow]:
    rows = csv.reader(
        io.StringIO(text, newline="\n"),
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    number = 0
    try:
        for number, row in enumerate(rows, 1):
            cells = [cell.strip() for cell in row]
            is_markdown_rule = dialect.separator == "|" and len(cells) > 1 and not "".join(cells).strip(":-")
            if any(cells) and not is_markdown_rule:
                yield GridRow(number, cells)
    except csv.Error as error:
        if "field limit" in str(error):
            fault = f"has a cell of more than {MAX_CELL_CHARACTERS:,} characters. Shorten it"
        else:
            fault = 'has an unmatched quotation mark. Put the whole cell in "..." and double each " inside'
        raise InputError(f"{where}: row {number + 1} {fault}.") from None


def _rank_separator(text: str, separator: str, wanted: Sequence[str]) -> tuple[int, bool, int, int, int]:
    """How much the start of `text` looks like a table when split at `separator`."""
    lines: list[GridRow] = []
    with suppress(InputError):
        lines.extend(islice(_parse_rows(text[: 2**20], _Dialect(separator), "", strict=False), 2 * HEADER_SEARCH_ROWS))
    if not lines:
        return 0, False, 0, 0, 0
    start = find_header(lines, wanted)
    header, table = lines[start], lines[start:]
    width = len(header.cells)
    fitting = sum(line.filled_width <= width and (len(line.cells) > 1) == (width > 1) for line in table)
    has_columns = width > 1 and (start == 0 or fitting > max(1, len(table) / 2))
    return count_wanted_columns(header, wanted), has_columns, fitting, width, separator == ","


def read_json_rows(text: str, wanted: Sequence[str], where: str) -> list[NumberedObject]:
    """Each row as an object, with its line in JSON Lines or its position in a list, from 1."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > 1 and _is_json_line(lines[0][1]):
        items = [(number, parse_json(line, f"{where}: line {number}")) for number, line in lines]
    else:
        items = list(enumerate(_find_rows(parse_json(text, where), wanted, where), 1))
    if items and all(isinstance(item, list) for _, item in items):
        return _apply_header(items, where)
    if wanted and all(isinstance(item, str) for _, item in items):
        return [(number, {wanted[0]: item}) for number, item in items]
    for number, item in items:
        if item is not None and not isinstance(item, dict):
            raise InputError(f'{where}: row {number} is not an object. Write each row as {{"column": "value"}}.')
    return [(number, item) for number, item in items if item]


def _is_json_line(line: str) -> bool:
    try:
        parse_json(line, "")
    except InputError:
        return False
    return True


def _find_rows(value: Any, wanted: Sequence[str], where: str) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [value["columns"], *value["data"]]
    keys = {column_key(name) for name in wanted}
    lists = [key for key, item in value.items() if isinstance(item, list) and item and isinstance(item[0], dict)]
    has_columns = any(column_key(key) in keys for key in value if key not in lists)
    if lists and not has_columns:
        if len(lists) > 1:
            raise InputError(f"{where}: both {lists[0]!r} and {lists[1]!r} contain rows. Keep one list in the file.")
        return list(value[lists[0]])
    columns = list(value.values())
    if columns and all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*columns, strict=True)]
    # This is how pandas writes a table unless told otherwise: {"column": {"0": cell, "1": cell}}.
    if columns and all(isinstance(column, dict) and all(map(str.isdigit, column)) for column in columns):
        return [{name: column.get(index) for name, column in value.items()} for index in columns[0]]
    return [value]


def _apply_header(items: list[tuple[int, list[Any]]], where: str) -> list[NumberedObject]:
    (_, header), *rows = items
    names = list(map(str, header))
    if len(set(names)) < len(names):
        raise InputError(f"{where}: the first row names a column twice. Give each column its own name.")
    for number, cells in rows:
        if len(cells) > len(names):
            raise InputError(f"{where}: row {number} has more cells than the first row has names. Name each column.")
    return [(number, dict(zip(names, cells, strict=False))) for number, cells in rows]
