import json
from pathlib import Path

from goalpath import compare, grade

EARLIER_RELEASE = Path(__file__).with_name("results-as-runs.json")
"""What an earlier release wrote for the outputs "a" and "b", when it stored rows as runs."""


def graded(*outputs, inputs=("One?", "Two?"), template="exact_match", **options):
    rows = [{"input": i, "expected": e, "output": o} for i, e, o in zip(inputs, "ab", outputs, strict=True)]
    return grade(rows, template, **options)


def test_two_gradings_are_compared_row_by_row(cli, tmp_path):
    graded("a", "b", output_dir=tmp_path / "old")
    graded("a", "x", output_dir=tmp_path / "new")
    result = cli("compare", tmp_path / "old", tmp_path / "new")
    assert result.exit_code == 1 and "1 row newly failing" in result.stdout
    assert "Mean score of exact_match 1.000 → 0.500" in result.stdout
    assert json.loads(cli("compare", tmp_path / "old", tmp_path / "new", "--json").stdout)["cases"][0]["case"] == "Two?"


def test_rows_that_share_an_input_are_not_one_flaky_case():
    comparison = compare(graded("a", "x", inputs=["Same?"] * 2), graded("x", "b", inputs=["Same?"] * 2))
    assert [case.change for case in comparison.cases] == ["newly_failing", "newly_passing"]


def test_another_template_gives_a_warning():
    assert "templates differ" in compare(graded("a", "b"), graded("a", "b", template="fuzzy_match")).warnings[0]


def test_a_grading_of_an_earlier_release_still_opens():
    comparison = compare(EARLIER_RELEASE, graded("a", "x"))
    assert [(case.case, case.change) for case in comparison.cases] == [
        ("Two?", "newly_failing"),
        ("One?", "still_passing"),
    ]
    assert comparison.warnings == () and not compare(EARLIER_RELEASE, EARLIER_RELEASE).regression
