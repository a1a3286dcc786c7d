"""A bare upstream and a bare client, for tests that care about bytes."""

import http.client
import json
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

PATIENCE = 30
"""Seconds after which a test stops waiting for what should have happened long before."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        if self.headers.get("Transfer-Encoding"):
            sizes = iter(lambda: int(self.rfile.readline(), 16), 0)
            self.body = b"".join(self.rfile.read(size + 2)[:-2] for size in sizes) + self.rfile.readline()[:-2]
        else:
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(
            SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=self.body)
        )
        self.server.answer(self)

    do_GET = do_DELETE = do_HEAD = do_POST

    def begin(self, status=200, headers=(("Transfer-Encoding", "chunked"),)):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()

    def chunk(self, data):
        """An empty one ends the body."""
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def whole(self, body, status=200, headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(status, [*headers, ("Content-Length", len(body))])
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def upstream(answer):
    """A server that calls `answer` with the handler of each request. It has `url`, and the requests in `seen`."""
    server = _Server(("127.0.0.1", 0), _Handler)
    server.answer, server.seen, server.url = answer, [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def connect(url):
    return closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE))


def send(url, path="/chat/completions", body=None, headers=None, method="POST"):
    """The response, with its bytes as `body`."""
    with connect(url) as connection:
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers or {})
        response = connection.getresponse()
        response.body = response.read()
        return response


def completion(message):
    return {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}


def as_told(handler):
    """An upstream that gives the reply which the request's own `answer` contains, or the status that it is."""
    answer = json.loads(handler.body)["answer"]
    if isinstance(answer, int):
        handler.whole({"error": {"message": "refused"}}, answer)
    else:
        handler.whole(completion(answer))


def ask(url, messages, answer, headers=None, tools=()):
    """One exchange with `as_told`. `answer` is a list that starts with the reply, or a status."""
    listed = [{"type": "function", "function": {"name": name}} for name in tools]
    body = {"messages": messages, "answer": answer if isinstance(answer, int) else answer[0], "tools": listed}
    return send(url, body=body, headers=headers)


def turns(url, *steps, **options):
    """Play a conversation as its client would, pausing after each exchange."""
    messages = [message for step in steps for message in step]
    for place, message in enumerate(messages):
        if message["role"] == "assistant":
            yield ask(url, messages[:place], [message], **options)


def play(url, *steps, **options):
    for response in turns(url, *steps, **options):
        assert response.status == 200


def outline(messages):
    """Each message in a few words: its text, or its calls."""
    return [
        " ".join(f"{c['function']['name']}{json.loads(c['function']['arguments'])}" for c in message["tool_calls"])
        if "tool_calls" in message
        else message["content"]
        for message in messages
    ]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def saved_runs(folder):
    return [json.loads(path.read_text())["messages"] for path in sorted(folder.glob("runs*/*.json"))]
