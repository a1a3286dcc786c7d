"""XLSX and XLS workbooks, read with calamine."""

import io
from collections.abc import Sequence

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from goalpath.files.grid import GridRow, count_wanted_columns, find_header, format_cell
from goalpath.files.xlsx import Cell, check_archive, scan_sheets
from goalpath.schemas.errors import InputError


def read_workbook(data: bytes, wanted: Sequence[str], where: str) -> list[GridRow]:
    """The rows that are not empty, from the visible sheet that has most of the wanted columns, else the first."""
    sheets = {name: lines for name, lines in _read_visible_sheets(data, where).items() if lines}
    found = {name: count_wanted_columns(lines[find_header(lines, wanted)], wanted) for name, lines in sheets.items()}
    best = [name for name in sheets if found[name] == max(found.values())]
    if len(best) > 1 and found[best[0]]:
        raise InputError(
            f"{where}: the sheets {best[0]!r} and {best[1]!r} both have the columns that are needed. "
            "Hide all but one of them, or save one as a file of its own."
        )
    return sheets[best[0]] if best else []


def _read_visible_sheets(data: bytes, where: str) -> dict[str, list[GridRow]]:
    is_xlsx = data.startswith(b"PK")
    if is_xlsx:
        check_archive(data, where)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
        padded = scan_sheets(data, names, where) if is_xlsx else {}
        return {name: _read_sheet(book.get_sheet_by_name(name), padded.get(name, {}), where) for name in names}
    except BaseException as error:
        # A panic in calamine's Rust code arrives as a BaseException whose class cannot be imported.
        if not isinstance(error, CalamineError | OSError | ValueError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{where}: cannot be opened as a spreadsheet ({error}). Save it again as XLSX or CSV, without a password."
        ) from None


def _format_sheet_cell(value: object, row: int, where: str) -> str:
    """Spreadsheets keep 15 digits. Further digits are rounding noise, or the lost end of a long id."""
    if isinstance(value, float) and value % 1:
        return format_cell(float(f"{value:.15g}"))
    text = format_cell(value)
    if isinstance(value, float) and value >= 1e15 and len(text.rstrip("0")) > 11:
        raise InputError(
            f"{where}: row {row} has the number {text}, of which a spreadsheet keeps only 15 digits. "
            "Format its column as text and enter it again."
        )
    return text


def _read_sheet(sheet: CalamineSheet, padded: dict[Cell, int], where: str) -> list[GridRow]:
    values = enumerate(sheet.to_python(skip_empty_area=False), 1)
    rows = [[_format_sheet_cell(value, number, where) for value in row] for number, row in values]
    for (row, column), digits in padded.items():
        if row < len(rows) and column < len(rows[row]) and rows[row][column].isdigit():
            rows[row][column] = rows[row][column].zfill(digits)
    # A cell merged down over several rows belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for cells in rows[top + 1 : bottom + 1]:
            if left < len(cells) and any(cells):
                cells[left] = rows[top][left]
    return [GridRow(number, cells) for number, cells in enumerate(rows, 1) if any(cells)]
