"""A mock of watsonx Orchestrate on loopback, in the shapes that IBM's clients expect. No real server was at hand.

    with OrchestrateServer(lambda messages: call("get_time", {}, "noon") + reply("It is noon.")) as server:
        ...  # server.url has no /v1

The agent is a function from the thread's messages so far to the turn's new ones, both as OpenAI messages. If it raises,
the run fails. `hosted=True` serves threads and v2 only under the hosted service's paths.
"""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from tests.loopback_server import LoopbackServer

AGENT_ID = "7f3c2a90-agent"


class OrchestrateServer(LoopbackServer):
    def __init__(self, agent, *, name="hr_agent", token=None, hosted=False):
        self.agent, self.name, self.token, self.hosted = agent, name, token, hosted
        self.threads = {}
        """By id, the messages as OpenAI messages."""
        self.runs = []
        self.requests = []
        """(method, path, body) of each request."""
        self._lock = threading.Lock()
        super().__init__(_Handler)
        self.url = self.origin

    def chat(self, text, thread_id=None):
        """One turn, as from the server's own chat page. Gives the run and the turn's messages."""
        with self._lock:
            thread_id = thread_id or f"thread-{len(self.threads) + 1}"
            thread = self.threads.setdefault(thread_id, [])
            run = {"id": f"run-{len(self.runs) + 1}", "thread_id": thread_id, "status": "running", "completed_at": None}
            self.runs.append(run)
        thread.append({"role": "user", "content": text})
        try:
            turn, outcome = list(self.agent(list(thread))), {"status": "completed"}
        except Exception as error:
            turn, outcome = [], {"status": "failed", "last_error": str(error)}
        thread += turn
        run |= outcome | {"completed_at": "2025-01-05T09:30:00Z"}
        return run, turn


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mock, path, query = self._begin(None)
        threads = "/v1/orchestrate/threads" if mock.hosted else "/v1/threads"
        if path is None:
            return None
        if path == "/v1/orchestrate/agents":
            return self._json([{"id": AGENT_ID, "name": mock.name, "tools": [], "collaborators": []}])
        if path == "/v1/orchestrate/runs":
            start = int(query.get("offset", 0))
            return self._json({"total": len(mock.runs), "data": mock.runs[start : start + int(query.get("limit", 10))]})
        if runs := [run for run in mock.runs if path == f"/v1/orchestrate/runs/{run['id']}"]:
            return self._json(runs[0])
        if (match := re.fullmatch(f"{threads}/([^/]+)(/messages)?", path)) and match[1] in mock.threads:
            return self._json(list(_stored(mock.threads[match[1]])) if match[2] else {"agent_id": AGENT_ID})
        return self._json({"detail": "Not Found"}, 404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        mock, path, query = self._begin(body)
        if path is None:
            return None
        if path == "/v1/orchestrate/runs" and body.get("agent_id") == AGENT_ID:
            run, turn = mock.chat(body["message"]["content"], body.get("thread_id"))
            if query.get("stream") != "true":
                return self._json({"thread_id": run["thread_id"], "run_id": run["id"]})
            return self._send(200, "application/x-ndjson", "".join(f"{json.dumps(e)}\n" for e in _v1(run, turn)))
        if path == f"{'/v2/orchestrate' if mock.hosted else '/v2'}/{AGENT_ID}/chat/completions":
            thread_id = body.get("thread_id") or self.headers.get("X-IBM-THREAD-ID")
            frames = _v2(*mock.chat(body["messages"][-1]["content"], thread_id))
            return self._send(200, "text/event-stream", "".join(f"data: {json.dumps(f)}\n\n" for f in frames))
        return self._json({"detail": "Not Found"}, 404)

    def _begin(self, body):
        """The mock, the path without /api, and the query. The path is None if the request has been refused."""
        mock, url = self.server.owner, urlsplit(self.path)
        mock.requests.append((self.command, url.path, body))
        if mock.token and self.headers.get("Authorization") != f"Bearer {mock.token}":
            self._json({"detail": "Unauthorized"}, 401)
            return mock, None, None
        return mock, url.path.removeprefix("/api"), dict(parse_qsl(url.query))

    def _json(self, value, status=200):
        self._send(status, "application/json", json.dumps(value))

    def _send(self, status, content_type, text):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _steps(turn):
    """Each message as the details of a step, or as the text of a reply."""
    names = {}
    for message in turn:
        if message["role"] == "tool":
            call_id = message["tool_call_id"]
            detail = {"type": "tool_response", "name": names.get(call_id), "tool_call_id": call_id}
            yield [detail | {"content": message["content"]}]
        elif made := message.get("tool_calls"):
            names |= {call["id"]: call["function"]["name"] for call in made}
            calls = [
                {"id": c["id"], "name": names[c["id"]], "args": json.loads(c["function"]["arguments"])} for c in made
            ]
            yield [{"type": "tool_calls", "tool_calls": calls}]
        else:
            yield message["content"]


def _message(role, text):
    return {"role": role, "content": [{"response_type": "text", "text": text}]}


def _v1(run, turn):
    def event(name, **data):
        return {"id": run["id"], "event": name, "data": {"thread_id": run["thread_id"], "run_id": run["id"], **data}}

    yield event("run.started")
    for step in _steps(turn):
        if isinstance(step, str):
            yield from (event("message.delta", delta=_message("assistant", part)) for part in (step[:5], step[5:]))
            yield event("message.created", message=_message("assistant", step))
        else:
            yield event("run.step.delta", delta={"role": "assistant", "step_details": step})
    yield event("run.failed", error=run["last_error"]) if "last_error" in run else event("run.completed")
    yield event("done")


def _v2(run, turn):
    def frame(kind, **choice):
        return {"object": kind, "thread_id": run["thread_id"], "choices": [choice]}

    for step in _steps(turn):
        if isinstance(step, str):
            yield from (frame("thread.message.delta", delta={"content": part}) for part in (step[:5], step[5:]))
            yield frame("thread.message.completed", message={"role": "assistant", "content": step})
        else:
            yield frame("thread.run.step.delta", delta={"role": "assistant", "step_details": step})
    if "last_error" in run:
        yield {"object": "error", "thread_id": run["thread_id"], "error": {"message": run["last_error"]}}


def _stored(thread):
    starts = [place for place, message in enumerate(thread) if message["role"] == "user"]
    for start, end in zip(starts, [*starts[1:], len(thread)], strict=True):
        yield _message("user", thread[start]["content"])
        history = []
        for step in _steps(thread[start + 1 : end]):
            if isinstance(step, str):
                yield _message("assistant", step) | {"step_history": history}
                history = []
            else:
                history.append({"role": "assistant", "step_details": step})
