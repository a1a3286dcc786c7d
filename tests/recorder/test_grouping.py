from itertools import zip_longest

import pytest

from goalpath import record
from goalpath.trajectory import Call, Reply, timeline
from tests.builders import call, reply, together, user
from tests.recorder.loopback import ask, outline, play, saved_runs, turns


def session(name):
    return {"X-Goalpath-Session": name}


def trace(digit, span="1"):
    return {"traceparent": f"00-{digit * 32}-{span * 16}-01"}


def calls(run):
    return [(c.tool, c.result, run[c.message].get("agent")) for c in timeline(run) if isinstance(c, Call)]


def spoken(run):
    """What the user wrote and read."""
    replies = {event.message for event in timeline(run) if isinstance(event, Reply)}
    return [m["content"] for n, m in enumerate(run) if n in replies or (m["role"] == "user" and not m.get("internal"))]


def supervisor(url, owed="40", **options):
    steps = user("What do I owe?"), call("ask_billing", {"question": "Invoice 3"}, f"{owed} due"), reply(f"{owed} €")
    return turns(url, *steps, tools=["ask_billing"], **options)


def billing(url, prompt="Invoice 3", owed="40", **options):
    play(url, user(prompt), call("invoice", {"id": 3}, owed), reply(f"{owed} due"), tools=["invoice"], **options)


@pytest.mark.parametrize("prompt", ["Invoice 3", "Your task:\nInvoice 3", '{"question": "Invoice 3"}'])
def test_a_conversation_with_a_pending_calls_argument_as_its_prompt_nests_under_it(proxy, prompt):
    outer = supervisor(proxy.url)
    next(outer)
    billing(proxy.url, prompt)
    next(outer)
    (run,) = proxy.conversations()
    assert calls(run) == [("ask_billing", "40 due", None), ("invoice", "40", "ask_billing")]
    assert spoken(run) == ["What do I owe?", "40 €"]


def test_sub_agents_with_the_same_prompt_go_to_the_call_that_got_their_answer(proxy):
    outers = [supervisor(proxy.url, owed) for owed in ("10", "20", "30")]
    for outer in outers:
        next(outer)
    for owed in ("30", "10", "20"):
        billing(proxy.url, owed=owed)
    for outer in outers:
        next(outer)
    results = [[result for _, result, _ in calls(run)] for run in proxy.conversations()]
    assert sorted(results) == [[f"{owed} due", owed] for owed in ("10", "20", "30")]


def test_another_user_with_the_same_opening_line_is_not_a_sub_agent(proxy):
    line = "the refund policy for shoes"
    steps = user(line), call("search", {"query": line}, "30 days"), reply("30 days")
    chats = [turns(proxy.url, [{"role": "system", "content": name}], *steps, tools=["search"]) for name in "ABC"]
    list(zip_longest(*chats))
    assert [calls(run) for run in proxy.conversations()] == [[("search", "30 days", None)]] * 3


def test_another_user_who_opens_with_a_pending_argument_is_not_a_sub_agent(proxy):
    first = turns(
        proxy.url, user("Is it cold?"), call("weather", {"city": "Oslo"}, "-4"), reply("Yes"), tools=["weather"]
    )
    next(first)
    play(proxy.url, user("Oslo"), reply("What about it?"), tools=["weather"])
    next(first)
    assert len(proxy.conversations()) == 2


def test_one_call_may_fan_out_to_several_conversations_of_one_agent(proxy):
    outer = turns(proxy.url, user("Go"), call("ask_all", {"tasks": ["Invoice 3", "Invoice 4"]}), reply("Done"))
    next(outer)
    billing(proxy.url, "Invoice 3")
    billing(proxy.url, "Invoice 4")
    next(outer)
    assert [len(calls(run)) for run in proxy.conversations()] == [3]


def test_a_conversation_about_something_else_or_at_another_time_is_not_a_sub_agent(proxy):
    outer = supervisor(proxy.url)
    billing(proxy.url)
    next(outer)
    billing(proxy.url, "Something else")
    next(outer)
    billing(proxy.url)
    assert len(proxy.conversations()) == 4


def test_sub_agents_nest_in_sub_agents_and_run_side_by_side(proxy):
    both = together(("ask_a", {"task": "Do A"}, "A done"), ("ask_b", {"task": "Do B"}, "B done"))
    outer = turns(proxy.url, user("Go"), both, reply("All done"), tools=["ask_a", "ask_b"])
    a = turns(proxy.url, user("Do A"), call("ask_c", {"task": "Do C"}, "C done"), reply("A done"), tools=["ask_c"])
    b = turns(proxy.url, user("Do B"), call("b", {}, "1"), reply("B done"), tools=["b"])
    c = turns(proxy.url, user("Do C"), call("c", {}, "2"), reply("C done"), tools=["c"])
    for chat in (outer, a, b, c, b, c, a, outer):
        next(chat)
    (run,) = proxy.conversations()
    assert calls(run)[2:] == [("ask_c", "C done", "ask_a"), ("b", "1", "ask_b"), ("c", "2", "ask_c")]
    assert spoken(run) == ["Go", "All done"]


def test_a_sub_agent_whose_caller_never_resumes_speaks_to_the_user(model, tmp_path):
    with record(model, tmp_path) as recording:
        next(supervisor(recording.url))
        billing(recording.url)
    (run,) = saved_runs(tmp_path)
    assert spoken(run) == ["What do I owe?", "40 due"]


@pytest.mark.parametrize("tags", [[session("s")] * 3, [trace("a", span) for span in "123"]])
def test_a_guardrail_a_supervisor_and_a_sub_agent_that_share_a_tag_are_one_run(proxy, tags):
    play(proxy.url, [{"role": "system", "content": "Guard"}], user("What do I owe?"), reply("SAFE"), headers=tags[0])
    outer = supervisor(proxy.url, headers=tags[1])
    next(outer)
    billing(proxy.url, "In quite other words", headers=tags[2])
    next(outer)
    play(proxy.url, user("Is this polite? 40 €"), reply("Yes, it is polite enough."), headers=tags[0])
    (run,) = proxy.conversations()
    assert calls(run) == [("ask_billing", "40 due", None), ("invoice", "40", "ask_billing")]
    assert spoken(run) == ["What do I owe?", "40 €"]
    assert run[0] == user("What do I owe?")[0]


def test_sessions_stay_apart_even_within_one_trace(proxy):
    chats = [supervisor(proxy.url, headers=session(name) | trace("a")) for name in "xy"]
    list(zip_longest(*chats))
    assert len(proxy.conversations()) == 2


def test_a_conversation_goes_on_across_traces_and_takes_their_guardrails_along(proxy):
    history = []
    for digit, text in (("a", "One"), ("b", "Two")):
        play(proxy.url, [{"role": "system", "content": "Guard"}], user(text), reply("SAFE"), headers=trace(digit))
        ask(proxy.url, history + user(text), reply("Ok"), trace(digit))
        history += user(text) + reply("Ok")
    (run,) = proxy.conversations()
    assert spoken(run) == ["One", "Ok", "Two", "Ok"]


def test_within_a_session_a_regenerated_reply_takes_the_place_of_the_first(proxy):
    for start in (user("Pay"), user("Pay") + call("pay", {"n": 2})):
        answers = (call("pay", {"n": 1}), call("pay", {"n": 2})) if len(start) == 1 else (reply("Hm"), reply("Paid"))
        for answer in answers:
            ask(proxy.url, start, answer, session("s"))
    assert list(map(outline, proxy.conversations())) == [["Pay", "pay{'n': 2}", "ok", "Paid"]]


def test_a_guardrail_that_is_shown_the_whole_conversation_adds_no_turn_to_it(proxy):
    guard, history = [{"role": "system", "content": "Guard"}], []
    for text in ("One", "Two"):
        ask(proxy.url, history + user(text), reply("Ok"), session("s"), tools=["pay"])
        history += user(text) + reply("Ok")
        ask(proxy.url, guard + history + user("Was that safe?"), reply("SAFE"), session("s"))
    (run,) = proxy.conversations()
    assert spoken(run) == ["One", "Ok", "Two", "Ok"]


def test_after_a_hand_over_calls_are_the_other_agents_and_its_report_is_not_a_reply(proxy):
    start = user("Refund 3") + call("transfer_to_billing")
    play(proxy.url, start, call("refund", {"id": 3}), reply("Refunded 3"))
    # As a supervisor that keeps only the last message of each sub-agent sends it.
    ask(proxy.url, start + reply("Refunded 3") + call("transfer_back_to_supervisor"), reply("You are refunded"))
    (run,) = proxy.conversations()
    assert calls(run)[:2] == [("transfer_to_billing", "ok", None), ("refund", "ok", "billing")]
    assert spoken(run) == ["Refund 3", "You are refunded"]


def test_the_return_of_the_first_system_prompt_ends_a_hand_over(proxy):
    own, other = ([{"role": "system", "content": text}] for text in ("Delegate", "Do billing"))
    start = user("Refund 3") + call("transfer_to_billing")
    ask(proxy.url, own + start[:1], start[1:])
    ask(proxy.url, other + start, reply("Refunded 3"))
    ask(proxy.url, own + start + reply("Refunded 3"), reply("You are refunded"))
    (run,) = proxy.conversations()
    assert spoken(run) == ["Refund 3", "You are refunded"]
    assert "agent" not in run[-1]
