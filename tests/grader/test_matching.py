import openpyxl
import pytest

from goalpath import grade, list_templates
from goalpath.grader.matching import exact_match, fuzzy_match
from tests.grader.tables import table


@pytest.mark.parametrize(
    ("expected", "output", "verdict"),
    [
        ("Paris", "Paris", "pass"),
        ("café", "cafe\u0301", "pass"),
        ({"b": 1, "a": [2]}, '{"a":[2],"b":1}', "pass"),
        ("Paris", "paris", "fail"),
        ("00501", "501", "fail"),
        ({"paid": True}, {"paid": 1}, "fail"),
        ("[draft]", "[final]", "fail"),
    ],
)
def test_exact_match_wants_the_same_text_or_json_value(expected, output, verdict):
    assert exact_match(expected, output).verdict == verdict


def test_a_reason_shows_the_place_where_long_texts_differ():
    reason = exact_match("word " * 100 + "left", "word " * 100 + "right").reason
    assert 'left"' in reason and 'right"' in reason and len(reason) < 200


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        ("Refund is 100 USD", "refund is 100 usd."),
        ("The order has been shipped", "The ordr has been shiped!"),
        ("U.S.A.", "USA"),
        ("e-mail", "Email"),
        ("Müllerstraße 5", "Muellerstrasse 5"),
        ('{"city": "Oslo", "note": "has been shipped"}', '{"note": "has been shiped", "city": "oslo"}'),
        ("Smith, John", "John Smith"),
        ("It takes five days", "It takes 5 days"),
        ("$1,000.00", "1000"),
        ("We don't ship there", "we dont ship there"),
        ("We can't ship there", "We cannot ship there"),
        ("We won't ship there", "we wont ship there"),
        ("東京です。", "東京です"),
        ("The refund has been approved", "Your refund has been aproved"),
        ("Receive the refund", "Recieve teh refund"),
        ("A well-known shop in the U.S.A.", "A well known shop in teh USA"),
        ("Paris is the capital", "The capital is Paris"),
        ("Norway and Sweden", "Sweden and Norway"),
        ("red, green, blue", "blue, green, red"),
    ],
)
def test_fuzzy_match_ignores_case_punctuation_and_typos(expected, output):
    assert fuzzy_match(expected, output).verdict == "pass"


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        ("Refund is 100 USD", "Refund is 900 USD"),
        ("The fee is 1.5 percent", "The fee is 15 percent"),
        ("The balance is 50", "The balance is -50"),
        ("Delivery takes five working days", "Delivery takes nine working days"),
        ("Due on 2025-01-05", "Due on 2025-01-06"),
        ("It costs $100", "It costs €100"),
        ("approved", "not approved"),
        ("Your request is approved", "Your request isn't approved"),
        ("The ticket is refundable", "The ticket is non-refundable"),
        ("Paris", "Lyon"),
        ("👍", "👎"),
        ("Option B", "Option A"),
        ("Option A", "Option B"),
        ("The capital of France is Paris", "The capital of France is Lyon"),
        ("Refund is 100 USD", "Refund is 100 EUR"),
        ("Take 5 g daily", "Take 5 mg daily"),
        ("The meeting is on Sunday", "The meeting is on Monday"),
        ("Australia", "Austria"),
        ("The trial starts at noon", "The trail starts at noon"),
        ("Bring a passport and a pen", "Bring a passport, a visa and a pen"),
        ("Henry VIII", "Henry VII"),
        ("World War I", "World War II"),
        ("Turn the router on", "Turn the router off"),
        ("Alice pays Bob", "Bob pays Alice"),
        ("A flight from New York to Rome", "A flight from Rome to New York"),
    ],
)
def test_fuzzy_match_fails_another_number_negation_or_word(expected, output):
    assert fuzzy_match(expected, output).verdict == "fail"


def test_loose_matching_counts_a_number_as_a_word():
    assert fuzzy_match("Refund is 100 USD", "Refund is 900 USD", loose=True).verdict == "pass"
    assert fuzzy_match("100", "987", loose=True).verdict == "fail"


def test_another_word_is_named_and_passes_only_under_a_wide_tolerance():
    texts = "Delivery takes 5 working days", "Delivery takes 5 weekend days"
    assert "A word differs: working, weekend." in fuzzy_match(*texts).reason
    assert [fuzzy_match(*texts, threshold).verdict for threshold in (0.75, 0.7)] == ["fail", "pass"]


def test_no_tolerance_lets_another_number_through():
    assert fuzzy_match("Refund is 100 USD", "Refund is 900 USD", 0).verdict == "fail"


WRONG = [
    ('{"from": "Oslo", "to": "Bern"}', '{"from": "Bern", "to": "Oslo"}'),
    ('{"name": "Ida Berg", "city": "Oslo", "role": "Nurse"}', '{"name": "Ida Berg", "city": "Oslo"}'),
    ("Pack a tent, a stove and a sleeping bag.", "Pack a tent and a sleeping bag."),
    ("hyperkalemia", "hypokalemia"),
    ("The biopsy is from the ileum", "The biopsy is from the ilium"),
    ("The office is in Iraq", "The office is in Iran"),
    ("Es gibt eine Frist.", "Es gibt keine Frist."),
    ("from Oslo to Bern", "from Bern to Oslo"),
    ("24 months", "12 months"),
    ("approved", "not approved"),
]


@pytest.mark.parametrize("template", [one.name for one in list_templates() if not one.uses_judge])
def test_no_template_passes_a_wrong_answer_that_looks_right(template):
    rows = grade([{"expected": expected, "output": output} for expected, output in WRONG], template).rows
    assert [row.output for row in rows if row.verdict == "pass"] == []


def test_answer_similarity_goes_by_meaning_and_keeps_the_score_of_a_wrong_number(tmp_path):
    outputs = table(
        tmp_path / "out.csv",
        "expected output",
        ("The doctor bought a car.", "A physician purchased an automobile."),
        ("The doctor bought a car.", "The canteen opens at noon."),
        ("Refund is 100 USD", "Refund is 900 USD"),
    )
    alike, unlike, number = grade(outputs, "answer_similarity").rows
    assert (alike.verdict, unlike.verdict, number.verdict) == ("pass", "fail", "fail")
    assert number.score > 0.75 and "number" in number.reason


@pytest.mark.parametrize("template", ["exact_match", "fuzzy_match", "contains_answer", "classification"])
def test_expected_may_list_acceptable_answers_unless_the_output_is_a_list(template):
    rows = [{"expected": '["Bern", "Berne"]', "output": output} for output in ("Berne", "Basel", '["Bern"]')]
    assert [row.verdict for row in grade(rows, template).rows] == ["pass", "fail", "fail"]


def test_reasoning_in_think_tags_is_no_answer():
    rows = [{"expected": expected, "output": "<think>It is Bern.</think>Basel"} for expected in ("Bern", "Basel")]
    assert [row.verdict for row in grade(rows, "contains_answer").rows] == ["fail", "pass"]


@pytest.mark.parametrize(
    ("value", "code", "shown"), [(0.15, "0%", "15%"), (0.125, "0%", "13%"), (-0.07, "0.0%", "-7.0%")]
)
def test_a_cell_that_shows_a_percentage_equals_that_text(tmp_path, value, code, shown):
    book = openpyxl.Workbook()
    book.active.append(["expected", "output"])
    book.active.append([value, shown])
    book.active["A2"].number_format = code
    book.save(tmp_path / "rates.xlsx")
    assert grade(tmp_path / "rates.xlsx", "exact_match").exit_status == 0
