"""A reference table as labels. Its file is only ever read: rulings lie on top of it, in the ledger."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

from goalpath.grader.mapping import STANDARD, as_text, check_variables
from goalpath.grader.reference import Reference, ReferenceRow, key_of, load_reference
from goalpath.schemas.errors import InputError
from goalpath.versions.datasets import check_version, table_ledger_path
from goalpath.versions.diffs import describe_differences
from goalpath.versions.entries import Change, Label
from goalpath.versions.history import History
from goalpath.versions.ledger import load_history, refuse_conflicts

_MAY_BE_DELETED = ("context", "explanation")


def audited(reference: Reference, version: int | None = None) -> Reference:
    """The reference at a version, or at its latest. Without a ledger it is returned as it is."""
    if table_ledger_path(reference.path).exists():
        return TableFile(reference.path).at(version, reference)
    check_version(reference.path, version, 0)
    return reference


class TableFile:
    """A label is a row's values by variable. It is named by its key, with a number if an earlier row has that too."""

    reference: Reference
    """The file under the audit's mapping. Set by `edits`, like `rows`."""

    def __init__(self, path: Path, mapping: Mapping[str, str] | None = None) -> None:
        check_variables(mapping or (), ())
        self.path = path
        self.ledger_path = table_ledger_path(path)
        self.columns: dict[str, str] = {}
        self.rows: dict[str, ReferenceRow] = {}
        self._mapping = dict(mapping or {})
        if not self.ledger_path.exists():
            load_reference(path, mapping)

    def includes(self, name: str) -> bool:
        return True

    def find_edits(self, history: History) -> dict[str, Change]:
        """A cell that was edited in the file outranks a ruling on it. Rulings on the row's other cells stay."""
        try:
            self.reference = load_reference(self.path, history.columns | self._mapping, optional=_MAY_BE_DELETED)
        except InputError as error:
            remedy = f"If a column was renamed, run `goalpath audit challenge {self.path} --map VARIABLE=COLUMN` once."
            raise InputError(f"{error}\nThe table is audited. {remedy}") from None
        self.columns = {variable: column for variable, column in self.reference.columns.items() if variable in STANDARD}
        self.rows = _by_name(self.reference)
        gone = history.last_read.keys() - self.rows.keys()
        changes = {name: Change(before=history.labels.get(name)) for name in sorted(gone)}
        for name, row in self.rows.items():
            found, known = {v: row.values[v] for v in self.columns}, history.last_read.get(name, {})
            if found != known:
                standing = history.labels.get(name, found)
                after = {v: standing.get(v, value) if known.get(v) == value else value for v, value in found.items()}
                in_file = found if found != after else None
                changes[name] = Change(before=history.labels.get(name), after=after, in_file=in_file)
        return changes

    def validate(self, name: str, label: Label | None, where: str) -> None:
        if label is None:
            return
        if not isinstance(label, dict) or label.get("expected") in ("", None) or not label.keys() <= set(STANDARD):
            raise InputError(f"{where}: is no row. Write an object with {', '.join(self.columns)}, and fill it in.")
        if not re.fullmatch(rf"{re.escape(key_of(label))}( \(\d+\))?", name):
            raise InputError(f"{where}: changes what the row is known by. Change an id or such an input in the table.")

    def write(self, changes: Mapping[str, Change]) -> None:
        """There is nothing to do."""

    def describe_label(self, label: Label) -> list[str]:
        return [f"{variable}: {as_text(value)}" for variable, value in label.items() if value != ""]

    def describe_change(self, before: Label, after: Label) -> list[str]:
        """An explanation's wording is left out, so that rewording it does not make a rejected change a new one."""
        ignored = {"explanation": None}
        changes = list(describe_differences(before | ignored, after | ignored))
        return changes or list(describe_differences(before, after))

    def at(self, version: int | None, reference: Reference | None = None) -> Reference:
        """This table at a version or at its latest, under the mapping of `reference` or else the audit's."""
        history = load_history(self)
        check_version(self.path, version, history.version)
        refuse_conflicts(self, history, version)
        unlogged = self.find_edits(history)  # none, unless the ledger is read-only
        labels = history.labels_at(version or history.version)
        if version is None:
            merged = labels | {name: change.after for name, change in unlogged.items()}
            labels = {name: label for name, label in merged.items() if label}
            version = None if unlogged else history.version
        return replace(self.holding(labels, reference or self.reference), version=version)

    def holding(self, labels: Mapping[str, Label], reference: Reference) -> Reference:
        """`reference`, which is this table under any mapping, with the rows and values of `labels`."""
        audited = {column: variable for variable, column in self.columns.items()}
        in_file = {row.number: row.values for row in reference.rows}
        spare_numbers = count(max(in_file) + 1)
        rows = []
        for name, label in labels.items():
            number = self.rows[name].number if name in self.rows else next(spare_numbers)
            values = dict(in_file.get(number) or dict.fromkeys(reference.columns, ""))
            values |= {v: label[audited[c]] for v, c in reference.columns.items() if audited.get(c) in label}
            rows.append(ReferenceRow(key_of(values), number, values))
        return replace(reference, rows=tuple(sorted(rows, key=lambda row: row.number)))


def _by_name(reference: Reference) -> dict[str, ReferenceRow]:
    seen: Counter[str] = Counter()
    rows = {}
    for row in reference.rows:
        name = row.key
        while name in rows:
            seen[row.key] += 1
            name = f"{row.key} ({seen[row.key] + 1})"
        rows[name] = row
    return rows
