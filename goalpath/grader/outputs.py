"""The table that is graded, with each variable of the template taken from it or from the reference."""

from pathlib import Path

from goalpath.files.tables import Table, read_table
from goalpath.grader.join import Joined, Pair, join
from goalpath.grader.mapping import STANDARD, check_answers, check_variables, columns_of, no_column, saved_mapping
from goalpath.grader.reference import Reference
from goalpath.grader.settings import Settings
from goalpath.grader.templates import Template
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import StrPath


def read_outputs(
    path: StrPath, template: Template, reference: Reference | None, settings: Settings
) -> tuple[Table, Joined]:
    """The outputs are joined to the reference only if the template needs something from it."""
    check_variables([*settings.mapping, *settings.output_mapping], template.variables)
    variables = list(dict.fromkeys(["output", *STANDARD, *template.variables]))
    mapping = dict(settings.output_mapping)
    if reference is None:
        mapping = saved_mapping(Path(path)) | dict(settings.mapping) | mapping
    table = read_table(path, wanted=[*variables, *mapping.values(), *(reference.columns.values() if reference else ())])
    if not table.rows:
        raise InputError(f"{table.path}: has no rows. Add some below the header.")
    columns = (
        _beside(reference, table, variables, mapping, settings) if reference else columns_of(table, variables, mapping)
    )
    supplied = [v for v in reference.columns if v != "output" and v not in columns] if reference else []
    for variable in template.variables:
        if variable not in columns and variable not in supplied:
            other_way = "--reference TABLE or " if variable == "expected" else ""
            raise no_column(table, variable, "--output-map" if reference else f"{other_way}--map", columns.values())
    if "expected" in columns and "expected" in template.variables:
        check_answers(table, columns["expected"])
    pairs = [Pair(row.number, {v: row.cells[column] for v, column in columns.items()}) for row in table.rows]
    if reference and any(variable in supplied for variable in template.variables):
        wanted = [variable for variable in supplied if variable in ("input", *template.reads)]
        return table, join(pairs, table.path, reference, wanted)
    return table, Joined(pairs)


def _beside(
    reference: Reference, table: Table, variables: list[str], mapping: dict[str, str], settings: Settings
) -> dict[str, str]:
    """The columns of outputs that have a reference, which alone says what is expected unless `mapping` does."""
    if "output" in settings.mapping and ("output" not in reference.columns or table.find(settings.mapping["output"])):
        mapping = {"output": settings.mapping["output"]} | mapping
    columns = columns_of(table, [variable for variable in variables if variable != "expected"], mapping)
    # Where the two tables come from one export, their columns have the same names.
    for variable, name in reference.columns.items():
        if variable not in (*columns, "expected") and (column := table.find(name)) and column not in columns.values():
            columns[variable] = column
    return columns
