import json
import subprocess
import sys

import pytest

from benchmarks import audit as benchmark
from tests.audit.datasets import pay_case, paying
from tests.builders import write

RULING = ["--by", "ana", "--reason", "The story says 50."]


def test_a_round_from_the_command_line(cli, folder):
    [challenge] = json.loads(cli("audit", "challenge", folder.cases, folder.runs, "--json").stdout)["challenges"]
    assert (challenge["case"], challenge["runs"]) == ("pay", ["pay-1", "pay-2"]) and challenge["rationale"]
    assert cli("score", folder.cases, folder.runs).exit_code == 1
    ruled = cli("audit", "rule", folder.cases, challenge["id"], "--accept", *RULING)
    assert "0 of 2 pass under version 1. After: 2 of 2 pass under version 2" in ruled.stdout
    scored = cli("score", folder.cases, folder.runs)
    assert scored.exit_code == 0 and "Dataset version 2" in scored.stdout
    old = json.loads(cli("score", folder.cases, folder.runs, "--dataset-version", 1, "--json").stdout)
    assert (old["dataset_version"], old["summary"]["pass"]) == (1, 0)
    log = cli("audit", "log", folder.cases).stdout
    assert all(part in log for part in ("v2", "by ana", "The story says 50.", "amount 500 → 50"))


def test_a_person_challenges_with_a_file_and_sees_what_it_flips(cli, folder, tmp_path):
    folder.challenges()
    own = ["--replacement", write(tmp_path / "better.json", pay_case(50, story="Pay 50.")), "--by", "bo"]
    result = cli(
        "audit", "challenge", folder.cases, "--label", "pay", *own, "--evidence", "\x1b[2J", "--rationale", "r"
    )
    assert "fail → pass: pay-1, pay-2" in result.stdout and r"\x1b[2J" in result.stdout


def test_runs_that_cannot_be_read_are_named_and_the_rest_still_challenge(cli, folder):
    (folder.runs / "cut.json").write_text('{"messages": [')
    result = cli("audit", "challenge", folder.cases, folder.runs, "--json")
    assert result.exit_code == 2 and "cut.json" in result.stderr
    assert len(json.loads(result.stdout)["challenges"]) == 1


def test_runs_of_other_cases_are_a_fault_only_if_there_are_no_others(cli, folder):
    folder.add_run("elsewhere", "stray", paying(50))
    result = cli("audit", "challenge", folder.cases, folder.runs)
    assert result.exit_code == 0 and "No case is named 'elsewhere'" in result.stderr
    assert cli("audit", "challenge", folder.cases, folder.runs / "stray.json").exit_code == 2


def test_runs_in_the_place_of_cases_get_no_ledger(cli, folder):
    assert cli("audit", "challenge", folder.runs, folder.cases).exit_code == 2
    assert not (folder.runs / ".audit").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rule", "nothing", "--accept", *RULING], "has no challenge 'nothing'"),
        (["rule", "nothing", *RULING], "one of --accept and --reject"),
        (["rule", "nothing", "--accept", "--by", "ana", "--reason", " "], "needs a name and a reason"),
        (["challenge"], "Give RUNS"),
        (["challenge", "--set", "pay.amount=5"], "needs --label"),
        (["review"], "needs a terminal"),
        (["export", "new.csv"], "Only a table"),
    ],
)
def test_a_mistake_is_answered_with_its_remedy(cli, folder, arguments, message):
    folder.challenges()
    result = cli("audit", arguments[0], folder.cases, *arguments[1:])
    assert result.exit_code == 2 and message in result.stderr


def test_a_dataset_without_a_ledger_has_no_versions_and_gets_none_from_being_read(cli, folder):
    assert "no audit yet" in cli("audit", "log", folder.cases).stdout
    assert "has no versions" in cli("score", folder.cases, folder.runs, "--dataset-version", 1).stderr
    assert not folder.ledger.parent.exists()


def test_scoring_an_audited_dataset_imports_nothing_heavy(folder):
    folder.challenges()
    script = "import sys, goalpath; goalpath.score(*sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, folder.cases, folder.runs], text=True).split()
    assert "goalpath.versions.ledger" in loaded
    assert {"litellm", "numpy", "prompt_toolkit", "goalpath.audit"}.isdisjoint(loaded)


def test_scoring_without_a_ledger_imports_only_the_entry_point_of_versions(folder):
    script = "import sys, goalpath; goalpath.score(*sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, folder.cases, folder.runs], text=True).split()
    assert [name for name in loaded if name.startswith("goalpath.versions.")] == ["goalpath.versions.datasets"]


def test_errors_planted_in_the_airline_cases_are_fixed(data):
    trials = [fixes for _, fixes in benchmark.run_trials(data / "tau-airline")]
    assert len(trials) >= 28
    assert sum(map(any, trials)) >= 0.9 * len(trials) and sum(map(len, trials)) <= 2 * len(trials)


def test_an_option_for_the_other_kind_of_labels_is_refused(cli, tmp_path):
    (tmp_path / "key.csv").write_text("input,expected\nCapital of Norway?,Oslo\n")
    for_cases = cli("audit", "challenge", tmp_path / "key.csv", "--tools", "tools.py")
    assert (for_cases.exit_code, "--tools is for cases" in for_cases.stderr) == (2, True)
    write(tmp_path / "cases" / "pay.json", pay_case(5))
    for_table = cli("audit", "challenge", tmp_path / "cases", tmp_path / "runs", "--template", "exact_match")
    assert (for_table.exit_code, "--template is for a table" in for_table.stderr) == (2, True)
