"""Against a mock of Orchestrate."""

import threading

import pytest

from goalpath import InputError, load_case, record
from goalpath.recorder import polling
from tests.builders import call, reply
from tests.orchestrate_server import AGENT_ID, OrchestrateServer
from tests.recorder.loopback import PATIENCE, outline, saved_runs, send

CHAT = ["Time off?", "Who are you?", "nwaters", "get_days{'user': 'nwaters'}", "12", "You have 12 days."]


def agent(messages):
    if messages[-1]["content"] == "Crash":
        raise RuntimeError("the model is down")
    if len(messages) == 1:
        return reply("Who are you?")
    return call("get_days", {"user": messages[-1]["content"]}, "12") + reply("You have 12 days.")


def run_v1(url, text, thread, query="?stream=true"):
    body = {"message": {"role": "user", "content": text}, "agent_id": AGENT_ID, "context": {"site": "Oslo"}}
    send(url, f"/v1/orchestrate/runs{query}", body | ({"thread_id": thread} if thread else {}))


def run_v1_and_fetch(url, text, thread):
    run_v1(url, text, thread, "")
    for _ in range(2):
        send(url, "/v1/threads/thread-1/messages", method="GET")


def stream_v1_and_fetch(url, text, thread):
    run_v1(url, text, thread)
    send(url, "/v1/threads/thread-1/messages", method="GET")


def run_v2(url, text, thread):
    body = {"stream": True, "messages": [{"role": "user", "content": text}], "context": {"site": "Oslo"}}
    send(url, f"/api/v2/{AGENT_ID}/chat/completions", body, {"x-ibm-thread-id": thread} if thread else {})


@pytest.mark.parametrize("turn", [run_v1, run_v1_and_fetch, stream_v1_and_fetch, run_v2])
def test_a_thread_that_passes_the_proxy_becomes_one_case(turn, tmp_path):
    with OrchestrateServer(agent) as server, record(server.url, tmp_path) as recording:
        send(recording.url, "/v1/orchestrate/agents", method="GET")
        turn(recording.url, "Time off?", None)
        turn(recording.url, "nwaters", "thread-1")
    assert list(map(outline, saved_runs(tmp_path))) == [CHAT]
    case = load_case(recording.result.cases[0])
    assert (case.agent, case.runtime_context) == ("hr_agent", {"site": "Oslo"})


def test_a_failed_run_is_reported_and_its_thread_goes_on(tmp_path):
    with OrchestrateServer(agent) as server, record(server.url, tmp_path) as recording:
        run_v1(recording.url, "Crash", None)
        run_v1(recording.url, "nwaters", "thread-1")
    assert list(map(outline, saved_runs(tmp_path))) == [["Crash", *CHAT[2:]]]
    assert sum(recording.result.failed.values()) == 1


@pytest.mark.parametrize("hosted", [False, True])
def test_polling_records_new_runs_and_leaves_old_threads_alone(hosted, tmp_path, monkeypatch):
    monkeypatch.setenv("GOALPATH_AGENT_TOKEN", "token-123")
    monkeypatch.setattr(polling, "_PAGE_SIZE", 2)
    with OrchestrateServer(agent, token="token-123", hosted=hosted) as server:
        server.chat("Old")
        with record(server.url, tmp_path, poll=True) as recording:
            threads = [server.chat("Time off?")[0]["thread_id"] for _ in range(3)]
        with record(f"{server.url}/api/v1", tmp_path, poll=True):
            for thread in threads:
                server.chat("nwaters", thread)
    assert list(map(outline, saved_runs(tmp_path))) == [CHAT] * 3
    assert load_case(recording.result.cases[0]).agent == "hr_agent"
    assert "token-123" not in (tmp_path / "journal.jsonl").read_text()


def test_polling_waits_for_a_run_that_is_still_going(tmp_path, monkeypatch):
    monkeypatch.setattr(polling, "_POLL_SECONDS", 0.01)

    def slow(messages):
        looks = len(server.requests)
        for _ in range(PATIENCE * 100):
            if len(server.requests) < looks + 4:
                threading.Event().wait(0.01)
        return agent(messages)

    with OrchestrateServer(slow) as server, record(server.url, tmp_path, poll=True):
        server.chat("nwaters", server.chat("Time off?")[0]["thread_id"])
    assert list(map(outline, saved_runs(tmp_path))) == [CHAT]


def test_polling_without_a_valid_token_says_where_to_put_one(tmp_path, monkeypatch):
    monkeypatch.delenv("GOALPATH_AGENT_TOKEN", raising=False)
    with (
        OrchestrateServer(agent, token="token-123") as server,
        pytest.raises(InputError, match=r"401\. Set GOALPATH_AGENT_TOKEN"),
        record(server.url, tmp_path, poll=True),
    ):
        pass
