"""Writing a table with its rulings applied to a file of its own."""

import csv
import json
import re
from pathlib import Path
from typing import Any

from goalpath.audit.stores import audited_store
from goalpath.audit.table_store import TableStore
from goalpath.files.disk import StrPath, write_json, write_text, writing
from goalpath.files.outputs import check_output_file
from goalpath.files.tables import read_table
from goalpath.grader.mapping import as_text
from goalpath.schemas.errors import InputError

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠](?![\d.,]*\s*$)")


def audit_export(table: StrPath, output: StrPath, *, version: int | None = None, overwrite: bool = False) -> int:
    """Write a table with its rulings applied to a new CSV, JSON or JSON Lines file.

    Returns how many cells of a CSV file got a leading apostrophe, so that no spreadsheet runs them as formulas.
    """
    store, target = audited_store(table), Path(output)
    if not isinstance(store, TableStore):
        raise InputError(f"{store.path}: holds cases, whose files are always up to date. Only a table is exported.")
    if target.exists() and target.samefile(store.path):
        raise InputError(f"{target}: is the table itself, which is never rewritten. Name another file.")
    check_output_file(target, overwrite=overwrite)
    if target.resolve().parent == store.ledger_path.parent.resolve():
        raise InputError(f"{target}: is in the ledger's folder. Name another file.")
    if target.suffix.lower() not in (".csv", ".json", ".jsonl"):
        raise InputError(f"{target}: is not a kind of file that can be written. End it in .csv, .json or .jsonl.")
    reference = store.at(version)
    original = read_table(store.path, wanted=list(reference.columns.values()))
    cells = {row.number: row.cells for row in original.rows}
    records = [
        (cells.get(row.number) or dict.fromkeys(original.columns, ""))
        | {reference.columns[variable]: value for variable, value in row.values.items()}
        for row in reference.rows
    ]
    if target.suffix.lower() == ".csv":
        return _write_csv(target, original.columns, records)
    if target.suffix.lower() == ".json":
        write_json(target, records)
    else:
        write_text(target, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
    return 0


def _write_csv(path: Path, columns: list[str], records: list[dict[str, Any]]) -> int:
    rows = [columns, *([as_text(record[column]) for column in columns] for record in records)]
    with writing(path) as stream:
        stream.write("\ufeff")  # without it, Excel does not read UTF-8
        writer = csv.writer(stream, quoting=csv.QUOTE_ALL)
        writer.writerows([f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows)
    return sum(bool(_FORMULA.match(cell)) for row in rows for cell in row)
