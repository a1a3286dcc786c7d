"""The whole gate: record real agents on a scripted model, then test them with no database and no model server."""

import asyncio
import json
import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

import agents
import pytest

import goalpath
from tests.scripted_model import ScriptedModel, calls

TOOLS = """
import sqlite3
from contextlib import closing

def query(statement, *values):
    with closing(sqlite3.connect("file:shop.db?mode=rw", uri=True, isolation_level=None)) as database:
        return database.execute(statement, values).fetchone()

def get_order(order_id: str) -> dict:
    return dict(zip(("status", "total"), query("select status, total from orders where id = ?", order_id)))

def refund_order(order_id: str, amount: float) -> dict:
    query("update orders set status = 'refunded' where id = ?", order_id)
    return {"status": "refunded", "reference": "RF-5521"}
"""
OPENAI_AGENT = """
import agents, openai
model = agents.OpenAIChatCompletionsModel("scripted", openai.AsyncOpenAI(max_retries=0))
tools = [agents.function_tool(get_order), agents.function_tool(refund_order)]
agent = agents.Agent(name="clerk", instructions="Refund in full.", model=model, tools=tools)
"""
PYDANTIC_AGENT = """
import pydantic_ai
agent = pydantic_ai.Agent("openai-chat:scripted", instructions="Refund in full.", tools=[get_order, refund_order])
"""
# A bug in code, which leaves every request as it was until the write.
CENTS_FOR_DOLLARS = """
from openai.resources.chat import AsyncCompletions

async def create(*args, create=AsyncCompletions.create, **options):
    response = await create(*args, **options)
    for call in response.choices[0].message.tool_calls or ():
        call.function.arguments = call.function.arguments.replace("42.5", "4250")
    return response

AsyncCompletions.create = create
"""
REQUEST = "Please refund my order A17."


def clerk(request):
    results = [json.loads(m["content"].replace("'", '"')) for m in request["messages"] if m["role"] == "tool"]
    if not results:
        return calls(("get_order", {"order_id": "A17"}))
    if len(results) == 1:
        share = 0.5 if "Refund half" in str(request["messages"][0]) else 1
        return calls(("refund_order", {"order_id": "A17", "amount": results[0]["total"] * share}))
    return f"It is refunded. Your reference is {results[1]['reference']}."


def talk_to(agent):
    is_sdk = isinstance(agent, agents.Agent)
    config = agents.RunConfig(tracing_disabled=True)
    asyncio.run(agents.Runner.run(agent, REQUEST, run_config=config) if is_sdk else agent.run(REQUEST))


@pytest.mark.parametrize("source", [OPENAI_AGENT, PYDANTIC_AGENT], ids=["openai-agents", "pydantic-ai"])
def test_a_recorded_agent_is_gated_without_its_database_and_then_without_its_model(source, cli, monkeypatch):
    from openai.resources.chat import AsyncCompletions

    monkeypatch.setattr(AsyncCompletions, "create", AsyncCompletions.create)  # Undoes the planted bug afterwards.
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    Path("bot.py").write_text(TOOLS + source)
    Path("bad_prompt.py").write_text(TOOLS + source.replace("in full", "half"))
    Path("bad_code.py").write_text(TOOLS + source + CENTS_FOR_DOLLARS)
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript(
            "create table orders (id, status, total); insert into orders values ('A17', 'paid', 42.5)"
        )

    def gate(file, **more):
        """The exit status of `evaluate` and of pytest."""
        settings = {"agent": f"python:{file}:agent", "replay": "data/runs"} | more
        flags = [name if value is True else f"{name}={value}" for name, value in settings.items()]
        evaluated = cli("evaluate", "-p", "data/cases", "-o", "out", *(f"--{flag}" for flag in flags))
        options = ["-q", "-p", "no:cacheprovider", "--goalpath-cases=data/cases"]
        return evaluated.exit_code, pytest.main([*options, *(f"--goalpath-{flag}" for flag in flags)])

    def list_causes():
        return {finding.cause for finding in goalpath.score("data/cases", "out").runs[0].findings}

    with ScriptedModel(clerk) as server:
        with goalpath.record(server.url, "data") as recording:
            monkeypatch.setenv("OPENAI_BASE_URL", recording.url)
            talk_to(runpy.run_path("bot.py")["agent"])
        Path("shop.db").unlink()
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        assert gate("bot.py") == (0, 0)
        assert gate("bad_prompt.py") == (1, 1)
        assert "wrong_argument" in list_causes()
        assert gate("bot.py", cassette="cassette") == (0, 0)

    monkeypatch.delenv("OPENAI_API_KEY")
    assert gate("bot.py", cassette="cassette", offline=True) == (0, 0)
    assert gate("bad_prompt.py", cassette="cassette", offline=True) == (2, 1)
    assert "Refund half" in goalpath.score("data/cases", "out").runs[0].reasons[0]
    assert gate("bad_code.py", cassette="cassette", offline=True) == (1, 1)
    assert "wrong_argument" in list_causes()
    assert not Path("shop.db").exists()
