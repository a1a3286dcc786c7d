"""A reference: a table of inputs and correct outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from goalpath.files.tables import read_table
from goalpath.grader.mapping import (
    ROLES,
    STANDARD,
    Values,
    as_text,
    check_answers,
    columns_of,
    mapping_file,
    no_column,
    saved_mapping,
)
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.schemas.files import StrPath
from goalpath.text.folding import fold


class ReferenceRow(NamedTuple):
    key: str
    """Its id, else its input, so that it outlasts sorting and new rows. Two rows may have the same key."""
    number: int
    """As the user sees it in the file."""
    values: Values


@dataclass(frozen=True)
class Reference:
    path: Path
    columns: dict[str, str]
    """By variable, for those that the table has. `expected` is always among them."""
    rows: tuple[ReferenceRow, ...]
    version: int | None = None
    """Of an audited table, whose rulings are then applied to `rows`."""

    @property
    def subjects(self) -> list[str]:
        """The variables by which rows are alike."""
        return [variable for variable in self.columns if variable not in ROLES]


def load_reference(
    path: StrPath,
    mapping: Mapping[str, str] | None = None,
    *,
    variables: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> Reference:
    """The table under its saved mapping, which `mapping` overrides.

    `variables` are read besides the standard ones. The `optional` ones may be mapped to a column that is not there.
    """
    saved = {v: name for v, name in saved_mapping(Path(path)).items() if v not in (mapping or ())}
    mapping = saved | dict(mapping or {})
    variables = [*STANDARD, *variables]
    table = read_table(path, wanted=[*mapping.values(), *variables])
    if not table.rows:
        raise InputError(f"{table.path}: has no rows. Add some below the header.")
    for name in saved.values():
        if not table.find(name):
            hint = did_you_mean(name, table.columns)
            raise InputError(f"{mapping_file(table.path)}: the table has no column {name!r}. Correct the name.{hint}")
    columns = columns_of(table, variables, {v: c for v, c in mapping.items() if v not in optional or table.find(c)})
    if "expected" not in columns:
        raise no_column(table, "expected", "--map", columns.values())
    if columns.keys() <= {"expected", "explanation"}:
        raise no_column(table, "input", "--map", columns.values())
    check_answers(table, columns["expected"])
    rows = []
    for row in table.rows:
        values = {variable: row.cells[column] for variable, column in columns.items()}
        rows.append(ReferenceRow(key_of(values), row.number, values))
    return Reference(table.path, columns, tuple(rows))


def key_of(values: Values) -> str:
    """A row's id, else its input, else its output."""
    return next((as_text(values[v]) for v in ("id", "input", "output") if values.get(v, "") != ""), "")


def plain(value: Any) -> str:
    """A value without what retyping changes: letter case, spacing and the form of quotation marks."""
    return " ".join(fold(as_text(value)).split())
