from xml.etree import ElementTree

import pytest

from goalpath import InputError
from goalpath.report.report_files import clear_reports
from tests.builders import call, case, goal, run

NAMES = ["junit.xml", "report.html", "results.json", "summary_metrics.csv"]


@pytest.fixture
def green(reports):
    return reports({"pay": case(goal("pay", {}))}, [run(call("pay", {}))])


def test_earlier_reports_give_way_to_a_junit_file_with_an_error(green):
    (green / "notes.txt").write_text("mine")
    for _ in range(2):
        clear_reports(green)
        assert sorted(path.name for path in green.iterdir()) == ["junit.xml", "notes.txt"]
        assert ElementTree.parse(green / "junit.xml").find("*/*/error").get("type") == "unfinished"


def test_a_folder_without_reports_is_not_created(tmp_path):
    clear_reports(tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", NAMES)
def test_a_foreign_file_is_refused_and_kept(green, name):
    (green / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name}: already exists"):
        clear_reports(green)
    clear_reports(green, overwrite=True)
    assert (green / name).read_text() == "mine"


def test_an_input_is_refused_and_kept(green):
    table = green / "summary_metrics.csv"
    before = table.read_bytes()
    with pytest.raises(InputError, match="is also an input"):
        clear_reports(green, inputs=[green / ".." / green.name / table.name])
    assert table.read_bytes() == before
