import subprocess
import sys
from pathlib import Path

import pytest

from tests.builders import write
from tests.simulator.shop import CANCEL, STATUS


@pytest.fixture
def run_pytest(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # Other plugins take seconds to load.
    (tmp_path / "bot.py").write_text(
        f"import sys\nsys.path.append({str(Path(__file__).parents[2])!r})\nfrom tests.simulator.shop import clerk"
    )
    write(tmp_path / "cases/cancel.json", CANCEL | {"tags": ["writes"]})
    write(tmp_path / "cases/wrong.json", STATUS | {"starting_sentence": "Where is B2?", "user_prompts": []})
    write(tmp_path / "cases/unfinished.json", CANCEL | {"user_prompts": []})
    write(tmp_path / "tests/other.json", {})
    (tmp_path / "tests/test_own.py").write_text("def test_own(): pass")
    command = [sys.executable, "-m", "pytest", "-v", "-p", "goalpath"]
    return lambda *args: subprocess.run([*command, *args], cwd=tmp_path, capture_output=True, text=True, timeout=120)


def test_a_folder_of_cases_becomes_tests_that_pass_fail_or_end_in_error(run_pytest, tmp_path):
    (tmp_path / "cases/torn.json").write_text("{")
    output = run_pytest("tests", "--goalpath-cases=cases", "--goalpath-agent=python:bot.py:clerk").stdout
    assert "1 failed, 2 passed, 2 errors" in output
    assert "cases/cancel.json::run1 PASSED" in output
    assert all(words in output for words in ('id = "B2", expected "A17"', "--user-model", "is not valid JSON"))


def test_settings_give_the_agent_and_trials_and_tags_are_keywords(run_pytest, tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.goalpath]\ntest-paths = "cases"\nagent = "python:bot.py:clerk"\nruns = 2\nmin-pass-rate = 0.5\n'
        '[tool.pytest.ini_options]\ntestpaths = ["tests"]\n'
    )
    assert "2 passed, 5 deselected" in run_pytest("--goalpath", "-k", "writes").stdout


def test_a_call_without_a_result_is_an_error_and_an_exit_is_no_success(run_pytest, tmp_path):
    arguments = "cases/cancel.json", "--goalpath-cases=cases", "--junitxml=junit.xml"
    with (tmp_path / "bot.py").open("a") as bot:
        bot.write("\nlazy = lambda messages: [m for m in clerk(messages) if m['role'] != 'tool']")
        bot.write("\nimport os\nquitter = lambda messages: os._exit(0)")
    assert "the call has no result" in run_pytest(*arguments, "--goalpath-agent=python:bot.py:lazy").stdout
    assert run_pytest(*arguments, "--goalpath-agent=python:bot.py:quitter").returncode == 2
    assert not (tmp_path / "junit.xml").exists()


def test_a_project_that_does_not_ask_for_cases_loads_nothing_but_the_options(run_pytest, tmp_path):
    (tmp_path / "tests/test_own.py").write_text(
        "import sys\ndef test_own():\n"
        "    assert [m for m in sys.modules if m.startswith('goalpath.')] == ['goalpath.pytest_plugin']"
    )
    assert "1 passed in" in run_pytest().stdout
