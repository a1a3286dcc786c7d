"""Values that span several words, and details that stand beside the request."""

import pytest

from goalpath.generator.plan import Refusal
from tests.generator.stand_ins import Agreeable, steps_of

ME = "My mobile number is 07700 900123."
RIDER = "rider_by_phone 07700 900123"
TICKETS = f"{RIDER}; list_tickets D-5"
TOUR = "Long Road to Oban on 3 May 2027"
RUNS = "find_tour Long Road to Oban; list_runs 3 2027-05-03"


@pytest.mark.parametrize(
    ("story", "name", "calls", "keywords"),
    [
        ("What model is the coach AB12 CDE?", "model", "get_coach AB12 CDE", "Tourliner"),
        (f"{ME} When is my ticket for?", "date", TICKETS, "2027-06-01"),
        (f"{ME} What time is my ticket for?", "time", TICKETS, "09:20"),
        (f"{ME} I have lost track of when my ticket is for. Can you check?", "date", TICKETS, "2027-06-01"),
        (f"What time is the last run of {TOUR}?", "time", RUNS, "17:45"),
        (f"What time is the first run of {TOUR}?", "time", RUNS, "08:10"),
        (f"We are after the Panorama deck. What is the price per person of {TOUR}?", "price", RUNS, "31.5"),
        ("Which sweet options are there?", "snacks", "list_snacks sweet", "Fudge"),
        (f"{ME} Make my ticket 4 seats instead of 2.", "change_seats", f"{TICKETS}; change_seats K-8 4", ""),
    ],
)
def test_each_value_is_taken_whole_and_in_its_place(plan, story, name, calls, keywords):
    found = plan("coaches", story, Agreeable(name))
    assert (steps_of(found), " ".join(found.keywords)) == (calls, keywords)


@pytest.mark.parametrize(
    ("story", "name", "reason"),
    [
        (f"{ME} Book the last run of {TOUR} instead.", "book_run", "'instead'"),
        (f"{ME} Could you report a problem?", "report_problem", "needs description"),
        (f"{ME} I did not note the fare, so could you remind me? When is my ticket for?", "date", "does not name"),
    ],
)
def test_no_part_of_a_request_is_lost_or_made_a_value(plan, story, name, reason):
    with pytest.raises(Refusal, match=reason):
        plan("coaches", story, Agreeable(name))


@pytest.mark.parametrize(
    ("story", "calls", "keywords"),
    [
        ("Please approve claim X-1.", "update_claim_status X-1 approved", ""),
        ("You want X-1 rejected.", "update_claim_status X-1 rejected", ""),
        ("I no longer need claim X-1, so please call it off.", "update_claim_status X-1 cancelled", ""),
        ("Move claim X-1 to the urgent queue.", "set_queue X-1 urgent", ""),
        ("My badge is BG-44. How much is left for meals?", "resolve_badge BG-44; get_allowance 7 meals", "85"),
        (
            "I am Ann Lee, born 14 March 1980. I spent too much on travel. How much allowance is left for books?",
            "identify Ann Lee 1980-03-14; get_allowance 7 books",
            "60",
        ),
        ("What is the phone of desk D-12?", "get_employee_by_desk D-12; get_desk_phone 7", "555-0142"),
        ("Show the purpose and start date of claim X-1.", "get_claim X-1", "Fair 2026-02-01"),
        ("What is the address of claim X-1?", "get_claim X-1", "Tulsa"),
    ],
)
def test_what_a_description_spells_out_is_used(plan, story, calls, keywords):
    found = plan("claims", story)
    assert (steps_of(found), " ".join(found.keywords)) == (calls, keywords)


@pytest.mark.parametrize("story", ["Please update the status of claim X-1.", "Please archive claim X-1."])
def test_a_listed_value_is_not_guessed(plan, story):
    with pytest.raises(Refusal):
        plan("claims", story, Agreeable("update_claim_status"))


def test_a_phone_number_is_no_id(plan):
    found = plan("claims", "What is the phone number of a clerk to talk to in audit?", Agreeable("clerk_information"))
    assert found.keywords == ("555-0190",)


def test_a_write_needs_more_than_the_models_word_and_the_users_address(plan):
    model = Agreeable("unlock_card")
    assert steps_of(plan("claims", "I am ann@example.org. Free up my card.", model)).endswith("unlock_card 7")
    with pytest.raises(Refusal):
        plan("claims", "I am ann@example.org and lost the receipt. I would like to have it again.", model)


def test_no_word_of_a_request_vanishes_into_a_search_on_the_way(plan):
    model = Agreeable("order_gift")
    assert steps_of(plan("claims", "Order the Wool Scarf.", model)) == "search_gifts Wool Scarf; order_gift G-3"
    with pytest.raises(Refusal):
        plan("claims", "Order the Wool Scarf later.", model)
