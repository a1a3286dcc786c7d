"""What calamine does not report about an XLSX file: its size, uncomputed formulas, and formats that add zeros.

openpyxl reports these too, but takes several times as long. So the sheets get one pass with an XML parser.
"""

import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, reduce
from string import digits
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile

from goalpath.files.disk import MAX_FILE_BYTES
from goalpath.files.grid import MAX_CELLS
from goalpath.schemas.errors import InputError

Cell = tuple[int, int]
"""Row and column, from 0."""

_DAMAGE = (BadZipFile, zlib.error, ElementTree.ParseError, expat.ExpatError, EOFError, RuntimeError)


def check_archive(data: bytes, where: str) -> None:
    """Refuse an archive that is not an XLSX workbook, or that would fill the memory when unpacked."""
    with _open_archive(data, where) as archive:
        # In ODS and XLSB, a few bytes can expand to more cells than fit in memory, and `scan_sheets` cannot count them.
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{where}: is an archive, but not an XLSX workbook. Save the table as XLSX or CSV.")
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise InputError(f"{where}: unpacks to more than {MAX_FILE_BYTES // 2**20} MiB. Split the table.")
        # An understated size shows up as a wrong checksum.
        if damaged := archive.testzip():
            raise BadZipFile(f"wrong checksum in {damaged}")


def scan_sheets(data: bytes, names: Sequence[str], where: str) -> dict[str, dict[Cell, int]]:
    """By sheet name, the cells with a format such as `00000`, which shows 501 as 00501, and their count of digits.

    Refuses a sheet with too many cells, or with a formula that would be read as an empty cell.
    """
    padded = {}
    with _open_archive(data, where) as archive:
        members, styles = _find_sheet_members(archive), _find_padding_styles(archive)
        for name in names:
            scanner = _SheetScanner(styles, where)
            parser = expat.ParserCreate()
            parser.StartElementHandler, parser.EndElementHandler = scanner.start, scanner.end
            parser.CharacterDataHandler = scanner.add_text
            with archive.open(members[name]) as stream:
                parser.ParseFile(stream)
            padded[name] = scanner.padded
    return padded


class _SheetScanner:
    """Handles the XML events of a sheet: `<row r="2"><c r="A2" s="STYLE" t="TYPE"><f>FORMULA</f><v>VALUE</v></c>`."""

    def __init__(self, padding_styles: dict[str, int], where: str) -> None:
        self.padded: dict[Cell, int] = {}
        self._padding_styles = padding_styles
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
        if attributes.get("s") in self._padding_styles and attributes.get("t", "n") == "n":
            self.padded[self._row - 1, self._column - 1] = self._padding_styles[attributes["s"]]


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


def _find_padding_styles(archive: ZipFile) -> dict[str, int]:
    """By a style's number, how many digits it pads to."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {form.get("numFmtId"): form.get("formatCode", "") for form in styles.iterfind("{*}numFmts/{*}numFmt")}
    used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(index): len(code) for index, code in enumerate(used) if re.fullmatch("0{2,255}", code)}
