"""Which column of a table holds which variable, and the file beside the table that remembers it."""

import json
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from goalpath.files.tables import Table
from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, Frozen
from goalpath.schemas.errors import InputError, did_you_mean, faults_of
from goalpath.schemas.files import read_json, write_json

Values = Mapping[str, Any]
"""One row, by variable. A value is a text, or a list or object from JSON."""

ROLES = ("id", "expected", "explanation")
"""These name a row and say what is right. All other variables say what the row is about."""
STANDARD = ("id", "input", "context", "output", "expected", "explanation")
"""The variables that are read whatever the template."""


class _SavedMapping(Frozen):
    format_version: FormatVersion = FORMAT_VERSION
    mapping: dict[str, str]


def mapping_file(table: Path) -> Path:
    return table.parent / f"{table.name}.mapping.json"


def saved_mapping(table: Path) -> dict[str, str]:
    path = mapping_file(table)
    if not path.is_file():
        return {}
    try:
        return _SavedMapping.model_validate(read_json(path)).mapping
    except ValidationError as error:
        raise InputError(f"{path}: {' '.join(faults_of(error))}") from None


def save_mapping(table: Path, mapping: Mapping[str, str]) -> None:
    write_json(mapping_file(table), _SavedMapping(mapping=dict(mapping)).model_dump())


def check_variables(named: Iterable[str], own: Iterable[str]) -> None:
    """Refuses a variable that is neither standard nor one of a template's `own`, since nothing would read it."""
    known = list(dict.fromkeys([*STANDARD, *own]))
    for variable in named:
        if variable not in known:
            hint = did_you_mean(variable, known) or " Write the variable first: VARIABLE=COLUMN."
            raise InputError(f"{variable!r} is no variable (there are: {', '.join(known)}).{hint}")


def columns_of(table: Table, variables: Iterable[str], mapping: Mapping[str, str]) -> dict[str, str]:
    """The column of each variable that the table has: the mapped one, else the one of its name if that is free."""
    mapped = {variable: table.column(name) for variable, name in mapping.items()}
    named = {v: mapped.get(v) or table.find(v) for v in (*variables, *mapping)}
    return {v: column for v, column in named.items() if column and (v in mapped or column not in mapped.values())}


def no_column(table: Table, variable: str, flag: str, taken: Collection[str] = ()) -> InputError:
    listed = ", ".join(repr(column[:40]) for column in table.columns[:20]) or "none"
    hint = did_you_mean(variable, [column for column in table.columns if column not in taken])
    return InputError(
        f"{table.path}: has no column for {variable!r} (its columns: {listed}). "
        f"Name it with {flag} {variable}=COLUMN.{hint}"
    )


def check_answers(table: Table, column: str) -> None:
    if empty := [str(row.number) for row in table.rows if row.cells[column] == ""]:
        rows = ", row ".join(empty[:10]) + (f" and {len(empty) - 10:,} more" if len(empty) > 10 else "")
        raise InputError(f"{table.path}: {column!r} is empty in row {rows}. Every row needs its correct output.")


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
