import random

from goalpath.formats.orchestrate_runs import from_thread, from_v1_stream
from goalpath.trajectory import Call, timeline


def step(detail):
    return {"event": "run.step.delta", "data": {"thread_id": "t", "delta": {"step_details": [detail]}}}


def test_each_call_counts_once_with_its_result_in_whichever_order_and_spelling_they_come():
    rng = random.Random(0)
    for _ in range(200):
        events, expected = [], []
        for number in range(rng.randint(1, 4)):
            args, call_id = {"n": rng.randrange(2)}, f"c{number}"
            newer = {"type": "tool_calls", "tool_calls": [{"id": call_id, "name": "f", "args": args}]}
            older = {"type": "tool_call", "name": "f", "args": args, "tool_call_id": call_id}
            result = {"type": "tool_response", "name": "f", "content": str(number), "tool_call_id": call_id}
            details = [result, *rng.choices([newer, older], k=rng.randint(1, 2))]
            events += map(step, rng.sample(details, len(details)))
            expected.append((args, str(number)))
        messages = from_v1_stream(events).messages
        assert [(call.arguments, call.result) for call in timeline(messages)] == expected
        assert [message["role"] for message in messages] == ["assistant", "tool"] * len(expected)


def test_a_conversational_search_is_a_call_its_result_and_a_reply():
    item = {"response_type": "conversational_search", "text": "20 days", "search_results": [{"title": "Leave"}]}
    search, answer = timeline(from_thread([{"role": "assistant", "content": [item]}]))
    assert isinstance(search, Call)
    assert (search.tool, search.value, answer.text) == ("conversational_search", [{"title": "Leave"}], "20 days")
