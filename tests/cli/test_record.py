import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.builders import call, reply, user
from tests.recorder.loopback import PATIENCE, as_told, ask, outline, play, saved_runs, send, upstream


@pytest.fixture
def model():
    with upstream(as_told) as server:
        yield server.url


@contextmanager
def recorder(model, folder):
    """The command in a process of its own, and the proxy's URL."""
    command = [sys.executable, "-m", "goalpath", "record", "--upstream", model, "--port", "0", "-o", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield process, re.search(r"http://[\d.:]+", process.stdout.readline())[0]
        finally:
            process.kill()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly_with_a_summary(model, tmp_path, ending):
    with recorder(model, tmp_path) as (process, url):
        play(url, user("Pay Bob"), call("pay", {"to": "Bob"}), reply("Paid"))
        send(url, "/embeddings", {"answer": {}})
        process.send_signal(ending)
        out, err = process.communicate(timeout=PATIENCE)
    assert (process.returncode, err) == (0, "")
    assert "Recorded 2 exchanges and saved 1 case." in out
    assert "001-pay-bob.json\n  must " in out
    assert "not understood:\n  1 × POST /embeddings" in out


def test_after_kill_9_and_a_torn_line_every_finished_exchange_is_recovered(model, tmp_path):
    chats = [user("Pay") + call("pay", {"n": n}) + reply(f"Paid {n}") for n in range(12)]
    with recorder(model, tmp_path) as (process, url), ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda chat: play(url, chat), chats))
        process.kill()
    with (tmp_path / "journal.jsonl").open("ab") as journal:
        journal.write('{"format_version":1,"number":25,"sent":"é'.encode()[:-1])

    with recorder(model, tmp_path) as (process, url):
        assert sorted(map(outline, saved_runs(tmp_path))) == sorted(map(outline, chats))
        ask(url, chats[0] + user("Thanks"), reply("Bye"))
        process.kill()
        assert "line 25 is incomplete" in process.stderr.read()

    with recorder(model, tmp_path):
        chats[0] += user("Thanks") + reply("Bye")
        assert sorted(map(outline, saved_runs(tmp_path))) == sorted(map(outline, chats))


def test_a_port_in_use_is_named(cli, model, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("record", "--upstream", model, "--port", taken.getsockname()[1], "-o", tmp_path)
    assert result.exit_code == 2
    assert "Choose another with --port" in result.stderr
