"""A reference table as a store of labels. Its file is only ever read: rulings are laid over it from the ledger."""

import csv
import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from goalpath.files.disk import write_json, write_text, writing
from goalpath.files.overwrite_checks import check_output_file, is_same_file
from goalpath.files.reference import (
    STANDARD_VARIABLES,
    Reference,
    ReferenceRow,
    as_text,
    check_variables,
    load_reference,
    row_key,
)
from goalpath.files.tables import read_table
from goalpath.schemas.errors import InputError
from goalpath.versions.datasets import check_version, table_ledger_path
from goalpath.versions.diffs import describe_differences
from goalpath.versions.entries import Change, Label
from goalpath.versions.history import History
from goalpath.versions.ledger import load_history, refuse_conflicts

_OPTIONAL_VARIABLES = ("context", "explanation")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠](?![\d.,]*\s*$)")


def apply_rulings(reference: Reference, version: int | None = None) -> Reference:
    """The reference at a version, or at its latest. Without a ledger it is returned as it is."""
    if table_ledger_path(reference.path).exists():
        return TableFile(reference.path).load(version, reference)
    check_version(reference.path, version, 0)
    return reference


class TableFile:
    """A `LabelStore` whose labels are rows by variable. A row is named by its key, with a number if that recurs."""

    writes_files = False
    reference: Reference
    """The file under the audit's mapping. Set by `find_edits`, like `rows`."""

    def __init__(self, path: Path, mapping: Mapping[str, str] | None = None) -> None:
        check_variables(mapping or (), ())
        self.path = path
        self.ledger_path = table_ledger_path(path)
        self.columns: dict[str, str] = {}
        self.rows: dict[str, ReferenceRow] = {}
        self._mapping = dict(mapping or {})
        if not self.ledger_path.exists():
            load_reference(path, mapping)

    def load(self, version: int | None, reference: Reference | None = None) -> Reference:
        """Load the table at a version or at its latest, under the mapping of `reference` or else the audit's."""
        history = load_history(self)
        check_version(self.path, version, history.version)
        refuse_conflicts(self, history, version)
        unlogged = self.find_edits(history)  # none, unless the ledger is read-only
        labels = history.labels_at(version or history.version)
        if version is None:
            edited = labels | {name: change.after for name, change in unlogged.items()}
            labels = {name: label for name, label in edited.items() if label}
            version = None if unlogged else history.version
        return replace(self.overlay(labels, reference), version=version)

    def overlay(self, labels: Mapping[str, Label], reference: Reference | None = None) -> Reference:
        """This table with the rows and values of `labels`, under the mapping of `reference` or else the audit's."""
        reference = reference or self.reference
        audited = {column: variable for variable, column in self.columns.items()}
        in_file = {row.number: row.values for row in reference.rows}
        unused_numbers = count(max(in_file) + 1)
        rows = []
        for name, label in labels.items():
            number = self.rows[name].number if name in self.rows else next(unused_numbers)
            values = dict(in_file.get(number) or dict.fromkeys(reference.columns, ""))
            values |= {v: label[audited[c]] for v, c in reference.columns.items() if audited.get(c) in label}
            rows.append(ReferenceRow(row_key(values), number, values))
        return replace(reference, rows=tuple(sorted(rows, key=lambda row: row.number)))

    def includes(self, name: str) -> bool:
        return True

    def find_edits(self, history: History) -> dict[str, Change]:
        """A cell that was edited in the file overrides a ruling on it. Rulings on the row's other cells stay."""
        try:
            self.reference = load_reference(self.path, history.columns | self._mapping, optional=_OPTIONAL_VARIABLES)
        except InputError as error:
            remedy = f"If a column was renamed, run `goalpath audit challenge {self.path} --map VARIABLE=COLUMN` once."
            raise InputError(f"{error}\nThe table is audited. {remedy}") from None
        self.columns = {v: column for v, column in self.reference.columns.items() if v in STANDARD_VARIABLES}
        self.rows = _name_rows(self.reference)
        deleted = history.last_read.keys() - self.rows.keys()
        changes = {name: Change(before=history.labels.get(name)) for name in sorted(deleted)}
        for name, row in self.rows.items():
            found, known = {v: row.values[v] for v in self.columns}, history.last_read.get(name, {})
            if found != known:
                current = history.labels.get(name, found)
                after = {v: current.get(v, value) if known.get(v) == value else value for v, value in found.items()}
                in_file = found if found != after else None
                changes[name] = Change(before=history.labels.get(name), after=after, in_file=in_file)
        return changes

    def validate(self, name: str, label: Label | None, where: str) -> None:
        if label is None:
            return
        if not isinstance(label, dict) or label.get("expected") in ("", None) or label.keys() - STANDARD_VARIABLES:
            raise InputError(f"{where}: invalid row. Write an object with {', '.join(self.columns)}, and fill it in.")
        if not re.fullmatch(rf"{re.escape(row_key(label))}( \(\d+\))?", name):
            raise InputError(f"{where}: changes the id or input that identifies the row. Change that in the table.")

    def write(self, changes: Mapping[str, Change]) -> None:
        """The user's table is never written."""

    def describe_label(self, label: Label) -> list[str]:
        return [f"{variable}: {as_text(value)}" for variable, value in label.items() if value != ""]

    def describe_change(self, before: Label, after: Label) -> list[str]:
        """An explanation's wording is left out, so that rewording it does not make a rejected change a new one."""
        ignored = {"explanation": None}
        changes = list(describe_differences(before | ignored, after | ignored))
        return changes or list(describe_differences(before, after))


def export_table(table: TableFile, target: Path, version: int | None, *, overwrite: bool) -> int:
    """Write every column of a table, with its rulings applied. Returns how many CSV cells were escaped."""
    suffix = target.suffix.lower()
    if is_same_file(target, table.path) or is_same_file(target.resolve().parent, table.ledger_path.parent):
        raise InputError(f"{target}: the table and its ledger are never rewritten. Name another file.")
    if suffix not in (".csv", ".json", ".jsonl"):
        raise InputError(f"{target}: unsupported file type. End the name in .csv, .json or .jsonl.")
    check_output_file(target, overwrite=overwrite)
    reference = table.load(version)
    original = read_table(table.path, wanted=list(reference.columns.values()))
    cells = {row.number: row.cells for row in original.rows}
    records = [
        (cells.get(row.number) or dict.fromkeys(original.columns, ""))
        | {reference.columns[variable]: value for variable, value in row.values.items()}
        for row in reference.rows
    ]
    if suffix == ".csv":
        return _write_csv(target, original.columns, records)
    if suffix == ".json":
        write_json(target, records)
    else:
        write_text(target, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
    return 0


def _write_csv(path: Path, columns: list[str], records: list[dict[str, Any]]) -> int:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe. Returns how many did."""
    rows = [columns, *([as_text(record[column]) for column in columns] for record in records)]
    with writing(path) as stream:
        stream.write("\ufeff")  # without it, Excel does not read UTF-8
        writer = csv.writer(stream, quoting=csv.QUOTE_ALL)
        writer.writerows([f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows)
    return sum(bool(_FORMULA.match(cell)) for row in rows for cell in row)


def _name_rows(reference: Reference) -> dict[str, ReferenceRow]:
    repeats: Counter[str] = Counter()
    rows = {}
    for row in reference.rows:
        name = row.key
        while name in rows:
            repeats[row.key] += 1
            name = f"{row.key} ({repeats[row.key] + 1})"
        rows[name] = row
    return rows
