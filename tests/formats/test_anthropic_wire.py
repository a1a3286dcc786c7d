import json
import random

from goalpath.formats import anthropic
from goalpath.formats.wire import WireRequest
from tests.builders import user
from tests.formats.streams import any_calls, any_text, calls_in, pieces, read

START = {"type": "message_start", "message": {"content": []}}


def block(index, start, key, fragments):
    deltas = [{"type": "content_block_delta", "index": index, "delta": {key: fragment}} for fragment in fragments]
    return [{"type": "content_block_start", "index": index, "content_block": start}, {"type": "ping"}, *deltas]


def test_any_reply_in_any_pieces_is_put_together_without_thinking_and_server_tools():
    rng = random.Random(0)
    for _ in range(300):
        text, calls = any_text(rng), any_calls(rng)
        events = [START, *block(0, {"type": "thinking"}, "thinking", ["Hm"])]
        events += block(1, {"type": "server_tool_use", "name": "web_search", "input": {}}, "partial_json", ["{}"])
        events += block(2, {"type": "text", "text": ""}, "text", pieces(text, rng))
        for index, (name, arguments) in enumerate(calls, 3):
            start = {"type": "tool_use", "id": f"t{index}", "name": name, "input": {}}
            events += block(index, start, "partial_json", pieces(json.dumps(arguments) if arguments else "", rng))
        reply = read(anthropic, "/v1/messages", {"messages": user("Hi")}, events, rng).reply
        assert (reply[0]["content"], calls_in(reply)) == (text, calls)


def test_results_leave_the_users_message_and_keep_their_error_flag():
    result = {"type": "tool_result", "tool_use_id": "t", "is_error": True, "content": [{"type": "text", "text": "No"}]}
    body = {"system": "Be brief", "messages": [{"role": "user", "content": [result, {"type": "text", "text": "Why?"}]}]}
    assert read(anthropic, "/v1/messages", body, [START]).sent == [
        {"role": "system", "content": "Be brief"},
        {"role": "tool", "content": "No", "tool_call_id": "t", "is_error": True},
        {"role": "user", "content": "Why?"},
    ]


def test_an_error_event_is_a_failure_and_counting_tokens_is_not_an_exchange():
    body = {"messages": user("Hi")}
    assert read(anthropic, "/v1/messages", body, [START, {"type": "error"}]).failed
    assert not anthropic.recognises(WireRequest("/models/count-tokens:rawPredict", body), [{"input_tokens": 3}])
