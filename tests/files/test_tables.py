import csv
import gzip
import io
import json
import random

import pytest

from goalpath import InputError
from goalpath.files.tables import read_table

WANTED = ("story", "id")
ROWS = [["Pay Zoë, in €; now", "00501"], ['Say "hi"\nand go', "15778303"]]


def cells(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    table = read_table(path, wanted=WANTED)
    return [[row.cells[table.column(name)] for name in WANTED] for row in table.rows]


def saved_by_anyone(rng):
    """Random rows, and a file of them with a random separator, encoding, line end, header, title and empty rows."""
    texts = ("".join(rng.choices("ab ,;\t|\"'\né€", k=rng.randrange(12))) for _ in range(rng.randint(1, 6)))
    rows = [[f"x{text}y", f"{rng.randrange(1000):05}"] for text in texts]
    stream = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(stream, delimiter=rng.choice(",;\t"), quoting=quoting)
    writer.writerows(rng.choice([[], [["Stories, spring; 2025"], []], [["Owner:", "QA"], ["", ""]]]))
    writer.writerow(rng.choice([WANTED, ["Story", "ID"], [" STORY ", "Id "]]))
    for row in rows:
        writer.writerows([row, *rng.choice([[], [[]], [["", ""]]])])
    text = stream.getvalue().replace("\r\n", "\n").replace("\n", rng.choice(["\n", "\r\n", "\r"]))
    return rows, text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]))


def test_however_a_table_is_saved_its_cells_come_back(tmp_path):
    for seed in range(300):
        rows, data = saved_by_anyone(random.Random(seed))
        assert cells(tmp_path / "t.csv", data) == rows, seed


def test_a_damaged_table_is_read_or_refused_and_never_crashes(tmp_path):
    refused = 0
    for seed in range(300):
        rng = random.Random(seed)
        data = bytearray(saved_by_anyone(rng)[1])
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            cells(tmp_path / "t.csv", bytes(data))
        except InputError as error:
            assert "t.csv: " in str(error)
            refused += 1
    assert refused


RECORDS = [{"Story": ROWS[0][0], "id": "00501"}, {"story ": ROWS[1][0], "ID": 15778303.0}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=1),
        "\r\n\r\n".join(map(json.dumps, RECORDS)),
        json.dumps({"version": 1, "rows": RECORDS}),
        json.dumps({"columns": WANTED, "data": ROWS}),
        json.dumps({name: dict(enumerate(row[place] for row in ROWS)) for place, name in enumerate(WANTED)}),
    ],
)
def test_each_shape_of_json_gives_the_same_cells(tmp_path, content):
    assert cells(tmp_path / "t.json", content) == ROWS


@pytest.mark.parametrize(
    "content",
    ["sep=;\nstory;id\na, b;07", "```csv\nstory;id\na, b;07\n```\n", "| story | id |\n|---|:-:|\n| a, b | 07 |"],
)
def test_what_excel_and_markdown_add_is_not_a_row(tmp_path, content):
    assert cells(tmp_path / "t.csv", content) == [["a, b", "07"]]


def test_a_lone_column_keeps_its_commas_and_the_row_numbers_that_the_user_sees(tmp_path):
    (tmp_path / "t.csv").write_text("story\n\nPay, then go\n")
    assert read_table(tmp_path / "t.csv", wanted=WANTED).rows == [(3, {"story": "Pay, then go"})]


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("story,id\nPay, then go,7", "row 2 has 3 cells"),
        ("story,id,note\nGo,6,\nPay, then go,7,", "row 3 has 4 cells"),
        ('story,id\n"Pay,7\nGo,8', "row 2 has an unmatched quotation mark"),
        ("story,Story ,id,story\na,b,7,c", "more than one column named 'story'"),
        ("storie,id\na,7", "Did you mean 'storie'"),
        ("story,id\né,7\n".encode() + "é,8".encode("cp1252"), "line 3 is not text in one encoding"),
        (gzip.compress(b"story,id\na,7", mtime=0), "is compressed"),
        ("<html><table>", "contains HTML"),
        ("\n\n", "is empty"),
        ('[{"story": ' + "[" * 5000, "nested more than 100 levels"),
        ("story,id" + ",a" * 5000 + "\na,7" * 5000, "over 20,000,000 cells"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_could_be_misread_is_refused_with_the_cause(tmp_path, content, fault):
    with pytest.raises(InputError, match=f"t.csv: .*{fault}"):
        cells(tmp_path / "t.csv", content)


@pytest.mark.parametrize("english_rows", [0, 200])
@pytest.mark.parametrize(
    ("encoding", "story"),
    [
        ("cp1251", "Я хочу отменить заказ"),
        ("cp932", "注文をキャンセルしたい"),
        ("gb18030", "我想取消订单"),
        ("cp1252", "déjà vu"),
        ("cp1252", "Card ••••1234 of Zoë"),
    ],
)
def test_a_table_in_a_legacy_encoding_is_not_garbled(tmp_path, encoding, story, english_rows):
    text = "story,agent\n" + "Cancel my order please,shop\n" * english_rows + f"{story},shop\n"
    (tmp_path / "t.csv").write_text(text, encoding)
    assert read_table(tmp_path / "t.csv").rows[-1].cells == {"story": story, "agent": "shop"}
