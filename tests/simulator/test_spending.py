"""Tokens, cost and time of live agents, and `--max-cost`. Each scripted reply counts 10 tokens in and 5 out."""

import socket

import pytest
from openai import OpenAI

import goalpath
from tests.builders import case_data, text
from tests.scripted_model import ScriptedModel, calls
from tests.simulator.shop import STATUS, clerk
from tests.simulator.test_framework_agents import (
    LOOKS,
    openai_agent,
    openai_delegator,
    pydantic_agent,
    pydantic_delegator,
)
from tests.simulator.test_replay import RECORDED, TOOLS, graph


@pytest.fixture(autouse=True)
def a_dollar_for_each_reply(monkeypatch):
    monkeypatch.setenv("GOALPATH_PRICES", "scripted=50000/100000,openai/scripted=50000/100000")


def looks_then_answers(request):
    return "It has shipped." if request["messages"][-1]["role"] == "tool" else LOOKS


def model(server):
    tools = [goalpath.Tool(**definition) for definition in TOOLS]
    return {"agent": "model:openai/scripted", "api_base": server.url, "tools": tools, "replay": RECORDED}


def options(build, server):
    return model(server) if build is model else {"agent": build(server)}


each_agent = pytest.mark.parametrize("build", [model, openai_agent, pydantic_agent, graph])


@each_agent
def test_each_run_has_its_own_tokens_cost_and_time(build, play):
    with ScriptedModel(looks_then_answers) as server:
        verdicts = play(cases={"one": STATUS}, runs=3, **options(build, server))
    for usage in (verdict.usage for verdict in verdicts.values()):
        assert (usage.requests, usage.input_tokens, usage.output_tokens, usage.cost) == (2, 20, 10, 2)
        assert usage.seconds > 0
    assert goalpath.score("cases", "out").summary.usage.cost == 6


@pytest.mark.parametrize("build", [openai_delegator, pydantic_delegator])
def test_a_sub_agents_tokens_count(build, verdict):
    with ScriptedModel(calls(("ask_billing", {"input": "Where?"})), "Gone.", "It shipped.") as server:
        assert verdict(build(server), STATUS).usage.input_tokens == 30


@each_agent
def test_max_cost_stops_inside_a_trial_and_starts_no_other(build, play):
    with ScriptedModel(looks_then_answers) as server:
        verdicts = play(cases={"one": STATUS}, runs=3, max_cost=2.5, jobs=1, **options(build, server))
    assert [verdict.verdict for verdict in verdicts.values()] == ["pass", "error", "error"]
    assert all("--max-cost is 2.5" in verdicts[f"one.run{number}"].reasons[0] for number in (2, 3))
    assert len(server.requests) == 3


def test_an_unknown_price_is_not_free(play, monkeypatch):
    monkeypatch.delenv("GOALPATH_PRICES")
    with ScriptedModel(looks_then_answers) as server:
        verdicts = play(pydantic_agent(server), {"one": STATUS}, runs=3, max_cost=100)
    assert verdicts["one.run1"].usage.cost is None
    assert "price is unknown" in verdicts["one.run3"].reasons[0]
    assert len(server.requests) == 1


def test_the_user_model_is_shown_apart_and_counts_against_the_budget(play):
    with ScriptedModel({"message": "", "done": True}) as server, pytest.warns(match="does not report its tokens"):
        play(clerk, {"one": STATUS})
        given = {"user_model": "openai/scripted", "api_base": server.url, "max_cost": 2, "runs": 3, "jobs": 1}
        summary = goalpath.evaluate("cases", agent=clerk, output_dir="out", **given).summary
    assert (summary.passed, summary.errors, summary.usage, summary.user_usage.cost) == (2, 1, None, 2)


def test_a_model_agent_and_its_user_are_replayed_from_a_cassette(verdict):
    def answer(request):
        return looks_then_answers(request) if "tools" in request else {"message": "", "done": True}

    with ScriptedModel(answer) as server:
        given = model(server) | {"user_model": "openai/scripted", "cassette": "cassette"}
        assert verdict(case=STATUS, **given).verdict == "pass"
    assert verdict(case=STATUS, offline=True, **given).verdict == "pass"
    assert len(server.requests) == 3


def test_a_services_tokens_come_from_its_model_traffic_or_the_cassette(verdict, unused_port):
    def service(request):
        client = OpenAI(base_url=f"http://127.0.0.1:{unused_port}", api_key="none", max_retries=0)
        return client.chat.completions.create(model="scripted", messages=request["messages"]).choices[0].message.content

    greeting = case_data(text("greet", "Hello"))
    with ScriptedModel(service) as front:
        with ScriptedModel("Hello") as server:
            given = {"upstream": server.url, "port": unused_port, "cassette": "cassette"}
            assert verdict(f"openai:{front.url}", greeting, **given).usage.input_tokens == 10
        assert verdict(f"openai:{front.url}", greeting, offline=True, **given).verdict == "pass"


@pytest.fixture
def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        return reserved.getsockname()[1]
