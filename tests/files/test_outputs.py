import pytest

from goalpath import InputError
from goalpath.files.overwrite_checks import check_output_file, check_report_folder
from goalpath.files.own_reports import REPORT_NAMES
from goalpath.schemas.run import dump_run
from tests.builders import call, case_data, goal, run, user, write


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "data/cases/pay.json", case_data(goal("pay-1")))
    write(tmp_path / "data/runs/pay.json", dump_run(run(user("Pay"), call("pay"))))
    (tmp_path / "link").symlink_to("data/cases")


@pytest.mark.parametrize("folder", ["data/cases", "link", "data/runs/../cases", "data/runs", "data/runs/new/deeper"])
def test_reports_may_not_land_among_the_cases_or_runs(folder):
    with pytest.raises(InputError, match="Choose another folder"):
        check_report_folder(folder, cases="data/cases", runs="data")
    check_report_folder(folder, cases="data/cases", runs="data", overwrite=True)


@pytest.mark.parametrize("folder", [".", "data", "data/cases/results", "data/runs/.results"])
def test_reports_may_go_where_no_reader_looks_and_replace_earlier_ones(cli, folder):
    for _ in range(2):
        check_report_folder(folder, cases="data/cases", runs="data")
        assert cli("score", "data/cases", "data", "-o", folder).exit_code == 0


@pytest.mark.parametrize("name", REPORT_NAMES)
def test_someone_elses_file_with_a_reports_name_is_kept(tmp_path, name):
    (tmp_path / name).write_text("dataset_name,run_idx,total_steps\n")
    with pytest.raises(InputError, match=f"{name}: already exists.*--overwrite"):
        check_report_folder(".")


def test_an_input_is_never_the_output_file():
    with pytest.raises(InputError, match="is also an input"):
        check_output_file("link/pay.json", inputs=[["data/cases/pay.json"], None, object()], replaceable=True)


def test_a_report_inside_a_dataset_is_neither_a_case_nor_a_run(cli, tmp_path):
    cli("score", "data/cases", "data", "-o", "out")
    for folder in ("cases", "runs"):
        (tmp_path / "data" / folder / "results.json").write_bytes((tmp_path / "out/results.json").read_bytes())
    assert cli("score", "data/cases", "data").exit_code == 0
