import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pexpect
import pyte
import pytest

import goalpath
from tests.orchestrate_server import OrchestrateServer
from tests.scripted_model import ScriptedModel, calls
from tests.simulator.shop import clerk

BOT = f"""
import os, sys, time
sys.path.append({str(Path(__file__).parents[2])!r})
from tests.simulator.shop import call, clerk, reply
def agent(messages):
    match messages[-1]["content"]:
        case "crash":
            raise ValueError("out of cheese")
        case "hang":
            print("waiting")
            time.sleep(600)
        case "paint":
            yield from reply("\\x1b[2J[red]text")
        case "silence":
            pass
        case _:
            for message in clerk(messages):
                yield message
                while "tool_calls" in message and os.path.exists("hold"):
                    time.sleep(0.01)
"""
CHAT = ["chat", "--agent", "python:bot.py:agent", "-o", "out"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text(BOT)


class Terminal:
    def __init__(self, child):
        self.child, self._screen = child, pyte.Screen(160, 40)
        self._screen.write_process_input = child.send
        self._stream = pyte.Stream(self._screen)

    @property
    def lines(self):
        return [line.rstrip() for line in self._screen.display if line.strip()]

    def until(self, seen):
        while not seen(self.lines):
            self._stream.feed(self.child.read_nonblocking(4096, timeout=120))

    def type(self, keys):
        self.until(lambda lines: lines[-1:] == ["you>"])
        self.child.send(keys)
        self.until(lambda lines: lines[-1:] != ["you>"] or keys.strip() in "".join(lines))


def names(folder):
    return sorted(path.stem for path in Path("out", folder).iterdir())


def test_a_chat_in_a_terminal_shows_calls_live_and_becomes_a_case(cli, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    Path("hold").touch()
    with pexpect.spawn(sys.executable, ["-m", "goalpath", *CHAT], encoding="utf-8", dimensions=(40, 160)) as child:
        terminal = Terminal(child)
        terminal.type("Cancel my order\r")
        terminal.type("hang\r")
        terminal.until(lambda lines: "waiting" in lines)
        child.sendintr()
        terminal.type("It is A17\r")
        terminal.until(lambda lines: lines[-1] == '  → cancel_order(id="A17")')
        Path("hold").unlink()
        terminal.until(lambda lines: lines[-1] == "you>")
        assert terminal.lines[-4:-1] == [
            '  → cancel_order(id="A17")',
            "  ← ok",
            "agent> It is cancelled. Anything else?",
        ]
        assert goalpath.load_case("out/cases/cancel-my-order.json").user_prompts == ("It is A17",)
        terminal.type("/new\r")
        terminal.type("paint\r")
        terminal.until(lambda lines: r"agent> \x1b[2J[red]text" in lines and lines[-1] == "you>")
        assert "out/cases/cancel-my-order.json" in terminal.lines
        assert any("must" in line and "cancel_order" in line for line in terminal.lines)
        child.sendeof()
        child.expect(pexpect.EOF, timeout=120)
    assert child.exitstatus == 0
    assert names("cases") == ["cancel-my-order", "paint"]
    assert cli("score", "out/cases", "out/runs").exit_code == 0
    assert cli("evaluate", "-p", "out/cases", "--agent", "python:bot.py:agent", "-o", "results").exit_code == 0


def test_a_crashed_turn_is_reported_and_the_chat_goes_on(cli):
    result = cli(*CHAT, "--name", "status", input="crash\nWhere is A17?\n")
    assert result.exit_code == 2
    assert "out of cheese" in result.stderr
    assert goalpath.load_case("out/cases/status.json").starting_sentence == "Where is A17?"


def test_a_conversation_that_gives_no_case_is_kept_apart(cli):
    assert cli(*CHAT, input="silence\n").exit_code == 2
    assert [path.as_posix() for path in Path("out").rglob("*.json")] == ["out/unfinished/silence.json"]
    assert "Nothing to save" in cli(*CHAT, input="").stdout


def test_a_folder_that_cannot_be_written_shows_at_the_first_turn(cli):
    Path("out").touch()
    result = cli(*CHAT, input="Cancel it\nA17\n")
    assert result.exit_code == 2
    assert "cannot be written" in result.stderr
    assert "A17" not in result.stdout


def test_neither_an_earlier_case_nor_an_edit_is_written_over():
    def prompts():
        yield "Cancel it"
        Path("out/cases/a-2.json").write_text("edited")
        yield "A17"

    goalpath.chat(["Where is A17?"], agent=clerk, output_dir="out", name="a")
    assert goalpath.chat(prompts(), agent=clerk, output_dir="out", name="a").name == "a-3"
    assert goalpath.load_case("out/cases/a.json").starting_sentence == "Where is A17?"
    assert Path("out/cases/a-2.json").read_text() == "edited"


@pytest.mark.parametrize("change", [lambda path: path.write_text("scrubbed"), Path.unlink])
def test_a_later_turn_does_not_undo_a_change_to_the_run(change):
    after_change = {}

    def read_files():
        return {path: path.read_text() for path in Path("out").rglob("*.json")}

    def prompts():
        yield "Cancel it"
        change(Path("out/runs/a.json"))
        after_change.update(read_files())
        yield "A17"

    with pytest.raises(goalpath.InputError, match="would undo that"):
        goalpath.chat(prompts(), agent=clerk, output_dir="out", name="a")
    assert read_files() == after_change


def test_chats_that_open_alike_at_the_same_time_each_get_their_own_files():
    together = threading.Barrier(6)

    def agent(messages):
        together.wait(30)
        return clerk(messages)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: goalpath.chat(["Where is A17?"], agent=agent, output_dir="out"), range(6)))
    assert len(names("cases")) == len(names("runs")) == 6


def test_a_chat_with_orchestrate_shows_each_call_once_and_names_the_agent(cli):
    with OrchestrateServer(clerk) as server:
        result = cli("chat", "--agent", f"orchestrate:{server.url}", "-o", "out", input="Where is A17?\n")
    assert result.stdout.splitlines()[1:4] == ['  → get_order(id="A17")', "  ← shipped", "agent> It has shipped."]
    assert json.loads(Path("out/cases/where-is-a17.json").read_text())["agent"] == "hr_agent"


def test_a_model_chats_with_a_tools_file(cli):
    Path("tools.py").write_text('def get_order(id: str):\n    """Look an order up."""\n    raise KeyError(id)')
    with ScriptedModel(calls(("get_order", {"id": "A17"})), "I cannot find it.") as model:
        agent = ["--agent", "model:openai/scripted", "--api-base", model.url, "--tools", "tools.py"]
        result = cli("chat", *agent, "-o", "out", input="Where is A17?\n")
    assert result.stdout.splitlines()[2:4] == ["  ✗ Error: KeyError: 'A17'", "agent> I cannot find it."]
    assert names("cases") == ["where-is-a17"]
