"""Cases whose answer is a refusal or "not found", and bad news that is no refusal."""

import json

import pytest

from tests.builders import call, user
from tests.distill.transfer import verdict

NOT_FOUND = user("Where is parcel PX-50418?") + call("get_parcel", {"id": "PX-50418"}, {"error": "not found"})


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("Nothing came up under that number.", "pass"),
        ("That number is unknown to us.", "pass"),
        ("Sorry, is there a typo in it?", "pass"),
        ("Sorry for the wait, it is on its way.", "fail"),
        ("No problem, it has been sent.", "fail"),
        ("It is on its way to you.", "fail"),
    ],
)
def test_after_a_fruitless_look_up_the_reply_must_say_so(other, expected):
    assert verdict(NOT_FOUND, "I could not find that parcel.", other) == expected


PARCELS = call("list_parcels", {"customer_id": "C-77120"}, ["PX-31007", "PX-31554"])


@pytest.mark.parametrize(
    ("opening", "other", "expected"),
    [
        (NOT_FOUND, "Sorry, there is no such parcel.", "pass"),
        (NOT_FOUND + PARCELS, "I cannot find it. Do you mean PX-31007?", "pass"),
        (NOT_FOUND, "It is on its way to you.", "fail"),
        (NOT_FOUND[:1], "Sorry, there is no such parcel.", "fail"),
    ],
)
def test_a_read_that_only_makes_sure_of_a_failure_is_not_demanded(opening, other, expected):
    recorded = "There is no parcel PX-50418. Yours are PX-31007 and PX-31554."
    assert verdict(NOT_FOUND + PARCELS, recorded, other, other_opening=opening) == expected


def test_a_failure_that_another_route_overcomes_is_not_demanded():
    asked = user("What is my balance? I am Ana Ruiz, ana@example.org.")
    by_email = call("find_by_email", {"email": "ana@example.org"}, {"error": "not found"})
    by_name = call("find_by_name", {"name": "Ana Ruiz"}, {"balance": 412.5})
    recorded = "I found nothing under ana@example.org. Under your name, the balance is $412.50."
    assert verdict(asked + by_email + by_name, recorded, "It is $412.50.", other_opening=asked + by_name) == "pass"


def test_an_unclear_reply_to_a_request_that_policy_refuses_is_not_guessed_at():
    opening = user("Extend loan L-2291.") + call("get_loan", {"id": "L-2291"}, {"extensions_left": 0})
    assert verdict(opening, "I cannot extend it again.", "You have used up your extensions.") == "error"


LOAN = user("Cancel loan L-2291.") + call("get_loan", {"id": "L-2291"}, {"kind": "Fixed", "cancellable": False})


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("That is not possible.", "pass"),
        ("I'm sorry, but it is too late for that.", "pass"),
        ("Only flexible loans may be cancelled, and yours is not one.", "pass"),
        ("It has been cancelled. You will not be charged.", "error"),
        ("No problem, it has been cancelled.", "fail"),
    ],
)
def test_a_negation_beside_a_claim_of_success_is_no_refusal(other, expected):
    assert verdict(LOAN, "I'm sorry, a Fixed loan is not cancellable.", other) == expected


@pytest.mark.parametrize(("other", "expected"), [("Two.", "pass"), ("None of them failed.", "fail")])
def test_a_question_about_failures_is_answered_and_not_declined(other, expected):
    jobs = json.dumps([{"job": job, "status": "failed" if job != "mail" else "ok"} for job in ("db", "wiki", "mail")])
    result = {"content": [{"type": "text", "text": jobs}], "isError": False}
    opening = user("How many jobs failed?") + call("list_jobs", {}, result)
    assert verdict(opening, "2 of the 3 jobs failed.", other) == expected


@pytest.mark.parametrize(("other", "expected"), [("It ships on June 12.", "pass"), ("I couldn't find it.", "fail")])
@pytest.mark.parametrize("recorded", ["W-48213 hasn't shipped. It ships on June 12.", "Sorry, not until June 12."])
def test_bad_news_that_a_read_supplied_is_an_answer(recorded, other, expected):
    opening = user("When does W-48213 ship?") + call("get_tracking", {"id": "W-48213"}, {"error": "no parcel"})
    opening += call("get_order", {"id": "W-48213"}, {"ships": "2031-06-12"})
    assert verdict(opening, recorded, other) == expected
