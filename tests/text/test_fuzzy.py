import pytest

from goalpath import score_run
from goalpath.grader.matching import fuzzy_match
from tests.builders import call, case, goal, run


def scorer_verdict(expected, actual):
    note = case(goal("send_note", {"text": expected}, {"text": "fuzzy"}))
    return score_run(note, run(call("send_note", {"text": actual}))).verdict


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        ("transfer 100 EUR to savings", "transfer 100 USD to savings"),
        ("transfer 100 eur to savings", "transfer $100 to savings"),
        ("from Rome to Paris", "from Paris to Rome"),
        ("Please, book the flight from rome to paris", "Please, book a flight to rome from paris"),
        ("von Rom nach Paris", "von Paris nach Rom"),
        ("Alice pays Bob", "Bob pays Alice"),
        ("Extend the rental by 3 days", "Extend the rental by 3 weeks"),
        ("Send the quarterly report to Alice", "Send the quarterly report to Maria"),
        ("The customer chose option B", "The customer chose option C"),
        ("Der Kunde möchte zwei Plätze am Fenster", "Der Kunde möchte drei Plätze am Fenster"),
        ("Die Bestellung wurde heute geliefert", "Die Bestellung wurde heute nicht geliefert"),
        ("La réunion est déplacée à mardi matin", "La réunion est déplacée à jeudi matin"),
    ],
)
def test_scorer_and_grader_fail_another_meaning(expected, actual):
    assert (scorer_verdict(expected, actual), fuzzy_match(expected, actual).verdict) == ("fail", "fail")


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        ("transfer 100 EUR to savings", "Transfer 100 EUR to savings."),
        ("from Rome to Paris", "to Paris from Rome"),
        ("Book twenty-five seats", "Book 25 seats"),
        ("The payment is due soon", "The payment is due very soon"),
        ("Invite Alice and Bob", "Invite Bob and Alice"),
    ],
)
def test_scorer_and_grader_pass_the_same_meaning(expected, actual):
    assert (scorer_verdict(expected, actual), fuzzy_match(expected, actual).verdict) == ("pass", "pass")


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        ("Customer wants a refund for the damaged item", "Customer requests a refund for the damaged item"),
        ("Delivery of the parcel takes 5 working days", "Delivery of the parcel takes 5 business days"),
        ("Transfer 100 dollars to the savings account", "Transfer 100 USD to the savings account"),
        ("The customer's order arrived late", "The customer order arrived late"),
    ],
)
def test_an_argument_may_use_a_synonym(expected, actual):
    assert scorer_verdict(expected, actual) == "pass"
