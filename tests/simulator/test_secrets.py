import json
from pathlib import Path

import pytest

import goalpath
from tests.builders import call, reply, user, write
from tests.scripted_model import ScriptedModel
from tests.simulator.shop import STATUS

KEY = "-".join(["q7Zt", "81mVx", "Lp04c", "Rw9dK2"])
PASSWORD = "".join(["blue", "Heron", "42"])
OPENING = f"Log me in, my password is {PASSWORD}"


def everything_in(folder):
    return "".join(f"{path}{path.read_text()}" for path in Path(folder).rglob("*") if path.is_file())


def login(messages):
    password = messages[-1]["content"].split()[-1]
    result = "ok" if password == PASSWORD else "Error: wrong password"
    return call("create_session", {"password": password}, result) + reply("Welcome.")


@pytest.mark.parametrize("padding", [0, 385])
def test_a_key_in_an_agents_exception_reaches_no_file(cli, monkeypatch, padding):
    monkeypatch.setenv("SHOP_API_KEY", "")
    Path(".env").write_text(f"SHOP_API_KEY={KEY}")
    error = f"OSError('x' * {padding} + ' ' + os.environ['SHOP_API_KEY'])"
    Path("bot.py").write_text(f"import os\ndef agent(messages): raise {error}")
    write(Path("cases/status.json"), STATUS)
    result = cli("evaluate", "-p", "cases", "--agent", "python:bot.py:agent", "-o", "out", "--env-file", ".env")
    assert "The agent crashed: OSError" in Path("out/junit.xml").read_text()
    assert KEY[:10] not in everything_in("out") + result.output


def test_a_password_is_masked_in_a_chat_and_sent_again_from_the_environment(monkeypatch):
    case = goalpath.chat([OPENING], agent=login, output_dir="data")
    ((placeholder, variable),) = case.goalpath.secrets.items()
    with pytest.raises(goalpath.InputError, match=variable):
        goalpath.evaluate("data/cases", agent=login, output_dir="out")

    monkeypatch.setenv(variable, PASSWORD)
    assert goalpath.evaluate("data/cases", agent=login, output_dir="out").summary.passed == 1
    assert goalpath.score("data/cases", "out/runs").summary.passed == 1
    with ScriptedModel({"message": f"It is {placeholder}", "done": True}) as model:
        agent = lambda messages: "Once more?" if len(messages) == 1 else login(messages)  # noqa: E731
        results = goalpath.evaluate(case, agent=agent, output_dir="out", user_model="openai/x", api_base=model.url)
    assert results.summary.passed == 1
    written = everything_in("data") + everything_in("out") + json.dumps(model.requests)
    assert PASSWORD.lower() not in written.lower()


def test_a_failed_assertion_shows_no_password():
    with pytest.raises(AssertionError, match="my password is secret_") as failure:
        goalpath.assert_passes(STATUS, user(OPENING) + login(user(OPENING)))
    assert PASSWORD not in str(failure.value)
