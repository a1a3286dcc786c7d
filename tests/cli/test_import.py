from goalpath.schemas.run import dump_run
from tests.builders import call, reply, run, user, write


def paying(amount=5, **fields):
    return dump_run(run(user("Pay the bill"), call("pay", {"amount": amount}), reply("Paid"), **fields))


def names_in(folder):
    return sorted(file.stem for file in folder.iterdir())


def test_what_is_imported_passes_under_its_own_id(cli, tmp_path):
    runs = write(tmp_path / "log.json", [paying(5, id="r1", case="old"), paying(7, id="r1"), paying(id="../../up")])
    assert cli("import", runs, "-o", tmp_path / "out").exit_code == 0
    assert names_in(tmp_path) == ["log", "out"]
    assert names_in(tmp_path / "out" / "cases") == names_in(tmp_path / "out" / "runs")
    assert names_in(tmp_path / "out" / "cases")[:2] == ["r1", "r1-2"]
    assert "3 passed, 0 failed, 0 errors" in cli("score", tmp_path / "out/cases", tmp_path / "out/runs").stdout


def test_an_edited_case_is_kept_unless_told_otherwise(cli, tmp_path):
    command = "import", write(tmp_path / "r.json", paying(id="r")), "-o", tmp_path / "out"
    assert cli(*command).exit_code == cli(*command).exit_code == 0
    case = tmp_path / "out" / "cases" / "r.json"
    case.write_text(case.read_text().replace("the bill", "my bill"))
    refused = cli(*command)
    assert (refused.exit_code, "--overwrite" in refused.stderr, "my bill" in case.read_text()) == (2, True, True)
    assert (cli(*command, "--overwrite").exit_code, "my bill" in case.read_text()) == (0, False)


def test_a_bad_file_does_not_stop_the_others(cli, tmp_path):
    result = cli("import", tmp_path / "gone.json", write(tmp_path / "r.json", paying(id="r")), "-o", tmp_path / "out")
    assert (result.exit_code, names_in(tmp_path / "out" / "cases")) == (2, ["r"])


def test_merge_makes_one_case_for_each_task(cli, tmp_path):
    runs = [paying(5, id="a", case="bill"), paying(7, id="b", case="bill"), paying(id="c", case="rent")]
    result = cli("import", write(tmp_path / "log.json", runs), "--merge", "-o", tmp_path / "out")
    assert "note: amount of pay-1 varied" in result.stdout
    assert names_in(tmp_path / "out" / "cases") == ["bill", "rent"]
    assert "3 passed, 0 failed, 0 errors" in cli("score", tmp_path / "out/cases", tmp_path / "out/runs").stdout
