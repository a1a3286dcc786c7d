"""What every table file comes down to: numbered lines of text cells, one of which is the header."""

import json
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from statistics import median_high
from typing import NamedTuple

HEADER_WITHIN = 50
"""How many lines that are not empty are searched for the header."""
MAX_CELLS = 20_000_000


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def extent(self) -> int:
        """The position of the last cell that is filled, from 1."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1]), 0)


def column_key(name: str) -> str:
    """What is left of a column's name without letter case, spacing, `_` and `-`."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in plain if c not in "_-" and not c.isspace() and unicodedata.category(c) != "Cf")


def names_in(line: Line, wanted: Sequence[str]) -> int:
    """How many of the wanted column names stand in `line`."""
    return len({column_key(name) for name in wanted} & {column_key(cell) for cell in line.cells if len(cell) < 500})


def header_index(lines: Sequence[Line], wanted: Sequence[str]) -> int:
    """The line with most of the wanted names. Failing that, the first that is as wide as the rows usually are."""
    head = list(islice(lines, HEADER_WITHIN))
    usual = median_high([line.extent for line in head if line.extent > 1] or [1])

    def merit(index: int) -> tuple[int, bool]:
        return names_in(head[index], wanted), head[index].extent >= usual

    return max(range(len(head)), key=merit)


def cell_text(value: object) -> str:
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
