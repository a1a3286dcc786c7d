"""Reading the table of outputs, and joining its rows to the reference: by id, else by input, never by position."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from goalpath.files.disk import StrPath
from goalpath.files.reference import (
    STANDARD_VARIABLES,
    Reference,
    ReferenceRow,
    RowValues,
    as_text,
    check_expected_cells,
    check_variables,
    load_mapping,
    load_rows,
    missing_column_error,
    normalize_cell,
    resolve_columns,
    row_key,
)
from goalpath.files.tables import Table
from goalpath.grader.grades import DuplicateRows, OutputRow, RowName
from goalpath.grader.templates import GradeOptions, Template
from goalpath.schemas.errors import InputError


class JoinResult(NamedTuple):
    rows: Sequence[OutputRow]
    missing: tuple[RowName, ...] = ()
    unmatched: tuple[RowName, ...] = ()
    duplicates: tuple[DuplicateRows, ...] = ()


def load_outputs(
    source: StrPath | Table, template: Template, reference: Reference | None, options: GradeOptions
) -> tuple[Table, JoinResult]:
    """Read the outputs, and join them to the reference if the template needs something from it."""
    check_variables([*options.mapping, *options.output_mapping], template.variables)
    table, columns = _read_columns(source, template, reference, options)
    from_reference = [v for v in reference.columns if v != "output" and v not in columns] if reference else []
    for variable in template.variables:
        if variable not in columns and variable not in from_reference:
            flag = "--output-map" if reference else "--reference TABLE or " * (variable == "expected") + "--map"
            raise missing_column_error(table, variable, flag, columns.values())
    if "expected" in columns and "expected" in template.variables:
        check_expected_cells(table, columns["expected"])
    rows = [OutputRow(row.number, {v: row.cells[column] for v, column in columns.items()}) for row in table.rows]
    if not reference or set(template.variables).isdisjoint(from_reference):
        return table, JoinResult(rows)
    if not {"id", "input"} & reference.columns.keys() & columns.keys():
        raise InputError(
            f"{table.path} and {reference.path} share neither an id nor an input column, and rows are never joined by "
            "position. Name the reference's with --map input=COLUMN, and that of the outputs with --output-map."
        )
    return table, _join(rows, reference, [v for v in from_reference if v in ("input", *template.all_variables)])


def _read_columns(
    source: StrPath | Table, template: Template, reference: Reference | None, options: GradeOptions
) -> tuple[Table, dict[str, str]]:
    """The table, and its column for each variable that it has."""
    variables = list(dict.fromkeys(["output", *STANDARD_VARIABLES, *template.variables]))
    mapping = dict(options.output_mapping)
    if reference is None:
        mapping = load_mapping(source) | dict(options.mapping) | mapping
        table = load_rows(source, [*variables, *mapping.values()])
        return table, resolve_columns(table, variables, mapping)
    table = load_rows(source, [*variables, *mapping.values(), *reference.columns.values()])
    if (output := options.mapping.get("output")) and ("output" not in reference.columns or table.find(output)):
        mapping = {"output": output} | mapping
    # Only the reference says what is expected, unless the outputs' own mapping names that column.
    columns = resolve_columns(table, [variable for variable in variables if variable != "expected"], mapping)
    # Where the two tables come from one export, their columns have the same names.
    for variable, name in reference.columns.items():
        if variable not in (*columns, "expected") and (column := table.find(name)) and column not in columns.values():
            columns[variable] = column
    return table, columns


def _join(outputs: Sequence[OutputRow], reference: Reference, variables: Sequence[str]) -> JoinResult:
    index = _ReferenceIndex(reference.rows)
    rows = [_add_reference_values(output, index.find(output.values), variables) for output in outputs]
    by_reference_rows: dict[tuple[int, ...], list[OutputRow]] = defaultdict(list)
    for row in rows:
        by_reference_rows[_row_numbers(row.reference_rows)].append(row)
    unmatched = by_reference_rows.pop((), [])
    answered = {number for numbers in by_reference_rows for number in numbers}
    missing = tuple(RowName(row=row.number, key=row.key) for row in reference.rows if row.number not in answered)
    return JoinResult(rows, missing, tuple(row.name for row in unmatched), _find_duplicates(index, by_reference_rows))


class _ReferenceIndex:
    def __init__(self, rows: Sequence[ReferenceRow]) -> None:
        self._rows: dict[tuple[str, str], list[ReferenceRow]] = defaultdict(list)
        for row in rows:
            for key in _join_keys(row.values):
                self._rows[key].append(row)

    def find(self, values: RowValues) -> tuple[ReferenceRow, ...]:
        """The rows under the first key that matches. Rows with different ids are never joined."""
        for kind, text in _join_keys(values):
            rows = self._rows.get((kind, text), [])
            if kind.endswith("input") and values.get("id"):
                rows = [row for row in rows if not row.values.get("id")]
            if rows:
                return tuple(rows)
        return ()

    def group_duplicates(self) -> list[list[ReferenceRow]]:
        groups = ([row for row in rows if row.key == text] for (_, text), rows in self._rows.items() if len(rows) > 1)
        return [rows for rows in groups if len(rows) > 1]


def _join_keys(values: RowValues) -> list[tuple[str, str]]:
    """Each kind of key with its text, the most reliable first."""
    row_id, question = as_text(values.get("id", "")), as_text(values.get("input", ""))
    # A data frame with one empty id writes all the others as 7.0.
    integer_id = row_id.removesuffix(".0") if row_id.removesuffix(".0").isdigit() else row_id
    keys = {"id": row_id, "integer id": integer_id, "input": question, "normalized input": normalize_cell(question)}
    return [(kind, text) for kind, text in keys.items() if text]


def _add_reference_values(output: OutputRow, matches: tuple[ReferenceRow, ...], variables: Sequence[str]) -> OutputRow:
    if not matches:
        return output._replace(error="No reference row has this id or input. Correct it, or add it to the reference.")
    first = matches[0]
    if other := next((row for row in matches if any(row.values[v] != first.values[v] for v in variables)), None):
        error = f"Rows {first.number} and {other.number} of the reference both match, and differ. Give each its own id."
        return output._replace(reference_rows=matches, error=error)
    inputs = {normalize_cell(values.get("input", "")) for values in (output.values, first.values)} - {""}
    notes = (f"Joined by id to reference row {first.number}, which has a different input.",) if len(inputs) > 1 else ()
    context = {"context": first.values["context"]} if "context" in first.values and len(matches) == 1 else {}
    values = {**context, **output.values, **{variable: first.values[variable] for variable in variables}}
    return OutputRow(output.number, values, matches, notes=notes)


def _find_duplicates(
    index: _ReferenceIndex, by_reference_rows: Mapping[tuple[int, ...], Sequence[OutputRow]]
) -> tuple[DuplicateRows, ...]:
    keys = {_row_numbers(rows): rows[0].key for rows in index.group_duplicates()}
    # Rows with different ids are duplicates too, for an output that has only their common input.
    keys |= {numbers: row_key(outputs[0].values) for numbers, outputs in by_reference_rows.items() if len(numbers) > 1}
    in_reference = [DuplicateRows(table="reference", key=key, rows=numbers) for numbers, key in keys.items()]
    in_outputs = [
        DuplicateRows(table="outputs", key=outputs[0].name.key, rows=_row_numbers(outputs))
        for outputs in by_reference_rows.values()
        if len(outputs) > 1
    ]
    return (*in_reference, *in_outputs)


def _row_numbers(rows: Iterable[ReferenceRow | OutputRow]) -> tuple[int, ...]:
    return tuple(row.number for row in rows)
