"""What the readers of every table format return: numbered rows of text cells, one of which is the header."""

import json
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from statistics import median_high
from typing import NamedTuple

HEADER_SEARCH_ROWS = 50
"""How many rows that are not empty are searched for the header."""
MAX_CELLS = 20_000_000


class GridRow(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled_width(self) -> int:
        """The position of the last cell that is filled, from 1."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1]), 0)


def column_key(name: str) -> str:
    """What is left of a column's name without letter case, spacing, `_` and `-`."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in plain if c not in "_-" and not c.isspace() and unicodedata.category(c) != "Cf")


def count_wanted_columns(row: GridRow, wanted: Sequence[str]) -> int:
    """How many of the wanted column names appear in `row`."""
    return len({column_key(name) for name in wanted} & {column_key(cell) for cell in row.cells if len(cell) < 500})


def find_header(rows: Sequence[GridRow], wanted: Sequence[str]) -> int:
    """The index of the row with most of the wanted names. Failing that, of the first that has the usual width."""
    head = list(islice(rows, HEADER_SEARCH_ROWS))
    usual = median_high([row.filled_width for row in head if row.filled_width > 1] or [1])

    def rank(index: int) -> tuple[int, bool]:
        return count_wanted_columns(head[index], wanted), head[index].filled_width >= usual

    return max(range(len(head)), key=rank)


def format_cell(value: object) -> str:
    """A typed cell as a person would write it: no `.0`, no exponent, dates in ISO 8601."""
    match value:
        case str():
            return value.replace("\r\n", "\n").strip()
        case None:
            return ""
        case bool():
            return json.dumps(value)
        case float():
            return "" if value != value else f"{Decimal(repr(value)).normalize():f}"
        case datetime():
            return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
        case date() | time():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
