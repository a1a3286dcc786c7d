import json
import signal
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest

from tests.builders import write
from tests.scripted_model import ScriptedModel
from tests.simulator.shop import CANCEL, STATUS

ROOT = Path(__file__).parents[2]
BOT = f"""
import os, sys, threading
from concurrent.futures import ThreadPoolExecutor
sys.path.append({str(ROOT)!r})
from tests.simulator.shop import clerk
print("loading")
def agent(messages):
    print("thinking")
    with open("turns.log", "a") as log:
        log.write(messages[-1]["content"] + "\\n")
    if messages[-1]["content"] == os.environ.get("HANG_ON"):
        os.system("echo hanging")
        ThreadPoolExecutor().submit(threading.Event().wait).result()
    return clerk(messages)
"""
EVALUATE = ["evaluate", "-p", "cases", "--agent", "python:bot.py:agent", "-o", "out"]
WRONG = STATUS | {"starting_sentence": "Where is B2?", "user_prompts": []}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text(BOT)
    write(Path("cases/cancel.json"), CANCEL)
    write(Path("cases/status.json"), STATUS | {"tags": ["reads"]})


def test_the_runs_and_reports_are_written_and_score_agrees(cli):
    write(Path("cases/wrong.json"), WRONG)
    result = cli(*EVALUATE, "--runs", "2", "--json")
    document = json.loads(result.stdout)
    assert result.exit_code == 1
    assert document["summary"]["pass_hat_k"] == pytest.approx({"1": 2 / 3, "2": 2 / 3})
    assert all(words in result.stderr for words in ("thinking", "without --setup", "Runs: 6 of 6"))
    assert all(
        Path("out", name).exists() for name in ("results.json", "summary_metrics.csv", "junit.xml", "report.html")
    )
    assert json.loads(cli("score", "cases", "out/runs", "--json").stdout) == document


def test_the_least_pass_rate_sets_the_exit_status_and_an_unreadable_case_outranks_it(cli):
    write(Path("cases/wrong.json"), WRONG)
    result = cli(*EVALUATE, "--min-pass-rate", "0.6")
    assert result.exit_code == 0
    assert 'id = "B2", expected "A17"' in result.stdout
    assert "Response time per turn" in result.stdout
    assert cli(*EVALUATE, "--min-pass-rate", "0.7").exit_code == 1
    Path("cases/wrong.json").write_text("{")
    result = cli(*EVALUATE, "--min-pass-rate", "0")
    assert result.exit_code == 2
    assert "2 passed" in result.stdout


@pytest.mark.parametrize(
    ("ruling", "verdict"), [("hmm", "error"), ({"reason": "Yes, I checked: it is wrong", "verdict": "fail"}, "fail")]
)
def test_only_the_judges_verdict_field_counts(cli, ruling, verdict):
    with ScriptedModel(ruling) as judge:
        result = cli(*EVALUATE, "--tag", "reads", "--judge", "openai/scripted", "--api-base", judge.url, "--json")
    assert [run["verdict"] for run in json.loads(result.stdout)["runs"]] == [verdict]


def test_settings_come_from_the_project_and_flags_outrank_them(cli, monkeypatch, tmp_path):
    Path("pyproject.toml").write_text(
        '[tool.goalpath]\ntest-paths = "cases"\nagent = "python:bot.py:agent"\noutput_dir = "out"\n'
        'runs = 3\ntag = "reads"\n'
    )
    Path("deep").mkdir()
    monkeypatch.chdir("deep")
    assert "3 passed" in cli("evaluate").stdout
    assert "2 passed" in cli("evaluate", "--runs", "2").stdout
    assert (tmp_path / "out/results.json").exists()
    assert "Missing option" in cli("evaluate", "--no-settings").stderr


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('user-modle = "x"', "Did you mean 'user-model'"),
        ("runs = 0", "runs: Input should be greater"),
        ("runs =", "line 2"),
    ],
)
def test_a_wrong_setting_is_named(cli, table, message):
    Path("pyproject.toml").write_text(f"[tool.goalpath]\n{table}\n")
    result = cli(*EVALUATE)
    assert result.exit_code == 2
    assert "pyproject.toml" in result.stderr
    assert message in result.stderr
    assert cli("evaluate", "--help").exit_code == 0


def test_a_killed_evaluation_resumes_where_it_was(cli, monkeypatch):
    monkeypatch.setenv("HANG_ON", "It is A17")
    with pexpect.spawn(sys.executable, ["-m", "goalpath", *EVALUATE], timeout=120) as terminal:
        terminal.expect("hanging")
        terminal.expect("1/2")
        terminal.kill(signal.SIGKILL)
    monkeypatch.delenv("HANG_ON")
    result = cli(*EVALUATE, "--resume")
    assert result.exit_code == 0
    assert "Resuming with 1 of 2" in result.stderr
    assert Path("turns.log").read_text().count("Where is A17?") == 1
    assert "reused" in result.stdout
    assert "reused" in Path("out/junit.xml").read_text().lower()


INTERRUPTING_CLERK = """
import signal, threading
from tests.simulator import shop
def clerk(messages):
    if "Cancel" in messages[0]["content"]:
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        threading.Event().wait(5)
    return shop.clerk(messages)
"""


@pytest.mark.parametrize("flags", [[], ["--restart"]])
def test_an_interruption_says_how_to_resume_and_nothing_is_reused_unasked(cli, flags):
    Path("words.py").write_text(INTERRUPTING_CLERK)
    Path("bot.py").write_text(BOT.replace("from tests.simulator.shop import", "from words import"))
    interrupted = cli(*EVALUATE)
    Path("words.py").write_text("clerk = lambda messages: 'No.'")
    assert json.loads(cli(*EVALUATE, *flags, "--json").stdout)["summary"]["pass"] == 0
    assert interrupted.exit_code == 130
    assert "--resume" in interrupted.stderr


def assert_no_green_reports():
    assert 'errors="0"' not in Path("out/junit.xml").read_text()
    assert not Path("out/results.json").exists() or json.loads(Path("out/results.json").read_text())["summary"]["error"]


EXITING_TASK = """
import asyncio, sys
async def leave(): sys.exit(0)
async def agent(messages): await asyncio.create_task(leave())
"""


@pytest.mark.parametrize(
    ("code", "flags"),
    [
        ("import sys; sys.exit(0)", []),
        ("import sys\ndef __getattr__(name):\n    raise SystemExit(0) if name == 'agent' else AttributeError", []),
        ("import sys\ndef agent(messages): sys.exit(0)", []),
        (EXITING_TASK, []),
        (BOT + "def reset(): sys.exit(0)", ["--setup", "bot.py:reset"]),
        (BOT, ["--tag", "absent"]),
        (BOT, ["--env-file", "absent"]),
        (BOT, ["--runs", "0"]),
        (BOT, ["--rnus", "2"]),
    ],
    ids=["import", "attribute", "turn", "task", "setup", "tag", "env-file", "value", "option"],
)
def test_an_evaluation_that_goes_wrong_leaves_no_green_report(cli, code, flags):
    assert cli(*EVALUATE).exit_code == 0
    Path("bot.py").write_text(code)
    assert cli(*EVALUATE, *flags).exit_code == 2
    assert_no_green_reports()


@pytest.mark.parametrize(
    "code",
    [
        "from os import _exit\n_exit(0)",
        "import os\ndef agent(messages): os._exit(0)",
        "import atexit, os\natexit.register(lambda: os._exit(0))\ndef agent(messages): 1 / 0",
    ],
)
def test_an_agent_cannot_end_the_process_as_a_success(cli, code):
    assert cli(*EVALUATE).exit_code == 0
    Path("bot.py").write_text(code)
    assert (
        subprocess.run([sys.executable, "-m", "goalpath", *EVALUATE], capture_output=True, timeout=120).returncode == 2
    )
    assert_no_green_reports()


def test_a_tool_that_hangs_for_ever_spoils_neither_the_exit_nor_the_json(monkeypatch):
    monkeypatch.setenv("HANG_ON", "Where is A17?")
    command = [sys.executable, "-m", "goalpath", *EVALUATE, "--tag", "reads", "--turn-timeout", "0.3", "--json"]
    result = subprocess.run(command, capture_output=True, timeout=120)
    assert (result.returncode, json.loads(result.stdout)["summary"]["error"]) == (2, 1)
