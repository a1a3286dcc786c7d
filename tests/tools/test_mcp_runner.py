import json
import shlex
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from goalpath import InputError, load_tools
from goalpath.tools.toolbox import open_toolbox
from tests.builders import write
from tests.loopback_server import LoopbackServer
from tests.simulator.loopback import serving

COMMAND = [sys.executable, str(Path(__file__).with_name("shop_server.py"))]
KEY = "k3y-" + "for-the-l1brary"


@pytest.fixture(scope="module")
def library():
    """The address of a server that wants `KEY`."""
    command = [sys.executable, str(Path(__file__).with_name("library_server.py")), KEY]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def test_a_server_that_goalpath_starts_is_started_again_for_fresh_state():
    with open_toolbox(f"mcp:{shlex.join(COMMAND)}", allow_writes=True) as toolbox:
        assert {tool.name: tool.effect for tool in toolbox.tools} == {"find_order": "read", "add_order": None}
        assert toolbox.call("add_order", {"sku": "007"}) == ("Order 0 added", False)
        assert toolbox.call("find_order", {"number": 0}) == ('{"sku": "007"}', False)
        toolbox.reset()
        assert toolbox.call("find_order", {"number": 0}).is_error


def test_over_http_only_declared_reads_run_and_a_lost_server_is_a_failed_call():
    with subprocess.Popen([*COMMAND, "http"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}/mcp"
            with open_toolbox(url) as toolbox:
                assert "--allow-writes" in toolbox.call("add_order", {"sku": "held back"}).text
            with open_toolbox(url, allow_writes=True) as toolbox:
                assert toolbox.call("add_order", {"sku": "007"}).text == "Order 0 added"
                server.kill()
                server.wait()
                assert toolbox.call("find_order", {"number": 0}).is_error
        finally:
            server.kill()


def test_a_command_that_fails_is_quoted_with_its_last_words():
    with pytest.raises(InputError, match=r"no MCP server answered.*It said: no key"):
        load_tools("mcp:" + shlex.join([sys.executable, "-c", "raise SystemExit('no key')"]))


@pytest.mark.parametrize("path", ["/mcp", "/mcp/", "/sse"])
def test_embedded_text_is_part_of_the_result_and_other_items_are_named(library, path, monkeypatch):
    monkeypatch.setenv("GOALPATH_TOOLS_HEADERS", json.dumps({"X-API-Key": KEY}))
    with open_toolbox(library + path, allow_writes=True) as toolbox:
        assert toolbox.call("read_book", {}).text.split("\n") == [
            "Downloaded",
            "Chapter one",
            "a,b",
            "[resource_link book://2 Sequel]",
            "[image image/png]",
        ]
        assert toolbox.call("read_page", {}).text == "Chapter one"
        assert toolbox.call("show_key", {}).text.startswith("Used secret_")


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
def test_a_refusal_gives_its_status_and_the_variables_to_set(library, path):
    with pytest.raises(InputError, match=r"HTTP 401.*GOALPATH_TOOLS_TOKEN.*GOALPATH_TOOLS_HEADERS"):
        load_tools(library + path)


def test_credentials_do_not_follow_a_redirect_to_another_server(monkeypatch):
    class Redirect(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(307)
            self.send_header("Location", f"{other}/mcp")
            self.end_headers()

    monkeypatch.setenv("GOALPATH_TOOLS_HEADERS", json.dumps({"X-API-Key": KEY}))
    reached = []
    with (
        serving(lambda *request: reached.append(request)) as other,
        LoopbackServer(Redirect) as first,
        pytest.raises(InputError, match="HTTP 307"),
    ):
        load_tools(f"{first.origin}/mcp")
    assert not reached


def test_each_server_of_a_clients_file_gets_only_its_own_settings(library, tmp_path, monkeypatch):
    monkeypatch.setenv("LIBRARY_KEY", KEY)
    guard = "import os, runpy, sys; assert 'LIBRARY_KEY' not in os.environ; runpy.run_path(os.environ['SERVER'])"
    servers = {
        "library": {"type": "http", "url": f"{library}/mcp", "headers": {"X-API-Key": "${LIBRARY_KEY}"}},
        "shop": {"command": sys.executable, "args": ["-c", guard], "env": {"SERVER": f"${{UNSET:-{COMMAND[1]}}}"}},
        "off": {"command": "${UNSET}", "disabled": True},
    }
    with open_toolbox(write(tmp_path / ".mcp.json", {"mcpServers": servers}), allow_writes=True) as toolbox:
        assert toolbox.call("add_order", {"sku": "007"}).text == "Order 0 added"
        assert toolbox.call("read_page", {}).text == "Chapter one"


def test_the_environments_credentials_go_to_no_server_of_a_file(library, tmp_path, monkeypatch):
    monkeypatch.setenv("GOALPATH_TOOLS_HEADERS", json.dumps({"X-API-Key": KEY}))
    with pytest.raises(InputError, match=r"server 'library'.*HTTP 401.*\"headers\""):
        load_tools(write(tmp_path / "mcp.json", {"servers": {"library": {"url": f"{library}/mcp"}}}))


@pytest.mark.parametrize(
    ("entry", "said"),
    [({"command": "${UNSET}"}, "UNSET} has no value"), ({}, 'Give it a "command"'), ({"args": "x"}, "args: ")],
)
def test_a_faulty_entry_is_named(tmp_path, entry, said):
    with pytest.raises(InputError, match=f"mcp.json: server 'shop': .*{said}"):
        load_tools(write(tmp_path / "mcp.json", {"mcpServers": {"shop": entry}}))


def test_a_fetched_document_starts_no_command():
    document = {"mcpServers": {"shop": {"command": COMMAND[0], "args": COMMAND[1:]}}}
    with serving(lambda *_: document) as url, pytest.raises(InputError, match="defines no tools"):
        load_tools(f"{url}/mcp.json")


def test_an_sdk_that_cannot_be_used_is_not_called_missing(monkeypatch):
    monkeypatch.delitem(sys.modules, "goalpath.tools.mcp_runner", raising=False)
    monkeypatch.setitem(sys.modules, "mcp.client.streamable_http", None)
    with pytest.raises(InputError, match=r"MCP SDK \d.* is installed"):
        load_tools("mcp:server")
