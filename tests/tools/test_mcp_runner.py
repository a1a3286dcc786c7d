import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from goalpath import InputError, load_tools
from goalpath.tools.toolbox import open_toolbox

COMMAND = [sys.executable, str(Path(__file__).with_name("shop_server.py"))]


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
