"""The command, through the real litellm, against a scripted server."""

import json
import re

import pytest

import goalpath
from goalpath.llm.model import EXAMPLE_MODEL
from goalpath.tools.sources import save_tools
from tests.generator.scripts import TOOLSETS, roles, stories_file
from tests.scripted_model import ScriptedModel, Status, calls, filled, schema_of

REPORTS = "My username is rsingh. I want to find out who reports to me."
ADDRESS = "My username is rsingh. I want to update my Home address to 9 Elm St, Dover."
LOOK_UP = ("fetch_assignment_id", {"username": "rsingh"})


def model(request):
    """Serves the two stories, and takes the assignment id from the look-up's result, real or simulated."""
    messages = request["messages"]
    found = next((message["content"] for message in messages if message["role"] == "tool"), None)
    if "Elm St" in str(messages):
        update = ("update_address", {"address_type_id": "1", "assignment_id": found, "new_address": "9 Elm St, Dover"})
        return roles(calls(LOOK_UP, ("get_address_type", {"address_type_name": "Home"})), calls(update), "Done.")(
            request
        )
    if "pizza" in str(messages):
        return roles("I cannot.", review=lambda chat: {"objection": "no tool serves this", "at_fault": "story"})(
            request
        )
    reports = ("list_direct_reports", {"manager_assignment_id": found})
    simulated = '["kim", "lee"]' if "manager_assignment_id" in str(messages) else "5550"
    script = {"outcome": "answered", "facts": ["mdiaz", "tokada"], "result": simulated}
    return roles(calls(LOOK_UP), calls(reports), lambda request: f"They are {messages[-1]['content']}.", **script)(
        request
    )


@pytest.fixture
def generate(cli, tmp_path):
    def command(server, stories, *flags, tools=TOOLSETS / "hr.py"):
        model = ("--model", "openai/scripted", "--api-base", server.url)
        return cli("generate", "-s", stories_file(tmp_path, *stories), "-t", tools, "-o", tmp_path, *model, *flags)

    return command


def cases_in(folder):
    return [goalpath.load_case(path) for path in sorted(folder.glob("cases/*.json"))]


def test_two_stories_give_four_cases_that_pass_their_runs(generate, cli, tmp_path):
    with ScriptedModel(Status(429), model) as server:
        result = generate(server, [REPORTS, ADDRESS])
    assert result.exit_code == 0
    assert "4 cases made" in result.stdout
    assert f"{len(server.requests)} requests" in result.output
    assert {case.agent for case in cases_in(tmp_path)} == {"helper"}
    assert cli("score", tmp_path / "cases", tmp_path / "runs").exit_code == 0
    assert cli("check", tmp_path / "cases", "--tools", TOOLSETS / "hr.py").exit_code == 0


def test_a_story_without_a_case_is_explained_and_costs_the_others_nothing(generate):
    with ScriptedModel(model) as server:
        result = generate(server, ["Order me a pizza.", REPORTS, REPORTS], "--json")
    refused, served, repeated = json.loads(result.stdout)["stories"]
    assert result.exit_code == 2
    assert (refused["row"], refused["made"]) == (2, [])
    assert "no tool serves this" in refused["reason"]
    assert len(served["made"]) == 2
    assert (repeated["kept"], repeated["reason"]) == (served["made"], "It repeats row 3.")


@pytest.mark.parametrize(
    "nonsense",
    [
        "The moon is a biscuit.",
        "",
        {"goals": []},
        calls(("wipe_disk", {"id": "$placeholder"})),
        lambda request: Status(400) if schema_of(request) else "no",
        lambda request: filled(schema_of(request)) if schema_of(request) else "The moon is a biscuit.",
        roles(calls(("wipe_disk", {"id": "$placeholder"}))),
        roles(calls(LOOK_UP)),
        roles("What?"),
    ],
)
def test_nonsense_gives_no_case_and_costs_at_most_20_requests(generate, tmp_path, nonsense):
    with ScriptedModel(nonsense) as server:
        result = generate(server, [ADDRESS], "--variants", 10)
    assert (result.exit_code, cases_in(tmp_path)) == (2, [])
    assert len(server.requests) <= 20
    assert "stronger" in result.stdout


def test_cases_are_kept_unless_told_otherwise_and_no_reply_is_paid_twice(generate, tmp_path):
    with ScriptedModel(model) as server:
        generate(server, [REPORTS])
        paid, (first, second) = len(server.requests), sorted(tmp_path.glob("cases/*.json"))
        original = first.read_text()
        first.write_text(edited := original.replace("helper", "edited"))
        second.unlink()
        assert (generate(server, [REPORTS]).exit_code, second.exists()) == (0, False)
        (tmp_path / "runs" / second.name).unlink()
        assert "1 made, 1 kept" in generate(server, [REPORTS]).stdout
        assert (first.read_text(), second.exists()) == (edited, True)
        generate(server, [REPORTS], "--overwrite")
    assert (first.read_text(), len(server.requests)) == (original, paid)


def test_a_hang_or_a_crash_costs_one_story(generate, tmp_path):
    tools = tmp_path / "tools.py"
    tools.write_text(
        "import os, time\n"
        "def cancel_order(order_id: str):\n"
        "    print('noise')\n"
        "    return time.sleep(60) if order_id == 'A-1' else os._exit(3) if order_id == 'A-2' else 'ok'\n"
    )

    def review(chat):
        errors = [entry["result"] for entry in chat if entry.get("result", "").startswith("Error")]
        return errors and {"objection": errors[0], "at_fault": "story"}

    def cancelling(request):
        order = re.search(r"A-\d|$", str(request["messages"]))[0]
        return roles(calls(("cancel_order", {"order_id": order})), "Done.", review=review)(request)

    with ScriptedModel(cancelling) as server:
        stories = [f"Cancel order A-{number}." for number in (1, 2, 3)]
        result = generate(server, stories, "--json", "--jobs", 1, "--tool-timeout", 2, tools=tools)
    hung, crashed, served = json.loads(result.stdout)["stories"]
    assert "did not finish" in hung["reason"]
    assert "crashed" in crashed["reason"]
    assert len(served["made"]) == 2


def test_tools_that_cannot_be_run_give_unverified_cases_without_made_up_values(generate, tmp_path):
    save_tools(goalpath.load_tools(TOOLSETS / "hr.py"), tmp_path / "tools.json")
    with ScriptedModel(model) as server:
        result = generate(server, [REPORTS], tools=tmp_path / "tools.json")
    case = cases_in(tmp_path)[0]
    look_up, reports, answer = case.goal_details
    assert "2 made, unverified" in result.stdout
    assert case.unverified
    assert (look_up.args, look_up.arg_matching) == ({"username": "rsingh"}, None)
    assert (reports.arg_matching, answer.keywords) == ({"manager_assignment_id": "ignore"}, ())


def test_max_cost_stops_the_job_and_a_second_run_goes_on(generate, tmp_path):
    flags = ("--model", "openai/gpt-4o", "--json", "--max-cost")
    with ScriptedModel(model) as server:
        stopped = json.loads(generate(server, [REPORTS], *flags, 0.0001).stdout)
        assert "--max-cost" in stopped["stories"][0]["reason"]
        assert (stopped["cost"] >= 0.0001, len(server.requests) <= 4, cases_in(tmp_path)) == (True, True, [])
        resumed = json.loads(generate(server, [REPORTS], *flags, 5).stdout)
    assert (resumed["cached_replies"] >= stopped["requests"], len(cases_in(tmp_path))) == (True, 2)


def test_max_cost_says_so_if_the_price_is_unknown(generate):
    with ScriptedModel(model) as server:
        result = generate(server, [REPORTS], "--max-cost", 5, "--json")
    assert (result.exit_code, len(server.requests), json.loads(result.stdout)["cost"]) == (2, 1, None)
    assert "--max-cost" in result.stdout


def test_without_a_model_it_says_how_to_name_one(cli, tmp_path):
    result = cli("generate", "-s", stories_file(tmp_path, REPORTS), "-t", TOOLSETS / "hr.py", "-o", tmp_path)
    assert result.exit_code == 2
    assert EXAMPLE_MODEL in result.stderr
    assert "--api-base" in result.stderr


def test_a_model_that_refuses_the_key_ends_the_job_at_once(generate):
    with ScriptedModel(Status(401)) as server:
        result = generate(server, [REPORTS, ADDRESS], "--jobs", 1)
    assert result.exit_code == 2
    assert len(server.requests) <= 2
    assert "needs a valid key" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_key_in_an_env_file_reaches_the_model_and_is_shown_nowhere(generate, tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-the-shell")
    env_file = tmp_path / "keys.env"
    env_file.write_text('OPENAI_API_KEY="key-of-the-file" # staging\n', encoding=encoding, newline="\r\n")
    with ScriptedModel(model) as server:
        result = generate(server, [REPORTS], "--env-file", env_file)
    assert result.exit_code == 0
    assert {headers["Authorization"] for headers in server.headers} == {"Bearer key-of-the-file"}
    assert "key-of-the-file" not in result.output + "".join(path.read_text() for path in tmp_path.rglob("*.json"))


def test_a_missing_env_file_is_named_before_the_model_is_asked(generate, tmp_path):
    with ScriptedModel(model) as server:
        result = generate(server, [REPORTS], "--env-file", tmp_path / "keys.env")
    assert (result.exit_code, server.requests) == (2, [])
    assert "keys.env" in result.stderr
