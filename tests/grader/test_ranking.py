import random

import pytest
import pytrec_eval

from goalpath import grade
from goalpath.grader import ranking
from tests.builders import write
from tests.grader.tables import table


@pytest.mark.parametrize(
    ("template", "k", "measure"),
    [
        ("recall_at_k", 3, "recall_3"),
        ("recall_at_k", None, "set_recall"),
        ("precision_at_k", 5, "P_5"),
        ("precision_at_k", None, "set_P"),
        ("ndcg_at_k", 4, "ndcg_cut_4"),
        ("ndcg_at_k", None, "ndcg"),
        ("mean_average_precision", None, "map"),
        ("mean_average_precision", 3, "map_cut_3"),
        ("mrr", None, "recip_rank"),
        ("hit_rate", 2, "success_2"),
    ],
)
def test_each_measure_is_that_of_trec_eval(tmp_path, template, k, measure):
    draw, items = random.Random(measure), [f"d{n}" for n in range(12)]
    gains = [{item: draw.randint(1, 3) for item in draw.sample(items, draw.randint(1, 6))} for _ in range(200)]
    lists = [draw.sample(items, draw.randint(1, 10)) for _ in gains]
    outputs = write(tmp_path / "out.json", [{"expected": e, "output": o} for e, o in zip(gains, lists, strict=True)])
    evaluator = pytrec_eval.RelevanceEvaluator({str(n): e for n, e in enumerate(gains)}, {measure})
    theirs = evaluator.evaluate({str(n): {item: -rank for rank, item in enumerate(o)} for n, o in enumerate(lists)})
    ours = [row.score for row in grade(outputs, template, k=k).rows]
    assert ours == pytest.approx([theirs[str(n)][measure] for n in range(200)])


@pytest.mark.parametrize("measure", [ranking.recall, ranking.precision, ranking.ndcg, ranking.average_precision])
def test_a_repeated_item_counts_once(measure):
    assert ranking.grade_ranking(measure, ["a", "b", "b"], ["a", "a", "x"], 3) == ranking.grade_ranking(
        measure, ["a", "b"], ["a", "x"], 3
    )


@pytest.mark.parametrize("cell", ['["x", 7]', "['x', '7']", "x, 7", "x;7", "x,y | 7", "x\n7", ["x", 7.0]])
def test_a_list_may_be_written_in_a_cell_as_people_and_programs_do(cell):
    assert ranking.grade_ranking(ranking.reciprocal_rank, "7", cell).score == 0.5


def test_a_list_passes_if_none_could_be_better_unless_a_threshold_is_given():
    best = ranking.grade_ranking(ranking.precision, ["a"], ["x", "a"], 5)
    assert (best.score, best.verdict) == (0.2, "pass")
    half = ranking.grade_ranking(ranking.recall, ["a", "b"], ["a", "x"], 5)
    assert half.verdict == "fail" and "Not among them: b." in half.reason
    assert ranking.grade_ranking(ranking.recall, ["a", "b"], ["a", "x"], 5, threshold=0.5).verdict == "pass"


def test_a_cell_that_is_no_list_spoils_only_its_row(tmp_path):
    rows = [("[]", "a"), ("a", '["a"'), ("a", "['a' 'b']"), ('{"a": "high"}', "a"), ("a", "[]"), ("a", ""), ("a", "a")]
    grades = grade(table(tmp_path / "out.csv", "expected output", *rows), "mrr")
    assert [row.score for row in grades.rows] == [None, None, None, None, 0, 0, 1]
    assert (grades.summary.errors, grades.summary.mean_score) == (4, pytest.approx(1 / 3))


def test_a_cell_with_a_comma_is_one_item_if_the_output_lists_it():
    assert ranking.grade_ranking(ranking.recall, "Paris, France", ["Rome, Italy", "Paris, France"]).score == 1


def test_objects_cannot_be_ranked_against_ids(tmp_path):
    rows = [{"expected": expected, "output": [{"id": "a"}]} for expected in (["a"], [{"id": "a"}])]
    assert [row.verdict for row in grade(write(tmp_path / "out.json", rows), "mrr").rows] == ["error", "pass"]
