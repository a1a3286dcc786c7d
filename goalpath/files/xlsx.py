"""Looks inside an XLSX archive that calamine does not take: at its size, its formulas, and formats that add zeros."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from goalpath.files.disk import MAX_FILE_BYTES
from goalpath.files.grid import MAX_CELLS
from goalpath.schemas.errors import InputError

Cell = tuple[int, int]
"""Row and column, from 0."""

_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})["']""")
_UNCOMPUTED = re.compile(rb'<c r="(\w{2,10})"(?: s="\d+")?(?: t="n")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_CHUNK = 2**20


@contextmanager
def _archive(data: bytes, where: str) -> Iterator[ZipFile]:
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            yield archive
    except (BadZipFile, zlib.error, ElementTree.ParseError, EOFError, RuntimeError, LookupError, ValueError) as error:
        raise InputError(f"{where}: is damaged or no spreadsheet ({error}). Save it again as XLSX or CSV.") from None


def _column(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + ord(letter) - ord("A") + 1, letters.upper(), 0)


def check_archive(data: bytes, where: str) -> None:
    """Refuse an archive that would fill the memory, or that has a formula which would be read as an empty cell."""
    with _archive(data, where) as archive:
        # In ODS and XLSB, a few bytes can stand for more cells than the memory holds, and the checks below see none.
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{where}: is an archive, but no XLSX workbook. Save the table as XLSX or CSV.")
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise InputError(f"{where}: unpacks to more than {MAX_FILE_BYTES // 2**20} MiB. Split the table.")
        for member in archive.infolist():
            rows = columns = 0
            # Reading each member to its end also shows up a size that was understated, as a wrong checksum.
            with archive.open(member) as stream:
                tail = b""
                while chunk := stream.read(_CHUNK):
                    if "worksheets/" in member.filename and (addresses := _ADDRESS.findall(tail + chunk)):
                        letters, numbers = map(set, zip(*addresses, strict=True))
                        columns = max(columns, *(_column(name.decode()) for name in letters))
                        rows = max(rows, *map(int, numbers))
                    if formula := _UNCOMPUTED.search(tail + chunk):
                        raise InputError(
                            f"{where}: cell {formula[1].decode()} has a formula that was never computed. "
                            "Open the file in a spreadsheet program and save it again."
                        )
                    tail = chunk[-1000:]
            if rows * columns > MAX_CELLS:
                raise InputError(
                    f"{where}: a sheet spans {rows:,} rows and {columns:,} columns, more than {MAX_CELLS:,} cells. "
                    "Delete the rows and columns beyond the table, or save it as CSV."
                )


def zero_padded_cells(data: bytes, where: str) -> dict[str, dict[Cell, int]]:
    """By sheet name, the cells with a format such as `00000`, which shows 501 as 00501, and their count of digits."""
    with _archive(data, where) as archive:
        digits = _padding_styles(archive)
        if not digits:
            return {}
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.attrib["Target"].removeprefix("/xl/") for link in links}
        padded: dict[str, dict[Cell, int]] = {}
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
            link = {key.rpartition("}")[2]: value for key, value in sheet.attrib.items()}["id"]
            with archive.open(f"xl/{targets[link]}") as stream:
                cells = padded[sheet.attrib["name"]] = {}
                for _, element in ElementTree.iterparse(stream):
                    address = re.fullmatch(r"([A-Z]+)(\d+)", element.get("r", ""))
                    if address and element.get("s") in digits and element.get("t", "n") == "n":
                        cells[int(address[2]) - 1, _column(address[1]) - 1] = digits[element.attrib["s"]]
                    element.clear()
        return padded


def _padding_styles(archive: ZipFile) -> dict[str, int]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {form.get("numFmtId"): form.get("formatCode", "") for form in styles.iterfind("{*}numFmts/{*}numFmt")}
    used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(index): len(code) for index, code in enumerate(used) if re.fullmatch("0{2,255}", code)}
