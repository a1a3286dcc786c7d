"""The scripted user answers what is asked, in any order and language."""

import pytest

from goalpath.distill.case import distill
from tests.builders import call, case_data, goal, reply, run, text, user
from tests.simulator.shop import CANCEL, STATUS, user_texts

ORDER, EMAIL = "A17", "ann@example.org"
REFUND = call("refund_order", {"order_id": ORDER, "email": EMAIL})
CHATS = {
    "English": (
        ["I want a refund", "What is your order number?", f"It is {ORDER}", "And your e-mail address?", EMAIL],
        ["Sure. Which email do you use with us?", "Please give me the number of the order.", "Refund A17 now?"],
        "Yes.",
    ),
    "German": (
        ["Ich möchte bitte mein Geld", "Wie lautet Ihre Bestellnummer?", ORDER, "Und die E-Mail-Adresse?", EMAIL],
        ["Wie lautet Ihre E-Mail?", "Bitte nennen Sie die Bestellnummer.", "Soll ich A17 erstatten?"],
        "Ja.",
    ),
    "French": (
        ["Je veux un remboursement", "Quel est votre numéro de commande ?", ORDER, "Quel est votre courriel ?", EMAIL],
        ["Votre courriel, s'il vous plaît ?", "Quelle commande ?", "Je rembourse A17 ?"],
        "Oui.",
    ),
    "Japanese": (
        ["返金してください", "注文番号を教えてください。", ORDER, "メールアドレスを教えてください。", EMAIL],
        ["メールアドレスは何ですか？", "注文番号は何ですか？", "A17 を返金しますか？"],
        "Yes.",
    ),
}


def record(turns, *end):
    steps = [(reply if number % 2 else user)(said) for number, said in enumerate(turns)]
    return distill(run(*steps, *end)).model_dump(mode="json", exclude_defaults=True)


def asking(*turns):
    """A mock agent whose turns are these questions or messages, whatever it is told."""

    def agent(messages):
        turn = turns[min(len(user_texts({"messages": messages})), len(turns)) - 1]
        return reply(turn) if isinstance(turn, str) else turn

    return agent


@pytest.mark.parametrize("language", CHATS)
def test_answers_follow_the_questions_and_a_new_confirmation_is_agreed_to(language, verdict, saved):
    turns, questions, yes = CHATS[language]
    case = record(turns, REFUND, reply("OK."))
    assert verdict(asking(*questions, REFUND + reply("OK.")), case).verdict == "pass"
    assert user_texts(saved())[1:] == [EMAIL, turns[2], yes]


def test_without_recorded_questions_the_names_of_the_arguments_tell(verdict, saved):
    case = case_data(goal("refund_order", {"order_id": ORDER, "email": EMAIL}))
    case["user_prompts"] = [ORDER, EMAIL, "Yes, go ahead"]
    verdict(asking("May I start? (yes/no)", "What is your email?", "Which order?", REFUND), case)
    assert user_texts(saved())[1:] == ["Yes, go ahead", EMAIL, ORDER]


def test_two_things_asked_at_once_are_both_answered(verdict, saved):
    case = record(CHATS["English"][0], REFUND, reply("OK."))
    verdict(asking("What are your email address and order number?", REFUND + reply("OK.")), case)
    assert user_texts(saved())[1:] == [f"It is {ORDER}\n{EMAIL}"]


def test_a_value_is_given_again_once(verdict, saved):
    case = record([f"Refund {ORDER} to {EMAIL}"], REFUND, reply("OK."))
    assert verdict(asking("What is your email?"), case).verdict == "error"
    assert user_texts(saved()) == [case["starting_sentence"]] * 2


def test_a_change_of_mind_is_not_skipped_by_agreeing(verdict, saved):
    turns = [f"Refund {ORDER}", f"Shall I refund {ORDER} to your card?", f"Rather send a voucher to {EMAIL}"]
    case = record(turns, REFUND, reply("OK."))
    verdict(asking(f"I can pay {ORDER} back. Is that fine?", REFUND + reply("OK.")), case)
    assert user_texts(saved())[1:] == turns[2:]


def test_an_offer_that_the_case_forbids_fails(verdict):
    offers = asking("Shall I cancel A17?", call("cancel_order", {"id": "A17"}) + reply("Done."))
    assert "unexpected_write" in {finding.cause for finding in verdict(offers, STATUS).findings}
    no_vouchers = CANCEL | {"goalpath": {"forbidden_keywords": ["voucher"]}}
    assert verdict(asking("Which voucher would you like?"), no_vouchers).verdict == "fail"


def test_a_crash_after_a_wrong_write_is_a_failure(verdict, saved):
    def agent(messages):
        yield from call("cancel_order", {"id": "B2"})
        raise RuntimeError("boom")

    assert verdict(agent, CANCEL).verdict == "fail"
    assert "boom" in saved()["stopped"]


def test_an_agent_that_reaches_its_step_limit_fails_even_with_its_goals_met(verdict):
    from langgraph.errors import GraphRecursionError

    def agent(messages):
        yield from reply("One moment.") + call("get_order", {"id": "A17"})
        raise GraphRecursionError

    looped = verdict(agent, case_data(goal("get_order", {"id": "A17"}), text("summarize")))
    assert [finding.cause for finding in looped.findings] == ["loop"]
