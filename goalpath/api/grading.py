"""Grading tables of outputs, and preparing a reference for it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from goalpath.files.disk import StrPath
from goalpath.files.reference import Reference, check_variables, load_reference, load_rows, write_mapping
from goalpath.files.tables import Table, table_from_records
from goalpath.grader.examples import DEFAULT_EXAMPLES, ExampleIndex, connect_embedder
from goalpath.grader.grade_table import grade_table
from goalpath.grader.grades import Grades
from goalpath.grader.outputs_table import load_outputs
from goalpath.grader.templates import (
    TEMPLATES,
    GradeOptions,
    Template,
    combine_templates,
    load_template,
    suggest_templates,
)
from goalpath.llm.embeddings import Progress, ignore_progress
from goalpath.llm.model import Model
from goalpath.report.grade_files import write_grade_reports
from goalpath.report.report_files import clear_reports
from goalpath.schemas.errors import InputError
from goalpath.versions.table_file import apply_rulings

TableInput = StrPath | Iterable[Mapping[str, Any]]


def grade(
    outputs: TableInput,
    template: StrPath | Sequence[StrPath],
    *,
    reference: TableInput | None = None,
    mapping: Mapping[str, str] | None = None,
    output_mapping: Mapping[str, str] | None = None,
    save_mapping: bool = False,
    dataset_version: int | None = None,
    labels: str | None = None,
    by: str | Sequence[str] = (),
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

    With a list of templates, a row must pass them all. `by` names columns by whose values the figures are broken down.
    `outputs` and `reference` are files, or rows in memory as dictionaries. `mapping` gives the reference's column for
    each variable, and `output_mapping` that of the outputs. `judge` is a litellm name or your own `Model`.
    `output_dir` gets the report files, and `on_progress` is called with the step, the number done and the total. The
    other parameters are the flags of `goalpath grade`.

    Reference rows without an output are in `summary.missing`, and make `exit_status` 2 unless `allow_missing` is set.
    Raises `InputError` if a table or option cannot be used, and `ModelError` if the embeddings that a template needs
    cannot be computed. A judge that fails gives its rows the verdict `error`.
    """
    names = _list_names(template)
    if output_dir:
        clear_reports(output_dir, inputs=[outputs, *names, reference, sources], overwrite=overwrite)
    if tolerance is not None and threshold is not None:
        raise InputError("--tolerance and --threshold set the same thing. Keep one.")
    if (save_mapping or dataset_version is not None) and not isinstance(reference, str | os.PathLike):
        flag = "--save-mapping" if save_mapping else "--dataset-version"
        raise InputError(f"{flag} applies to the file of a reference. Add --reference TABLE.")
    options = GradeOptions(
        mapping=mapping or {},
        output_mapping=output_mapping or {},
        labels=labels,
        by=[by] if isinstance(by, str) else by,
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
    templates = [load_template(name) for name in names]
    if len({one.name for one in templates}) < len(templates):
        raise InputError("Two templates have the same name. Rename one of the files.")
    source = None if reference is None else resolve_table(reference, "reference")
    # Without a template, the tables are only read to suggest one.
    needs = combine_templates(templates or [TEMPLATES["exact_match" if source else "verify_claim"]])
    table = None if source is None else _open_reference(source, mapping, needs, dataset_version)
    if not templates:
        _, joined = load_outputs(resolve_table(outputs, "outputs"), needs, table, options)
        fits = "".join(f"\n  {name:<20}{reason}" for name, reason in suggest_templates(joined.rows).items())
        raise InputError(f"Choose a template with --template NAME. --list shows all, and these fit the table:{fits}")
    if table and save_mapping:
        write_mapping(table)
    read_reference = partial(load_rows, source, list(table.columns.values())) if source and table else None
    grades = grade_table(table, resolve_table(outputs, "outputs"), templates, options, read_reference)
    if output_dir:
        write_grade_reports(Path(output_dir), grades)
    return grades


def list_templates(template: StrPath | None = None) -> list[Template]:
    """Return the built-in grading templates, or just the one with this name or in this file.

    Raises `InputError` if `template` is neither.
    """
    return [load_template(template)] if template else list(TEMPLATES.values())


def save_mapping(
    reference: StrPath, mapping: Mapping[str, str] | None = None, *, template: StrPath | Sequence[StrPath] | None = None
) -> dict[str, str]:
    """Save a reference's column mapping beside it, where every later use finds it, and return the whole mapping.

    `mapping` is merged into one that was saved before. `template` is needed only to map variables of its own.
    Raises `InputError` if the table cannot be used under the mapping.
    """
    templates = [load_template(name) for name in _list_names(template or ())]
    table = _open_reference(reference, mapping, combine_templates(templates) if templates else None)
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


def _list_names(template: StrPath | Sequence[StrPath]) -> list[StrPath]:
    return [template] if isinstance(template, str | os.PathLike) else list(dict.fromkeys(template))


def _open_reference(
    source: StrPath | Table, mapping: Mapping[str, str] | None, template: Template | None, version: int | None = None
) -> Reference:
    variables = template.variables if template else ()
    check_variables(mapping or (), variables)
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
