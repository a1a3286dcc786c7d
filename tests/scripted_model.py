"""A scripted model: an OpenAI-compatible server on loopback, streamed and not.

    with ScriptedModel("Hello", calls(("pay", {"amount": 5})), {"verdict": True}, Status(429)) as server:
        connect("openai/scripted", api_base=server.url)

Each request takes the next reply of the script, and the last one repeats. A reply is a text, a dictionary (sent as JSON
text), `calls(...)`, a `Reply`, a `Status`, or a function from the request's body to one of these.
"""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.loopback_server import LoopbackServer

USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


@dataclass(frozen=True)
class Reply:
    content: str | None = None
    calls: tuple = ()
    """Pairs of a tool's name and its arguments. Arguments given as text are sent as they are."""
    finish_reason: str | None = None
    delay: float = 0
    """Seconds before the answer. Closing the server ends the wait."""


@dataclass(frozen=True)
class Status:
    """An HTTP error, which invites a retry at once."""

    code: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=lambda: {"Retry-After": "0"})


def calls(*pairs):
    return Reply(calls=pairs)


def schema_of(request):
    """The JSON Schema that a request holds its reply to, if any."""
    return request.get("response_format", {}).get("json_schema", {}).get("schema")


def filled(schema, pick=lambda options: options[0], text="x"):
    """A value that fits `schema` and means nothing. `pick` chooses wherever there is a choice."""
    if "const" in schema:
        return schema["const"]
    if "enum" in schema:
        return pick(schema["enum"])
    if "anyOf" in schema:
        return filled(pick(schema["anyOf"]), pick, text)
    kind = schema.get("type", "string")
    match pick(kind) if isinstance(kind, list) else kind:
        case "object":
            return {key: filled(part, pick, text) for key, part in schema.get("properties", {}).items()}
        case "array":
            return [filled(schema.get("items", {}), pick, text) for _ in range(max(1, schema.get("minItems", 1)))]
        case "integer" | "number":
            return schema.get("minimum", 1)
        case "boolean":
            return pick([True, False])
        case "null":
            return None
    return text


class ScriptedModel(LoopbackServer):
    def __init__(self, *script):
        self.requests = []
        """The bodies received, in order."""
        self.headers = []
        self._script = script
        self._lock = threading.Lock()
        self._closing = threading.Event()
        super().__init__(_Handler)
        self.url = f"{self.origin}/v1"

    def __exit__(self, *_):
        self._closing.set()
        super().__exit__()

    def answer(self, request, headers):
        with self._lock:
            number = len(self.requests)
            self.requests.append(request)
            self.headers.append(headers)
        reply = self._script[min(number, len(self._script) - 1)]
        reply = reply(request) if callable(reply) else reply
        if not isinstance(reply, Reply | Status):
            reply = Reply(_as_text(reply))
        if isinstance(reply, Reply):
            self._closing.wait(reply.delay)
        return number, reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number, reply = self.server.owner.answer(request, self.headers)
        if isinstance(reply, Status):
            self._send(reply.code, "application/json", json.dumps({"error": {"message": reply.message}}), reply.headers)
            return
        tool_calls = [
            {"id": f"call_{number}_{n}", "type": "function", "function": {"name": name, "arguments": _as_text(args)}}
            for n, (name, args) in enumerate(reply.calls)
        ]
        head = {"id": f"chatcmpl-{number}", "created": 0, "model": request.get("model", "scripted")}
        end = {"index": 0, "finish_reason": reply.finish_reason or ("tool_calls" if tool_calls else "stop")}
        if request.get("stream"):
            choices = [{"index": 0, "delta": delta} for delta in _deltas(reply.content, tool_calls)]
            chunks = [
                head | {"object": "chat.completion.chunk", "choices": [c]} for c in [*choices, end | {"delta": {}}]
            ]
            events = [*map(json.dumps, chunks), "[DONE]"]
            self._send(200, "text/event-stream", "".join(f"data: {event}\n\n" for event in events))
        else:
            message = {"role": "assistant", "content": reply.content} | (
                {"tool_calls": tool_calls} if tool_calls else {}
            )
            body = head | {"object": "chat.completion", "choices": [end | {"message": message}], "usage": USAGE}
            self._send(200, "application/json", json.dumps(body))

    def _send(self, code, content_type, text, headers=None):
        body = text.encode()
        with suppress(ConnectionError):  # the client may have stopped waiting
            self.send_response(code)
            for name, value in {"Content-Type": content_type, "Content-Length": len(body), **(headers or {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


def _pieces(text):
    return re.findall(r".{1,8}", text or "", flags=re.DOTALL)


def _deltas(content, tool_calls):
    yield {"role": "assistant"}
    yield from ({"content": piece} for piece in _pieces(content))
    for index, call in enumerate(tool_calls):
        yield {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
        for piece in _pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
