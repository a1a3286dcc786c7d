import json

import pytest

from goalpath import Run, import_runs, load_runs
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


def test_a_few_cases_are_described_and_many_are_summed_up(cli, tmp_path):
    few = cli("import", write(tmp_path / "one.json", paying(id="r")), "-o", tmp_path / "few")
    assert "must call pay(amount=5)" in few.stdout
    runs = [paying(n, id=f"r{n}", error=f"timeout {n}" if n % 2 else None) for n in range(60)]
    many = cli("import", write(tmp_path / "log.json", runs), tmp_path / "gone.json", "-o", tmp_path / "many")
    assert (many.exit_code, len(many.output.splitlines()) < 15, "30 cases" in many.stdout) == (2, True, True)
    assert ("27 more problems of this kind" in many.stderr, "gone.json" in many.stderr) == (True, True)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("runs", ["runs", ".", "runs/a.json", "link", "../here/runs/../runs", "alias.json"])
def test_inputs_in_the_output_folder_are_refused(cli, tmp_path, monkeypatch, runs):
    here = tmp_path / "here"
    write(here / "runs/a.json", [paying(5, id="a"), paying(7, id="b")])
    (here / "link").symlink_to("runs")
    (here / "alias.json").symlink_to("runs/a.json")
    monkeypatch.chdir(here)
    before = snapshot(here)
    result = cli("import", runs, "-o", ".")
    assert (result.exit_code, "--overwrite" in result.stderr, snapshot(here)) == (2, True, before)


def test_overwriting_the_inputs_keeps_every_conversation(cli, tmp_path):
    write(tmp_path / "runs/a.json", [paying(1, id="a"), paying(2, id="b")])
    write(tmp_path / "runs/b.json", paying(3, id="c"))
    assert cli("import", tmp_path / "runs", "-o", tmp_path, "--overwrite").exit_code == 0
    assert [run.id for run in load_runs(tmp_path / "runs")] == ["a", "b", "c"]
    assert names_in(tmp_path) == ["cases", "runs"]


def test_an_overwritten_input_is_backed_up_if_one_of_its_runs_gave_no_case(cli, tmp_path):
    original = write(tmp_path / "runs/a.json", [paying(id="a"), paying(id="b", error="timeout")]).read_bytes()
    result = cli("import", tmp_path / "runs", "-o", tmp_path, "--overwrite")
    [copy] = tmp_path.glob("originals-*/a.json")
    assert (result.exit_code, copy.read_bytes(), copy.parent.name in result.stderr) == (2, original, True)


def test_another_run_with_the_same_id_and_an_equal_case_does_not_replace_the_first(cli, tmp_path):
    out = tmp_path / "out"
    cli("import", write(tmp_path / "monday.json", paying(id="r", customer="Ann")), "-o", out)
    before = snapshot(out)
    command = "import", write(tmp_path / "tuesday.json", paying(id="r", customer="Bob")), "-o", out
    refused = cli(*command)
    assert (refused.exit_code, "another run" in refused.stderr, snapshot(out)) == (2, True, before)
    assert (cli(*command, "--overwrite").exit_code, "Bob" in (out / "runs/r.json").read_text()) == (0, True)


def test_a_deleted_case_stays_deleted(cli, tmp_path):
    command = "import", write(tmp_path / "r.json", paying(id="r")), "-o", tmp_path / "out"
    cli(*command)
    (tmp_path / "out/cases/r.json").unlink()
    assert ("was deleted" in cli(*command).stderr, names_in(tmp_path / "out/cases")) == (True, [])
    assert (cli(*command, "--overwrite").exit_code, names_in(tmp_path / "out/cases")) == (0, ["r"])


@pytest.mark.parametrize("depth", [90, 96, 97, 98, 99, 100, 150, 197, 250, 2000])
@pytest.mark.parametrize("place", ["argument", "extra key"])
def test_whatever_is_saved_can_be_scored_however_deeply_it_is_nested(cli, tmp_path, depth, place):
    deep = json.dumps(paying("@", id="deep") if place == "argument" else paying(id="deep", extra="@"))
    nested = "[" * depth + "5" + "]" * depth
    deep = deep.replace('\\"@\\"', nested).replace('"@"', nested)
    (tmp_path / "log.jsonl").write_text(f"{deep}\n{json.dumps(paying(id='flat'))}\n")
    imported = cli("import", tmp_path / "log.jsonl", "-o", tmp_path / "out")
    saved = names_in(tmp_path / "out/cases")
    assert (imported.exit_code, saved) in [(0, ["deep", "flat"]), (2, ["flat"])]
    scored = cli("score", tmp_path / "out/cases", tmp_path / "out/runs")
    assert (scored.exit_code, f"{len(saved)} passed" in scored.stdout) == (0, True)


@pytest.mark.parametrize("run_id", ["talk-to-agent", "daily.metrics", ".hidden", "results"])
def test_no_id_hides_a_case_or_its_run_from_scoring(cli, tmp_path, run_id):
    cli("import", write(tmp_path / "log.json", [paying(id=run_id), paying(id="other")]), "-o", tmp_path / "out")
    assert "2 passed" in cli("score", tmp_path / "out/cases", tmp_path / "out/runs").stdout


def test_run_objects_are_imported_and_equal_ids_are_numbered(tmp_path):
    runs = [Run.model_validate(paying(id=name)) for name in ("r", "r-2", "r", "R", "r")]
    assert [path.stem for path in import_runs(runs, tmp_path).cases] == ["r", "r-2", "r-3", "R-4", "r-5"]


@pytest.mark.parametrize("options", [["--redact"], ["--redact-pattern", "K-[0-9]+", "--merge"]])
def test_secrets_and_redacted_values_reach_no_file_or_name(cli, tmp_path, monkeypatch, options):
    monkeypatch.setenv("GOALPATH_REDACT_KEY", "test")
    password, address = "hunter" + "2Blue", "ann@example.com"
    asked = user(f"I am {address}, and my password is {password}")
    logged = run(asked, call("log_in", {"email": address, "password": password}), reply("Done"), id=address)
    command = "import", write(tmp_path / "log.json", dump_run(logged)), "-o", tmp_path / "out", *options
    assert cli(*command).exit_code == cli(*command).exit_code == 0
    written = repr(snapshot(tmp_path / "out"))
    assert (password in written, address in written, '"redacted": true' in written) == (False, False, True)
    assert "1 passed" in cli("score", tmp_path / "out/cases", tmp_path / "out/runs").stdout
