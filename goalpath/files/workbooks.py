"""XLSX and XLS workbooks.

calamine reads the cells. It does not report a sheet's size before loading it, uncomputed formulas, or formats that add
zeros or %, so XLSX sheets first get one pass with an XML parser. openpyxl reports these too, but is over twice as slow.
"""

import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import lru_cache, reduce
from string import digits
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from goalpath.files.disk import MAX_FILE_BYTES
from goalpath.files.grid import MAX_CELLS, GridRow, count_wanted_columns, find_header, format_cell
from goalpath.schemas.errors import InputError

Cell = tuple[int, int]
"""Row and column, from 0."""

_BUILT_IN_FORMATS: dict[str | None, str] = {"9": "0%", "10": "0.00%"}
_PERCENT_FORMAT = re.compile(r"[^0\";]*0+(?:\.(0*)#*)?\\?\s?%")
_DAMAGE = (BadZipFile, zlib.error, ElementTree.ParseError, expat.ExpatError, EOFError, RuntimeError)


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
        _check_archive(data, where)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
        formats = _scan_sheets(data, names, where) if is_xlsx else {}
        return {name: _read_sheet(book.get_sheet_by_name(name), formats.get(name, {}), where) for name in names}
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


def _read_sheet(sheet: CalamineSheet, formats: dict[Cell, str], where: str) -> list[GridRow]:
    values = enumerate(sheet.to_python(skip_empty_area=False), 1)
    rows = [[_format_sheet_cell(value, number, where) for value in row] for number, row in values]
    for (row, column), code in formats.items():
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = _apply_format(rows[row][column], code)
    # A cell merged down over several rows belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for cells in rows[top + 1 : bottom + 1]:
            if left < len(cells) and any(cells):
                cells[left] = rows[top][left]
    return [GridRow(number, cells) for number, cells in enumerate(rows, 1) if any(cells)]


def _apply_format(text: str, code: str) -> str:
    """A number as it is shown: 501 as 00501 under `00000`, and 0.15 as 15.0% under `0.0%`."""
    if not (percent := _PERCENT_FORMAT.match(code)):
        return text.zfill(len(code)) if text.isdigit() else text
    if not re.fullmatch(r"-?[0-9.]+", text):
        return text
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(text):.{len(percent[1] or '')}%}"


def _check_archive(data: bytes, where: str) -> None:
    """Refuse an archive that is not an XLSX workbook, or that would fill the memory when unpacked."""
    with _open_archive(data, where) as archive:
        # In ODS and XLSB, a few bytes can expand to more cells than fit in memory, and the scan cannot count them.
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{where}: is an archive, but not an XLSX workbook. Save the table as XLSX or CSV.")
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise InputError(f"{where}: unpacks to more than {MAX_FILE_BYTES // 2**20} MiB. Split the table.")
        # An understated size shows up as a wrong checksum.
        if damaged := archive.testzip():
            raise BadZipFile(f"wrong checksum in {damaged}")


def _scan_sheets(data: bytes, names: Sequence[str], where: str) -> dict[str, dict[Cell, str]]:
    """By sheet name, the cells whose format adds zeros or %, with that format.

    Refuses a sheet with too many cells, or with a formula that would be read as an empty cell.
    """
    formats = {}
    with _open_archive(data, where) as archive:
        members, styles = _find_sheet_members(archive), _find_format_styles(archive)
        for name in names:
            scanner = _SheetScanner(styles, where)
            parser = expat.ParserCreate()
            parser.StartElementHandler, parser.EndElementHandler = scanner.start, scanner.end
            parser.CharacterDataHandler = scanner.add_text
            with archive.open(members[name]) as stream:
                parser.ParseFile(stream)
            formats[name] = scanner.formats
    return formats


class _SheetScanner:
    """Handles the XML events of a sheet: `<row r="2"><c r="A2" s="STYLE" t="TYPE"><f>FORMULA</f><v>VALUE</v></c>`."""

    def __init__(self, format_styles: dict[str, str], where: str) -> None:
        self.formats: dict[Cell, str] = {}
        self._format_styles = format_styles
        self._where = where
        self._row = self._column = self._height = self._width = 0
        self._cell: dict[str, str] = {}
        self._element = ""
        self._is_uncomputed = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._element = tag.rpartition(":")[2]
        if self._element == "c":
            self._start_cell(attributes)
        elif self._element == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif self._element == "f":
            # A formula whose result is an empty text has the type "str".
            self._is_uncomputed = self._cell.get("t", "n") == "n"

    def add_text(self, text: str) -> None:
        if self._element == "v" and text.strip():
            self._is_uncomputed = False

    def end(self, tag: str) -> None:
        if self._is_uncomputed and tag.rpartition(":")[2] == "c":
            raise InputError(
                f"{self._where}: cell {self._cell.get('r', f'{self._column} of row {self._row}')} has a formula that "
                "was never computed. Open the file in a spreadsheet program and save it again."
            )

    def _start_cell(self, attributes: dict[str, str]) -> None:
        self._cell, self._is_uncomputed = attributes, False
        if address := attributes.get("r"):
            letters = address.rstrip(digits)
            self._row, self._column = int(address[len(letters) :]), _column_number(letters)
        else:
            self._column += 1
        self._height, self._width = max(self._height, self._row), max(self._width, self._column)
        if self._height * self._width > MAX_CELLS:
            raise InputError(
                f"{self._where}: a sheet spans {self._height:,} rows and {self._width:,} columns, more than "
                f"{MAX_CELLS:,} cells. Delete the rows and columns beyond the table, or save it as CSV."
            )
        if attributes.get("s") in self._format_styles and attributes.get("t", "n") == "n":
            self.formats[self._row - 1, self._column - 1] = self._format_styles[attributes["s"]]


@contextmanager
def _open_archive(data: bytes, where: str) -> Iterator[ZipFile]:
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            yield archive
    except (*_DAMAGE, LookupError, ValueError) as error:
        raise InputError(f"{where}: is damaged or not a workbook ({error}). Save it again as XLSX or CSV.") from None


@lru_cache(maxsize=1024)
def _column_number(letters: str) -> int:
    """1 for A, 27 for AA."""
    return reduce(lambda number, letter: number * 26 + ord(letter) - ord("A") + 1, letters[:8].upper(), 0)


def _find_sheet_members(archive: ZipFile) -> dict[str, str]:
    """By sheet name, its file in the archive."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"].lstrip("/").removeprefix("xl/") for link in links}
    spellings = {member.lower(): member for member in archive.namelist()}
    members = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
        link = {key.rpartition("}")[2]: value for key, value in sheet.attrib.items()}.get("id")
        members[sheet.attrib["name"]] = spellings.get(f"xl/{targets.get(link)}".lower(), "")
    return members


def _find_format_styles(archive: ZipFile) -> dict[str, str]:
    """By a style's number, its format, if that adds zeros or %."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {form.get("numFmtId"): form.get("formatCode", "") for form in styles.iterfind("{*}numFmts/{*}numFmt")}
    codes = _BUILT_IN_FORMATS | codes
    used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {
        str(index): code
        for index, code in enumerate(used)
        if re.fullmatch("0{2,255}", code) or _PERCENT_FORMAT.match(code)
    }
