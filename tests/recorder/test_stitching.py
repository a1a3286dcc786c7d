import random
import time
from itertools import zip_longest

import pytest

from tests.builders import call, reply, together, user
from tests.recorder.loopback import ask, outline, play, turns


def system(text):
    return [{"role": "system", "content": text}]


def with_id(step, call_id):
    message, result = step
    return [message | {"tool_calls": [message["tool_calls"][0] | {"id": call_id}]}, result | {"tool_call_id": call_id}]


def outlines(proxy, **which):
    return list(map(outline, proxy.conversations(**which)))


def flat(steps):
    return [message for step in steps for message in step]


@pytest.mark.parametrize("seed", range(4))
def test_conversations_at_once_stay_apart_however_alike_they_are(proxy, seed):
    rng = random.Random(seed)
    chats = [
        [
            user("Hi"),
            reply("Who are you?"),
            user(rng.choice("AB")),
            call("find", {}, rng.choice("12")),
            *(call("pay", {"n": rng.randrange(2)}) for _ in range(rng.randrange(3))),
            reply("Done"),
        ]
        for _ in range(12)
    ]
    going = [turns(proxy.url, *chat) for chat in chats]
    while going:
        if next(chosen := rng.choice(going), None) is None:
            going.remove(chosen)
    assert sorted(outlines(proxy)) == sorted(outline(flat(chat)) for chat in chats)


def test_conversations_that_differ_only_in_their_system_prompt_stay_apart(proxy):
    chats = [[system(name), user("Hi"), reply("Yes?"), user(f"I am {name}"), reply("Fine")] for name in "AB"]
    list(zip_longest(*(turns(proxy.url, *chat) for chat in chats)))
    assert outlines(proxy) == [outline(flat(chat)) for chat in chats]


def test_a_retry_after_a_failure_leaves_no_trace(proxy):
    steps = user("Pay"), call("pay"), reply("Paid")
    ask(proxy.url, steps[0], 500)
    ask(proxy.url, steps[0], steps[1])
    ask(proxy.url, steps[0] + steps[1], 429)
    ask(proxy.url, steps[0] + steps[1], steps[2])
    assert outlines(proxy) == [outline(flat(steps))]


def test_a_request_that_is_answered_twice_alike_counts_once(proxy):
    play(proxy.url, user("Pay"), call("pay"), reply("Paid"))
    ask(proxy.url, user("Pay") + call("pay"), reply("Paid"))
    assert outlines(proxy) == [["Pay", "pay{}", "ok", "Paid"]]


def test_results_that_only_a_failed_request_carried_are_kept(proxy):
    ask(proxy.url, user("Pay"), call("pay"))
    ask(proxy.url, user("Pay") + call("pay", {}, "Error: no funds"), 500)
    assert outlines(proxy) == [["Pay", "pay{}", "Error: no funds"]]


def test_a_regenerated_reply_is_a_run_of_its_own(proxy):
    start = user("Pay") + call("pay")
    play(proxy.url, start, reply("Paid"))
    ask(proxy.url, start, reply("It is paid"))
    ask(proxy.url, start + reply("It is paid") + user("Thanks"), reply("Bye"))
    assert outlines(proxy) == [[*outline(start), "Paid"], [*outline(start), "It is paid", "Thanks", "Bye"]]


def test_a_conversation_that_began_before_the_recording_comes_whole(proxy):
    earlier = user("Hi") + reply("Yes?") + user("Pay")
    play(proxy.url, user("Hi"), reply("Hello there"))
    ask(proxy.url, earlier, reply("Paid"))
    assert outlines(proxy) == [["Hi", "Hello there"], ["Hi", "Yes?", "Pay", "Paid"]]


def test_the_ids_that_the_client_gave_pair_calls_and_results(proxy):
    ask(proxy.url, user("Pay"), with_id(call("pay", {"n": 5, "to": "A"}), ""))
    ask(proxy.url, user("Pay") + with_id(call("pay", {"to": "A", "n": 5.0}), "mine"), reply("Paid"))
    ((_, made, result, _),) = proxy.conversations()
    assert made["tool_calls"][0]["id"] == result["tool_call_id"] == "mine"


def test_text_beside_a_call_is_kept_whether_the_client_drops_it_or_moves_it(proxy):
    for opening, echo in (("A", []), ("B", reply("One moment"))):
        ask(proxy.url, user(opening), [call("pay")[0] | {"content": "One moment"}])
        ask(proxy.url, user(opening) + echo + call("pay"), reply("Paid"))
    assert [[m["content"] for m in run] for run in proxy.conversations()] == [
        [opening, "One moment", "ok", "Paid"] for opening in "AB"
    ]


def test_calls_that_the_client_reorders_or_sends_back_one_by_one_count_once(proxy):
    ask(proxy.url, user("Go"), together(("a", {}, "1"), ("b", {}, "2")))
    ask(proxy.url, user("Go") + call("b", {}, "2") + call("a", {}, "1"), reply("Done"))
    assert outlines(proxy) == [["Go", "b{}", "2", "a{}", "1", "Done"]]


def test_arguments_that_the_client_leaves_out_of_its_history_are_kept(proxy):
    ask(proxy.url, user("Pay"), call("pay", {"n": 5}))
    ask(proxy.url, user("Pay") + call("pay"), reply("Paid"))
    assert outlines(proxy) == [["Pay", "pay{'n': 5}", "ok", "Paid"]]


def test_a_reply_that_the_client_trims_is_still_continued(proxy):
    ask(proxy.url, user("Hi"), reply("Final answer: who is asking, please?"))
    ask(proxy.url, user("Hi") + reply("who is asking, please?") + user("Ann"), reply("Hello"))
    assert len(proxy.conversations()) == 1


def test_a_sliding_window_over_the_history_gives_one_whole_run(proxy):
    messages = flat(user(f"Question {n}") + reply("Noted") for n in range(8))
    for end in range(1, len(messages), 2):
        ask(proxy.url, system(f"It is {end} o'clock") + messages[:end][-3:], [messages[end]])
    (run,) = proxy.conversations()
    assert outline(message for message in run if message["role"] != "system") == outline(messages)


def test_old_results_that_the_client_shortens_are_kept_in_full(proxy):
    first, second = with_id(call("a", {}, "long"), "call_" + "1" * 20), with_id(call("b"), "call_" + "2" * 20)
    play(proxy.url, user("Go"), first, second[:1])
    ask(proxy.url, [*user("Go"), first[0], first[1] | {"content": "[cleared]"}, *second], reply("Done"))
    assert outlines(proxy) == [["Go", "a{}", "long", "b{}", "ok", "Done"]]


def test_documents_that_the_client_adds_to_the_last_question_do_not_split_the_run(proxy):
    answer = reply("The policy allows twenty days. " * 4)
    ask(proxy.url, user("Documents: ...\nHow many days?"), answer)
    ask(proxy.url, user("How many days?") + answer + user("Documents: ...\nAnd in May?"), reply("Five"))
    assert len(proxy.conversations()) == 1


def test_requests_that_share_worked_examples_stay_apart(proxy):
    for text in "ABC":
        ask(proxy.url, user("An example") + reply("SAFE") + user(text), reply("SAFE"))
    assert outlines(proxy) == [["An example", "SAFE", text, "SAFE"] for text in "ABC"]


def test_runs_can_be_found_by_session_by_trace_id_and_by_time(proxy):
    play(proxy.url, user("A"), reply("1"), headers={"X-Goalpath-Session": "mine"})
    play(proxy.url, user("B"), reply("2"), headers={"traceparent": f"00-{'ab' * 16}-{'1' * 16}-01"})
    moment = time.time()
    play(proxy.url, user("C"), reply("3"))
    assert outlines(proxy, session="mine") == [["A", "1"]]
    assert outlines(proxy, trace_id="ab" * 16) == [["B", "2"]]
    assert outlines(proxy, since=moment) == [["C", "3"]]
    assert outlines(proxy, session="unknown") == []
