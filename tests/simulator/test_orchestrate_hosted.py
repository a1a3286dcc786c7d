"""Logins, flows, widgets and busy servers, against mocks in the shapes that IBM's clients expect."""

import json
from contextlib import contextmanager
from urllib.parse import parse_qsl

import pytest

from goalpath import InputError, record
from goalpath.recorder import polling
from goalpath.simulator.agents import orchestrate_client
from tests.builders import case_data, text
from tests.orchestrate_server import OrchestrateServer
from tests.recorder.loopback import outline, saved_runs, wait_until
from tests.simulator.loopback import serving
from tests.simulator.shop import CANCEL, STATUS, clerk
from tests.simulator.test_orchestrate_agent import AGENTS, created, step, v1

KEY = "made-up-" + "k3y"
LOGINS = {
    "/identity/token": {"grant_type": "urn:ibm:params:oauth:grant-type:apikey", "apikey": KEY},
    "/siusermgr/api/1.0/apikeys/token": {"apikey": KEY},
    "/api/2.0/apikeys/token": {"apikey": KEY},
    "/icp4d-api/v1/authorize": {"username": "ann", "api_key": KEY},
}
CALL = {"id": "1", "name": "get_order", "args": {"id": "A17"}}
DETAILS = [
    {"type": "tool_calls", "tool_calls": [CALL]},
    {"type": "tool_response", "name": "get_order", "tool_call_id": "1", "content": "shipped"},
]


@contextmanager
def token_service(monkeypatch, server, path, lifetime=3600):
    """Yields the list of requests. Each token that it issues replaces the last."""
    requests = []

    def answer(asked, headers, body):
        requests.append(asked)
        sent = dict(parse_qsl(body.decode())) if path == "/identity/token" else json.loads(body)
        if asked != path or not LOGINS[path].items() <= sent.items():
            return 400, {"message": f"unknown: {sent}"}
        server.token = f"token-{len(requests)}"
        return {"access_token" if path == "/identity/token" else "token": server.token, "expires_in": lifetime}

    with serving(answer) as url:
        variables = {
            "WO_API_KEY": KEY,
            "WO_USERNAME": "ann",
            "WO_INSTANCE": server.url,
            "AUTHORIZATION_URL": url + path,
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield requests


@pytest.mark.parametrize("path", LOGINS)
def test_a_key_is_exchanged_and_again_when_its_token_is_refused(verdict, monkeypatch, path):
    def revoking(messages):
        server.token = "revoked" if len(messages) == 1 else server.token
        return clerk(messages)

    with OrchestrateServer(revoking, name="a", token="-") as server, token_service(monkeypatch, server, path) as logins:
        assert verdict(f"orchestrate:{server.url}", CANCEL).verdict == "pass"
    assert len(logins) == 2


def test_polling_renews_a_token_before_it_expires(monkeypatch, tmp_path):
    monkeypatch.setattr(polling, "_POLL_SECONDS", 0.01)
    with (
        OrchestrateServer(clerk, token="-") as server,
        token_service(monkeypatch, server, "/identity/token", lifetime=0.05) as logins,
        record(server.url, tmp_path / "out", poll=True) as recording,
    ):
        wait_until(lambda: len(logins) > 2)
    assert not recording.result.failed


def test_a_wrong_key_is_tried_once_and_never_shown(play, monkeypatch):
    with OrchestrateServer(clerk, name="a") as server, token_service(monkeypatch, server, "/identity/token") as logins:
        monkeypatch.setenv("WO_API_KEY", "wrong")
        verdicts = play(f"orchestrate:{server.url}", {"one": STATUS}, runs=2, setup=lambda: None)
    assert len(logins) == 1
    assert all("Check WO_API_KEY" in v.reasons[0] and "wrong" not in v.reasons[0] for v in verdicts.values())


def test_the_adks_environment_is_used_only_when_asked_for(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(InputError, match="env activate"), record("adk", tmp_path / "out", poll=True):
        pass
    with OrchestrateServer(clerk, token="stored") as server:
        files = {
            ".config/orchestrate/config.yaml": "context: {active_environment: local}\n"
            f"environments:\n  local:\n    wxo_url: {server.url}\n",
            ".cache/orchestrate/credentials.yaml": "auth:\n  local:\n    wxo_mcsp_token: stored\n",
        }
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True)
            (tmp_path / name).write_text(content)
        with pytest.raises(InputError, match="answers 401"), record(server.url, tmp_path / "out", poll=True):
            pass
        with record("adk", tmp_path / "out", poll=True) as recording:
            assert recording.url == server.url


def stored(content, is_async):
    message = {"role": "assistant", "content": [{"response_type": "text", "text": content}]}
    return message | {"additional_properties": {"display_properties": {"is_async": is_async}}}


def flow_server():
    """Its thread gets the flow's answer when it is read for the third time."""
    notice = stored("A new flow has started. This chat is now dedicated to it.", True)
    thread, reads = [{"role": "user", "content": "Hi"}, notice | {"step_history": [{"step_details": DETAILS}]}], []

    def answer(path, *_):
        if path == "/v1/threads/t/messages":
            reads.append(path)
            return thread + [stored("It has shipped.", False)] * (len(reads) > 2)
        if path.endswith("stream=true"):
            return v1(*(step(**detail) for detail in DETAILS), ("message.created", {"message": notice}), ("done", {}))
        if "/runs?" in path:
            is_first = not reads and "limit=1&" in path
            return {"total": int(not is_first), "data": [{"thread_id": "t", "status": "completed"}] * ("t=0" in path)}
        return AGENTS if "/agents" in path else (404, {})

    return serving(answer), reads


FLOW = ["Hi", "get_order{'id': 'A17'}", "shipped", "It has shipped."]


def test_evaluate_waits_for_a_flow(verdict, saved, monkeypatch):
    monkeypatch.setattr(orchestrate_client, "_FLOW_POLL_SECONDS", 0.01)
    with flow_server()[0] as url:
        assert verdict(f"orchestrate:{url}", STATUS).verdict == "pass"
    assert outline(saved()["messages"])[1:] == FLOW[1:]


def test_polling_waits_for_a_flow(monkeypatch, tmp_path):
    monkeypatch.setattr(polling, "_POLL_SECONDS", 0.01)
    server, reads = flow_server()
    with server as url, record(url, tmp_path / "out", poll=True) as recording:
        wait_until(lambda: len(reads) > 2)
    assert (list(map(outline, saved_runs(tmp_path / "out"))), recording.result.failed) == ([FLOW], {})


def test_v2_addresses_the_live_agent_and_gets_its_own_objects_back(verdict, saved, monkeypatch):
    picker = {"content": [{"response_type": "date", "name": "day"}], "_meta": {"pending": 1}}
    turns, requests = iter([picker | {"step_details": DETAILS}, {"content": "Booked."}]), []

    def answer(path, headers, body):
        if not body:
            return [{"name": "live", "id": "e2"}] if path.endswith("/7/environment") else AGENTS
        requests.append((headers["X-IBM-ENVIRONMENT-ID"], json.loads(body)["messages"]))
        plain = [{"message": {"content": "Which day?"}}]
        return {"object": "thread.message.completed", "choices": plain, "data": {"message": next(turns)}}

    monkeypatch.setenv("GOALPATH_AGENT_ENVIRONMENT", "live")
    with serving(answer) as url:
        verdict(f"orchestrate:{url}", case_data(text("summarize", "Booked")) | {"user_prompts": ["Monday"]})
    assert outline(saved()["messages"])[3:] == ["Which day?", "Monday", "Booked."]
    environment, history = requests[1]
    assert environment == "e2"
    assert (history[1]["tool_calls"], history[3]) == ([CALL], {"role": "assistant"} | picker)


def test_a_form_of_a_hidden_agent_on_a_busy_server(verdict, saved, monkeypatch):
    monkeypatch.setattr("goalpath.orchestrate.instance._RETRY_SECONDS", (0, 0))
    form = {"title": "Leave", "type": "object", "properties": {"day": {"type": "string"}}}
    roleless = ("message.created", {"message": {"content": "progress"}})
    answers = iter([(429, {}), (503, {}), v1(roleless, created(response_type="forms", json_schema=form))])
    case = case_data({"type": "interaction", "name": "ask", "identifier": {"key": "title", "value": "Leave"}})
    with serving(lambda path, _, body: next(answers) if body else AGENTS * ("include_hidden=true" in path)) as url:
        assert verdict(f"orchestrate:{url}", case).verdict == "pass"
    (reply,) = saved()["messages"][1:]
    assert reply["interaction"]["input_schema"] == form


def test_a_turn_that_may_have_run_is_not_sent_again(verdict):
    turns = []
    with serving(lambda path, _, body: turns.append(body) or (500, {}) if body else AGENTS) as url:
        assert verdict(f"orchestrate:{url}", STATUS).verdict == "error"
    assert len(turns) == 1
