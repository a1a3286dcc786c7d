from datetime import date, timedelta

import pytest

import goalpath
from goalpath.generator import cases
from goalpath.generator.rewording import in_first_person
from tests.builders import call, reply, run, user
from tests.generator.scripts import calls_of, generated, planner
from tests.scripted_model import calls

STORY = "My username is rsingh. I want to see my time off from 2025-01-01 to 2025-03-03."
TIME_OFF = "retrieve_timeoff_schedule"
CLOSING = planner(calls(("close_ticket", {"ticket_id": "T-100"})), "Done.")


def time_off(**answers):
    dates = {"assignment_id": "7001", "start_date": "2025-01-01", "end_date": "2025-03-03"}
    look_up = ("fetch_assignment_id", {"username": "rsingh"})
    return planner(calls(look_up), calls((TIME_OFF, dates)), "On 2025-01-05.", keywords=["2025-01-05"], **answers)


def styles(made):
    return [case.tags[-1].removeprefix("variant:") for case in made]


def test_the_first_variant_tells_all_and_the_second_only_the_intent(tmp_path):
    _, (complete, intent), _ = generated(tmp_path, "hr", STORY, time_off())
    assert (complete.starting_sentence, complete.user_prompts) == (STORY, ())
    assert (intent.starting_sentence, intent.user_prompts) == ("I want to see my time off.", (STORY,))
    assert complete.story == intent.story == STORY
    assert complete.goal_details == intent.goal_details


@pytest.mark.parametrize(
    "line",
    [
        "I want to cancel my time off.",
        "I do not want to see my time off.",
        "Your time off is approved.",
        "I am rsingh. Show my time off from 2025-01-01 to 2025-03-13.",
        "I am rsingh. Show my time off from 2025-03-03 to 2025-01-01.",
        "My username is rsingh, I want to see my time off from 2025-01-01 to 2025-03-03!",
    ],
)
def test_a_line_that_departs_from_the_story_or_repeats_another_is_not_used(tmp_path, line):
    outcome, made, _ = generated(tmp_path, "hr", STORY, time_off(message=line), variants=9)
    assert styles(made) == ["complete", "intent", "correction", "vague"]
    assert made[1].starting_sentence == "I want to see my time off."
    assert outcome.reason.startswith("Only 4 of 9 variants")


def test_the_model_may_word_the_intent_in_its_own_way(tmp_path):
    line = "Hi, I'd like to close a ticket that is finished."
    model = planner(calls(("close_ticket", {"ticket_id": "T-100"})), "Done.", message=line)
    _, (_, intent), _ = generated(tmp_path, "desk", "Close ticket T-100.", model)
    assert (intent.starting_sentence, intent.user_prompts) == (line, ("Close ticket T-100.",))


def test_an_intent_on_which_an_agent_could_act_at_once_is_not_given(tmp_path):
    tools = tmp_path / "tools.py"
    tools.write_text("def turn_on_light(room: str = 'hall'): return 'ok'\n")
    _, (_, intent), _ = generated(
        tmp_path,
        tools,
        "Turn on the light in the Attic.",
        planner(calls(("turn_on_light", {"room": "Attic"})), "Done."),
    )
    assert intent.starting_sentence == "I need some help regarding the light."


def test_a_rewording_that_keeps_every_fact_is_a_variant(tmp_path):
    line = (
        "Hey, rsingh is my username, so could you quickly show the time off from 2025-01-01 until 2025-03-03? Thanks!"
    )
    _, made, _ = generated(tmp_path, "hr", STORY, time_off(message=line), variants=4)
    assert styles(made) == ["complete", "intent", "casual", "correction"]
    assert made[2].starting_sentence == line


def test_a_user_who_corrects_themselves_is_served_with_the_corrected_value(tmp_path):
    _, made, _ = generated(tmp_path, "desk", "Close ticket T-100.", CLOSING, variants=3)
    assert made[2].starting_sentence.startswith("Close ticket T-101. Oh wait")
    assert calls_of(made[2]) == [("close_ticket", "T-100")]


def test_another_route_to_the_same_write_is_a_variant(tmp_path):
    tools = tmp_path / "tools.py"
    tools.write_text(
        "def get_card_id(username: str): return {'ann': 'K-9'}[username]\n"
        "def get_profile(username: str): return {'ann': {'card_id': 'K-9'}}[username]\n"
        "def cancel_card(card_id: str): return 'ok'\n"
    )

    def model(request):
        look_up = request.get("tools", [{"function": {"name": ""}}])[0]["function"]["name"]
        turns = calls((look_up, {"username": "ann"})), calls(("cancel_card", {"card_id": "K-9"})), "Done."
        return planner(*turns)(request)

    _, made, _ = generated(tmp_path, tools, "My username is ann. Cancel my card.", model, variants=5)
    assert calls_of(made[0]) == [("get_card_id", "ann"), ("cancel_card", "K-9")]
    assert calls_of(made[styles(made).index("route")]) == [("get_profile", "ann"), ("cancel_card", "K-9")]


def test_the_branches_of_a_fan_out_are_independent_and_join_in_the_answer(tmp_path):
    story = "My username is rsingh. Show the time off of all my reports in 2025."
    year = {"start_date": "2025-01-01", "end_date": "2025-12-31"}
    model = planner(
        calls(("fetch_assignment_id", {"username": "rsingh"})),
        calls(("list_direct_reports", {"manager_assignment_id": "7001"})),
        calls(*(("fetch_assignment_id", {"username": name}) for name in ("mdiaz", "tokada"))),
        calls(*((TIME_OFF, {"assignment_id": number} | year) for number in ("7002", "7003"))),
        "mdiaz is off on 2025-03-11 and 2025-04-11, and tokada never.",
        keywords=["2025-03-11", "2025-04-11"],
    )
    _, (case,), _ = generated(tmp_path, "hr", story, model, variants=1)
    assert case.goals == {
        "fetch_assignment_id-1": ("list_direct_reports-1",),
        "list_direct_reports-1": ("fetch_assignment_id-2", "fetch_assignment_id-3"),
        "fetch_assignment_id-2": (f"{TIME_OFF}-1",),
        "fetch_assignment_id-3": (f"{TIME_OFF}-2",),
        f"{TIME_OFF}-1": ("summarize",),
        f"{TIME_OFF}-2": ("summarize",),
    }


def test_a_case_holds_on_another_day_with_other_ids_and_words(tmp_path):
    story = "I am alice. Create a ticket about my keyboard, due tomorrow, and assign it to bob."
    new = {"requester_id": "U-1", "title": "Keyboard", "due_date": str(date.today() + timedelta(1))}
    model = planner(
        calls(("get_user", {"username": "alice"}), ("get_user", {"username": "bob"})),
        calls(("create_ticket", new)),
        calls(("assign_ticket", {"ticket_id": "T-103", "assignee_id": "U-2"})),
        "Done.",
    )
    _, (case,), _ = generated(tmp_path, "desk", story, model, variants=1)
    day = date(2031, 2, 3)

    def verdict(assigned):
        ticket = {"requester_id": "U-1", "title": "Keyboard is broken", "due_date": str(day + timedelta(1))}
        steps = [
            user(story),
            call("get_user", {"username": "bob"}),
            call("get_user", {"username": "alice"}),
            call("create_ticket", ticket, {"ticket_id": "T-555"}),
            call("assign_ticket", {"ticket_id": assigned, "assignee_id": "U-2"}),
            reply("Done."),
        ]
        return goalpath.score_run(case, run(*steps, started_at=day)).verdict

    assert (verdict("T-555"), verdict("T-103")) == ("pass", "fail")


def test_a_case_that_lets_a_mutant_pass_is_not_saved(tmp_path, monkeypatch):
    def lenient(*args, distill=cases.distill, **options):
        case = distill(*args, **options)
        return case.model_copy(
            update={"goalpath": case.goalpath.model_copy(update={"effects": {"close_ticket": "read"}})}
        )

    monkeypatch.setattr(cases, "distill", lenient)
    outcome, made, _ = generated(tmp_path, "desk", "Close T-100.", CLOSING)
    assert (made, outcome.reason) == ([], 'The case would pass a run with close_ticket(ticket_id="T-100") twice.')


@pytest.mark.parametrize(
    ("story", "line"),
    [
        ("You are ann. You want to know who reports to you.", "I am ann. I want to know who reports to me."),
        ('Your id is 7. You want to send "Are you in?".', 'My id is 7. I want to send "Are you in?".'),
        ("Can you show my orders?", "Can you show my orders?"),
    ],
)
def test_a_story_that_addresses_the_user_is_put_in_their_mouth(story, line):
    assert in_first_person(story) == line
