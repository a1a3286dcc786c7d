"""Pairing each output with its reference row: by id if both have one, else by input, and never by position."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from goalpath.grader.grades import Doubled, RowName
from goalpath.grader.mapping import Values, as_text
from goalpath.grader.reference import Reference, ReferenceRow, key_of, plain
from goalpath.schemas.errors import InputError


class Pair(NamedTuple):
    """A row of the outputs, with what the reference adds to it."""

    number: int
    values: Values
    own: tuple[ReferenceRow, ...] = ()
    """The reference rows that it was joined to."""
    fault: str | None = None
    """Why it cannot be graded."""
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> RowName:
        key = self.own[0].key if self.own else key_of({**self.values, "output": ""})
        return RowName(row=self.number, key=key or f"row {self.number}")


class Joined(NamedTuple):
    pairs: Sequence[Pair]
    missing: tuple[RowName, ...] = ()
    unmatched: tuple[RowName, ...] = ()
    doubled: tuple[Doubled, ...] = ()


def join(outputs: Sequence[Pair], path: Path, reference: Reference, wanted: Sequence[str]) -> Joined:
    """`outputs` with the `wanted` variables filled in from the reference."""
    if not any(variable in reference.columns and variable in outputs[0].values for variable in ("id", "input")):
        raise InputError(
            f"{path} and {reference.path} share neither an id nor an input column, and rows are never joined by "
            "position. Name the reference's with --map input=COLUMN, and that of the outputs with --output-map."
        )
    index = _Index(reference.rows)
    pairs = [_filled(output, index.rows_for(output.values), wanted) for output in outputs]
    answers: dict[tuple[int, ...], list[Pair]] = defaultdict(list)
    for pair in pairs:
        answers[tuple(row.number for row in pair.own)].append(pair)
    unmatched = answers.pop((), [])
    answered = {number for numbers in answers for number in numbers}
    # Rows with different ids are doubled too, for an output that has only their common input.
    twins = {tuple(row.number for row in rows): rows[0].key for rows in index.same_keys()}
    twins |= {numbers: key_of(group[0].values) for numbers, group in answers.items() if len(numbers) > 1}
    doubled = [Doubled(table="reference", key=key, rows=numbers) for numbers, key in twins.items()]
    doubled += [
        Doubled(table="outputs", key=group[0].name.key, rows=tuple(pair.number for pair in group))
        for group in answers.values()
        if len(group) > 1
    ]
    missing = [RowName(row=row.number, key=row.key) for row in reference.rows if row.number not in answered]
    return Joined(pairs, tuple(missing), tuple(pair.name for pair in unmatched), tuple(doubled))


class _Index:
    def __init__(self, rows: Sequence[ReferenceRow]) -> None:
        self._rows: dict[tuple[str, str], list[ReferenceRow]] = defaultdict(list)
        for row in rows:
            for key in _keys(row.values):
                self._rows[key].append(row)

    def same_keys(self) -> list[list[ReferenceRow]]:
        groups = ([row for row in rows if row.key == text] for (_, text), rows in self._rows.items() if len(rows) > 1)
        return [rows for rows in groups if len(rows) > 1]

    def rows_for(self, values: Values) -> tuple[ReferenceRow, ...]:
        """A key that is written the same outranks one that was retyped. Two different ids never meet."""
        for key in _keys(values):
            rows = self._rows.get(key, [])
            if key[0].endswith("input") and values.get("id"):
                rows = [row for row in rows if not row.values.get("id")]
            if rows:
                return tuple(rows)
        return ()


def _keys(values: Values) -> list[tuple[str, str]]:
    given, question = as_text(values.get("id", "")), as_text(values.get("input", ""))
    # A data frame with one empty id writes all the others as 7.0.
    whole = given.removesuffix(".0") if given.removesuffix(".0").isdigit() else given
    keys = (("id", given), ("retyped id", whole), ("input", question), ("retyped input", plain(question)))
    return [(kind, text) for kind, text in keys if text]


def _filled(output: Pair, own: tuple[ReferenceRow, ...], wanted: Sequence[str]) -> Pair:
    if not own:
        return output._replace(fault="No reference row has this id or input. Correct it, or add it to the reference.")
    first = own[0]
    if other := next((row for row in own if any(row.values[v] != first.values[v] for v in wanted)), None):
        fault = f"Rows {first.number} and {other.number} of the reference both fit, and differ. Give each its own id."
        return output._replace(own=own, fault=fault)
    inputs = {plain(values.get("input", "")) for values in (output.values, first.values)} - {""}
    notes = (f"Joined by id to reference row {first.number}, whose input is another.",) if len(inputs) > 1 else ()
    return Pair(output.number, {**output.values, **{v: first.values[v] for v in wanted}}, own, notes=notes)
