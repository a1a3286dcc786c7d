import csv
import json
import tracemalloc
from itertools import repeat
from xml.etree import ElementTree

import pytest

from goalpath import InputError, Results
from goalpath.evaluator.dataset_scorer import DatasetScorer
from goalpath.files.cases import Dataset, case_hash
from goalpath.report import html_page
from goalpath.report.report_files import write_reports
from goalpath.report.score_report import TerminalSummary, print_summary
from goalpath.report.top_k import SizeLimit
from tests.builders import call, case, case_data, goal, run, user, write

PAY = case(goal("pay", {"amount": 5})).named("pay")
FILES = {"results.json", "summary_metrics.csv", "junit.xml", "report.html"}


def paying(amount, **fields):
    return run(call("pay", {"amount": amount}), **fields)


def rows_of(folder, **dialect):
    with (folder / "summary_metrics.csv").open(encoding="utf-8", newline="") as stream:
        return list(csv.reader(stream, **dialect))


RUNS = [
    paying(5, id="good", case="pay"),
    paying(6, id="bad", case="pay"),
    run(user("Hi"), id="cut", case="pay", trial=7, error="The line went dead."),
]


@pytest.fixture
def folder(reports):
    return reports({"pay": PAY}, RUNS, {"loop": "loop.json: goals form a cycle."})


def test_results_load_again_with_their_version_and_the_hashes_of_the_cases(folder):
    assert {path.name for path in folder.iterdir()} == FILES
    data = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    assert data["format_version"] == 1
    assert (data["summary"]["pass"], data["summary"]["fail"], data["summary"]["error"]) == (1, 1, 1)
    results = Results.model_validate(data)
    assert [verdict.verdict for verdict in results.runs] == ["pass", "fail", "error"]
    assert results.case_hashes == {"pay": case_hash(PAY)}


def test_junit_keeps_failures_and_errors_apart_and_counts_unreadable_input_as_an_error(folder):
    suite = ElementTree.parse(folder / "junit.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["4", "1", "2"]
    tests = {test.get("name"): [child.tag for child in test] for test in suite}
    assert tests == {"good": [], "bad": ["failure"], "cut": ["error"], "problem 1": ["error"]}
    assert "amount = 6, expected 5" in suite.find("*/failure").get("message")


def test_the_csv_has_orchestrates_columns_and_numbers_each_cases_runs(reports):
    header, *rows = rows_of(reports({"pay": PAY}, RUNS))
    assert (
        header
        == """dataset_name run_idx total_steps llm_steps total_tool_calls expected_tool_calls correct_tool_calls
        relevant_tool_calls tool_calls_with_incorrect_parameter missed_tool_calls tool_call_recall tool_call_precision
        orchestrate_agent_routing_accuracy text_match journey_completion is_success is_error
        average_agent_response_time""".split()
    )
    columns = [header.index(name) for name in ("run_idx", "is_success", "is_error")]
    assert [[row[column] for column in columns] for row in rows] == [
        ["1", "True", "False"],
        ["2", "False", "False"],
        ["7", "False", "True"],
    ]


def test_missing_cases_and_unreadable_input_are_errors_in_every_file(reports):
    folder = reports({"pay": PAY, "refund": PAY}, RUNS[:1], {"loop": "loop.json: goals form a cycle."})
    suite = ElementTree.parse(folder / "junit.xml").find("testsuite")
    assert (suite.get("errors"), suite.find("*[@classname='refund']/error").get("type")) == ("2", "missing")
    header, *rows = rows_of(folder)
    columns = [header.index(name) for name in ("dataset_name", "is_error", "note")]
    assert [[row[column] for column in columns] for row in rows] == [
        ["pay", "False", ""],
        ["refund", "True", "missing"],
        ["", "True", "unreadable: loop.json: goals form a cycle."],
    ]
    assert "Incomplete: 1 case had no run" in (folder / "report.html").read_text(encoding="utf-8")


def test_junit_is_not_green_without_runs(reports):
    assert ElementTree.parse(reports({}, []) / "junit.xml").getroot().get("errors") == "1"


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1", "\r=1", "a;=1", "a\n=1", "＝1"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_no_cell_is_a_formula_however_a_spreadsheet_splits_the_rows(reports, name, delimiter):
    rows = rows_of(reports({name: PAY}, [paying(5)]), delimiter=delimiter)
    assert len(rows) == 2
    assert not any(cell.strip().startswith(tuple("=+-@＝")) for cell in rows[1])


def test_control_characters_and_half_an_emoji_leave_every_file_readable(reports):
    odd = 'a\x00\x1b[31m\ufffe\ud83d]]><b>&"'
    folder = reports({"pay": PAY}, [run(user("Hi")).model_copy(update={"id": odd, "error": odd}), paying(float("nan"))])
    test = ElementTree.parse(folder / "junit.xml").find("*/testcase")
    assert test.get("name") == test.find("error").text == 'a\\x00\\x1b[31m\\ufffe\\ud83d]]><b>&"'
    results = json.loads((folder / "results.json").read_bytes(), parse_constant=pytest.fail)
    assert results["runs"][0]["id"] == odd.replace("\ud83d", "?")


def test_an_interrupted_scoring_writes_no_partial_file(folder):
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    scorer = DatasetScorer(Dataset({"pay": PAY}, {}), [])

    def interrupted():
        yield scorer.score(paying(5))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_reports(folder, interrupted(), scorer.results)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_a_folder_that_cannot_be_made_is_refused_before_any_run_is_scored(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"file: reports cannot be written"):
        write_reports(tmp_path / "file", map(pytest.fail, ["a run was scored"]), pytest.fail)


def test_memory_does_not_grow_with_the_number_of_runs(tmp_path, monkeypatch):
    for budget in ("RUN_LIMIT", "TRANSCRIPT_LIMIT"):
        monkeypatch.setattr(html_page, budget, SizeLimit(items=50, bytes=2**20))
    scorer = DatasetScorer(Dataset({"pay": PAY}, {}), [])
    scored = scorer.score(paying(6))

    def peak(runs):
        tracemalloc.start()
        write_reports(tmp_path, repeat(scored, runs), scorer.results)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(700) * 1.2 > peak(2800)


def test_reused_runs_are_marked_in_every_file_and_the_terminal(tmp_path, capsys):
    scorer = DatasetScorer(Dataset({"pay": PAY}, {}), [])
    scored = [scorer.score(paying(5, id="old"), reused=True), scorer.score(paying(5, id="new"))]
    write_reports(tmp_path, scored, scorer.results)
    assert [row[-1] for row in rows_of(tmp_path)] == ["note", "reused", ""]
    tests = ElementTree.parse(tmp_path / "junit.xml").findall("*/testcase")
    assert ["Reused" in test.findtext("system-out", "") for test in tests] == [True, False]
    assert "Reused 1 run" in (tmp_path / "report.html").read_text(encoding="utf-8")
    digest = TerminalSummary()
    digest.add(scored[0].verdict)
    print_summary(digest, scorer.results().summary)
    printed = capsys.readouterr().out
    assert "(reused)" in printed and "Reused 1 run" in printed


def test_a_secret_in_a_run_or_case_reaches_no_file_and_no_terminal(cli, tmp_path):
    key = "ghp_" + "Zq7Lw2Xc9Vb4Nm1As8Df5Gh3Jk6Pt0Ry2Ue4"
    write(tmp_path / "case.json", case_data(goal("pay", {"amount": 5, "note": key})))
    chat = run(user("My password is plum-Tree77"), call("pay", {"amount": 6, "note": key}, "x" * 19_980 + f" {key}"))
    write(tmp_path / "run.json", chat.model_dump(exclude_none=True))
    files = tmp_path / "case.json", tmp_path / "run.json"
    results = [cli("score", *files, "-o", tmp_path / "out"), cli("show", *files), cli("show", *files, "--mermaid")]
    assert results[0].exit_code == results[1].exit_code == 1
    for text in [*(r.output for r in results), *((tmp_path / "out" / name).read_text("utf-8") for name in FILES)]:
        assert key[4:14] not in text and "plum-Tree77" not in text
