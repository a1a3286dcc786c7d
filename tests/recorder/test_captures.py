"""Real providers' traffic, replayed through the proxy in random chunks."""

import base64
import json
import random
from urllib.parse import urlsplit

import pytest

from goalpath import record, score
from goalpath.trajectory import Call, timeline
from tests.recorder.loopback import saved_runs, send, upstream


def body_of(side):
    if "json" in side:
        return json.dumps(side["json"]).encode()
    return side["text"].encode() if "text" in side else base64.b64decode(side.get("base64", ""))


def echoed_calls(value):
    """The calls in a request's history, found without the parsers under test."""
    if isinstance(value, list):
        return [call for item in value for call in echoed_calls(item)]
    if not isinstance(value, dict):
        return []
    if value.get("type") == "tool_use":
        return [(value["name"], value["input"])]
    if call := value.get("toolUse"):
        return [(call["name"], call["input"])]
    if call := value.get("functionCall") or value.get("function_call"):
        return [(call["name"], call.get("args") or {})]
    if "name" in value and "arguments" in value:
        return [(value["name"], json.loads(value["arguments"] or "{}"))]
    return echoed_calls(list(value.values()))


# Calls that no request echoes: the run ends in them, or the server stores the history.
NEVER_ECHOED = {2: ["final_result"], 16: ["get_weather", "get_weather"], 17: ["get_conversation_code"]}


@pytest.mark.parametrize("number", range(1, 34))
def test_a_capture_passes_unchanged_and_yields_the_calls_that_its_client_saw(number, data, tmp_path):
    (path,) = (data / "captures" / "provider").glob(f"{number:02}-*.json")
    exchanges = json.loads(path.read_text(encoding="utf-8"))["exchanges"]
    responses, rng = (exchange["response"] for exchange in exchanges), random.Random(number)

    def answer(handler):
        response = next(responses)
        body = body_of(response)
        if not body:
            return handler.whole(b"", response["status"])
        handler.begin(response["status"], [*response["headers"].items(), ("Transfer-Encoding", "chunked")])
        cuts = sorted(rng.sample(range(1, len(body)), min(20, len(body) - 1)))
        for start, end in zip([0, *cuts], [*cuts, len(body)], strict=True):
            handler.chunk(body[start:end])
        return handler.chunk(b"")

    with upstream(answer) as server, record(server.url, tmp_path) as recording:
        for exchange in exchanges:
            request, url = exchange["request"], urlsplit(exchange["request"]["url"])
            target = url.path + (f"?{url.query}" if url.query else "")
            got = send(recording.url, target, body_of(request), request["headers"], request["method"])
            assert (got.status, got.body) == (exchange["response"]["status"], body_of(exchange["response"]))
            assert (server.seen[-1].path, server.seen[-1].body) == (target, body_of(request))

    assert not recording.result.unreadable
    (run,) = saved_runs(tmp_path)
    made = [event for event in timeline(run) if isinstance(event, Call)]
    requests = [json.loads(body_of(exchange["request"]) or "{}") for exchange in exchanges]
    echoed = max((echoed_calls([r.get(key) for key in ("messages", "input", "contents")]) for r in requests), key=len)
    assert [(call.tool, call.arguments) for call in made[: len(echoed)]] == echoed
    assert [call.tool for call in made[len(echoed) :]] == NEVER_ECHOED.get(number, [])
    assert all(call.result for call in made if call.tool != "final_result")
    results = score(tmp_path / "cases", tmp_path / "runs", tools=recording.result.tools)
    assert [verdict.verdict for verdict in results.runs] == ["pass"]
