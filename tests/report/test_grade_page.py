"""The page of a graded table, in Chromium."""

import pytest

from goalpath import grade
from goalpath.report import grade_page
from goalpath.report.top_k import SizeLimit
from tests.grader.tables import FAQ, PASS

ROWS = [
    {"input": "How long?", "expected": "It takes 5 days", "output": "It takes 5 days", "topic": "post", "ok": "pass"},
    {"input": "How long?", "expected": "It takes 9 days", "output": "It takes 2 days", "topic": "post", "ok": "pass"},
    {
        "input": "Where?",
        "expected": "Bern",
        "output": "Basel",
        "context": "In Switzerland",
        "topic": "map",
        "ok": "fail",
    },
]


@pytest.fixture
def open_graded(visit, tmp_path):
    def open_page(rows, template, viewport=None, **options):
        grade(rows, template, output_dir=tmp_path, **options)
        return visit(tmp_path, viewport=viewport)

    return open_page


def listed(page):
    return [int(text.split()[0]) for text in page.locator("#rows tbody th").all_inner_texts()]


def test_rows_keep_their_own_answers_and_show_the_differing_words(open_graded):
    page = open_graded(ROWS, "fuzzy_match", labels="ok")
    assert listed(page) == [2, 3, 1]
    assert page.locator("td.expected").all_inner_texts() == ["It takes 9 days", "Bern", "It takes 5 days"]
    assert page.locator("#rows mark").all_inner_texts() == ["9", "2", "Bern", "Basel"]
    assert "fuzzy_match" in page.inner_text(".spread") and "kappa 0.40" in page.inner_text("#agreement")
    page.get_by_role("button", name="Details").click()
    assert page.get_by_text("In Switzerland").is_visible()


def test_rows_sort_and_filter(open_graded):
    page = open_graded(ROWS, "fuzzy_match", labels="ok", by="topic")
    for order in ([2, 3, 1], [1, 3, 2]):
        page.click("[data-column=score] button")
        assert listed(page) == order
    for selector, rows in [
        ("#states [value=pass]", [1]),
        ("[data-tag='topic: map']", [3]),
        ("[data-tag='Wrongly failed']", [2]),
        ("[data-tag='Score: 1']", [1]),
    ]:
        page.click(selector)
        assert listed(page) == rows
    page.click("#clear")
    page.keyboard.press("/")
    page.keyboard.type("switzerland")
    assert listed(page) == [3]


def test_a_ranking_shows_its_mean_score(open_graded):
    page = open_graded([{"expected": ["a"], "output": ["b", "a"]}], "ndcg_at_k")
    assert page.inner_text(".spread .headline") == "0.631"
    assert page.locator("#rows mark").all_inner_texts() == ["b"]


def test_a_cell_of_the_confusion_matrix_and_a_field_lead_to_their_rows(open_graded):
    pairs = [("cat", "cat"), ("cat", "dog"), ("dog", "dog"), ("dog", "no idea")]
    page = open_graded([{"expected": e, "output": o} for e, o in pairs], "classification")
    assert page.locator(".matrix tbody td").all_inner_texts() == ["1", "1", "·", "·", "1", "1"]
    page.locator(".matrix .fail").first.click()
    assert listed(page) == [2]
    page = open_graded([{"expected": {"a": 1, "b": 2}, "output": {"b": b, "a": 1}} for b in (2, 3)], "json_fields")
    page.locator("#fields button").first.click()
    assert (listed(page), page.locator("#rows mark").all_inner_texts()) == ([2], ["2", "3"])


def test_the_judges_examples_and_the_warnings_are_shown(open_graded):
    class Agreeable:
        def ask(self, *_args, **_options):
            return PASS

    reference = [dict(zip(("input", "expected", "explanation"), row, strict=True)) for row in FAQ]
    outputs = [{"input": FAQ[1][0], "output": "Ten days"}] * 2
    page = open_graded(outputs, "ground_truth_match", reference=reference, judge=Agreeable())
    assert all(text in page.text_content("#warnings") for text in ("Incomplete: 4 reference rows", "Duplicates"))
    page.get_by_role("button", name="Details").first.click()
    assert "Banks are slow" in page.locator(".examples").first.inner_text()


def test_text_stays_text_and_fits_a_phone(open_graded):
    markup = "</script><img src=x onerror=alert(1)>"
    row = {"input": markup, "expected": markup, "output": "x" * 500, "context": markup, markup: markup}
    page = open_graded([row], ["classification", "exact_match"], {"width": 380, "height": 800}, by=markup)
    assert page.inner_text("td.expected .text") == markup and page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_a_page_that_leaves_rows_out_says_so_and_keeps_the_failures(open_graded, monkeypatch):
    monkeypatch.setattr(grade_page, "ROW_LIMIT", SizeLimit(items=2, bytes=2**20))
    page = open_graded(ROWS, "exact_match")
    assert listed(page) == [2, 3] and "2 of 3 rows" in page.inner_text("#left-out")
