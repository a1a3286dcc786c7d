import random

from goalpath.formats import gemini
from tests.formats.streams import any_calls, any_text, calls_in, pieces, read

VERTEX = "/v1/projects/p/locations/l/publishers/google/models/m:streamGenerateContent"


def reply_of(parts, rng=None):
    events = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts]
    return read(gemini, VERTEX, {"contents": "Hi"}, events, rng).reply


def test_calls_in_separate_chunks_stay_separate_and_thoughts_are_not_a_reply():
    rng = random.Random(0)
    for _ in range(300):
        text, calls = any_text(rng), any_calls(rng)
        parts = [{"text": "Hm", "thought": True}, *({"text": piece} for piece in pieces(text, rng))]
        parts += [{"functionCall": {"name": name, "args": args}, "thoughtSignature": "s"} for name, args in calls]
        reply = reply_of(parts, rng)
        assert (reply[0]["content"], calls_in(reply)) == (text, calls)


def test_streamed_arguments_are_put_at_their_paths():
    values = [
        {"jsonPath": "$.to.city", "stringValue": "Os", "willContinue": True},
        {"jsonPath": "$.to.city", "stringValue": "lo"},
        {"jsonPath": "$.legs[0].days", "numberValue": 2},
        {"jsonPath": "$.legs[1]['by air']", "boolValue": False},
        {"jsonPath": "$.note", "nullValue": "NULL_VALUE"},
    ]
    call = [{"name": "f", "willContinue": True}, *({"partialArgs": [v], "willContinue": True} for v in values), {}]
    arguments = {"to": {"city": "Oslo"}, "legs": [{"days": 2}, {"by air": False}], "note": None}
    assert calls_in(reply_of([{"functionCall": part} for part in call * 2])) == [("f", arguments)] * 2


def test_a_history_in_snake_case_gives_results_without_the_clients_wrapper():
    contents = [
        {"role": "model", "parts": [{"function_call": {"name": "f"}}]},
        {"role": "user", "parts": [{"function_response": {"name": "f", "response": {"result": "12"}}}]},
    ]
    made, result = gemini.from_contents(contents)
    assert (calls_in([made]), result["content"], result["name"]) == ([("f", {})], "12", "f")
