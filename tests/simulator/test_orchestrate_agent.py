import json
from pathlib import Path

import pytest

from goalpath import InputError
from tests.builders import call, case_data, goal, text
from tests.orchestrate_server import OrchestrateServer
from tests.simulator.loopback import closed_port, serving
from tests.simulator.shop import CANCEL, STATUS, clerk, user_texts

AGENTS = [{"id": "7", "name": "a"}]
UPLOAD = case_data(goal("read_card"), text("summarize", "Ada")) | {
    "file_upload": {"file_path": "card.jpg", "file_id": "001", "content_type": "image/jpeg"}
}


def v1(*events):
    return "".join(
        f"{json.dumps({'event': name, 'data': data | {'thread_id': 't'}})}\n" for name, data in events
    ).encode()


def step(**detail):
    return "run.step.delta", {"delta": {"step_details": [detail]}}


def created(**item):
    return "message.created", {"message": {"role": "assistant", "content": [item]}}


@pytest.mark.parametrize(("ending", "route"), [("", "/runs"), ("/api/v1/", "/runs"), ("/v2", "/chat/completions")])
def test_both_apis_get_the_token_the_context_and_one_thread_for_each_trial(play, monkeypatch, ending, route):
    monkeypatch.setenv("GOALPATH_AGENT_TOKEN", "secret")
    case = CANCEL | {"runtime_context": {"customer": 7}}
    with OrchestrateServer(clerk, name="a", token="secret") as server:
        verdicts = play(f"orchestrate:{server.url}{ending}", {"one": case}, runs=2, setup=lambda: None)
    assert [verdict.verdict for verdict in verdicts.values()] == ["pass", "pass"]
    assert [len(thread) for thread in server.threads.values()] == [6, 6]
    posts = [(path, body) for method, path, body in server.requests if method == "POST"]
    assert all(path.endswith(route) and body["context"] == {"customer": 7} for path, body in posts)


def test_a_hosted_server_without_v1_runs_may_tell_its_steps_only_at_the_end(verdict):
    details = [
        {"type": "tool_calls", "tool_calls": [{"id": "1", "name": "get_order", "args": {"id": "A17"}}]},
        {"type": "tool_response", "tool_call_id": "1", "content": "shipped"},
    ]
    message = {"step_details": details, "content": [{"response_type": "text", "text": "Shipped."}]}
    frames = [
        {"object": "thread.message.delta", "choices": [{"delta": {"content": "Shipped."}}]},
        {"object": "thread.message.completed", "data": {"message": message}},
    ]
    routes = {
        "/instances/i/v1/orchestrate/agents": AGENTS,
        "/instances/i/v2/orchestrate/7/chat/completions": "".join(
            f"data: {json.dumps(f)}\n\n" for f in frames
        ).encode(),
    }
    with serving(lambda path, *_: routes.get(path, (404, {}))) as url:
        outcome = verdict(f"orchestrate:{url}/instances/i", STATUS)
    assert (outcome.verdict, outcome.metrics.total_steps) == ("pass", 4)


def test_the_file_is_uploaded_when_a_tool_waits_for_it(verdict, saved):
    uploads = []

    def answer(path, headers, body):
        if path.endswith("/agents"):
            return AGENTS
        if path.endswith("/upload-to-s3"):
            uploads.append(body)
            return [{"url": "s3://bucket/card"}]
        if not uploads:
            return v1(step(type="tool_call", name="read_card", args={}, tool_call_id="1"), ("done", {}))
        return v1(step(type="tool_response", content="Ada", tool_call_id="1"), created(text="Hello, Ada."))

    Path("cases").mkdir()
    Path("cases/card.jpg").write_bytes(b"\xff\xd8 a picture")
    with serving(answer) as url:
        assert verdict(f"orchestrate:{url}", UPLOAD).verdict == "pass"
    assert user_texts(saved()) == ["Hi", "s3://bucket/card"]
    assert all(part in uploads[0] for part in (b"\xff\xd8 a picture", b'filename="card.jpg"', b"image/jpeg", b"001"))


def test_a_file_that_cannot_be_sent_is_refused_before_any_run(verdict):
    with OrchestrateServer(clerk) as server, pytest.raises(InputError, match=r"'card\.jpg' is neither"):
        verdict(f"orchestrate:{server.url}", UPLOAD)
    with pytest.raises(InputError, match="only orchestrate:URL"):
        verdict(clerk, UPLOAD)


def test_a_widget_meets_an_interaction_goal(verdict):
    widget = created(
        response_type="option", options=[{"value": "A17"}], _meta={"com.ibm.orchestrate/widget": {"title": "Orders"}}
    )
    case = case_data({"type": "interaction", "name": "pick", "identifier": {"key": "title", "value": "Orders"}})
    with serving(lambda path, *_: AGENTS if path.endswith("/agents") else v1(widget)) as url:
        assert verdict(f"orchestrate:{url}", case).verdict == "pass"


@pytest.mark.parametrize(
    ("server", "reason"),
    [
        ({"agent": lambda _: 1 / 0, "name": "a"}, "failed on the server: division by zero"),
        ({"agent": clerk, "name": "a", "token": "secret"}, "GOALPATH_AGENT_TOKEN"),
        ({"agent": lambda _: call("x"), "name": "b"}, "no agent named 'a'"),
    ],
)
def test_a_server_that_refuses_gives_error(verdict, server, reason):
    with OrchestrateServer(**server) as running:
        outcome = verdict(f"orchestrate:{running.url}", STATUS)
    assert outcome.verdict == "error"
    assert reason in outcome.reasons[0]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (v1(step(type="tool_call", name="get_order", args={"id": "A17"})), "ended before"),
        (b"<html>Sign in</html>", "ended before"),
        (v1(("message.created", {})), "cannot be read"),
    ],
)
def test_a_cut_or_foreign_answer_gives_error(verdict, body, reason):
    with serving(lambda path, *_: AGENTS if path.endswith("/agents") else body) as url:
        assert reason in verdict(f"orchestrate:{url}", STATUS).reasons[0]


def test_an_unreachable_server_gives_error_without_its_password(verdict):
    with closed_port() as port:
        outcome = verdict(f"orchestrate:http://me:hunter2@127.0.0.1:{port}", STATUS)
    assert outcome.verdict == "error"
    assert f"agent at http://127.0.0.1:{port}" in outcome.reasons[0]
    assert "hunter2" not in outcome.reasons[0]
