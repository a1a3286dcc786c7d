import numpy as np
import openpyxl
import pytest

from goalpath import InputError
from goalpath.api.grading import grade, save_mapping
from goalpath.files.reference import load_reference
from tests.builders import write
from tests.grader.tables import table

MAPPING = {"input": "Question", "expected": "Answer"}


@pytest.fixture
def graded(tmp_path):
    """Grades one table against another. Each is a header and rows."""
    return lambda outputs, reference, **options: grade(
        table(tmp_path / "out.csv", *outputs),
        "exact_match",
        reference=table(tmp_path / "ref.csv", *reference),
        **options,
    )


def verdicts(grades):
    return [row.verdict for row in grades.rows]


def test_rows_are_joined_by_input_and_keep_the_order_of_the_outputs(graded):
    grades = graded(
        ["input output", ("B?", "2"), ("a  ?", "2")], ["Question Answer", ("A ?", "1"), ("B?", "2")], mapping=MAPPING
    )
    assert [(row.key, row.verdict) for row in grades.rows] == [("B?", "pass"), ("A ?", "fail")]


def test_an_input_that_is_written_the_same_outranks_a_retyped_one(graded):
    assert verdicts(graded(["input output", ("us", "we")], ["input expected", ("US", "USA"), ("us", "we")])) == ["pass"]


def test_ids_outrank_inputs_and_a_changed_input_is_noted(graded):
    outputs = ["id input output", ("2", "same", "b"), ("1", "other", "a"), ("3", "same", "a")]
    grades = graded(outputs, ["id input expected", ("1", "same", "a"), ("2", "same", "b")])
    assert verdicts(grades) == ["pass", "pass", "error"]
    assert [bool(row.notes) for row in grades.rows] == [False, True, False]


def test_an_id_may_have_gained_a_decimal_point_but_not_a_zero(graded):
    outputs = ["id output", ("7.0", "a"), ("07", "a")]
    assert verdicts(graded(outputs, ["id expected", ("7", "a")])) == ["pass", "error"]


def test_tables_that_share_no_key_are_not_joined_by_position(graded):
    with pytest.raises(InputError, match="never joined by position"):
        graded(["output", ("a",)], ["input expected", ("q", "a")])


def test_missing_doubled_and_unmatched_rows_are_reported(graded):
    outputs = ["input output", ("a", "1"), ("a", "2"), ("x", "1"), ("b", "2"), ("c", "3")]
    grades = graded(
        outputs, ["input expected", ("a", "1"), ("b", "2"), ("b", "2"), ("c", "3"), ("c", "4"), ("d", "5"), ("d", "5")]
    )
    assert verdicts(grades) == ["pass", "fail", "error", "pass", "error"]
    assert "Rows 5 and 6 of the reference" in grades.rows[4].reason
    summary = grades.summary
    assert ([row.row for row in summary.missing], [row.key for row in summary.unmatched]) == ([7, 8], ["x"])
    assert [(doubled.table, doubled.rows) for doubled in summary.doubled] == [
        ("reference", (3, 4)),
        ("reference", (5, 6)),
        ("reference", (7, 8)),
        ("outputs", (2, 3)),
    ]


def test_the_reference_says_what_is_expected_unless_the_outputs_are_told_to(graded):
    tables = ["input output expected", ("q", "old", "old")], ["input expected", ("q", "new")]
    assert verdicts(graded(*tables)) == ["fail"]
    assert verdicts(graded(*tables, output_mapping={"expected": "expected"})) == ["pass"]


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("Prompt Reply", {"mapping": MAPPING, "output_mapping": {"input": "Prompt", "output": "Reply"}}),
        ("Question Reply", {"mapping": MAPPING | {"output": "Reply"}}),
        ("INPUT Output", {"mapping": MAPPING}),
    ],
)
def test_the_columns_of_the_outputs_may_have_other_names(graded, header, options):
    assert verdicts(graded([header, ("q", "a")], ["Question Answer", ("q", "a")], **options)) == ["pass"]


def test_a_reference_whose_answers_are_called_output_is_not_graded_against_itself(graded):
    tables = ["input output", ("q", "wrong")], ["input output", ("q", "right")]
    assert verdicts(graded(*tables, mapping={"expected": "output"})) == ["fail"]


def test_without_a_reference_the_mapping_names_the_columns_of_the_outputs(tmp_path):
    outputs = table(tmp_path / "out.csv", "Gold Reply", ("a", "a"), ("a", "b"), ("a", ""))
    grades = grade(outputs, "exact_match", mapping={"expected": "Gold", "output": "Reply"})
    assert verdicts(grades) == ["pass", "fail", "fail"]


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"input": "Qestion", "expected": "Answer"}, "Did you mean 'Question'"),
        ({"input": "Question"}, "--map expected=COLUMN"),
        ({"expected": "Answer"}, "--map input=COLUMN"),
        ({"expcted": "Answer"}, "Did you mean 'expected'"),
        (MAPPING, "'Answer' is empty in row 3"),
    ],
)
def test_a_fault_in_the_reference_or_its_mapping_is_named(graded, mapping, message):
    with pytest.raises(InputError, match=message):
        graded(["input output", ("q", "a")], ["Question Answer", ("q", "a"), ("r", " ")], mapping=mapping)


def test_a_saved_mapping_is_used_until_it_is_overridden_or_out_of_date(tmp_path):
    path = table(tmp_path / "ref.csv", "Question Answer Draft", ("q", "a", "d"))
    save_mapping(path, MAPPING)
    assert load_reference(path).rows[0].values == {"input": "q", "expected": "a"}
    assert load_reference(path, {"expected": "Draft"}).rows[0].values["expected"] == "d"
    table(path, "Question Answers", ("q", "a"))
    with pytest.raises(InputError, match=r"mapping\.json.*Did you mean 'Answers'"):
        load_reference(path)


def test_a_key_is_the_id_else_the_input(tmp_path):
    path = table(tmp_path / "ref.csv", "id input expected", ("7", "q", "a"), ("", "r", "b"))
    assert [row.key for row in load_reference(path).rows] == ["7", "r"]


def test_a_spreadsheet_with_a_title_joins_json_by_a_numeric_id(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Answers, second draft"], [], ["No", "Answer"], [15778303, 0], [2, "Zoë"]):
        book.active.append(row)
    book.save(tmp_path / "ref.xlsx")
    outputs = write(tmp_path / "out.json", [{"id": 2, "output": "Zoë"}, {"id": "15778303", "output": 0}])
    grades = grade(outputs, "exact_match", reference=tmp_path / "ref.xlsx", mapping={"id": "No", "expected": "Answer"})
    assert verdicts(grades) == ["pass", "pass"]


def test_agreement_with_labels_is_accuracy_and_cohens_kappa(tmp_path):
    cells = {("a", "yes"): 20, ("b", "YES"): 5, ("a", "no"): 10, ("b", "0"): 15, ("a", ""): 3}
    rows = [("a", *cell) for cell, count in cells.items() for _ in range(count)]
    found = grade(
        table(tmp_path / "out.csv", "expected output ok", *rows), "exact_match", labels="ok"
    ).summary.agreement
    assert (found.labelled, found.false_passes, found.false_fails) == (50, 10, 5)
    assert (found.accuracy, found.kappa) == pytest.approx((0.7, 0.4))


def test_kappa_is_undefined_where_nothing_varies_and_an_unknown_label_is_refused(tmp_path):
    path = table(tmp_path / "out.csv", "expected output ok", ("a", "a", "pass"))
    assert grade(path, "exact_match", labels="ok").summary.agreement.kappa is None
    with pytest.raises(InputError, match="row 2 has the label 'maybe'"):
        grade(table(path, "expected output ok", ("a", "a", "maybe")), "exact_match", labels="ok")


def test_rows_in_memory_are_graded_like_a_file(tmp_path):
    reference = [{"No": 1, "Answer": 2.0}, {"No": 2, "Answer": ("a", "b")}, {"No": 3, "Answer": "c"}]
    outputs = (
        {"id": n, "output": output} for n, output in [(np.int64(1), "2"), (2, np.array(["a", "b"])), (3, np.nan)]
    )
    mapping = {"id": "No", "expected": "Answer"}
    grades = grade(outputs, "exact_match", reference=reference, mapping=mapping, output_dir=tmp_path)
    assert [(row.row, row.verdict) for row in grades.rows] == [(1, "pass"), (2, "pass"), (3, "fail")]
    assert (grades.rows[2].reason, grades.exit_status) == ("The output is empty.", 1)
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("outputs", "options", "message"),
    [
        ([], {}, "outputs: has no rows"),
        (["output"], {}, "row 1 has the type str"),
        (7, {}, "expected a path or a list of dictionaries"),
        ([{"id": 1, "output": "a"}], {"reference": []}, "reference: has no rows"),
        ([{"id": 1, "output": "a"}], {"reference": [{"id": 1, "expected": "a"}], "save_mapping": True}, "the file of"),
    ],
)
def test_unusable_rows_in_memory_are_refused(outputs, options, message):
    with pytest.raises(InputError, match=message):
        grade(outputs, "exact_match", **options)
