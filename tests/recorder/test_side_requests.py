"""A client's own requests within a session. The texts are in Finnish, which goalpath has no words for."""

import pytest

from goalpath import record
from tests.builders import call, reply, user
from tests.recorder.loopback import ask, outline, play, saved_runs

SESSION = {"X-Goalpath-Session": "s"}
SUMMARY = "Asiakas Anna tilasi punaisen pyörän, ja tilaus T-77 on matkalla Ouluun."
WRAPPED = f"Tähän asti:\n{SUMMARY}\nJatka siitä."
INSTRUCTION = user("Tiivistä tämä keskustelu.")
LOOK_UP = call("find_order", {"name": "Anna"}, "T-77")
EARLIER = user("Missä tilaukseni on?") + reply("Kuka kysyy?") + user("Anna") + LOOK_UP + reply("Matkalla.")
LATER = user("Peru se.") + call("cancel", {"id": "T-77"}) + reply("Peruttu.")
TRANSCRIPT = "\n".join(message["content"] or "" for message in EARLIER)


def system(text):
    return [{"role": "system", "content": text}]


AGENT, WRITER = system("Olet kaupan apuri."), system("Kirjoitat lyhyitä tiivistelmiä.")


def visible(run):
    return outline(message for message in run if message["role"] != "system" and not message.get("internal"))


def go_on(url, history, messages, tools, session=SESSION):
    for index, message in enumerate(messages):
        if message["role"] == "assistant":
            ask(url, history + messages[:index], [message], session, tools)


SUMMARY_REQUESTS = {
    "appended": (AGENT + EARLIER + INSTRUCTION, True),
    "appended, without tools": (AGENT + EARLIER + INSTRUCTION, False),
    "with its own prompt": (WRITER + EARLIER + INSTRUCTION, False),
    "over the oldest turn": (AGENT + EARLIER[:2] + INSTRUCTION, True),
    "as a transcript": (AGENT + user(f"Tiivistä:\n{TRANSCRIPT}"), True),
    "as a transcript, with its own prompt": (WRITER + user(f"Tiivistä:\n{TRANSCRIPT}"), False),
}
COMPACTED = {
    "user message": AGENT + user(WRAPPED),
    "acknowledged": AGENT + user(WRAPPED) + reply("Selvä."),
    "assistant message": AGENT + reply(SUMMARY),
    "system prompt": system(f"{AGENT[0]['content']}\n{WRAPPED}"),
    "with the last turn": AGENT + user(WRAPPED) + EARLIER[2:],
    "with the first turn": AGENT + EARLIER[:2] + user(WRAPPED),
    "after the user's messages": AGENT + EARLIER[:1] + EARLIER[2:3] + user(WRAPPED),
}


@pytest.mark.parametrize("tools", [["find_order", "cancel"], []])
def test_no_summary_or_request_for_one_becomes_a_turn(proxy, tools):
    for request_kind, (request, with_tools) in SUMMARY_REQUESTS.items():
        for history_kind, history in COMPACTED.items():
            session = {"X-Goalpath-Session": (name := f"{request_kind} / {history_kind}")}
            go_on(proxy.url, AGENT, EARLIER, tools, session)
            ask(proxy.url, request, reply(SUMMARY), session, tools if with_tools else ())
            go_on(proxy.url, history, LATER, tools, session)
            assert list(map(visible, proxy.conversations(session=name))) == [outline(EARLIER + LATER)], name


def test_the_case_has_only_what_the_user_said(model, tmp_path):
    with record(model, tmp_path) as recording:
        go_on(recording.url, AGENT, EARLIER, ["cancel"])
        ask(recording.url, AGENT + EARLIER + INSTRUCTION, reply(SUMMARY), SESSION, ["cancel"])
        go_on(recording.url, AGENT + user(WRAPPED), LATER, ["cancel"])
    (case,) = (path.read_text(encoding="utf-8") for path in recording.result.cases)
    assert "Peru se." in case
    assert "Tiivistä" not in case
    assert "punaisen" not in case
    assert [m["content"] for m in saved_runs(tmp_path)[0] if m.get("internal")] == [*outline(INSTRUCTION), SUMMARY]


def test_a_long_summary_as_the_only_earlier_message(proxy):
    go_on(proxy.url, AGENT, EARLIER, ["cancel"])
    ask(proxy.url, AGENT + EARLIER + INSTRUCTION, reply(SUMMARY * 3), SESSION, ["cancel"])
    go_on(proxy.url, AGENT + reply(SUMMARY * 3), LATER, ["cancel"])
    assert list(map(visible, proxy.conversations())) == [outline(EARLIER + LATER)]


def test_compaction_in_the_middle_of_a_task_keeps_the_result_and_adds_no_turn(proxy):
    start = user("Peru Annan tilaus.") + LOOK_UP
    go_on(proxy.url, AGENT, start, ["cancel"])
    tagged = f"<mietintä>Hm.</mietintä>\n<tiivistelmä>\n{SUMMARY}\n</tiivistelmä>"
    ask(proxy.url, AGENT + start + INSTRUCTION, reply(tagged), SESSION, ["cancel"])
    go_on(proxy.url, AGENT + user(WRAPPED), LATER[1:], ["cancel"])
    assert list(map(visible, proxy.conversations())) == [outline(start + LATER[1:])]


def test_a_turn_in_one_message_with_the_summary_is_kept(proxy):
    go_on(proxy.url, AGENT, EARLIER, ["cancel"])
    ask(proxy.url, AGENT + EARLIER + INSTRUCTION, reply(SUMMARY), SESSION, ["cancel"])
    go_on(proxy.url, AGENT + user(f"Tähän asti: {SUMMARY}\n\nPeru se."), LATER[1:], ["cancel"])
    assert list(map(visible, proxy.conversations())) == [outline(EARLIER + LATER)]


@pytest.mark.parametrize("kept", [[], EARLIER[2:], reply("Selvä.")])
def test_a_summary_that_was_made_elsewhere_is_not_a_turn(proxy, kept):
    go_on(proxy.url, AGENT, EARLIER, ["cancel"])
    go_on(proxy.url, AGENT + user(WRAPPED) + kept, LATER, ["cancel"])
    assert list(map(visible, proxy.conversations())) == [outline(EARLIER + LATER)]


@pytest.mark.parametrize(
    ("tools", "request_", "its_tools"),
    [
        (["cancel"], AGENT + EARLIER + user("Anna otsikko."), []),
        (["cancel"], EARLIER + user("Anna otsikko."), []),
        (["cancel"], AGENT + user(f"Anna otsikko:\n{TRANSCRIPT}"), ["cancel"]),
        ([], WRITER + EARLIER + user("Anna otsikko."), []),
        ([], AGENT + user(f"Anna otsikko:\n{TRANSCRIPT}"), []),
    ],
)
@pytest.mark.parametrize("later", [[], LATER])
def test_a_request_for_a_title_is_not_a_turn(proxy, tools, request_, its_tools, later):
    go_on(proxy.url, AGENT, EARLIER, tools)
    ask(proxy.url, request_, reply("Tilauksen tila"), SESSION, its_tools)
    go_on(proxy.url, AGENT + EARLIER, later, tools)
    assert list(map(visible, proxy.conversations())) == [outline(EARLIER + later)]


def test_a_user_who_asks_for_a_summary_keeps_that_turn(proxy):
    messages = EARLIER + INSTRUCTION + reply(SUMMARY) + user(f"Sanoit: {SUMMARY} Miksi?") + reply("Siksi.")
    play(proxy.url, AGENT, messages, headers=SESSION, tools=["cancel"])
    assert list(map(visible, proxy.conversations())) == [outline(messages)]


@pytest.mark.parametrize("window", [2, 3, 4])
def test_a_sliding_window_loses_no_turn(proxy, window):
    messages = [m for n in range(5) for m in user(f"Kysymys {n}") + reply(f"Pitkä vastaus numero {n}. " * 6)]
    for end in range(1, len(messages), 2):
        ask(proxy.url, AGENT + messages[:end][-window:], [messages[end]], SESSION, ["cancel"])
    assert list(map(visible, proxy.conversations())) == [outline(messages)]


def test_a_client_that_sends_each_turn_as_one_new_prompt_loses_no_turn(proxy):
    transcript, expected = "", []
    for number in range(4):
        turn = (
            user(f"{transcript}Nyt: kysymys {number}") + (LOOK_UP if number == 1 else []) + reply(f"{SUMMARY} {number}")
        )
        go_on(proxy.url, AGENT, turn, ["find_order"])
        transcript += f"Käyttäjä: kysymys {number}\nApuri: {SUMMARY} {number}\n"
        expected += outline(turn)
    assert list(map(visible, proxy.conversations())) == [expected]


def test_a_system_prompt_that_changes_at_every_turn_loses_no_turn(proxy):
    for end, prompt in zip((1, 3, 5), ("Ohje palautuksista", "Hinnasto 2025", "Kartta"), strict=True):
        messages = EARLIER[:3] + reply("Hei") + user("Kiitos") + reply("Ole hyvä")
        ask(proxy.url, system(prompt) + messages[:end], [messages[end]], SESSION)
    assert list(map(visible, proxy.conversations())) == [outline(messages)]
