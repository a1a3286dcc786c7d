from goalpath import grade

INVOICE = {"total": 10, "items": [{"sku": "A1"}, {"sku": "B2"}], "note": None}


def test_each_field_has_its_accuracy_over_the_table():
    outputs = [INVOICE, INVOICE | {"total": 11}, {"total": "10.00", "items": [{"sku": "A1"}]}, ""]
    grades = grade([{"expected": INVOICE, "output": output} for output in outputs], "json_fields")
    assert [row.score for row in grades.rows] == [1, 2 / 3, 2 / 3, 0]
    assert [row.reason for row in grades.rows[1:3]] == ["total is 11, not 10.", "items.1.sku is missing."]
    assert {one.field: one.correct for one in grades.summary.fields} == {"total": 2, "items.*.sku": 2, "note": 3}


def test_an_extra_key_is_noted_and_an_extra_item_fails():
    outputs = [{"tags": ["a"], "confidence": 1}, {"tags": ["a", "b"]}]
    key, item = grade([{"expected": {"tags": ["a"]}, "output": output} for output in outputs], "json_fields").rows
    assert (key.verdict, item.verdict) == ("pass", "fail") and "confidence" in key.notes[0]


def test_an_expected_value_that_is_not_json_is_an_error():
    assert grade([{"expected": "Paris", "output": "{}"}], "json_fields").rows[0].verdict == "error"
