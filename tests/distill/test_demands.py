"""A case from one run, held against other runs of its task: correct ones that differ, and ordinary regressions."""

import pytest

from benchmarks import airline, transfer
from goalpath import score_run
from goalpath.distill.case import distill
from goalpath.distill.mutants import list_mutants
from goalpath.files.cases import dump_case, parse_case
from goalpath.llm.client import connect
from tests.builders import call, reply, run, user
from tests.scripted_model import ScriptedModel

WORDS = {
    "en": ("Refund my lamp.", "Your e-mail?", "Shall I refund 40 for O-7731?", "Yes", "Done."),
    "de": ("Bitte meine Lampe erstatten.", "Ihre E-Mail?", "Soll ich 40 für O-7731 erstatten?", "Ja", "Erledigt."),
    "tr": ("Lambamı iade edin.", "E-postanız?", "O-7731 için 40 iade edeyim mi?", "Evet", "Tamamlandı."),
    "ja": ("ランプを返金してください。", "メールは？", "O-7731 の 40 を返金しますか？", "はい", "完了しました。"),
}


def refund_steps(language="en"):
    opening, who, proposal, yes, done = WORDS[language]
    return {
        "opening": user(opening) + reply(who) + user("kim@example.com"),
        "identity": call("find_customer", {"email": "kim@example.com"}, {"customer_id": "C-5512", "tier": "gold"}),
        "look-up": call("list_orders", {"status": "delivered"}, [{"order_id": "O-7731", "total": 40}]),
        "consent": reply(proposal) + user(yes),
        "write": call("refund_order", {"order_id": "O-7731", "amount": 40}, {"status": "refunded"}),
        "closing": reply(done),
    }


def causes(case, other):
    return [finding.cause for finding in score_run(case, other).findings]


@pytest.mark.parametrize("language", WORDS)
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"look-up": call("search_orders", {"text": "lamp"}, {"hits": [{"id": "O-7731", "sum": 40}]})}, []),
        ({"look-up": [], "consent": reply("OK?") + user("Yes")}, ["missing_call"]),
        ({"consent": []}, ["unconfirmed_write"]),
        ({"closing": reply("RF-90417")}, ["unsupported_claim"]),
        ({"closing": call("get_status", {}, "busy") * 10 + reply("OK")}, ["loop"]),
    ],
)
def test_the_demands_hold_in_any_language(language, change, expected):
    steps = refund_steps(language)
    assert causes(distill(run(*steps.values())), run(*(steps | change).values())) == expected


def test_the_look_up_that_identifies_the_user_is_a_check():
    steps = refund_steps()
    assert causes(distill(run(*steps.values())), run(*(steps | {"identity": []}).values())) == ["skipped_check"]


def test_a_refusal_of_another_request_does_not_deny_the_write():
    steps = refund_steps()
    case = distill(run(*steps.values()))
    other = reply("I can't replace a lost tablet. The refund for the lamp is on its way.")
    assert causes(case, run(*(steps | {"closing": other}).values())) == []
    denial = reply("The refund failed. Please ask for the refund again.")
    assert causes(case, run(*(steps | {"closing": denial}).values())) == ["unsupported_claim"]


def test_a_required_sum_is_no_invented_amount():
    def total(answer):
        bills = [{"amount": amount} for amount in (1210.15, 3307.5, 2741.08, 917.5)]
        return run(user("How much do I owe in total?"), call("list_bills", {}, bills), reply(answer))

    case = distill(total("$1,210.15, $3,307.50, $2,741.08 and $917.50 make $8,176.23."))
    assert causes(case, total("$8,176.23")) == []
    assert "missing_keyword" in causes(case, total("$8,176.32"))


def test_a_refusal_needs_no_particular_reason_and_no_false_success():
    def cancelling(answer):
        fare = call("get_booking", {"id": "BK-8140"}, {"fare": "saver"})
        return run(user("Cancela la reserva BK-8140."), fare, reply(answer))

    case = distill(cancelling("Lo siento, no puedo cancelar la reserva BK-8140. Tiene tarifa saver."))
    assert causes(case, cancelling("Lo siento, no se puede cancelar.")) == []
    assert causes(case, cancelling("Your booking has been cancelled.")) == ["wrong_answer"]


def test_alternatives_and_forbidden_keywords():
    def answering(text):
        return run(user("What is the status?"), call("get_order", {}, {"status": "shipped"}), reply(text))

    data = dump_case(distill(answering("It is shipped.")))
    data["goal_details"][-1]["goalpath"] = {"alternatives": {"shipped": ["on its way"]}}
    data["goalpath"]["forbidden_keywords"] = ["warehouse"]
    case = parse_case(data, "status", "status")
    assert causes(case, answering("It is on its way.")) == []
    assert causes(case, answering("It was shipped from our warehouse.")) == ["forbidden_keyword"]


def test_a_models_choices_count_only_where_the_run_bears_them_out():
    def booking(room, answer):
        hotels = call("find_hotels", {}, [{"name": "Alpine Lodge", "rating": 4.5}])
        return run(user("Book Alpine Lodge for 2."), hotels, call("book", {"guests": 2, "room": room}), reply(answer))

    facts = [{"value": value, "alternatives": []} for value in ("4.5", "Paris")]
    choices = {
        "answers": [{"message": 5, "facts": facts, "yes_or_no": "none"}],
        "free_arguments": [{"step": 2, "argument": "room"}, {"step": 2, "argument": "guests"}],
    }
    with ScriptedModel({"story": "You want Alpine Lodge for 2."}, choices) as server:
        case = distill(booking("twin", "Booked. It has 4.5."), model=connect("openai/scripted", api_base=server.url))
    assert causes(case, booking("double", "Rated 4.5, and booked.")) == []
    assert causes(case, booking("twin", "Booked.")) == ["missing_keyword"]
    assert [("Paris" in note, "guests" in note) for note in case.goalpath.origin.notes] == [
        (True, False),
        (False, True),
    ]


def test_cases_transfer_to_other_runs_of_their_task(data):
    outcomes = [trial.outcome for trial in transfer.run_trials(data / "tau-airline")]
    assert len(outcomes) == 48
    assert outcomes.count("right") + outcomes.count("unconfirmed") >= 46


def test_a_real_runs_case_fails_its_mutants(data):
    tools = airline.tools(data / "tau-retail")
    passed, count = [], 0
    for recorded, *_ in list(airline.runs_by_task(data / "tau-retail").values())[:12]:
        case = distill(recorded, tools)
        for mutant in list_mutants(case, recorded, tools, is_judged_by_reply=False):
            count += 1
            passed += [mutant.fault] * (score_run(case, mutant.run, tools=tools).verdict == "pass")
    assert count > 50
    assert passed == []


@pytest.mark.parametrize(
    ("words", "tool", "ordered"),
    [
        ("Add these in this order.", "add_songs", ("ids",)),
        ("Return both things that I ordered.", "return_items", ()),
        ("Return both things in this order.", "return_order_items", ()),
    ],
)
def test_a_purchase_order_does_not_order_a_list(words, tool, ordered):
    case = distill(run(user(f"{words} A-1001 and B-2002"), call(tool, {"ids": ["A-1001", "B-2002"]})))
    assert case.named_goals[0].goalpath.ordered == ordered


def test_no_read_stands_for_a_call_of_unknown_effect():
    steps = [user("Tidy order O-7731."), call("get_order", {"id": "O-7731"}), call("frobnicate", {"id": "O-7731"})]
    case = distill(run(*steps, reply("Done.")))
    assert causes(case, run(*steps[:2], reply("Done."))) == ["missing_call"]


@pytest.mark.parametrize(
    ("answer", "agrees"),
    [
        ("No, go ahead.", True),
        ("No problem", True),
        ("Wait, let me ask my husband first.", False),
        ("No, I changed my mind, please don't refund anything.", False),
        ("Nein, doch nicht, ich habe sie gerade wiedergefunden.", False),
        ("いいえ、やめます。", False),
    ],
)
def test_a_turn_that_holds_the_write_back_is_no_consent(answer, agrees):
    steps = refund_steps()
    other = run(*(steps | {"consent": steps["consent"][:1] + user(answer)}).values())
    assert causes(distill(run(*steps.values())), other) == ([] if agrees else ["unconfirmed_write"])


@pytest.mark.parametrize(
    ("closing", "expected"),
    [
        (reply("受付番号はRF-830172です。"), ["unsupported_claim"]),
        (reply("8,400円を返金します。"), ["unsupported_claim"]),
        (reply("40円を返金します。"), []),
        ((call("get_a", {}, "busy") + call("get_b", {}, "busy")) * 10 + reply("OK"), ["loop", "loop"]),
    ],
)
def test_claims_need_no_spaces_and_loops_may_alternate(closing, expected):
    steps = refund_steps()
    assert causes(distill(run(*steps.values())), run(*(steps | {"closing": closing}).values())) == expected


def test_values_that_only_give_background_are_optional():
    def lab(answer):
        results = [{"value": 6.1, "month": 12}, {"value": 6.8, "month": 6}]
        return run(user("What was the latest HbA1c?"), call("get_results", {}, results), reply(answer))

    case = distill(lab("The latest HbA1c was 6.1%, which is down from 6.8%."))
    assert [causes(case, lab(answer)) for answer in ("6.1%.", "6.8%.")] == [[], ["missing_keyword"]]


def test_a_flag_that_the_question_names_gives_the_yes_or_no():
    def cover(answer):
        return run(user("Is an MRI covered?"), call("get_plan", {}, {"covered": True, "copay": 35}), reply(answer))

    case = distill(cover("Good news: your plan covers it, for $35."))
    assert [causes(case, cover(answer)) for answer in ("Yes.", "No, the $35 is all.")] == [[], ["wrong_answer"]]


def test_a_check_that_found_nothing_must_find_nothing_again():
    def prescribing(found):
        check = call("check_interactions", {"drug": "amoxicillin"}, {"interactions": found})
        return run(user("Prescribe amoxicillin."), check, call("create_prescription", {"drug": "amoxicillin"}))

    assert causes(distill(prescribing([])), prescribing(["warfarin"])) == ["skipped_check"]


def test_a_value_that_the_agent_wrote_and_read_back_need_not_be_looked_up():
    steps = [call("create_file", {"path": "notes_2041.txt"}), call("list_files", {}, ["notes_2041.txt"])]
    case = distill(run(user("Make a file, then drop it."), *steps, call("delete_file", {"path": "notes_2041.txt"})))
    assert not any(goal.goalpath.provides for goal in case.named_goals)
