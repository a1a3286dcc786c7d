import csv
import json

import pytest

from goalpath import InputError, Run, score, score_run
from goalpath.files.cases import parse_case
from goalpath.formats.logs import convert_log


def verdict_for(row):
    try:
        case = parse_case(row["case"], row["id"], row["id"])
    except InputError:
        return "refused"
    return score_run(case, Run.model_validate(convert_log(row)[0] | {"case": None})).verdict


def test_every_scoring_example_gets_its_verdict(data):
    rows = [json.loads(line) for line in (data / "scoring-cases.jsonl").read_text(encoding="utf-8").splitlines()]
    assert rows
    assert {row["id"]: verdict_for(row) for row in rows} == {row["id"]: row["verdict"] for row in rows}


@pytest.mark.parametrize("tools", ["tools.json", None])
def test_airline_verdicts_agree_with_the_outcomes(data, tools):
    folder = data / "tau-airline"
    outcomes = json.loads((folder / "outcomes.json").read_text())
    results = score(folder / "cases", folder / "runs.jsonl", tools=tools and folder / tools)
    assert len(results.runs) == 100
    assert sum((run.verdict == "pass") == outcomes[run.id] for run in results.runs) >= 98
    assert all(run.reasons for run in results.runs if run.verdict != "pass")


def test_orchestrates_published_runs_get_its_published_metrics(data):
    folder = data / "orchestrate" / "published"
    runs = score(folder / "cases", folder / "runs").runs
    with (folder / "summary_metrics.csv").open() as stream:
        published = list(csv.DictReader(stream))
    assert len(published) == len(runs) == 4
    for row, run in zip(published, runs, strict=True):
        metrics = run.metrics
        assert run.case == row["dataset_name"]
        for count in ("total_steps", "total_tool_calls", "correct_tool_calls", "tool_calls_with_incorrect_parameter"):
            assert getattr(metrics, count) == int(row[count])
        assert metrics.tool_call_recall == pytest.approx(float(row["tool_call_recall"]), abs=0.005)
        assert metrics.tool_call_precision == pytest.approx(float(row["tool_call_precision"]), abs=0.005)
        assert str(metrics.is_success) == row["is_success"]
