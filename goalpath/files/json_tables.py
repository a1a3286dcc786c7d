"""Tables in JSON and JSON Lines."""

from collections.abc import Sequence
from typing import Any

from goalpath.files.grid import column_key
from goalpath.schemas.errors import InputError
from goalpath.text.json_text import parse_json

NumberedObject = tuple[int, dict[str, Any]]


def read_json_rows(text: str, wanted: Sequence[str], where: str) -> list[NumberedObject]:
    """Each row as an object, with its line in JSON Lines or its position in a list, from 1."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > 1 and _is_json_line(lines[0][1]):
        items = [(number, parse_json(line, f"{where}: line {number}")) for number, line in lines]
    else:
        items = list(enumerate(_find_rows(parse_json(text, where), wanted, where), 1))
    if items and all(isinstance(item, list) for _, item in items):
        return _apply_header(items, where)
    if wanted and all(isinstance(item, str) for _, item in items):
        return [(number, {wanted[0]: item}) for number, item in items]
    for number, item in items:
        if item is not None and not isinstance(item, dict):
            raise InputError(f'{where}: row {number} is not an object. Write each row as {{"column": "value"}}.')
    return [(number, item) for number, item in items if item]


def _is_json_line(line: str) -> bool:
    try:
        parse_json(line, "")
    except InputError:
        return False
    return True


def _find_rows(value: Any, wanted: Sequence[str], where: str) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [value["columns"], *value["data"]]
    keys = {column_key(name) for name in wanted}
    lists = [key for key, item in value.items() if isinstance(item, list) and item and isinstance(item[0], dict)]
    has_columns = any(column_key(key) in keys for key in value if key not in lists)
    if lists and not has_columns:
        if len(lists) > 1:
            raise InputError(f"{where}: both {lists[0]!r} and {lists[1]!r} contain rows. Keep one list in the file.")
        return list(value[lists[0]])
    columns = list(value.values())
    if columns and all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*columns, strict=True)]
    # This is how pandas writes a table unless told otherwise: {"column": {"0": cell, "1": cell}}.
    if columns and all(isinstance(column, dict) and all(map(str.isdigit, column)) for column in columns):
        return [{name: column.get(index) for name, column in value.items()} for index in columns[0]]
    return [value]


def _apply_header(items: list[tuple[int, list[Any]]], where: str) -> list[NumberedObject]:
    (_, header), *rows = items
    names = list(map(str, header))
    if len(set(names)) < len(names):
        raise InputError(f"{where}: the first row names a column twice. Give each column its own name.")
    for number, cells in rows:
        if len(cells) > len(names):
            raise InputError(f"{where}: row {number} has more cells than the first row has names. Name each column.")
    return [(number, dict(zip(names, cells, strict=False))) for number, cells in rows]
