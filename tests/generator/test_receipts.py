"""Planning led by code: what a write gives back, and arguments and fields that could be taken for others."""

import pytest

from goalpath.generator.plan import Refusal
from goalpath.generator.requests import clauses_of
from tests.generator.stand_ins import Agreeable, generated, steps_of, weak

ME = "My attendee id is A-5."
CANCEL = "Cancel mooring M-2 and tell me how much is credited."


@pytest.mark.parametrize(
    ("story", "calls", "keywords"),
    [
        (CANCEL, "mooring_cancel M-2", "47"),
        ("You want to cancel mooring M-2 and be told how much is credited.", "mooring_cancel M-2", "47"),
        (f"{ME} Cancel the mooring for my boat in Dover.", "mooring_list A-5; mooring_cancel M-2", ""),
        ("Rent the wind-sheltered berth in Deal from 2027-05-10.", "berth_list Deal; begin_stay B-2 2027-05-10", ""),
        ("Change the gate code of mooring M-1 to 4816.", "change_gate_code M-1 4816", ""),
        ("Which courses take place on 2027-05-08?", "course_list 2027-05-08", "Knots Tides"),
        (
            f"{ME} I want to enrol in the cheapest course on 2027-05-08 and know the enrolment id.",
            "course_list 2027-05-08; enrolment_create A-5 K-2",
            "N-77",
        ),
        ("Rent berth B-1 from 2027-05-10 and tell me the mooring number.", "begin_stay B-1 2027-05-10", "M-3"),
        ("What is the largest berth in Deal?", "berth_list Deal", "B-1"),
        ("What is the cheapest berth in Deal?", "berth_list Deal", "40"),
        ("What is the reading of meter MT-1?", "get_reading MT-1", "7318"),
        ("Which boats are in Deal?", "boat_list Deal", "Heron Tern"),
        ("List the boats in Deal.", "boat_list Deal", "Heron Tern"),
        ("Meter MT-1: when was the reading?", "get_reading MT-1", "2027-03-02"),
        ("I am A-5. Change my meal to vegan.", "attendee_set_meal A-5 vegan", ""),
        (f"{ME} What is the amount of the bill issued on 2027-02-28?", "bill_list A-5", "118"),
        (f"{ME} When is my February 2027 bill due?", "bill_list A-5", "2027-03-15"),
        (f"{ME} How much is the bill that is due in March 2027?", "bill_list A-5", "118"),
    ],
)
def test_a_story_gets_its_calls_and_the_value_that_it_asks_for(plan, story, calls, keywords):
    found = plan("marina", story)
    assert (steps_of(found), " ".join(found.keywords)) == (calls, keywords)


@pytest.mark.parametrize(
    "story",
    [
        f"{ME} How much is the bill that is due in February 2027?",
        "Which place are the courses on 2027-05-08 in?",
        "Rent the wind-sheltered berth in Deal.",
        "Rent the berth in Deal that is not wind-sheltered from 2027-05-10.",
        "Cancel mooring M-2 and tell me how much is credited for mooring M-1.",
    ],
)
def test_a_near_miss_is_refused(plan, story):
    with pytest.raises(Refusal):
        plan("marina", story)


def test_a_loose_question_after_a_write_is_not_answered_by_another_tool(plan):
    with pytest.raises(Refusal, match="may be about the result of mooring_cancel"):
        plan("marina", f"{ME} Cancel the mooring in Dover and tell me how much comes back.", Agreeable("depth"))


def test_a_loosely_worded_write_does_not_swallow_a_second_wish(plan):
    model = Agreeable("mooring_cancel")
    assert steps_of(plan("marina", "I want to bin mooring M-2.", model)) == "mooring_cancel M-2"
    with pytest.raises(Refusal):
        plan("marina", "I want to bin mooring M-2 and hear the outcome.", model)


def test_a_value_from_a_receipt_is_demanded_as_each_run_gets_it(tmp_path):
    _, cases, _ = generated(tmp_path, "marina", CANCEL, weak("mooring_cancel"), variants=1)
    (bound,) = cases[0].goal_details[-1].goalpath.bound_keywords
    assert (bound.from_result.goal, bound.from_result.path) == ("mooring_cancel-1", "credited")


def test_an_order_that_arrived_is_not_one_to_place():
    clauses = clauses_of("Order 17 arrived damaged. Order 2 lamps.")
    assert [clause.is_request for clause in clauses] == [False, True]
