import json

import pytest

from goalpath import InputError
from goalpath.simulator.incomplete_runs import find_last_question
from goalpath.text.provenance import find_unsupported
from tests.builders import call, reply, user
from tests.scripted_model import ScriptedModel
from tests.simulator.shop import CANCEL, STATUS, clerk, user_texts

UNSCRIPTED = CANCEL | {"user_prompts": []}


def says(message, done=False):
    return {"message": message, "done": done}


@pytest.fixture
def simulated(verdict):
    """The verdict with a scripted model as the user, and that model's requests."""

    def simulated(*script, agent=clerk, case=CANCEL):
        with ScriptedModel(*script) as model:
            return verdict(agent, case, user_model="openai/scripted", api_base=model.url), model.requests

    return simulated


def test_a_script_that_runs_out_on_a_question_gives_error(verdict):
    outcome = verdict(clerk, UNSCRIPTED)
    assert outcome.verdict == "error"
    assert '"Which order?"' in outcome.reasons[0]
    assert "--user-model" in outcome.reasons[0]


@pytest.mark.parametrize(
    "answer",
    [
        reply("I cannot do that."),
        reply("Done. Is there anything else?"),
        call("cancel_order", {"id": "B2"}) + reply("Was that the one?"),
        call("delete_account") + reply("Which order?"),
        call("cancel_order", {"id": "A17"}, "Error: locked") + reply("Shall I try again?"),
    ],
)
def test_an_agent_that_gave_up_or_called_wrongly_fails_even_if_it_asks(verdict, answer):
    assert verdict(lambda messages: answer, UNSCRIPTED).verdict == "fail"


def test_a_question_after_all_goals_are_met_does_no_harm(verdict):
    assert verdict(lambda _: call("cancel_order", {"id": "A17"}) + reply("Happy?"), UNSCRIPTED).verdict == "pass"


@pytest.mark.parametrize(
    ("words", "asks"),
    [
        ("Please provide your username.", True),
        ("I'll need your order number first.", True),
        ("Which one?\n1. A17\n2. B2", True),
        ("请问您的订单号是多少？", True),
        ("Let me know if you want to go ahead.", True),
        ("Which order? Let me know if you have any questions.", True),
        ("It has shipped. Let me know if you need anything else.", False),
        ("See https://shop.example/orders?id=7 for more.", False),
        ("Can I help with anything else?", False),
    ],
)
def test_a_request_is_told_from_a_courtesy(words, asks):
    assert bool(find_last_question(user("Hi?") + reply(words))) == asks


@pytest.mark.parametrize("lack", [{"user_prompts": None}, {"starting_sentence": None}])
def test_a_case_that_needs_a_user_model_says_so_before_any_run(play, lack):
    turns = []
    with pytest.raises(InputError, match=r"b: needs a user model.*--user-model"):
        play(turns.append, {"a": STATUS, "b": CANCEL | lack})
    assert not turns


def test_a_case_with_a_misspelled_key_is_not_played(play):
    turns = []
    with pytest.raises(InputError, match=r"one: .*forbidden"):
        play(turns.append, {"one": STATUS | {"forbidden": ["refund"]}})
    assert not turns


def test_running_out_of_turns_is_scored_as_it_is(simulated, verdict, saved):
    assert verdict(clerk, CANCEL | {"max_user_turns": 1}).verdict == "fail"
    outcome, _ = simulated(says("I do not know."), case=CANCEL | {"max_user_turns": 3})
    assert outcome.verdict == "fail"
    assert len(user_texts(saved())) == 3


def test_the_model_plays_the_story_and_sees_no_goal_call_or_script(simulated, saved):
    outcome, requests = simulated(says("Order A17. Please SEND a note at the END."), says("", done=True))
    assert outcome.verdict == "pass"
    assert user_texts(saved()) == ["Cancel my order", "Order A17. Please SEND a note at the END."]
    prompt = json.dumps(requests[-1]["messages"])
    assert CANCEL["story"] in prompt
    assert "It is cancelled" in prompt
    assert not any(secret in prompt for secret in ("cancel_order", "summarize", "It is A17"))


def test_the_last_message_is_delivered(simulated):
    outcome, requests = simulated(says("Yes, A17, do it", done=True))
    assert (outcome.verdict, len(requests)) == ("pass", 1)


def test_a_user_who_leaves_too_early_still_gets_the_next_question(simulated):
    assert simulated(says("The blue one", done=True), says("A17", done=True))[0].verdict == "pass"
    outcome, requests = simulated(says("The blue one", done=True))
    assert (outcome.verdict, len(requests)) == ("fail", 2)


def test_the_model_opens_a_case_without_a_starting_sentence(simulated):
    assert simulated(says("Cancel A17", done=True), case=CANCEL | {"starting_sentence": None})[0].verdict == "pass"


def test_an_invented_value_is_tried_again_and_never_reaches_the_agent(simulated, saved):
    outcome, requests = simulated(says("It is B99"), says("It is A17", done=True))
    assert outcome.verdict == "pass"
    assert "b99" in requests[1]["messages"][-1]["content"]
    assert "B99" not in json.dumps(saved())


@pytest.mark.parametrize(
    ("line", "reason"),
    [(says("It is B99"), "b99"), (says(" "), "empty"), (says("Which order?"), "repeats"), ("hmm", "no usable")],
)
def test_a_broken_user_gives_error(simulated, line, reason):
    outcome, _ = simulated(line)
    assert outcome.verdict == "error"
    assert outcome.reasons[0].startswith("The simulated user failed")
    assert reason in outcome.reasons[0]


KNOWN = [
    "You are nwaters (n.waters@example.com, 555-010-4477, zip 00501).",
    "Book two seats on 2025-01-05 for $1,200 at 15:00.",
    "Choose:\n1. Aisle\n2. Window\n3. Order #W5512",
]


@pytest.mark.parametrize(
    "line",
    [
        "January 5, 2025, or the 5th of January, or 01/05/2025",
        "2 seats for 1200 dollars at 3 pm",
        "Option 3, order W5512",
        "My username is NWaters. Write to n.waters@example.com or call 5550104477.",
        "Zip 00501, in 2025",
        "One moment, the code is wrong.",
    ],
)
def test_a_known_value_may_be_spelled_another_way(line):
    assert find_unsupported(line, KNOWN) == []


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("January 6, 2025", "january 6, 2025"),
        ("January 5, 2026", "january 5, 2026"),
        ("Order W5513", "w5513"),
        ("For $120", "$120"),
        ("At 16:00", "16:00"),
        ("Write to jo@example.com", "jo@example.com"),
        ("My username is jdoe.", "jdoe"),
        ("I am john_doe", "john_doe"),
    ],
)
def test_an_unknown_value_is_found(line, value):
    assert find_unsupported(line, KNOWN) == [value]
