import re
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

from goalpath import InputError
from goalpath.files.tables import read_table


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def rows_of(book, tmp_path):
    book.save(tmp_path / "t.xlsx")
    return read_table(tmp_path / "t.xlsx", wanted=["story"]).rows


def test_cells_are_read_as_the_sheet_shows_them(tmp_path):
    header = ["Story", "Id", "Zip", "Sum", "Day", "Agent"]
    first = ["Pay", 15778303, 501, 0.1 + 0.2, datetime(2025, 1, 5), "shop"]
    book = workbook(Notes=[["Read me"]], Data=[["Spring"], [], header, first, ["Go", "007"]])
    book["Data"]["C4"].number_format = "00000"
    book["Data"].merge_cells("F4:F5")
    assert [(row.number, *row.cells.values()) for row in rows_of(book, tmp_path)] == [
        (4, "Pay", "15778303", "00501", "0.3", "2025-01-05", "shop"),
        (5, "Go", "007", "", "", "", "shop"),
    ]


def test_the_older_xls_format_is_read():
    table = read_table(Path(__file__).with_name("stories.xls"), wanted=["story"])
    assert table.rows == [(4, {"Story": "Pay Zoë", "Id": "15778303", "Zip": "00501"})]


def test_of_two_sheets_that_fit_one_must_be_hidden(tmp_path):
    book = workbook(New=[["story"], ["new"]], Old=[["story"], ["old"]])
    with pytest.raises(InputError, match="'New' and 'Old' both have the columns"):
        rows_of(book, tmp_path)
    book["Old"].sheet_state = "hidden"
    assert rows_of(book, tmp_path) == [(2, {"story": "new"})]


@pytest.mark.parametrize(
    ("cell", "value", "fault"),
    [
        ("A2", "=1+1", "cell A2 has a formula that was never computed"),
        ("A2", 4111111111111111, "row 2 has the number .* keeps only 15 digits"),
        ("XFD1000000", "stray", "more than 20,000,000 cells"),
    ],
)
def test_a_cell_that_cannot_be_read_as_it_was_meant_is_refused(tmp_path, cell, value, fault):
    book = workbook(Data=[["story"]])
    book["Data"][cell] = value
    with pytest.raises(InputError, match=fault):
        rows_of(book, tmp_path)


@pytest.mark.parametrize(
    ("member", "fault"), [("xl/workbook.xml", "unpacks to more than 1 MiB"), ("content.xml", "not an XLSX workbook")]
)
def test_a_small_archive_that_may_expand_hugely_is_refused(tmp_path, monkeypatch, member, fault):
    monkeypatch.setattr("goalpath.files.workbooks.MAX_FILE_BYTES", 2**20)
    with ZipFile(tmp_path / "t.xlsx", "w", ZIP_DEFLATED) as archive:
        archive.writestr(member, " " * 2**21)
    with pytest.raises(InputError, match=fault):
        read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("cell", "is_refused"),
    [
        ('<c s="0" r="A2"><f t="shared" ref="A2" si="0">1+1</f></c>', True),
        ('<c r="A2"><f>1+1</f><v>2</v></c>', False),
        ('<c r="A2" t="str"><f>""</f><v></v></c>', False),
    ],
)
def test_only_a_formula_without_a_result_is_refused_however_its_xml_is_spelled(tmp_path, cell, is_refused):
    rows_of(workbook(Data=[["story"], [5]]), tmp_path)
    with ZipFile(tmp_path / "t.xlsx") as source, ZipFile(tmp_path / "u.xlsx", "w") as target:
        for name in source.namelist():
            target.writestr(name, re.sub('<c r="A2".*?</c>', cell, source.read(name).decode()))
    with pytest.raises(InputError, match="never computed") if is_refused else nullcontext():
        assert read_table(tmp_path / "u.xlsx").columns == ["story"]


def test_a_workbook_that_was_cut_short_is_refused(tmp_path):
    rows_of(workbook(Data=[["story"]]), tmp_path)
    (tmp_path / "t.xlsx").write_bytes((tmp_path / "t.xlsx").read_bytes()[:-200])
    with pytest.raises(InputError, match="is damaged"):
        read_table(tmp_path / "t.xlsx")
