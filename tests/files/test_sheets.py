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
    ("member", "fault"), [("xl/workbook.xml", "unpacks to more than 1 MiB"), ("content.xml", "no XLSX workbook")]
)
def test_a_small_archive_that_may_expand_hugely_is_refused(tmp_path, monkeypatch, member, fault):
    monkeypatch.setattr("goalpath.files.xlsx.MAX_FILE_BYTES", 2**20)
    with ZipFile(tmp_path / "t.xlsx", "w", ZIP_DEFLATED) as archive:
        archive.writestr(member, " " * 2**21)
    with pytest.raises(InputError, match=fault):
        read_table(tmp_path / "t.xlsx")


def test_a_workbook_that_was_cut_short_is_refused(tmp_path):
    rows_of(workbook(Data=[["story"]]), tmp_path)
    (tmp_path / "t.xlsx").write_bytes((tmp_path / "t.xlsx").read_bytes()[:-200])
    with pytest.raises(InputError, match="is damaged"):
        read_table(tmp_path / "t.xlsx")
