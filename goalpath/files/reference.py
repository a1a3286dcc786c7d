"""A reference: a table of inputs and correct outputs, and the mapping of its columns to variables."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from goalpath.files.disk import StrPath, read_json, write_json
from goalpath.files.tables import Table, read_table
from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, NoExtraKeysModel
from goalpath.schemas.errors import InputError, describe_faults, did_you_mean
from goalpath.text.tokens import fold

RowValues = Mapping[str, Any]
"""One row, by variable. A value is a text, or a list or object from JSON."""

STANDARD_VARIABLES = ("id", "input", "context", "output", "expected", "explanation")
"""The variables that are read whatever the template."""


class ReferenceRow(NamedTuple):
    key: str
    """Its id, else its input, so that it survives sorting and new rows. Two rows may have the same key."""
    number: int
    """As the user sees it in the file."""
    values: RowValues


@dataclass(frozen=True)
class Reference:
    path: Path
    columns: dict[str, str]
    """By variable, for those that the table has. `expected` is always among them."""
    rows: tuple[ReferenceRow, ...]
    version: int | None = None
    """Of an audited table, whose rulings are then applied to `rows`."""

    @property
    def content_variables(self) -> list[str]:
        """The variables that say what a row is about, as opposed to its name and its correct output."""
        return [variable for variable in self.columns if variable not in ("id", "expected", "explanation")]


def load_reference(
    source: StrPath | Table,
    mapping: Mapping[str, str] | None = None,
    *,
    variables: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> Reference:
    """Read a reference. `mapping` overrides the one that is saved beside its file.

    `variables` are read besides the standard ones. The `optional` ones may be mapped to a column that is not there.
    """
    saved = {variable: name for variable, name in load_mapping(source).items() if variable not in (mapping or ())}
    mapping = saved | dict(mapping or {})
    variables = [*STANDARD_VARIABLES, *variables]
    table = load_rows(source, [*mapping.values(), *variables])
    for name in saved.values():
        if not table.find(name):
            hint = did_you_mean(name, table.columns)
            raise InputError(f"{mapping_path(table.path)}: the table has no column {name!r}. Correct the name.{hint}")
    mapping = {variable: name for variable, name in mapping.items() if variable not in optional or table.find(name)}
    columns = resolve_columns(table, variables, mapping)
    if "expected" not in columns:
        raise missing_column_error(table, "expected", "--map", columns.values())
    if columns.keys() <= {"expected", "explanation"}:
        raise missing_column_error(table, "input", "--map", columns.values())
    check_expected_cells(table, columns["expected"])
    rows = []
    for row in table.rows:
        values = {variable: row.cells[column] for variable, column in columns.items()}
        rows.append(ReferenceRow(row_key(values), row.number, values))
    return Reference(table.path, columns, tuple(rows))


def load_rows(source: StrPath | Table, wanted: Sequence[str]) -> Table:
    """A table that has at least one row. `wanted` names columns that help to find a file's header."""
    table = source if isinstance(source, Table) else read_table(source, wanted=wanted)
    if not table.rows:
        raise InputError(f"{table.path}: has no rows. Add some below the header.")
    return table


class _MappingFile(NoExtraKeysModel):
    format_version: FormatVersion = FORMAT_VERSION
    mapping: dict[str, str]


def mapping_path(table: Path) -> Path:
    return table.parent / f"{table.name}.mapping.json"


def load_mapping(source: StrPath | Table) -> dict[str, str]:
    """The mapping that is saved beside a table's file, if any."""
    if isinstance(source, Table) or not (path := mapping_path(Path(source))).is_file():
        return {}
    try:
        return _MappingFile.model_validate(read_json(path)).mapping
    except ValidationError as error:
        raise InputError(
            f"{path}: invalid column mapping. {' '.join(describe_faults(error))} Or rename the file."
        ) from None


def write_mapping(reference: Reference) -> None:
    """Save the mapping. Loading `reference` has refused a file of that name that is not a saved mapping."""
    write_json(mapping_path(reference.path), _MappingFile(mapping=reference.columns).model_dump())


def resolve_columns(table: Table, variables: Iterable[str], mapping: Mapping[str, str]) -> dict[str, str]:
    """The column of each variable that the table has: the mapped one, else an unmapped one of the same name."""
    mapped = {variable: table.column(name) for variable, name in mapping.items()}
    named = {variable: mapped.get(variable) or table.find(variable) for variable in (*variables, *mapping)}
    return {v: column for v, column in named.items() if column and (v in mapped or column not in mapped.values())}


def check_variables(mapped: Iterable[str], template_variables: Iterable[str]) -> None:
    """Refuse a variable that is neither standard nor the template's, since nothing would read it."""
    known = list(dict.fromkeys([*STANDARD_VARIABLES, *template_variables]))
    for variable in mapped:
        if variable not in known:
            hint = did_you_mean(variable, known) or " Write the variable first: VARIABLE=COLUMN."
            raise InputError(f"Unknown variable {variable!r} (there are: {', '.join(known)}).{hint}")


def check_expected_cells(table: Table, column: str) -> None:
    if empty := [str(row.number) for row in table.rows if row.cells[column] == ""]:
        rows = ", row ".join(empty[:10]) + (f" and {len(empty) - 10:,} more" if len(empty) > 10 else "")
        raise InputError(f"{table.path}: {column!r} is empty in row {rows}. Every row needs its correct output.")


def missing_column_error(table: Table, variable: str, flag: str, taken: Collection[str] = ()) -> InputError:
    listed = ", ".join(repr(column[:40]) for column in table.columns[:20]) or "none"
    hint = did_you_mean(variable, [column for column in table.columns if column not in taken])
    return InputError(
        f"{table.path}: has no column for {variable!r} (its columns: {listed}). "
        f"Name it with {flag} {variable}=COLUMN.{hint}"
    )


def row_key(values: RowValues) -> str:
    """A row's id, else its input, else its output."""
    return next((as_text(values[v]) for v in ("id", "input", "output") if values.get(v, "") != ""), "")


def as_text(value: Any) -> str:
    """A cell as text. A list or object becomes JSON with sorted keys."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def normalize_cell(value: Any) -> str:
    """A cell without what retyping changes: letter case, spacing and the form of quotation marks."""
    return " ".join(fold(as_text(value)).split())
