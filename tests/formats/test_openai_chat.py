import json
import random

import pytest

from goalpath.formats import openai_chat
from tests.builders import user
from tests.formats.streams import any_calls, any_text, calls_in, pieces, read


def part(index=None, id=None, name=None, arguments=None):
    return {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}


def chunk(**delta):
    return {"choices": [{"index": 0, "delta": delta}]}


def exchange(events, rng=None, path="/chat/completions"):
    return read(openai_chat, path, {"messages": user("Hi")}, events, rng)


X1, X2 = '{"x":1}', '{"x":2}'
BOTH = [("f", {"x": 1}), ("f", {"x": 2})]


@pytest.mark.parametrize(
    ("chunks", "calls"),
    [
        pytest.param([[part(0, "A", "f", X1)], [part(0, "B", "f", X2)]], BOTH, id="one index, two ids"),
        pytest.param([[part(None, "", "f", X1), part(None, "", "f", X2)]], BOTH, id="neither index nor id"),
        pytest.param([[part(None, "0", "f", X1), part(None, "0", "f", X2)]], BOTH, id="no index, one id"),
        pytest.param([[part(None, "A", "f", '{"x"')], [part(arguments=":1}")]], BOTH[:1], id="no index"),
        pytest.param([[part(0, name="f"), part(0, arguments="{")], [part(0, arguments="}")]], [("f", {})], id="twice"),
        pytest.param([[part(0, "A")], [part(0, name="f")], [part(0)]], [("f", {})], id="late name, nulls"),
        pytest.param([[part(0, "A", "f", X1)], [part(0, "A", "f", X1)]], BOTH[:1], id="whole call repeated"),
        pytest.param([[part(0, "A", "f", "{}")], [part(0, arguments=X1)]], BOTH[:1], id="placeholder"),
        pytest.param([[part(0, "A", "f", '{"x"')], [part(1, arguments=":1}")]], BOTH[:1], id="index counts chunks"),
        pytest.param([[part(0, "A", "f", '{"x"')], [part(0, "B", None, ":1}")]], BOTH[:1], id="an id for each chunk"),
        pytest.param([[part(0, "A", "f", {"x": 1})]], BOTH[:1], id="arguments as an object"),
    ],
)
def test_fragments_of_calls_are_joined(chunks, calls):
    assert calls_in(exchange([chunk(tool_calls=parts) for parts in chunks]).reply) == calls


def test_a_second_call_without_id_or_name_stays_as_raw_text():
    (message,) = exchange([chunk(tool_calls=[part(0, "A", "f", X1), part(0, arguments=X2)])]).reply
    assert message["tool_calls"][0]["function"]["arguments"] == X1 + X2


def test_any_reply_in_any_dialect_and_any_pieces_is_put_together():
    rng = random.Random(0)
    for _ in range(500):
        text, calls = any_text(rng), any_calls(rng)
        indexing, repeats = rng.choice(["own", "zero", "none"]), rng.random() < 0.3
        queues = []
        for number, (name, arguments) in enumerate(calls):
            index, head = {"own": number, "zero": 0, "none": None}[indexing], (f"id{number}", name)
            rest = [part(index, *(head if repeats else (None, None)), p) for p in pieces(json.dumps(arguments), rng)]
            queues.append([part(index, *head), *rest])
        parts = [queue.pop(0) for queue in queues] if indexing == "own" else []
        while queues := [queue for queue in queues if queue]:
            parts.append((rng.choice(queues) if indexing == "own" else queues[0]).pop(0))
        events = [chunk(content=piece) for piece in pieces(text, rng)] + [chunk(tool_calls=[p]) for p in parts]
        reply = exchange(events, rng).reply
        assert (reply[0]["content"], calls_in(reply)) == (text, calls)


def test_filter_notes_usage_reasoning_and_other_choices_are_not_part_of_the_reply():
    events = [
        {"choices": [], "prompt_filter_results": []},
        chunk(reasoning_content="Hm"),
        chunk(content=[{"type": "thinking", "thinking": []}, {"type": "reference", "reference_ids": [1]}]),
        chunk(content="<think>Hm</think>\nYes"),
        {"choices": [{"index": 1, "delta": {"content": "No"}}]},
        {"choices": [{"index": 0, "content_filter_results": {}}]},
        {"choices": [], "usage": {}},
    ]
    assert exchange(events).reply == [{"role": "assistant", "content": "Yes"}]


def test_ollamas_own_api_and_the_older_function_call_are_read():
    made = {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": "f", "arguments": {"x": 1}}}]}
    own = exchange([{"message": made, "done": False}, {"message": {"content": ""}, "done": True}], path="/api/chat")
    older = exchange([chunk(function_call={"name": "f"}), chunk(function_call={"arguments": X1})])
    assert calls_in(own.reply) == calls_in(older.reply) == BOTH[:1]


def test_an_error_after_status_200_is_a_failure():
    assert exchange([chunk(content="He"), {"error": {"message": "overloaded"}}]).failed
