import os
import subprocess
import sys

import pexpect
import pyte
import pytest

from goalpath.schemas.run import dump_run
from tests.builders import call, case_data, goal, reply, run, text, user, write
from tests.scripted_model import ScriptedModel, filled, schema_of


@pytest.fixture
def pay(tmp_path):
    return write(tmp_path / "pay.json", case_data(goal("pay", {"amount": 5}), text("tell"), edges="pay>tell"))


def paying(amount, said="Done.", **fields):
    return dump_run(run(user("Pay 5"), call("pay", {"amount": amount}), reply(said), **fields))


def test_a_case_alone_prints_its_story_and_graph(cli, pay):
    result = cli("show", pay)
    assert result.exit_code == 0
    assert result.stdout.startswith("pay  2 goals, 1 edge\nA story.\n\n● pay  call pay\n│   amount: 5\n● tell  reply\n")


def test_a_run_prints_its_transcript_with_the_wrong_value_marked(cli, pay, tmp_path):
    result = cli("show", pay, write(tmp_path / "r.json", paying(6)))
    assert result.exit_code == 1
    assert "2 Agent\n  pay(amount=»6«)  ✗ wrong argument\n    → ok\n4 Agent  ✓ tell\n  Done.\n" in result.stdout
    assert "amount = 6, expected 5" in result.stdout


def test_long_messages_are_shortened_unless_asked_for_in_full(cli, pay, tmp_path):
    file = write(tmp_path / "r.json", paying(5, "x" * 1000))
    assert "[700 more characters]" in cli("show", pay, file).stdout
    assert "x" * 1000 in cli("show", pay, file, "--full").stdout


def test_of_many_runs_the_first_failure_of_the_case_is_shown_unless_an_id_is_given(cli, pay, tmp_path):
    for name, amount, case in (("a", 9, "other"), ("b", 5, "pay"), ("c", 6, "pay"), ("d", 7, "pay"), ("e", 8, None)):
        write(tmp_path / "runs" / f"{name}.json", paying(amount, id=name, case=case))
    result = cli("show", pay, tmp_path / "runs")
    assert "FAIL  c" in result.stdout
    assert "one of 3 runs" in result.stderr
    assert cli("show", pay, tmp_path / "runs", "--id", "b").exit_code == 0
    assert "for the case 'other'" in cli("show", pay, tmp_path / "runs", "--id", "a").stderr
    missing = cli("show", pay, tmp_path / "runs", "--id", "z")
    assert (missing.exit_code, missing.stdout) == (2, "")
    assert "no run has the id 'z'" in missing.stderr


@pytest.mark.parametrize("flags", [[], ["--mermaid"]])
def test_a_run_that_cannot_be_judged_says_why(cli, pay, tmp_path, flags):
    result = cli("show", pay, write(tmp_path / "r.json", paying(5, error="The line went dead.")), *flags)
    assert result.exit_code == 2
    assert "The line went dead." in result.output


def test_a_case_that_needs_a_judge_is_judged_once_one_is_named(cli, tmp_path):
    polite = write(tmp_path / "polite.json", case_data(goal("pay"), {"type": "assert_llm", "check": "It is polite."}))
    file = write(tmp_path / "r.json", paying(5))
    unjudged = cli("show", polite, file)
    assert unjudged.exit_code == 2
    assert "A judge checks: It is polite." in unjudged.stdout
    with ScriptedModel(lambda request: filled(schema_of(request))) as server:
        assert cli("show", polite, file, "--judge", "openai/scripted", "--api-base", server.url).exit_code in (0, 1)


def test_mermaid_is_all_that_is_printed(cli, pay):
    assert cli("show", pay, "--mermaid").stdout.splitlines() == [
        "flowchart TD",
        '    g0["pay<br>call pay<br>amount: 5"]',
        '    g1["tell<br>reply"]',
        "    g0 --> g1",
    ]


def test_in_a_terminal_escape_codes_and_markup_stay_text_and_long_lines_keep_their_margin(pay, tmp_path):
    file = write(tmp_path / "r.json", paying(6, "\x1b[2J[bold]hi[/bold] :smile:"))
    command = ["-m", "goalpath", "show", str(pay), str(file)]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "40"}
    child = pexpect.spawn(sys.executable, command, dimensions=(50, 40), env=environment, timeout=120)
    screen = pyte.Screen(40, 50)
    pyte.ByteStream(screen).feed(child.read())
    child.close()
    lines = [line.rstrip() for line in screen.display]
    assert lines[0] == "pay  2 goals, 1 edge"
    assert "  \\x1b[2J[bold]hi[/bold] :smile:" in lines
    assert "│ expected 5." in lines


def test_a_pipe_that_takes_only_ascii_gets_escapes_not_a_crash(pay):
    command = [sys.executable, "-m", "goalpath", "show", pay]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True)
    assert b"\\u25cf pay" in done.stdout
