"""Records in a tool's result that is text: a table, `key: value` lines, or the text inside MCP's envelope."""

import csv
import re
from typing import Any

from goalpath.text.values import parse

_LABEL = re.compile(r"^([^\W\d]\w*):(?= |$)", re.MULTILINE)
_LITERALS: dict[str, Any] = {"true": True, "false": False, "null": None, "[]": [], "{}": {}}
_TABLE_HEADER = re.compile(r"\|? *[^\W\d][\w ]*(?P<separator>\||\t|[,;](?! ))[^\n:.]*\n")
_FIGURE = re.compile(r"(?<![^\W\d])\d|\d\d")
_RULED_LINE = re.compile(r"[-:|+ ]*")


def parse_records(text: str) -> Any:
    """A list of objects, or one object. Text that has no records is returned as it is."""
    return _parse_table(text) or _parse_labelled_lines(text)


def unwrap_content(value: Any) -> Any:
    """The parsed text of an MCP result that was logged with its envelope. Any other value is returned as it is."""
    match value:
        case {"content": [{"type": "text", "text": str(text)}]}:
            return parse(text)
    return value


def _parse_table(text: str) -> list[dict[str, str]]:
    """CSV, or a table with bars between its columns. Every row must have as many cells as the header."""
    if not (header := _TABLE_HEADER.match(text)):
        return []
    lines = [line.strip(" |") for line in text.splitlines() if not _RULED_LINE.fullmatch(line)]
    try:
        names, *rows = ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=header["separator"]))
    except csv.Error:
        return []
    is_table = len(set(names)) == len(names) > 1 and all(len(row) == len(names) for row in rows)
    return [dict(zip(names, row, strict=True)) for row in rows] if is_table and _is_header(names, rows) else []


def _is_header(first: list[str], rows: list[list[str]]) -> bool:
    """Whether the first row names columns. A figure or a name such as "Ada Lind" suggests that it is data."""
    forms = list(map(_classify_cell, first))
    stands_out = any(all(_classify_cell(row[column]) != form for row in rows) for column, form in enumerate(forms))
    has_no_name = not any(" " in cell and cell.istitle() for cell in first)
    return "figure" not in forms and (has_no_name or (stands_out and len(first) > 2))


def _classify_cell(cell: str) -> str:
    return "figure" if _FIGURE.search(cell) else "capital" if cell[:1].isupper() else "lower"


def _parse_labelled_lines(text: str) -> Any:
    """`key: value` lines, as in flat YAML."""
    is_list = text.startswith("- ")
    records = []
    for block in re.split(r"\n(?=- )", text) if is_list else [text]:
        lines = block[2:].replace("\n  ", "\n") if is_list else block
        before, *fields = _LABEL.split(lines)
        if before or len(fields) < 4:
            return text
        records.append({key: _read_field(value) for key, value in zip(fields[::2], fields[1::2], strict=True)})
    return records if is_list else records[0]


def _read_field(text: str) -> Any:
    if text.startswith("\n- "):
        return [_read_field(item) for item in text.split("\n- ")[1:]]
    # YAML folds long lines, and escapes line breaks inside double quotes.
    text = re.sub(r"\\\n *\\?", "", text.strip()).replace("\\n", "\n")
    text = re.sub(r"(?<!\n)\n +(?![ -])", " ", text)
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1].replace("''", "'") if is_quoted else _LITERALS.get(text, text)
