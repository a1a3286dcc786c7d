"""`--replay` with each kind of agent: the recorded results arrive, and no tool runs."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import agents
import agents.mcp
import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

import goalpath
from tests.builders import call, reply, run, user, write
from tests.scripted_model import ScriptedModel, calls
from tests.simulator.shop import CANCEL, STATUS
from tests.simulator.test_framework_agents import (
    CANCELS,
    LOOKS,
    cancel_order,
    cancelled,
    get_order,
    openai_agent,
    openai_delegator,
    pydantic_agent,
    pydantic_delegator,
)

RECORDED = run(
    [{"role": "system", "content": "You are the shop's clerk."}],
    user("Cancel my order"),
    call("get_order", {"id": "A17"}, "shipped from the recording"),
    call("cancel_order", {"id": "A17"}, {"status": "cancelled", "refund": 12.5}),
    reply("Done."),
    case="one",
)
TOOLS = [{"name": name, "parameters": {"properties": {"id": {}}}} for name in ("get_order", "cancel_order")]


@pytest.fixture(autouse=True)
def no_tool_runs():
    cancelled.clear()
    yield
    assert cancelled == []


def graph(server):
    tools = [tool(function, description="A tool.") for function in (get_order, cancel_order)]
    return create_agent(ChatOpenAI(model="scripted", base_url=server.url, api_key="none", max_retries=0), tools)


def wrapped(server):
    async def reply_to(messages):
        result = await agents.Runner.run(openai_agent(server), messages[-1]["content"])
        return result.to_input_list()[1:]

    return reply_to


def results(saved_run):
    return [message["content"] for message in saved_run["messages"] if message["role"] == "tool"]


def reporting(function, name="cancel_order", id="A17"):
    """An agent that makes one call through `function`, and reports it."""
    return lambda messages: call(name, {"id": id}, function(id)) + reply("It has shipped.")


ONE_TURN = CANCEL | {"starting_sentence": "Cancel A17", "user_prompts": []}
each_framework = pytest.mark.parametrize("build", [openai_agent, pydantic_agent, graph, wrapped])


@each_framework
def test_a_frameworks_tools_are_replayed(build, verdict):
    with ScriptedModel(LOOKS, CANCELS, "Done.") as server:
        assert verdict(build(server), ONE_TURN, replay=RECORDED).verdict == "pass"
    assert results(server.requests[-1]) == ["shipped from the recording", '{"status": "cancelled", "refund": 12.5}']


@each_framework
def test_a_write_that_meets_no_goal_fails_the_run_also_when_scored_again(build, verdict):
    with ScriptedModel(calls(("cancel_order", {"id": "B2"})), CANCELS, "Done.") as server:
        failed = verdict(build(server), ONE_TURN, replay=RECORDED)
    assert (failed.verdict, failed.findings[0].cause) == ("fail", "wrong_argument")
    assert goalpath.score("cases", "out").runs[0].reasons == failed.reasons


@each_framework
def test_a_read_that_was_not_recorded_is_an_error_with_the_nearest_call(build, verdict):
    with ScriptedModel(calls(("get_order", {"id": "A71"})), CANCELS, "Done.") as server:
        missed = verdict(build(server), ONE_TURN, replay=RECORDED)
    assert missed.verdict == "error"
    assert 'get_order(id="A71"). The nearest recorded call is get_order(id="A17")' in missed.reasons[0]


def test_tools_run_again_after_a_replay(verdict):
    with ScriptedModel(CANCELS, "Done.", CANCELS, "Done.") as server:
        verdict(graph(server), ONE_TURN, replay=RECORDED)
        verdict(graph(server), ONE_TURN)
    assert cancelled.pop() == "A17"


def test_an_agent_used_as_a_tool_runs_and_its_tools_do_not(verdict):
    case = ONE_TURN | {"goalpath": {"effects": {"ask_billing": "read"}}}
    with ScriptedModel(calls(("ask_billing", {"input": "Cancel"})), CANCELS, "Did it.", "Done.") as server:
        assert verdict(openai_delegator(server), case, replay=RECORDED).verdict == "pass"


def test_a_function_that_delegates_runs_only_if_it_is_named(verdict):
    script = calls(("ask_billing", {"input": "Cancel"})), CANCELS, "Did it.", "Done."
    with ScriptedModel(*script, script[0], *script) as server:
        assert verdict(pydantic_delegator(server), ONE_TURN).verdict == "pass"
        recorded, _ = goalpath.load_runs("out"), cancelled.pop()
        assert "--live-tool ask_billing" in verdict(pydantic_delegator(server), ONE_TURN, replay=recorded).reasons[0]
        live = verdict(pydantic_delegator(server), ONE_TURN, replay=recorded, live_tools="ask_billing")
    assert live.verdict == "pass"


def test_what_cannot_be_replayed_is_not_run(verdict):
    shell = agents.LocalShellTool(executor=cancelled.append)
    with ScriptedModel(calls(("final_result", {"id": "A17"}))) as server:
        assert "LocalShellTool" in verdict(openai_agent(server, tools=[shell]), ONE_TURN, replay=RECORDED).reasons[0]
        refused = verdict(pydantic_agent(server, output_type=cancel_order), ONE_TURN, replay=RECORDED)
    assert "cancel_order is an output function" in refused.reasons[0]


def test_a_recorded_error_reaches_the_model_as_one(verdict, saved):
    recorded = run(user("Hi"), call("get_order", {"id": "A17"}, "the shop is closed"), case="one")
    recorded.messages[-1]["is_error"] = True
    for build in (pydantic_agent, graph):
        with ScriptedModel(LOOKS, "Sorry.") as server:
            assert verdict(build(server), STATUS, replay=recorded).findings[0].cause == "failed_call"
    assert "the shop is closed" in results(saved())[0]


@pytest.mark.parametrize("tools", [[], ["--tools", "data/tools.json"], ["--tools", "mcp:no-such-program serve"]])
def test_a_model_needs_no_code_and_gets_the_recorded_prompt(tools, cli):
    write(Path("data/cases/one.json"), ONE_TURN)
    write(Path("data/tools.json"), TOOLS)
    goalpath.save_run(RECORDED, "data/runs/one.json")
    with ScriptedModel(LOOKS, CANCELS, "Done.") as server:
        agent = ["--agent", "model:openai/scripted", "--api-base", server.url, *tools]
        done = cli("evaluate", "-p", "data/cases", "-o", "out", "--replay", "data/runs", *agent)
    assert done.exit_code == 0, done.output
    assert server.requests[0]["messages"][0] == {"role": "system", "content": "You are the shop's clerk."}


def test_another_prompt_replaces_the_recorded_one(verdict):
    Path("prompt.md").write_text("Be brief.")
    tools = [goalpath.Tool(**definition) for definition in TOOLS]
    with ScriptedModel(CANCELS, "Done.") as server:
        options = {"api_base": server.url, "tools": tools, "system_prompt": "prompt.md", "replay": RECORDED}
        assert verdict("model:openai/scripted", ONE_TURN, **options).verdict == "pass"
    assert server.requests[0]["messages"][0]["content"] == "Be brief."


@pytest.mark.parametrize("kind", ["openai", "orchestrate"])
def test_an_agent_on_a_server_is_refused(kind, verdict):
    with ScriptedModel("Hello") as server, pytest.raises(goalpath.InputError, match="cannot stop them"):
        verdict(f"{kind}:{server.url}", ONE_TURN, replay=RECORDED)
    assert server.requests == []


def test_the_recordings_are_never_the_output(verdict):
    goalpath.save_run(RECORDED, "out/runs/one.json")
    with pytest.raises(goalpath.InputError, match="Choose another"):
        verdict(reporting(cancel_order), ONE_TURN, replay="out")


class Cancellation(BaseModel):
    status: str
    refund: float


def test_a_marked_function_runs_outside_a_replay_and_returns_its_type_inside(verdict):
    class Shop:
        @goalpath.replayable(name="cancel_order")
        async def cancel(self, id: str, notify: bool = False) -> Cancellation:
            cancelled.append(id)

    async def agent(messages):
        answer = await Shop().cancel("A17", notify=False)
        return call("cancel_order", {"id": "A17"}, answer.status) + reply(f"{answer.refund} refunded")

    assert goalpath.replayable(get_order)("A17") == "shipped"
    assert verdict(agent, ONE_TURN, replay=RECORDED, setup=lambda: cancelled.append("setup")).verdict == "pass"


def test_a_tool_in_the_agents_own_thread_is_replayed(play):
    def in_a_thread(id):
        with ThreadPoolExecutor() as pool:
            return pool.submit(goalpath.replayable(cancel_order), id).result()

    verdicts = play(reporting(in_a_thread), {"one": ONE_TURN}, replay=RECORDED, runs=4)
    assert [verdict.verdict for verdict in verdicts.values()] == ["pass"] * 4


def test_trials_at_once_each_have_their_own_state(play):
    together = threading.Barrier(3, timeout=20)

    def cancel(id):
        together.wait()
        return goalpath.replayable(cancel_order)(id)

    verdicts = play(reporting(cancel), {"one": ONE_TURN}, replay=RECORDED, runs=3, parallel_writes=True)
    assert [verdict.verdict for verdict in verdicts.values()] == ["pass"] * 3


def test_a_thread_that_outlives_the_evaluation_runs_no_tool(verdict):
    go, futures, pool = threading.Event(), [], ThreadPoolExecutor()

    def agent(messages):
        futures.append(pool.submit(lambda: go.wait() and goalpath.replayable(cancel_order)("A17")))
        return "Soon."

    verdict(agent, ONE_TURN, replay=RECORDED)
    go.set()
    assert isinstance(futures[0].exception(), goalpath.ReplayError)


def test_a_tool_in_a_child_process_is_not_run(verdict):
    code = "import goalpath; goalpath.replayable(name='cancel_order')(open)('ran', 'w')"

    def agent(messages):
        return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr

    verdict(agent, ONE_TURN, replay=RECORDED)
    assert "called in a child process" in Path("out/runs/one.run1.json").read_text()
    assert not Path("ran").exists()


def test_calls_that_a_function_does_not_report_are_in_its_run(verdict):
    def agent(messages):
        return f"It is {goalpath.replayable(cancel_order)('A17')['status']}."

    assert verdict(agent, ONE_TURN, replay=RECORDED).verdict == "pass"


def test_an_mcp_server_that_is_not_there_is_replaced_by_its_definitions(verdict):
    with ScriptedModel(CANCELS, "Done.") as server:
        absent = agents.mcp.MCPServerStdio({"command": "no-such-program"})
        agent = openai_agent(server, mcp_servers=[absent])
        agent.tools.pop()
        tools = [goalpath.Tool(**definition) for definition in TOOLS]
        assert verdict(agent, ONE_TURN, replay=RECORDED, tools=tools).verdict == "pass"
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["cancel_order", "get_order"]


def test_a_clusters_workers_replay_too(verdict, cluster):
    goalpath.save_run(RECORDED, "runs/one.json")
    Path("bot.py").write_text(
        "import goalpath\n@goalpath.replayable\ndef cancel_order(id): raise SystemExit\n"
        "def reply(messages): return cancel_order('A17')['status']"
    )
    assert verdict("python:bot.py:reply", ONE_TURN, replay="runs", cluster=cluster.address).verdict == "pass"


def test_a_miss_that_the_agent_swallows_still_ends_the_run(verdict):
    def agent(messages):
        with pytest.raises(goalpath.ReplayError):
            goalpath.replayable(get_order)("B2")
        return call("cancel_order", {"id": "A17"}) + reply("Done.")

    assert verdict(agent, ONE_TURN, replay=RECORDED).verdict == "error"


def test_a_result_that_was_not_replayed_ends_the_evaluation(play):
    verdicts = play(reporting(lambda id: "ok", "refund_order"), {"one": ONE_TURN}, replay=RECORDED, runs=2)
    assert "refund_order gave a result that was not replayed" in verdicts["one.run1"].reasons[0]
    assert verdicts["one.run2"].reasons[0].startswith("Not played")


def test_a_plain_function_with_an_unmarked_write_is_refused_before_it_runs():
    write(Path("cases/one.json"), ONE_TURN)
    goalpath.save_run(RECORDED, "runs/one.json")
    Path("bot.py").write_text("def reply(messages):\n    open('ran', 'w')\n")
    command = "goalpath evaluate -p cases -o out --replay runs --agent python:bot.py:reply".split()
    done = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True)
    assert (done.returncode, Path("ran").exists()) == (2, False)
    assert "would really run: cancel_order, get_order" in " ".join(done.stderr.split())
