"""A server on loopback whose answers a test writes out."""

import json
import socket
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

from tests.loopback_server import LoopbackServer


@contextmanager
def serving(answer):
    """`answer(path, headers, body)` gives bytes or a JSON value, or a status with one."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            value = answer(self.path, self.headers, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            status, value = value if isinstance(value, tuple) else (200, value)
            with suppress(ConnectionError):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(value if isinstance(value, bytes) else json.dumps(value).encode())

        do_GET = do_POST = respond

        def log_message(self, *_):
            pass

    with LoopbackServer(Handler) as server:
        yield server.origin


@contextmanager
def closed_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
