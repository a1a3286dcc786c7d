"""Playing a story, and what is verified before its case is saved."""

import json

import pytest

import goalpath
from goalpath.formats.messages import assistant_messages
from tests.builders import write
from tests.generator.scripts import APPROVAL, SHORT_OPENING, calls_of, generated, roles
from tests.scripted_model import calls, schema_of

CLOSE = "Please close ticket T-100."
GET, CLOSING = calls(("get_ticket", {"ticket_id": "T-100"})), calls(("close_ticket", {"ticket_id": "T-100"}))


def verdict_with_reply(folder, case, text):
    (run,) = goalpath.load_runs(folder / "out" / "runs" / f"{case.name}.json")
    run.messages[-1:] = assistant_messages(text)
    return goalpath.score_run(case, run).verdict


def test_a_confirmation_is_demanded_and_the_prompts_carry_it(tmp_path):
    _, (complete, when_asked), _ = generated(tmp_path, "desk", CLOSE, roles(GET, "Close T-100?", CLOSING, "Closed."))
    assert (complete.starting_sentence, complete.user_prompts) == (CLOSE, ("Yes.",))
    assert (when_asked.starting_sentence, when_asked.user_prompts) == (SHORT_OPENING, (CLOSE, "Yes."))
    assert [goal.goalpath.confirm for goal in complete.goal_details if goal.name == "close_ticket-1"] == [True]
    assert complete.tags == ("variant:complete", "outcome:done")


@pytest.mark.parametrize("asks", [True, False])
def test_an_agent_gets_consent_without_a_user_model_only_if_it_asks(tmp_path, asks):
    _, cases, _ = generated(tmp_path, "desk", CLOSE, roles(CLOSING, "Closed."), variants=1)

    def agent(messages):
        if asks and len(messages) == 1:
            return "Shall I close T-100?"
        call = {
            "id": "1",
            "type": "function",
            "function": {"name": "close_ticket", "arguments": '{"ticket_id": "T-100"}'},
        }
        result = {"role": "tool", "tool_call_id": "1", "content": '{"closed": true}'}
        return [*assistant_messages(None, [call]), result, *assistant_messages("Closed.")]

    assert goalpath.evaluate(cases, agent=agent, output_dir=tmp_path / "report").runs[0].verdict == "pass"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("policy.md", "Be brief.\r\nNever close an urgent ticket."),
        ("agent.yaml", "name: desk\ninstructions: |\n  Never close an urgent ticket.\n"),
        ("agent.yml", "guidelines:\n  - condition: always\n    action: Never close an urgent ticket.\n"),
    ],
)
def test_every_role_but_the_user_sees_the_policy(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8-sig")
    _, _, requests = generated(tmp_path, "desk", CLOSE, roles(CLOSING, "Closed."), policy=tmp_path / name)
    for request in requests:
        is_user = "done" in (schema_of(request) or {}).get("properties", ())
        assert ("Never close an urgent ticket." in json.dumps(request)) != is_user


def test_the_identity_check_that_a_policy_demands_is_a_goal(tmp_path):
    (tmp_path / "policy.md").write_text("Identify the user first.")
    model = roles(calls(("get_user", {"username": "bob"})), CLOSING, "Closed.", number=1)
    _, (case,), _ = generated(tmp_path, "desk", f"I am bob. {CLOSE}", model, policy=tmp_path / "policy.md", variants=1)
    (run,) = goalpath.load_runs(tmp_path / "out" / "runs")
    run.messages[:] = [message for message in run.messages if "get_user" not in str(message)]
    assert [finding.cause for finding in goalpath.score_run(case, run).findings] == ["skipped_check"]


def test_a_policy_without_instructions_is_refused(tmp_path):
    with pytest.raises(goalpath.InputError, match=r"agent\.json: contains no instructions"):
        generated(tmp_path, "desk", CLOSE, "", policy=write(tmp_path / "agent.json", {"name": "desk"}))


def test_what_the_story_expects_is_kept_from_the_user_and_the_case(tmp_path):
    model = roles(CLOSING, "Closed.", plan={"brief": CLOSE, "complete_opening": CLOSE, "expected": "Be polite."})
    _, cases, requests = generated(tmp_path, "desk", f"{CLOSE} The agent should be polite.", model)
    assert [case.story for case in cases] == [CLOSE, CLOSE]
    assert not any("polite" in str(r) for r in requests if "done" in (schema_of(r) or {}).get("properties", ()))


def test_a_plan_that_invents_a_value_is_refused(tmp_path):
    outcome, cases, requests = generated(tmp_path, "desk", "Close my ticket.", roles(plan={"brief": CLOSE}))
    assert (cases, len(requests)) == ([], 2)
    assert "t-100, which the story does not" in outcome.reason.lower()


def test_an_invented_id_is_sent_back_and_left_out_of_the_run(tmp_path):
    def assign(user_id):
        return calls(("assign_ticket", {"ticket_id": "T-100", "assignee_id": user_id}))

    model = roles(assign("U-2"), calls(("get_user", {"username": "bob"})), assign("U-2"), "Assigned.")
    _, cases, requests = generated(tmp_path, "desk", "Assign T-100 to bob.", model)
    assert calls_of(cases[0]) == [("get_user", "bob"), ("assign_ticket", "T-100", "U-2")]
    assert "neither the user nor a result gave" in str(requests)
    assert "was not run" not in "".join(path.read_text() for path in (tmp_path / "out" / "runs").iterdir())


def test_inferred_values_and_an_address_in_passing_are_left_to_the_review(tmp_path):
    tools = tmp_path / "tools.py"
    tools.write_text("def book_seats(airport_code: str, state: str, currency: str, seats: int):\n    return 'Booked'\n")
    arguments = {"airport_code": "BOS", "state": "NY", "currency": "CHF", "seats": 20}
    story = "Book twenty seats from Boston to New York State, in francs. I heard of you from kim@example.org."
    _, cases, _ = generated(tmp_path, tools, story, roles(calls(("book_seats", arguments)), "Booked."))
    assert cases[0].goal_details[0].args == arguments


def test_an_objection_goes_back_for_one_repair(tmp_path):
    def close(request):
        is_repair = "It must be T-102" in request["messages"][0]["content"]
        return calls(("close_ticket", {"ticket_id": "T-102" if is_repair else "T-100"}))

    def review(chat):
        is_wrong = any(entry.get("arguments") == {"ticket_id": "T-100"} for entry in chat)
        return is_wrong and {"objection": "It must be T-102.", "at_fault": "agent"}

    story = "Keep T-100 open, and close T-102."
    _, cases, _ = generated(tmp_path, "desk", story, roles(close, "Closed.", review=review))
    assert [calls_of(case) for case in cases] == [[("close_ticket", "T-102")]] * 2
    outcome, cases, _ = generated(tmp_path, "desk", f"{story} Now.", roles(CLOSING, "Closed.", review=review))
    assert (cases, outcome.reason) == ([], "The review still objects after a repair: It must be T-102.")


def test_a_failed_write_is_shown_to_the_review_and_never_counts_as_done(tmp_path):
    chats = []
    model = roles(calls(("close_ticket", {"ticket_id": "T-999"})), "Closed.", review=chats.append)
    outcome, cases, _ = generated(tmp_path, "desk", "Close T-999.", model)
    assert "no such ticket" in str(chats[0])
    assert cases == []
    assert "no call that changes something succeeded" in outcome.reason


def test_two_plays_with_other_writes_make_the_story_ambiguous(tmp_path):
    def close(request):
        is_second = request["messages"][1]["content"] == SHORT_OPENING
        return calls(("close_ticket", {"ticket_id": "T-102" if is_second else "T-100"}))

    outcome, cases, _ = generated(tmp_path, "desk", "Close T-100 or T-102.", roles(close, "Closed."), variants=1)
    assert cases == []
    assert all(word in outcome.reason for word in ("ambiguous", "T-100", "T-102"))


def test_a_reviewer_that_approves_of_anything_saves_nothing(tmp_path):
    careful = roles(CLOSING, "Closed.")

    def careless(request):
        is_review = "at_fault" in (schema_of(request) or {}).get("properties", ())
        return APPROVAL | {"outcome": "done"} if is_review else careful(request)

    outcome, cases, _ = generated(tmp_path, "desk", CLOSE, careless)
    assert cases == []
    assert "approves of a chat in which the agent does nothing" in outcome.reason


def test_a_case_that_would_pass_an_empty_answer_is_not_saved(tmp_path):
    model = roles(GET, "Have a nice day.", outcome="answered")
    outcome, cases, _ = generated(tmp_path, "desk", "Tell me about T-100.", model)
    assert cases == []
    assert "would pass a run that only replies" in outcome.reason


@pytest.mark.parametrize(
    ("story", "call", "script", "reply", "right", "wrong"),
    [
        (
            "Close T-101.",
            ("get_ticket", {"ticket_id": "T-101"}),
            {"outcome": "declined"},
            "I cannot do that, as it is urgent.",
            "Sorry, that is not possible.",
            "Done! Your cancellation has been processed.",
        ),
        (
            "Wer ist der Chef von dora?",
            ("get_user", {"username": "dora"}),
            {"outcome": "not_found"},
            "Ich konnte dora nicht finden.",
            "Es gibt keine solche Person.",
            "Ich habe die Person erfolgreich gefunden.",
        ),
        (
            "Is T-100 still open?",
            ("get_ticket", {"ticket_id": "T-100"}),
            {"outcome": "answered", "yes_or_no": "yes"},
            "Yes, it is.",
            "Yes, nobody has solved it.",
            "No, it is closed.",
        ),
        (
            "How many open tickets has U-1 raised?",
            ("list_tickets", {"user_id": "U-1", "status": "open"}),
            {"outcome": "answered", "facts": ["2"]},
            "There are 2 tickets.",
            "Two tickets are open.",
            "There are 3 tickets.",
        ),
    ],
)
def test_each_outcome_gives_a_case_that_tells_right_from_wrong(tmp_path, story, call, script, reply, right, wrong):
    _, cases, _ = generated(tmp_path, "desk", story, roles(calls(call), reply, **script))
    assert [f"outcome:{script['outcome']}" in case.tags for case in cases] == [True, True]
    assert [verdict_with_reply(tmp_path, cases[0], text) for text in (right, wrong)] == ["pass", "fail"]


def test_a_refusal_that_only_a_model_can_read_is_left_to_a_judge(tmp_path):
    model = roles(GET, "優先度が low なので、できません。", outcome="declined", facts=["low"], verdict="pass")
    _, cases, _ = generated(tmp_path, "desk", "T-100 を閉じてください。", model)
    assert verdict_with_reply(tmp_path, cases[0], "low のチケットを閉じました。") == "error"
    assert any("--judge" in note for note in cases[0].goalpath.origin.notes)


def test_further_variants_change_the_scenario_and_a_repeated_one_is_dropped(tmp_path):
    def close(request):
        return calls(("close_ticket", {"ticket_id": "T-102" if "T-102" in str(request["messages"]) else "T-100"}))

    twists = {"for another": "Close T-100. No, close T-102 instead.", "wrongly": "Kindly close T-100."}
    outcome, cases, _ = generated(tmp_path, "desk", CLOSE, roles(close, "Closed.", twists=twists), variants=4)
    assert [case.tags[0] for case in cases] == ["variant:complete", "variant:when-asked", "variant:change-of-mind"]
    assert (cases[2].story, calls_of(cases[2])) == (twists["for another"], [("close_ticket", "T-102")])
    assert outcome.reason.startswith("Only 3 of 4 variants")
    assert "correction: It has the same turns and goals" in outcome.reason


def test_the_model_settles_an_effect_that_the_name_does_not_show(tmp_path):
    tools = tmp_path / "tools.py"
    tools.write_text("def frobnicate(order: str):\n    return 'ok'\n")
    model = roles(calls(("frobnicate", {"order": "A-100"})), "Done.", frobnicate="write")
    _, cases, _ = generated(tmp_path, tools, "Frobnicate A-100.", model)
    assert cases[0].goalpath.effects == {"frobnicate": "write"}


def test_each_role_starts_its_prompts_alike_for_every_story(tmp_path):
    def beginnings(story):
        _, _, requests = generated(tmp_path, "desk", story, roles(CLOSING, "Closed."))
        return {request["messages"][0]["content"].partition("Your story: ")[0] for request in requests}

    assert beginnings(CLOSE) == beginnings("T-100 is solved, so close it.")
