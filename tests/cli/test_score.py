import json
import subprocess
import sys

import pytest

from goalpath.schemas.run import dump_run
from tests.builders import call, case_data, goal, reply, run, text, write
from tests.masking.samples import OPENAI_KEY
from tests.scripted_model import ScriptedModel


def paying(amount, **fields):
    return dump_run(run(call("pay", {"amount": amount}), **fields))


@pytest.fixture
def cases(tmp_path):
    write(tmp_path / "cases" / "pay.json", case_data(goal("pay-1", {"amount": 5})))
    return tmp_path / "cases"


def test_the_summary_says_why_a_run_failed(cli, cases, tmp_path):
    runs = write(tmp_path / "runs.json", [paying(5, id="good"), paying(7, id="bad")])
    result = cli("score", cases, runs)
    assert result.exit_code == 1
    assert "FAIL  bad  case pay\n      pay-1: pay in message 1 has amount = 7, expected 5.\n" in result.stdout
    assert "2 runs: 1 passed, 1 failed, 0 errors" in result.stdout
    assert cli("score", cases, runs, "--min-pass-rate", 0.5).exit_code == 0


def test_json_and_the_report_have_the_metrics(cli, cases, tmp_path):
    runs = write(tmp_path / "runs.json", [paying(5, id="good"), paying(7, id="bad")])
    reported = cli("score", cases, runs, "-o", tmp_path / "out")
    assert reported.stdout.startswith(cli("score", cases, runs).stdout)
    for printed in (cli("score", cases, runs, "--json").stdout, (tmp_path / "out" / "results.json").read_text()):
        verdicts = json.loads(printed)["runs"]
        measured = [(one["metrics"]["total_tool_calls"], one["goals"][0]["status"]) for one in verdicts]
        assert measured == [(1, "met"), (1, "missed")]


def test_json_is_one_document_even_when_a_file_is_bad(cli, cases, tmp_path):
    write(tmp_path / "runs" / "a.json", paying(7, id="ä\x1b"))
    (tmp_path / "runs" / "b.json").write_text('{\n"messages": [,]}')
    result = cli("score", cases, tmp_path / "runs", "--json")
    document = json.loads(result.stdout)
    assert result.exit_code == 2
    assert "b.json: is not valid JSON at line 2" in result.stderr
    assert [(one["id"], one["case"], one["verdict"]) for one in document["runs"]] == [("ä\x1b", "pay", "fail")]
    assert document["summary"].items() >= {"pass": 0, "fail": 1, "error": 0, "pass_hat_k": {"1": 0.0}}.items()


def test_a_bad_case_makes_errors_of_its_own_runs_only(cli, cases, tmp_path):
    write(cases / "loop.json", case_data(goal("a"), goal("b"), edges="a>b>a"))
    runs = write(tmp_path / "runs.json", [paying(5, case="pay"), paying(5, case="loop"), paying(5, case="paj")])
    result = cli("score", cases, runs, "--json")
    verdicts = json.loads(result.stdout)["runs"]
    assert (result.exit_code, [one["verdict"] for one in verdicts]) == (2, ["pass", "error", "error"])
    assert "loop.json: goals form a cycle (a → b → a)" in result.stderr
    assert "Did you mean 'pay'?" in verdicts[2]["reasons"][0]


def test_a_run_finds_its_case_by_its_file_name(cli, cases, tmp_path):
    write(cases / "other.json", case_data(goal("get-1")))
    write(tmp_path / "runs" / "pay.run2.messages.json", call("pay", {"amount": 5}))
    [verdict] = json.loads(cli("score", cases, tmp_path / "runs", "--json").stdout)["runs"]
    assert (verdict["case"], verdict["trial"], verdict["verdict"]) == ("pay", 2, "pass")


@pytest.mark.parametrize("flags", [(), ("--min-pass-rate", 0.9), ("--json",), ("--jobs", 2)])
def test_a_case_without_runs_gives_status_2(cli, cases, tmp_path, flags):
    write(cases / "forgotten.json", case_data(goal("get-1")))
    runs = write(tmp_path / "runs.json", [paying(5, case="pay", id="a"), paying(5, case="pay", id="b")])
    assert cli("score", cases, runs, "-o", tmp_path / "out", *flags).exit_code == 2
    for report in ("results.json", "summary_metrics.csv", "junit.xml", "report.html"):
        assert "forgotten" in (tmp_path / "out" / report).read_text(encoding="utf-8")
    assert cli("score", cases, runs, "--allow-missing", *flags).exit_code == 0


def test_a_single_run_needs_no_others_unless_it_is_all_that_a_folder_has(cli, cases, tmp_path):
    write(cases / "other.json", case_data(goal("get-1")))
    single = write(tmp_path / "runs" / "one.json", paying(5, case="pay"))
    assert cli("score", cases, single).exit_code == 0
    assert cli("score", cases, single.parent).exit_code == 2


def test_a_goal_with_only_a_summary_is_put_to_the_judge(cli, tmp_path):
    case = write(
        tmp_path / "days.json", case_data({"type": "text", "name": "answer", "summary": "Four days are left."})
    )
    runs = write(tmp_path / "run.json", reply("Bananas."))
    assert "Only keywords were checked" in cli("score", case, runs).stdout
    with ScriptedModel({"reason": "It is about fruit.", "verdict": "fail"}) as server:
        result = cli("score", case, runs, "--judge", "openai/scripted", "--api-base", server.url)
    assert (result.exit_code, "It is about fruit." in result.stdout) == (1, True)
    assert "Four days are left." in json.dumps(server.requests)


def test_a_mistyped_key_is_a_fault_and_no_run_of_its_case_passes(cli, tmp_path):
    case = write(tmp_path / "days.json", case_data(text("answer") | {"keyword": [4]}))
    runs = write(tmp_path / "run.json", reply("Bananas."))
    fault = "days.json: goal_details[0].keyword is not a known key. Did you mean 'keywords'?"
    checked, scored = cli("check", case, "--json"), cli("score", case, runs, "--json")
    assert (checked.exit_code, fault in checked.stdout) == (1, True)
    assert (scored.exit_code, fault in scored.stdout) == (2, True)
    assert json.loads(scored.stdout)["runs"][0]["verdict"] == "error"
    assert cli("show", case, runs).exit_code == 2


def test_reports_are_not_written_into_the_dataset(cli, cases, tmp_path):
    assert cli("score", cases, write(tmp_path / "r.json", paying(5)), "-o", cases).exit_code == 2
    assert [file.name for file in cases.iterdir()] == ["pay.json"]


@pytest.mark.parametrize("flags", [("--tools", "gone.json"), ("--dataset-version", 3), ("--reference", "table.csv")])
def test_an_early_failure_leaves_no_green_report(cli, cases, tmp_path, flags):
    command = "score", cases, write(tmp_path / "r.json", paying(5)), "-o", tmp_path / "out"
    assert cli(*command).exit_code == 0
    assert cli(*command, *flags).exit_code == 2
    assert 'errors="1"' in (tmp_path / "out" / "junit.xml").read_text()
    assert not (tmp_path / "out" / "results.json").exists()


def test_a_missing_path_is_named_and_nothing_else_is_printed(cli, cases, tmp_path):
    result = cli("score", cases, tmp_path / "gone", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "gone: no such file or folder" in result.stderr


def test_text_from_a_run_cannot_steer_the_terminal(cli, cases, tmp_path):
    result = cli("score", cases, write(tmp_path / "r.json", paying("[red]\x9b2J", id="\x1b[2J")))
    assert "\\x1b[2J" in result.stdout
    assert "[red]\\x9b2J" in result.stdout


def test_scoring_imports_nothing_heavy(cases, tmp_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "goalpath",
        "score",
        cases,
        write(tmp_path / "r.json", paying(5)),
    ]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "goalpath.evaluator" in imported
    slow = "litellm", "aiohttp", "langchain_core", "numpy", "distributed"
    assert not any(name in imported for name in slow)


@pytest.mark.parametrize("flags", [("--no-such-flag",), ("--jobs", "0"), ("--env-file", "gone.env")])
def test_a_wrong_option_leaves_no_green_report(cli, cases, tmp_path, flags):
    command = "score", cases, write(tmp_path / "r.json", paying(5))
    assert cli(*command, "-o", tmp_path / "out").exit_code == 0
    assert cli(*command, *flags, "-o", tmp_path / "out").exit_code == 2
    assert 'errors="1"' in (tmp_path / "out" / "junit.xml").read_text()


def test_with_more_failures_than_are_listed_all_output_is_masked(cli, cases, tmp_path):
    runs = [
        dump_run(run(call("pay", {"amount": "tulip47x"}, {"password": "tulip47x"}), id=f"r{n}")) for n in range(205)
    ]
    command = "score", cases, write(tmp_path / "r.json", runs)
    printed = cli(*command).stdout
    assert "205 failed" in printed
    assert "tulip47x" not in printed + cli(*command, "--json").stdout + cli(*command, "-o", tmp_path / "out").stdout
    assert not any("tulip47x" in path.read_text() for path in (tmp_path / "out").iterdir())


def test_a_key_that_is_a_runs_id_is_in_no_report(cli, cases, tmp_path):
    cli("score", cases, write(tmp_path / "r.json", paying(7, id=OPENAI_KEY)), "-o", tmp_path / "out")
    assert [OPENAI_KEY in path.read_text() for path in (tmp_path / "out").iterdir()] == [False] * 4
