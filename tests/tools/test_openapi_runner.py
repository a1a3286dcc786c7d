"""OpenAPI tools, against a loopback server that echoes each request."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from goalpath import InputError, load_tools
from goalpath.tools.toolbox import open_toolbox
from tests.builders import write

ID = {"name": "id", "in": "path", "schema": {"type": "string"}}
TAGS = {"name": "tag", "in": "query", "schema": {"type": "array"}}
BODY = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Order"}}}}
DOCUMENT = {
    "openapi": "3.0.3",
    "servers": [{"url": "/api"}],
    "paths": {
        "/orders/{id}": {
            "parameters": [ID],
            "get": {"operationId": "get_order", "parameters": [TAGS]},
            "put": {"operationId": "change_order", "requestBody": BODY},
        }
    },
    "components": {"schemas": {"Order": {"properties": {"id": {"type": "integer"}, "note": {"type": "string"}}}}},
}


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        seen = {"to": f"{self.command} {self.path}", "body": body, "key": self.headers.get("Authorization")}
        self.server.seen.append(seen)
        self.send_response({"gone": 404, "gone.json": 404, "moved": 302}.get(self.path.split("/")[-1], 200))
        self.send_header("Location", "/api/orders/1")
        self.end_headers()
        self.wfile.write(json.dumps(seen if self.path.startswith("/api/") else DOCUMENT).encode())

    do_PUT = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as running:
        running.seen, running.url = [], f"http://127.0.0.1:{running.server_port}"
        Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.mark.parametrize("path", ["/openapi.json", "/v3/api-docs"])
def test_a_read_is_sent_with_its_arguments_in_their_places(server, monkeypatch, path):
    monkeypatch.setenv("GOALPATH_TOOLS_TOKEN", "t")
    with open_toolbox(server.url + path) as toolbox:
        seen = json.loads(toolbox.call("get_order", {"id": "a/b ü", "tag": ["x", "y&z"]}).text)
    assert seen == {"to": "GET /api/orders/a%2Fb%20%C3%BC?tag=x&tag=y%26z", "body": "", "key": "Bearer t"}


def test_a_write_reaches_the_server_only_when_allowed(server):
    arguments = {"id": "007", "body_id": 7, "note": "hi"}
    with open_toolbox(f"{server.url}/openapi.json") as toolbox:
        assert not toolbox.can_run("change_order")
        assert "--allow-writes" in toolbox.call("change_order", arguments).text
    assert [seen["to"] for seen in server.seen] == ["GET /openapi.json"]
    with open_toolbox(f"{server.url}/openapi.json", allow_writes=True) as toolbox:
        toolbox.call("change_order", arguments)
    assert (server.seen[-1]["to"], json.loads(server.seen[-1]["body"])) == (
        "PUT /api/orders/007",
        {"id": 7, "note": "hi"},
    )


@pytest.mark.parametrize(("order", "said"), [("gone", "HTTP 404"), ("moved", "HTTP 302"), ("..", "part of the path")])
def test_a_refusal_or_redirect_is_a_failed_call(server, order, said):
    with open_toolbox(f"{server.url}/openapi.json") as toolbox:
        result = toolbox.call("get_order", {"id": order})
    assert result.is_error
    assert said in result.text


def test_a_document_that_names_no_server_defines_tools_that_cannot_run(tmp_path):
    with open_toolbox(write(tmp_path / "api.json", DOCUMENT)) as toolbox:
        assert {tool.name: tool.effect for tool in toolbox.tools} == {"get_order": "read", "change_order": "write"}
        assert not toolbox.can_run("get_order")


def test_a_document_that_is_not_there_is_named(server):
    with pytest.raises(InputError, match=r"gone\.json: cannot be fetched \(HTTP 404"):
        load_tools(f"{server.url}/gone.json")
