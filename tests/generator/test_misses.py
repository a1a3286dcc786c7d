import pytest

from goalpath.generator.misses import is_a_miss, is_not_done


@pytest.mark.parametrize(
    ("result", "is_one"),
    [
        ("not found", True),
        ("Unknown course", True),
        ("No employee with that id", True),
        ("null", True),
        ({"success": False}, True),
        ({"message": "Order does not exist"}, True),
        ("No days off in this period", False),
        ("Booked room 12", False),
        ({"status": "failed", "payment": "P-1"}, False),
        ([], False),
    ],
)
def test_a_read_that_does_not_know_its_subject_is_a_miss(result, is_one):
    assert is_a_miss(result, {"employee_id": "E-1"}) is is_one


@pytest.mark.parametrize(
    ("result", "is_one"),
    [
        ("That book is not available", True),
        ("Already enrolled", True),
        ({"status": "failed"}, True),
        ({"cancelled": False}, True),
        ("null", False),
        ("Opened a ticket: Printer not found", False),
        ({"status": "pending", "id": "R-1"}, False),
    ],
)
def test_a_write_that_is_turned_down_in_words_is_not_done(result, is_one):
    assert is_not_done(result, {"title": "Printer not found"}) is is_one
