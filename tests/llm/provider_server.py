"""A mock of a provider's server on loopback, for any protocol. No hosted service was contacted to write the tests
that use it: their rules and error texts follow the providers' SDKs and public bug reports.
"""

import json
from http.server import BaseHTTPRequestHandler

from tests.loopback_server import LoopbackServer


class Rejected(Exception):
    def __init__(self, message, status=400, **fields):
        self.status, self.body = status, {"error": {"message": message, **fields}}


class ProviderServer(LoopbackServer):
    """`respond(path, request)` returns the body of the response, or raises `Rejected`."""

    def __init__(self, respond):
        self.respond = respond
        self.requests = []
        self.paths = []
        super().__init__(_Handler)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server.owner
        server.paths.append(self.path)
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        try:
            status, body = 200, server.respond(self.path, server.requests[-1])
        except Rejected as error:
            status, body = error.status, error.body
        data = json.dumps(body, indent=2).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def completion(content=None, finish_reason="stop", **fields):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": content} | fields}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    return {"id": "1", "object": "chat.completion", "created": 0, "model": "mock", "choices": [choice], "usage": usage}


def call(name, arguments, **fields):
    return {"id": "call_1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}} | fields


def gemini(*parts, finish_reason="STOP"):
    content = {"content": {"role": "model", "parts": parts}} if parts else {}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    return {"candidates": [{"finishReason": finish_reason} | content], "usageMetadata": usage}


def anthropic(*blocks):
    head = {"id": "1", "type": "message", "role": "assistant", "model": "mock", "stop_reason": "end_turn"}
    return head | {"content": blocks, "usage": {"input_tokens": 10, "output_tokens": 5}}


def bedrock(*blocks):
    usage = {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15}
    return {"output": {"message": {"role": "assistant", "content": blocks}}, "stopReason": "end_turn", "usage": usage}


def responses(*items):
    head = {"id": "resp_1", "object": "response", "created_at": 0, "model": "mock", "status": "completed"}
    return head | {"output": items, "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}}
