"""What a release has stored opens whole in every later one. The fixtures are such files, and are never edited."""

import json
import shutil
from pathlib import Path

import pytest

import goalpath
from goalpath.demo.example.agent import agent
from tests.scripted_model import ScriptedModel

FIXTURES = Path(__file__).parent / "fixtures"
DAY_OFF = "001-book-tomorrow-off-for-me-and"


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(FIXTURES / "format-1", tmp_path / "stored")


def contents(folder):
    return {path.name: json.loads(path.read_text(encoding="utf-8")) for path in folder.glob("*.json")}


def verdicts(results):
    return {run.id: run.verdict for run in results.runs}


def test_cases_and_runs_lose_nothing_when_saved_again(stored, tmp_path):
    cases, runs = stored / "recording" / "cases", stored / "recording" / "runs"
    for path in cases.iterdir():
        goalpath.save_case(goalpath.load_case(path), tmp_path / "cases" / path.name)
    for run in goalpath.load_runs(runs):
        goalpath.save_run(run, tmp_path / "runs" / f"{run.id}.json")
    assert len(contents(cases)) == 2
    assert (contents(tmp_path / "cases"), contents(tmp_path / "runs")) == (contents(cases), contents(runs))


def test_runs_keep_their_verdicts(stored):
    results = goalpath.score(stored / "recording" / "cases", stored / "trials")
    assert verdicts(results) == {"right": "pass", "wrong": "fail"}


def test_a_recorded_tools_file_opens(stored):
    [tool] = goalpath.load_tools(stored / "recording" / "tools.json")
    assert (tool.name, tool.parameters["required"]) == ("get_order", ["id"])


def test_results_compare_with_new_ones_as_of_the_same_cases(stored):
    now = goalpath.score(stored / "recording" / "cases", stored / "trials")
    comparison = goalpath.compare(stored / "results", now)
    assert (comparison.pass_rate_before, comparison.regression, comparison.warnings) == (0.5, False, ())


def test_a_journal_gives_its_conversations_again(stored, tmp_path):
    (folder := tmp_path / "recovered").mkdir()
    shutil.copy(stored / "recording" / "journal.jsonl", folder)
    with ScriptedModel("Hello") as upstream, goalpath.record(upstream.url, folder):
        pass
    recovered, saved = (goalpath.load_runs(place / "runs") for place in (folder, stored / "recording"))
    assert [run.messages for run in recovered] == [run.messages for run in saved]


def test_a_recording_remembers_what_it_has_saved(stored):
    (stored / "recording" / "cases" / f"{DAY_OFF}.json").unlink()
    with ScriptedModel("Hello") as upstream, goalpath.record(upstream.url, stored / "recording"):
        pass
    assert list(contents(stored / "recording" / "cases")) == ["002-where-is-order-a-17.json"]


def test_an_evaluation_resumes_with_its_runs(stored):
    folder = stored / "evaluation"
    before = contents(folder / "runs")
    case = stored / "recording" / "cases" / f"{DAY_OFF}.json"
    results = goalpath.evaluate(case, agent=agent, output_dir=folder, resume=True)
    assert (results.summary.passed, contents(folder / "runs"), (folder / "earlier").exists()) == (1, before, False)


def test_a_ledger_of_cases_keeps_its_history_and_versions(stored):
    log = goalpath.audit_log(stored / "audited")
    assert [event.event for event in log.events] == ["start", "challenge", "accept"]
    scored = [goalpath.score(stored / "audited", stored / "trials", dataset_version=version) for version in (1, 2)]
    assert [verdicts(results)["right"] for results in scored] == ["fail", "pass"]


def test_a_table_keeps_its_mapping_and_rulings(stored):
    key, outputs = stored / "table" / "key.csv", stored / "table" / "outputs.csv"
    graded = [goalpath.grade(outputs, "exact_match", reference=key, dataset_version=version) for version in (1, 2)]
    assert [grades.summary.passed for grades in graded] == [1, 3]


def test_format_2_cases_lose_nothing_and_keep_their_verdicts(tmp_path):
    folder = FIXTURES / "format-2"
    for path in (folder / "cases").glob("*.json"):
        goalpath.save_case(goalpath.load_case(path), tmp_path / path.name)
    assert contents(tmp_path) == contents(folder / "cases")
    assert {case["goalpath"]["format_version"] for case in contents(tmp_path).values()} == {2}
    now = goalpath.score(folder / "cases", folder / "trials")
    assert [run.verdict for run in now.runs] == ["fail", "pass"] * 6
    assert goalpath.compare(folder / "results.json", now).warnings == ()
