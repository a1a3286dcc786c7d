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
