"""Tools behind a loopback HTTP server."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.builders import write
from tests.generator.scripts import calls_of, generated, roles
from tests.scripted_model import calls

STORY = "My username is ann. Cancel my booking."


class Bookings(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(f"{self.command} {self.path}")
        self.send_response(200 if self.path in ("/users/ann/bookings", "/bookings/BK-4") else 404)
        self.end_headers()
        left = [] if "DELETE /bookings/BK-4" in self.server.seen else [{"booking_id": "BK-4"}]
        self.wfile.write(json.dumps(left if self.command == "GET" else {}).encode())

    do_DELETE = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    def operation(name, parameter):
        return {"operationId": name, "parameters": [{"name": parameter, "in": "path", "schema": {"type": "string"}}]}

    with ThreadingHTTPServer(("127.0.0.1", 0), Bookings) as running:
        paths = {
            "/users/{username}/bookings": {"get": operation("listBookings", "username")},
            "/bookings/{bookingId}": {"delete": operation("cancelBooking", "bookingId")},
        }
        servers = [{"url": f"http://127.0.0.1:{running.server_port}"}]
        running.document = write(tmp_path / "api.json", {"openapi": "3.0.3", "servers": servers, "paths": paths})
        running.seen = []
        Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.mark.parametrize(("allow_writes", "deletions"), [(False, 0), (True, 1)])
def test_a_write_reaches_a_server_once_if_allowed_and_is_else_marked_unverified(
    server, tmp_path, allow_writes, deletions
):
    _, cases, _ = generated(
        tmp_path,
        server.document,
        STORY,
        roles(
            calls(("listBookings", {"username": "ann"})),
            calls(("cancelBooking", {"bookingId": "BK-4"})),
            "Done.",
            result="{}",
            twists={"for another": f"{STORY} Hurry."},
        ),
        allow_writes=allow_writes,
        variants=3,
    )
    assert server.seen.count("DELETE /bookings/BK-4") == deletions
    assert [case.unverified for case in cases] == [not allow_writes] * 2
    assert calls_of(cases[0]) == [("listBookings", "ann"), ("cancelBooking", "BK-4")]
    assert cases[0].goal_details[1].arg_matching is None
