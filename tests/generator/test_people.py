"""Planning led by code, where it matters who is meant and which record is picked."""

import pytest

from goalpath.generator.plan import Refusal
from tests.generator.stand_ins import steps_of

ANN = "My email is ann@example.org."
FOUND = "find_employee ann@example.org"
DAYS = "How many vacation days do I have left?"


@pytest.mark.parametrize(
    "story",
    [
        f"I'm Ann Lee from Design. {DAYS}",
        f"Ann Lee here. {DAYS}",
        f"Hi, it's Ann Lee. {DAYS}",
        f"My name is Ann Lee. {DAYS}",
        f"{DAYS} Thanks, Ann Lee",
        "You are the employee Ann Lee. You want to know how many vacation days you have left.",
        "You are an employee named Ann Lee. You want to know how many vacation days you have left.",
    ],
)
def test_a_user_is_found_by_the_name_that_they_give_as_their_own(plan, story):
    assert steps_of(plan("ops", story)) == "find_employee Ann Lee; get_vacation_balance E-1"


@pytest.mark.parametrize(
    "story",
    [
        f"I met Bo Sarkin for lunch. {DAYS}",
        f"My manager is Bo Sarkin. {DAYS}",
        f"I got a call from Bo Sarkin. {DAYS}",
        f"I was sent by Bo Sarkin. {DAYS}",
        "Bo Sarkin is away. Assign incident INC-1 to me.",
        "Bo Sarkin is away. Assign incident INC-1.",
    ],
)
def test_somebody_who_is_only_mentioned_is_not_acted_for(plan, story):
    with pytest.raises(Refusal):
        plan("ops", story)


@pytest.mark.parametrize(
    ("story", "calls", "keywords"),
    [
        (f"{ANN} {DAYS}", f"{FOUND}; get_vacation_balance E-1", "12"),
        (f"{ANN} Who is my manager?", f"{FOUND}; find_employee E-2", "Bo Sarkin"),
        ("What is the job title of Bo Sarkin?", "find_employee Bo Sarkin", "Team Lead"),
        (f"{ANN} What was my take-home pay on the payslip for May 2026?", f"{FOUND}; list_payslips E-1", "3190"),
        (f"{ANN} Assign incident INC-1 to myself.", f"{FOUND}; assign_incident INC-1 E-1", ""),
        ("Bo Sarkin is free. Assign incident INC-1 to him.", "find_employee Bo Sarkin; assign_incident INC-1 E-2", ""),
        ("Reject time off request R-5.", "review_time_off R-5 reject", ""),
        ("Which incidents are open?", "list_incidents", "Slow checkout"),
        ("Which instances of billing-api are unhealthy?", "find_service billing-api; list_instances S-8", "i-42"),
        ("Scale billing-api to 5 replicas.", "find_service billing-api; scale_service S-8 5", ""),
    ],
)
def test_a_story_gets_its_calls_and_the_value_that_it_asks_for(plan, story, calls, keywords):
    found = plan("ops", story)
    assert (steps_of(found), " ".join(found.keywords)) == (calls, keywords)


@pytest.mark.parametrize(
    "story",
    [
        "Who is Bo Sarkin the manager of?",
        f"{ANN} Who is my manager's manager?",
        "Scale billing-api up 2 replicas.",
    ],
)
def test_a_near_miss_is_refused(plan, story):
    with pytest.raises(Refusal):
        plan("ops", story)
