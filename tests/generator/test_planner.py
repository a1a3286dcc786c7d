"""Planning by a scripted model."""

import pytest

from tests.generator.scripts import calls_of, generated, planner
from tests.scripted_model import calls

STORY = "I am alice. If my printer ticket is still open, give it to bob. Then close the one about the mouse."
ALICE, BOB = ("get_user", {"username": "alice"}), ("get_user", {"username": "bob"})
TICKETS = ("list_tickets", {"user_id": "U-1"})
LOOK = ("get_ticket", {"ticket_id": "T-100"})
ASSIGN = ("assign_ticket", {"ticket_id": "T-100", "assignee_id": "U-2"})
CLOSE = ("close_ticket", {"ticket_id": "T-102"})


def told(requests):
    return "\n".join(m["content"] for request in requests for m in request["messages"] if m["role"] == "tool")


def test_a_long_task_is_planned_and_only_dependent_calls_are_ordered(tmp_path):
    model = planner(calls(ALICE, BOB), calls(TICKETS), calls(LOOK), calls(ASSIGN, CLOSE), "Both are done.")
    _, (case, _), _ = generated(tmp_path, "desk", STORY, model)
    assert [call[0] for call in calls_of(case)] == [call[0] for call in (ALICE, BOB, TICKETS, LOOK, ASSIGN, CLOSE)]
    assert {("get_user-2", "assign_ticket-1"), ("list_tickets-1", "close_ticket-1")} <= set(case.edges)
    assert ("assign_ticket-1", "close_ticket-1") not in case.edges


@pytest.mark.parametrize(
    ("slip", "said"),
    [
        (ASSIGN, 'assignee_id="U-2" appears neither in the story nor in an earlier result'),
        (("asign_ticket", {}), "no tool named 'asign_ticket'"),
        (("get_user", '{"username": '), "not a JSON object"),
        (("get_user", {}), "breaks the schema"),
        (("get_user", {"username": "give"}), "unknown user"),
    ],
)
def test_a_bad_call_is_sent_back_and_leaves_no_trace(tmp_path, slip, said):
    model = planner(calls(slip), calls(BOB), calls(ASSIGN), "Done.")
    _, (case,), requests = generated(tmp_path, "desk", "Give T-100 to bob.", model, variants=1)
    assert said in told(requests)
    assert calls_of(case) == [("get_user", "bob"), ("assign_ticket", "T-100", "U-2")]


def test_a_repeated_write_is_not_made(tmp_path):
    model = planner(calls(CLOSE), calls(CLOSE), "Done.")
    _, (case,), requests = generated(tmp_path, "desk", "Close T-102.", model, variants=1)
    assert "was made already" in told(requests)
    assert calls_of(case) == [("close_ticket", "T-102")]


def test_an_abandoned_look_up_is_no_goal_and_keywords_come_from_results(tmp_path):
    model = planner(calls(BOB), calls(LOOK), "It is open, since Monday.", needed=[2], keywords=["open", "Monday"])
    _, (case,), _ = generated(tmp_path, "desk", "Has anyone (bob?) finished T-100?", model, variants=1)
    assert calls_of(case) == [("get_ticket", "T-100")]
    assert case.goal_details[-1].keywords == ("open",)


@pytest.mark.parametrize(
    ("story", "model", "reason"),
    [
        ("Give T-100 to someone.", planner(calls(ASSIGN)), "were still wrong after 4 repairs"),
        ("Order a pizza.", planner("CANNOT: no tool orders food."), "no tool orders food"),
        ("Close T-102.", planner("I closed it."), "without a successful call"),
        ("Close T-100.", planner(calls(LOOK), "It is open.", fault="nothing was closed"), "nothing was closed"),
        ("Show T-102.", planner(calls(CLOSE), "Done.", needed=[]), "does not ask for"),
        ("What is the status of T-102?", planner(calls(CLOSE), "Closed."), "only asks a question"),
        ("Close T-102 and T-100.", planner(calls(CLOSE), "Done."), "No call uses 'T-100'"),
        ("Close T-102 on 3 May 2027.", planner(calls(CLOSE), "Done."), "No call uses '3 May 2027'"),
        ("Who has T-100?", planner(calls(LOOK), "Dave has.", keywords=["Dave"]), "'Dave', which appears in no result"),
        ("Give T-100 to bob.", planner(calls(BOB), calls(ASSIGN), "Done.", needed=[2]), "appears neither"),
    ],
)
def test_a_plan_that_does_not_hold_gives_no_case(tmp_path, story, model, reason):
    outcome, cases, requests = generated(tmp_path, "desk", story, model)
    assert reason in outcome.reason
    assert not cases
    assert len(requests) <= 20
