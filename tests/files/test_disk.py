import random

import pytest

from goalpath import InputError, load_case
from goalpath.files.disk import read_bytes, read_json, safe_name, writing
from goalpath.text.json_text import parse_json
from tests.builders import case_data, text, write


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_a_case_is_the_same_in_each_encoding(tmp_path, encoding):
    path = write(tmp_path / "case.json", case_data(text("answer", "4 €")))
    expected = load_case(path)
    path.write_text(path.read_text().replace("\\u20ac", "€").replace(", ", ",\r\n"), encoding)
    assert load_case(path) == expected


def test_a_repeated_key_in_a_file_that_people_edit_is_refused(tmp_path):
    (tmp_path / "case.json").write_text('{"story": "a", "story": "b"}')
    with pytest.raises(InputError, match="duplicate key 'story'"):
        read_json(tmp_path / "case.json")


def test_half_an_emoji_is_replaced_and_long_numbers_keep_their_digits():
    assert parse_json('["\\ud83d", 12345678901234567890123]', "") == ["\ufffd", 12345678901234567890123]


def test_a_file_over_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("goalpath.files.disk.MAX_FILE_BYTES", 2**20)
    (tmp_path / "large").write_bytes(bytes(2**20 + 1))
    with pytest.raises(InputError, match="larger than 1 MiB"):
        read_bytes(tmp_path / "large")


def test_a_write_that_breaks_off_leaves_the_old_file_and_nothing_else(tmp_path):
    path = write(tmp_path / "case.json", "old")
    with pytest.raises(KeyboardInterrupt), writing(path) as stream:
        stream.write("new")
        raise KeyboardInterrupt
    assert (read_json(path), list(tmp_path.iterdir())) == ("old", [path])


def test_names_from_data_stay_inside_their_folder_and_stay_different(tmp_path):
    rng = random.Random(1)
    pieces = ["..", "/", "\\", ".", "a", "C:", "\0", " ", "é" * 100, "\n", "nul"]
    names = {"".join(rng.choices(pieces, k=rng.randrange(5))) for _ in range(500)}
    safe = {safe_name(name) for name in names}
    assert len(safe) == len(names)
    assert all((tmp_path / name).resolve().parent == tmp_path.resolve() and len(name.encode()) < 200 for name in safe)
