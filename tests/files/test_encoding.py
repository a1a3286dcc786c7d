import pytest

from goalpath import InputError
from goalpath.text.encoding import decode


@pytest.mark.parametrize(
    ("encoding", "cell"),
    [
        *((name, "Zoë 山田") for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        *(("cp1252", cell) for cell in ("café", "«\xa0café\xa0»", "“voilà…”", "£20", "Größe")),
        ("cp1251", "Нет"),
        ("cp932", "カタカナ"),
        ("gb18030", "北京"),
    ],
)
def test_one_short_cell_among_english_rows_is_read_as_written(encoding, cell):
    text = "input,expected\r\n" + "Where is my order?,It has shipped\r\n" * 50 + f"Who?,{cell}\r\n"
    assert decode(text.encode(encoding), "t.csv") == text


@pytest.mark.parametrize("data", [b"\xef\xbb\xbfa\ncaf\xe9", "a\nя\n".encode("utf-16")[:-1]])
def test_bytes_that_contradict_their_byte_order_mark_are_refused(data):
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        decode(data, "t.csv")
