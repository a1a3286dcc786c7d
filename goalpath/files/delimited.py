"""CSV, TSV and Markdown tables. The separator is detected from the content, since the suffix is often wrong."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from goalpath.files.grid import HEADER_SEARCH_ROWS, GridRow, count_wanted_columns, find_header
from goalpath.schemas.errors import InputError

MAX_CELL_CHARACTERS = 16 * 2**20

_SEPARATORS = "\t,;|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_FENCED = re.compile(r"\s*+```\w*(\n.*\n)```\s*", re.DOTALL)
"""A table that was copied from a chat, with its Markdown fence."""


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
