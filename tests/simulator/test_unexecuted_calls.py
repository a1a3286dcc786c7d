"""A call that was asked for and never executed must not count as made, whatever the kind of agent."""

import json

import pytest
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

import goalpath
from tests.builders import call, case_data, goal, reply, text
from tests.orchestrate_server import OrchestrateServer
from tests.simulator.loopback import serving
from tests.simulator.test_runnable_agent import asks_for, cancel_order, graph, scripted

WRITE = case_data(goal("cancel_order", {"id": "A17"}))
REQUEST = call("cancel_order", {"id": "A17"})[:1]


@tool("cancel_order")
def cancel_if_sure(id: str) -> str:
    """Cancel an order."""
    interrupt("Are you sure?")
    return "ok"


def paused_before_tools(checkpointer=None):
    builder = graph(lambda messages: asks_for("cancel_order", id="A17"), [cancel_order]).builder
    return builder.compile(checkpointer, interrupt_before=["tools"])


@pytest.mark.parametrize("saver", [lambda: None, InMemorySaver])
def test_a_graph_that_pauses_before_its_tools_does_not_pass_now_or_when_scored_again(verdict, saver):
    outcome = verdict(paused_before_tools(saver()), WRITE)
    assert outcome.verdict == "error"
    assert "cancel_order, but the call was never executed" in outcome.reasons[0]
    assert goalpath.score("cases", "out/runs").runs[0].verdict == "error"


@pytest.mark.parametrize(("saver", "turns"), [(lambda: None, 2), (lambda: None, 1), (InMemorySaver, 1)])
def test_an_interrupt_that_is_never_resumed_does_not_pass(verdict, saver, turns):
    agent = graph(lambda messages: asks_for("cancel_order", id="A17"), [cancel_if_sure], saver())
    assert verdict(agent, WRITE | {"user_prompts": ["Yes"], "max_user_turns": turns}).verdict == "error"


def test_a_call_that_the_user_declines_is_no_write(verdict, saved):
    def approve(state):
        if interrupt("Cancel it?") == "Yes":
            return Command(goto="tools")
        return Command(goto=END, update={"messages": [AIMessage("I kept it.")]})

    builder = StateGraph(MessagesState).add_edge(START, "think").add_edge("think", "approve")
    builder.add_node("think", lambda state: {"messages": [asks_for("cancel_order", id="A17")]})
    builder.add_node("approve", approve).add_node("tools", ToolNode([cancel_order]))
    case = case_data(text("summarize", "kept")) | {"user_prompts": ["No"]}
    assert verdict(builder.compile(InMemorySaver()), case).verdict == "pass"
    assert saved()["messages"][1]["unexecuted_calls"][0]["function"]["name"] == "cancel_order"
    assert goalpath.score("cases", "out/runs").runs[0].verdict == "pass"


def test_a_graph_that_never_paused_may_have_run_a_forbidden_call_unseen(verdict):
    builder = StateGraph(MessagesState).add_edge(START, "act")
    builder.add_node("act", lambda state: {"messages": [asks_for("cancel_order", id="A17"), AIMessage("Done.")]})
    assert verdict(builder, case_data(text("summarize"), forbidden=["cancel_order"])).verdict == "error"


def test_a_call_that_ran_counts_although_the_output_omits_its_result(verdict):
    def chain(messages):
        request = scripted(asks_for("cancel_order", id="A17"))(messages)
        cancel_order.invoke(request.tool_calls[0])
        return [request, AIMessage("Done.")]

    assert verdict(RunnableLambda(chain), WRITE).verdict == "pass"


@pytest.mark.parametrize("answer", [REQUEST, REQUEST + reply("It is cancelled.")])
@pytest.mark.parametrize("case", [WRITE, case_data(text("summarize", "cancelled"), forbidden=["cancel_order"])])
def test_a_function_or_server_that_reports_no_result_never_passes(verdict, answer, case):
    with OrchestrateServer(lambda messages: answer, name="a") as server:
        outcomes = [verdict(agent, case) for agent in (lambda messages: answer, f"orchestrate:{server.url}")]
    if case is WRITE or len(answer) > 1:
        assert all("has no result" in outcome.reasons[0] for outcome in outcomes)
    assert "pass" not in [outcome.verdict for outcome in outcomes]


def test_a_missing_result_that_changes_nothing_is_ignored(verdict):
    answer = call("get_weather")[:1] + call("transfer_to_orders")[:1] + call("cancel_order", {"id": "A17"})
    for number, message in enumerate(answer[:2]):
        message["tool_calls"][0]["id"] = f"other-{number}"
    assert verdict(lambda messages: answer, WRITE).verdict == "pass"


@pytest.mark.parametrize(("content", "finish_reason"), [(None, "stop"), ("I will cancel it.", "tool_calls")])
def test_a_service_that_asks_its_client_to_run_a_call_does_not_pass(verdict, content, finish_reason):
    answer = {"choices": [{"message": REQUEST[0] | {"content": content}, "finish_reason": finish_reason}]}
    with serving(lambda *_: answer) as url:
        assert "has no result" in verdict(f"openai:{url}", WRITE).reasons[0]


def test_assert_passes_needs_the_result():
    state = paused_before_tools().invoke({"messages": ["Cancel A17"]})
    with pytest.raises(AssertionError, match="has no result"):
        goalpath.assert_passes(WRITE, state)


def test_a_chat_makes_no_goal_of_a_call_that_never_ran():
    agent = graph(lambda messages: asks_for("cancel_order", id="A17"), [cancel_if_sure], InMemorySaver())
    with pytest.warns(UserWarning, match="never executed"):
        case = goalpath.chat(["Cancel A17"], agent=agent, output_dir="out")
    assert "cancel_order" not in json.dumps(list(case.goals))
