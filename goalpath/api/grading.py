"""Grading tables of outputs, and preparing a reference for it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from goalpath.files.disk import StrPath
from goalpath.files.reference import Reference, check_variables, load_reference, write_mapping
from goalpath.files.tables import Table, table_from_records
from goalpath.grader.examples import DEFAULT_EXAMPLES, ExampleIndex, connect_embedder
from goalpath.grader.grade_table import grade_table
from goalpath.grader.grades import Grades
from goalpath.grader.templates import TEMPLATES, GradeOptions, Template, load_template
from goalpath.llm.embeddings import Progress, ignore_progress
from goalpath.llm.model import Model
from goalpath.report.grade_report import write_grade_reports
from goalpath.report.report_files import clear_reports
from goalpath.schemas.errors import InputError
from goalpath.versions.table_file import apply_rulings

TableInput = StrPath | Iterable[Mapping[str, Any]]


def grade(
    outputs: TableInput,
    template: StrPath,
    *,
    reference: TableInput | None = None,
    mapping: Mapping[str, str] | None = None,
    output_mapping: Mapping[str, str] | None = None,
    save_mapping: bool = False,
    dataset_version: int | None = None,
    labels: str | None = None,
    k: int | None = None,
    threshold: float | None = None,
    tolerance: float | None = None,
    loose: bool = False,
    judge: str | Model | None = None,
    api_base: str | None = None,
    examples: int = DEFAULT_EXAMPLES,
    embedder: str | None = None,
    embedder_api_base: str | None = None,
    sources: StrPath | None = None,
    jobs: int = 1,
    min_pass_rate: float | None = None,
    allow_missing: bool = False,
    output_dir: StrPath | None = None,
    overwrite: bool = False,
    on_progress: Progress | None = None,
) -> Grades:
    """Grade each row of a table with a template, given by name or as a file, and return the `Grades`.

    `outputs` and `reference` are files, or rows in memory as dictionaries. `mapping` gives the reference's column for
    each variable, and `output_mapping` that of the outputs. `judge` is a litellm name or your own `Model`.
    `output_dir` gets the report files, and `on_progress` is called with the step, the number done and the total. The
    other parameters are the flags of `goalpath grade`.

    Reference rows without an output are in `summary.missing`, and make `exit_status` 2 unless `allow_missing` is set.
    Raises `InputError` if a table or option cannot be used, and `ModelError` if the embeddings that a template needs
    cannot be computed. A judge that fails gives its rows the verdict `error`.
    """
    if output_dir:
        clear_reports(output_dir, inputs=[outputs, template, reference, sources], overwrite=overwrite)
    if tolerance is not None and threshold is not None:
        raise InputError("--tolerance and --threshold set the same thing. Keep one.")
    if (save_mapping or dataset_version is not None) and not isinstance(reference, str | os.PathLike):
        flag = "--save-mapping" if save_mapping else "--dataset-version"
        raise InputError(f"{flag} applies to the file of a reference. Add --reference TABLE.")
    options = GradeOptions(
        mapping=mapping or {},
        output_mapping=output_mapping or {},
        labels=labels,
        k=k,
        threshold=threshold if tolerance is None else 1 - tolerance,
        loose=loose,
        judge=judge,
        api_base=api_base,
        examples=examples,
        embedder=embedder,
        embedder_api_base=embedder_api_base,
        sources=sources,
        jobs=jobs,
        min_pass_rate=min_pass_rate,
        allow_missing=allow_missing,
        progress=on_progress or ignore_progress,
    )
    chosen = load_template(template)
    table = None if reference is None else _open_reference(reference, mapping, chosen, dataset_version)
    if table and save_mapping:
        write_mapping(table)
    grades = grade_table(table, resolve_table(outputs, "outputs"), chosen, options)
    if output_dir:
        write_grade_reports(Path(output_dir), grades)
    return grades


def list_templates(template: StrPath | None = None) -> list[Template]:
    """Return the built-in grading templates, or just the one with this name or in this file.

    Raises `InputError` if `template` is neither.
    """
    return [load_template(template)] if template else list(TEMPLATES.values())


def save_mapping(
    reference: StrPath, mapping: Mapping[str, str] | None = None, *, template: StrPath | None = None
) -> dict[str, str]:
    """Save a reference's column mapping beside it, where every later use finds it, and return the whole mapping.

    `mapping` is merged into one that was saved before. `template` is needed only to map variables of its own.
    Raises `InputError` if the table cannot be used under the mapping.
    """
    table = _open_reference(reference, mapping, load_template(template) if template else None)
    write_mapping(table)
    return table.columns


def embed_reference(
    reference: StrPath,
    *,
    dataset_version: int | None = None,
    judge: str | None = None,
    api_base: str | None = None,
    embedder: str | None = None,
    embedder_api_base: str | None = None,
    on_progress: Progress | None = None,
) -> int:
    """Embed a reference's rows under its saved mapping, so that no judge has to wait for that. Returns their number.

    `judge` and `api_base` only serve to find the embedder, as in `grade`. Raises `InputError` if the table cannot be
    used, and `ModelError` if the embedder fails; what was embedded by then stays in the cache.
    """
    table = _open_reference(reference, None, None, dataset_version)
    ExampleIndex(
        table, connect_embedder(embedder, embedder_api_base, judge, api_base, on_progress or ignore_progress)
    ).embed()
    return len(table.rows)


def _open_reference(
    reference: TableInput, mapping: Mapping[str, str] | None, template: Template | None, version: int | None = None
) -> Reference:
    variables = template.variables if template else ()
    check_variables(mapping or (), variables)
    source = resolve_table(reference, "reference")
    # Most references have no `output`, so its mapping may name a column of the outputs.
    table = load_reference(source, mapping, variables=variables, optional=["output"] if template else [])
    return table if isinstance(source, Table) else apply_rulings(table, version)


def resolve_table(given: TableInput, parameter: str) -> StrPath | Table:
    """Rows in memory are read as if they had been saved as JSON."""
    if isinstance(given, str | os.PathLike):
        return given
    records = []
    for number, row in enumerate(given if isinstance(given, Iterable) else [given], 1):
        if not isinstance(row, Mapping):
            raise InputError(
                f"{parameter}: expected a path or a list of dictionaries, but row {number} has the type "
                f'{type(row).__name__}. For a data frame, pass frame.to_dict("records").'
            )
        records.append((number, to_jsonable_python(dict(row), fallback=_convert_cell)))
    return table_from_records(Path(parameter), records)


def _convert_cell(value: Any) -> Any:
    """NumPy's arrays and scalars become Python's."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
