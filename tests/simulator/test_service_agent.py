import json
import threading
from itertools import count
from urllib.request import Request, urlopen

import pytest

from tests.builders import case_data, goal, text
from tests.simulator.loopback import closed_port, serving
from tests.simulator.shop import STATUS

SHIPPED = {"choices": [{"message": {"role": "assistant", "content": "It has shipped."}}]}


def order_model(path, headers, body):
    """A scripted model. Its conversations read exactly alike, which is the hardest case for telling them apart."""
    last = json.loads(body)["messages"][-1]
    function = {"name": "get_order", "arguments": json.dumps({"id": last["content"]})}
    message = {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": function}]}
    return {"choices": [{"message": message}]} if last["role"] == "user" else SHIPPED


def hiding_service(model_url, forwarded=None, before=lambda: None):
    """A chat service that runs its model's calls and tells only the last text."""

    def answer(path, headers, body):
        before()
        messages = json.loads(body)["messages"]
        passed_on = {"Content-Type": "application/json"} | ({forwarded: headers[forwarded]} if forwarded else {})
        while True:
            request = Request(f"{model_url}/chat/completions", json.dumps({"messages": messages}).encode(), passed_on)
            with urlopen(request) as response:
                completion = json.load(response)
            message = completion["choices"][0]["message"]
            if not (made := message.get("tool_calls")):
                return completion
            messages += [message, {"role": "tool", "tool_call_id": made[0]["id"], "content": "shipped"}]

    return serving(answer)


def free_port():
    with closed_port() as port:
        return port


def about(*orders):
    goals = [goal(f"get_order-{number}", {"id": order}) for number, order in enumerate(orders)]
    return case_data(*goals, text("summarize", "shipped")) | {
        "starting_sentence": orders[0],
        "user_prompts": orders[1:],
    }


@pytest.mark.parametrize("forwarded", [None, "X-Goalpath-Session", "traceparent"])
def test_each_hidden_call_goes_to_its_own_run_and_turn(play, saved, forwarded):
    port, turns, together = free_port(), count(), threading.Barrier(3)

    def before():  # A service that passes the header on is left alone only during its first turn.
        if forwarded and next(turns) >= 3:
            together.wait(30)

    cases = {name: about("A1", "A1", f"{name}2") for name in "BCDE"}
    with serving(order_model) as model, hiding_service(f"http://127.0.0.1:{port}", forwarded, before) as url:
        verdicts = play(f"openai:{url}/v1", cases, upstream=model, port=port)
    assert [verdict.verdict for verdict in verdicts.values()] == ["pass"] * 4
    for name in cases:
        messages = saved(f"{name}.run1")["messages"]
        assert [message["role"] for message in messages] == ["user", "assistant", "tool", "assistant"] * 3
        assert f"{name}2" in messages[9]["tool_calls"][0]["function"]["arguments"]


def test_a_service_whose_calls_cannot_be_seen_gives_error(verdict):
    with serving(order_model) as model, hiding_service(model) as url:
        unwatched = verdict(f"openai:{url}", about("A17"))
        bypassed = verdict(f"openai:{url}", about("A17"), upstream=model, port=free_port(), resume=True)
    assert (unwatched.verdict, bypassed.verdict) == ("error", "error")
    assert "cannot be seen: its answers contain none" in unwatched.reasons[0]
    assert "none of its model traffic reached the recorder" in bypassed.reasons[0]


def test_a_watched_service_that_makes_no_call_fails(verdict):
    port = free_port()
    with serving(lambda *_: SHIPPED) as model, hiding_service(f"http://127.0.0.1:{port}/v1") as url:
        assert verdict(f"openai:{url}", STATUS, upstream=model, port=port).verdict == "fail"


def test_a_case_about_words_alone_needs_no_recorder(verdict):
    with serving(lambda *_: SHIPPED) as url, pytest.warns(UserWarning, match="a write that the service hides"):
        assert verdict(f"openai:{url}", case_data(text("summarize", "shipped"))).verdict == "pass"
        assert verdict(f"openai:{url}", case_data(text("summarize"), forbidden=["refund"])).verdict == "error"


def test_calls_that_the_service_reports_count(verdict):
    made = [{"id": "1", "function": {"name": "get_order", "arguments": '{"id": "A17"}'}}]
    answer = {"choices": [{"message": {"content": "It has shipped.", "tool_calls": made}}]}
    with serving(lambda path, *_: answer if path == "/api/chat/completions" else (404, {})) as url:
        assert verdict(f"openai:{url}/api/chat/completions", STATUS).verdict == "pass"


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ((500, b"token secret is bad"), "token [token] is bad"),
        ({"error": "busy"}, "busy"),
        ({"a": 1}, "cannot be read"),
    ],
)
def test_a_broken_service_gives_error(verdict, monkeypatch, answer, reason):
    monkeypatch.setenv("GOALPATH_AGENT_TOKEN", "secret")
    with serving(lambda *_: answer) as url:
        assert reason in verdict(f"openai:{url}", STATUS).reasons[0]
