import json

import pytest
from markdown_it import MarkdownIt

import goalpath
from goalpath.evaluator.dataset_scorer import DatasetScorer
from goalpath.files.cases import Dataset
from goalpath.report.report_files import write_reports
from tests.builders import call, case, case_data, goal, run, write


@pytest.fixture
def scoring(tmp_path):
    """Writes the reports of cases whose runs read like "10e": a pass, a failure and an error."""

    def scored(folder, outcomes, amount=5):
        scorer = DatasetScorer(
            Dataset({name: case(goal("pay", {"amount": amount})).named(name) for name in outcomes}, {}), []
        )
        runs = [
            run(call("pay", {"amount": amount * (sign == "1")}), case=name, error="Down." if sign == "e" else None)
            for name, signs in outcomes.items()
            for sign in signs
        ]
        write_reports(tmp_path / folder, map(scorer.score, runs), scorer.results)
        return tmp_path / folder

    return scored


def test_cases_are_sorted_into_newly_failing_newly_passing_and_flaky(cli, scoring):
    before = scoring("before", {"broke": "11", "healed": "00", "wobbly": "11", "fine": "11", "bad": "00"})
    after = scoring("after", {"broke": "00", "healed": "11", "wobbly": "10", "fine": "11", "bad": "00"})
    result = cli("compare", before, after)
    assert result.exit_code == 1
    assert "Newly failing (1)\n  broke  2/2 → 0/2\n    pay: pay in message 1 has amount = 0" in result.stdout
    assert "Newly passing (1)\n  healed  0/2 → 2/2" in result.stdout
    assert "Flaky (1)\n  wobbly  2/2 → 1/2" in result.stdout
    assert "60% → 50%. Overall, this cannot be told from noise" in result.stdout
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("before", "after", "status", "status_if_significant_only"),
    [
        (["1", "0"], ["1", "0"], 0, 0),
        (["0"] * 9, ["1"] * 9, 0, 0),
        (["1111", "10"], ["1110", "00"], 0, 0),
        (["1", "1"], ["1", "0"], 1, 0),
        (["1111"] * 9, ["1110"] * 9, 1, 1),
        (["1" * 20, "0" * 20], ["1" + "0" * 19, "1" * 20], 1, 0),
        (["11", "11"], ["1e", "11"], 0, 0),
        (["1", "1"], ["0", "e"], 2, 2),
    ],
)
def test_exit_status(cli, scoring, before, after, status, status_if_significant_only):
    sides = [scoring(side, {f"c{n}": runs for n, runs in enumerate(v)}) for side, v in (("a", before), ("b", after))]
    assert cli("compare", *sides).exit_code == status
    assert cli("compare", *sides, "--significant-only").exit_code == status_if_significant_only


def test_edited_cases_missing_cases_and_errors_are_warned_of(cli, scoring):
    result = cli("compare", scoring("a", {"pay": "1", "old": "1"}), scoring("b", {"pay": "1e", "new": "0"}, amount=6))
    assert result.exit_code == 0
    assert result.stderr.splitlines() == [
        "Warning: Scored against different versions of the case, so a change may not be the agent's: pay.",
        "Warning: Not compared, for lack of a judged run after: old.",
        "Warning: Not compared, for lack of a judged run before: new.",
        "Warning: Runs after that could not be judged and are left out: 1.",
    ]


def test_a_case_whose_runs_vanished_leaves_the_comparison_undecided(cli, scoring):
    sides = scoring("a", {"pay": "1", "gone": "1"}), scoring("b", {"pay": "1", "gone": ""})
    result = cli("compare", *sides, "--json")
    assert (result.exit_code, json.loads(result.stdout)["not_judged"]) == (2, ["gone"])
    assert cli("compare", *sides, "--allow-missing").exit_code == 0


def test_a_case_that_became_unreadable_leaves_the_comparison_undecided(tmp_path):
    for name in ("pay", "broken"):
        write(tmp_path / f"{name}.json", case_data(goal("pay")))
    before = goalpath.score(tmp_path, [run(call("pay"), case="pay"), run(call("pay"), case="broken")])
    (tmp_path / "broken.json").write_text("{")
    assert goalpath.compare(before, goalpath.score(tmp_path, [run(call("pay"), case="pay")])).not_judged == ("broken",)


def test_json_and_the_python_function_say_the_same(cli, scoring):
    before, after = scoring("a", {"pay": "1"}), scoring("b", {"pay": "0"}, amount=6)
    printed = json.loads(cli("compare", before, after / "results.json", "--json").stdout)
    assert printed["regression"] and printed["cases"][0]["edited"]
    results = goalpath.Results.model_validate_json((after / "results.json").read_bytes())
    assert goalpath.Comparison.model_validate(printed) == goalpath.compare(before, results)


def test_names_stay_text_in_markdown_and_in_the_terminal(cli, scoring):
    name = "a|b `c` <img src=x> @all [red]**d**\n# e\x1b[2J"
    sides = scoring("a", {name: "1"}), scoring("b", {name: "0"}, amount=6)
    tokens = MarkdownIt("commonmark").enable("table").parse(cli("compare", *sides, "--markdown").stdout)
    spans = [child for token in tokens for child in token.children or ()]
    assert [span.content for span in spans if "@all" in span.content] == [
        span.content for span in spans if span.type == "code_inline"
    ][:2]
    assert "a|b `c` <img src=x> @all [red]**d** # e\\x1b[2J" in [span.content for span in spans]
    assert sum(token.type == "td_open" for token in tokens) == 4 + 4  # The case, and the tool calls per run.
    assert "[red]**d**\n# e\\x1b[2J" in cli("compare", *sides).stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "contains no results.json"),
        ([], "is not the result of a scoring"),
        ({"format_version": 99, "runs": [], "summary": {}}, "Upgrade goalpath"),
        ({"runs": [], "summary": {"by_case": {"pay": {"pass": -1, "fail": 1}}}}, "summary.by_case.pay.pass"),
        ({"runs": [], "summary": {}}, "No case has a judged run both before and after"),
    ],
)
def test_what_cannot_be_compared_is_refused(cli, scoring, tmp_path, content, message):
    if content is not None:
        write(tmp_path / "results.json", content)
    result = cli("compare", scoring("a", {"pay": "1"}), tmp_path)
    assert result.exit_code == 2
    assert message in result.stderr


def test_tokens_and_cost_are_printed_by_score_and_compared_per_run(cli, tmp_path):
    write(tmp_path / "pay.json", case_data(goal("pay")))
    for side, cost in (("a", 0.01), ("b", 0.03)):
        sent = run(call("pay"), usage=[{"input_tokens": 900, "output_tokens": 80, "cost": cost}])
        runs = write(tmp_path / f"{side}.json", sent.model_dump(exclude_none=True))
        assert (
            "Agent: 1 request, 900 tokens in" in cli("score", tmp_path / "pay.json", runs, "-o", tmp_path / side).stdout
        )
    assert "Cost per run: $0.0100 → $0.0300  +200%" in cli("compare", tmp_path / "a", tmp_path / "b").stdout
    assert "| Cost | $0.0100 | $0.0300 | +200% |" in cli("compare", tmp_path / "a", tmp_path / "b", "--markdown").stdout
