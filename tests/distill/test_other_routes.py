"""Which other look-ups may stand for the one that an answer rests on."""

import pytest

from tests.builders import call, user
from tests.distill.transfer import verdict

ENCRYPTED = user("Is the orders-prod database encrypted?")


@pytest.mark.parametrize(
    "recorded", [{"name": "orders-prod", "key": None}, "<db><name>orders-prod</name><encrypted>false</encrypted></db>"]
)
@pytest.mark.parametrize(
    ("read", "expected"),
    [
        (call("list_databases", {}, [{"name": "orders-prod"}, {"name": "users-prod"}]), "pass"),
        (call("list_databases", {}, [{"name": "users-prod"}]), "fail"),
        (call("describe_database", {"name": "users-prod"}, {"name": "users-prod"}), "fail"),
    ],
)
def test_a_list_that_has_the_record_stands_for_its_look_up(recorded, read, expected):
    opening = ENCRYPTED + call("describe_database", {"name": "orders-prod"}, recorded)
    assert verdict(opening, "No, it is not.", "No.", other_opening=ENCRYPTED + read) == expected


def test_the_search_that_supplied_an_id_does_not_stand_for_the_read_that_used_it():
    search = user("Do we have enough bolts for 400?") + call("search_items", {"text": "bolts"}, [{"sku": "BLT-M8"}])
    opening = search + call("get_stock", {"sku": "BLT-M8"}, {"sku": "BLT-M8", "available": 470})
    assert verdict(opening, "Yes, 470.", "Yes.") == "pass"
    assert verdict(opening, "Yes, 470.", "Yes.", other_opening=search) == "fail"


def test_a_flag_beside_a_list_of_records_is_no_check():
    asked = user("What are Priya Nair's deals worth?")
    found = call("find_user", {"name": "Priya Nair"}, {"done": True, "records": [{"id": "U-5007"}]})
    deals = call("list_deals", {"owner": "U-5007"}, [{"amount": 42000}, {"amount": 18500}])
    report = call("get_report", {}, [{"owner": "Priya Nair", "amount": 60500}])
    assert verdict(asked + found + deals, "$60,500.", "$60,500.", other_opening=asked + report) == "pass"
