import json
from pathlib import Path

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt

from goalpath.api.recording import record
from tests.builders import case_data, goal, text
from tests.scripted_model import ScriptedModel, calls
from tests.simulator.shop import CANCEL, STATUS, user_texts


def asks_for(name, **arguments):
    return AIMessage("", tool_calls=[{"id": "call_1", "name": name, "args": arguments}])


def graph(think, tools, checkpointer=None):
    builder = StateGraph(MessagesState)
    builder.add_node("think", lambda state: {"messages": [think(state["messages"])]})
    builder.add_node("tools", ToolNode(tools))
    builder.add_edge(START, "think").add_edge("tools", "think").add_conditional_edges("think", tools_condition)
    return builder.compile(checkpointer)


def scripted(*replies):
    return GenericFakeChatModel(messages=iter(replies)).invoke


def steps(run):
    """Each message as its tool's name or its role, and its sub-agent."""
    names = [(m["tool_calls"][0]["function"]["name"] if "tool_calls" in m else m["role"]) for m in run["messages"]]
    return [f"{name}@{m['agent']}" if "agent" in m else name for name, m in zip(names, run["messages"], strict=True)]


@tool
def get_order(id: str) -> str:
    """Look an order up."""
    return "shipped"


@tool
def cancel_order(id: str) -> str:
    """Cancel an order."""
    return "ok"


class SyncOnlySaver(InMemorySaver):
    async def aget_tuple(self, config):
        raise NotImplementedError


@pytest.mark.parametrize("saver", [lambda: None, InMemorySaver, SyncOnlySaver])
def test_each_trial_has_a_thread_of_its_own_that_contains_each_message_once(play, saved, saver):
    def think(messages):
        return {1: AIMessage("Which order?"), 3: asks_for("cancel_order", id="A17"), 5: AIMessage("Done.")}[
            len(messages)
        ]

    verdicts = play(graph(think, [cancel_order], saver()), {"one": CANCEL}, runs=2, setup=lambda: None)
    assert [verdict.verdict for verdict in verdicts.values()] == ["pass", "pass"]
    assert steps(saved("one.run2")) == ["user", "assistant", "user", "cancel_order", "tool", "assistant"]


def test_the_calls_of_a_sub_agent_inside_a_tool_are_captured_but_its_words_are_no_reply(verdict, saved):
    orders = graph(scripted(asks_for("get_order", id="A17"), "It has shipped."), [get_order])

    @tool
    def ask_orders(question: str) -> str:
        """Ask the agent for orders."""
        return orders.invoke({"messages": [question]})["messages"][-1].content

    outcome = verdict(graph(scripted(asks_for("ask_orders", question="A17?"), "No idea."), [ask_orders]), STATUS)
    assert [finding.cause for finding in outcome.findings] == ["missing_keyword"]
    assert steps(saved()) == ["user", "ask_orders", "get_order@ask_orders", "tool@ask_orders", "tool", "assistant"]


def test_the_calls_of_a_node_that_hands_on_only_its_last_message_are_captured(verdict, saved):
    orders = graph(scripted(asks_for("get_order", id="A17"), "It has shipped."), [get_order])
    builder = StateGraph(MessagesState).add_edge(START, "orders")
    builder.add_node("orders", lambda state: {"messages": orders.invoke(state)["messages"][-1:]})
    assert verdict(builder, STATUS).verdict == "pass"
    assert steps(saved()) == ["user", "get_order@orders", "tool@orders", "assistant"]


def test_an_interrupt_is_a_question_that_the_next_turn_answers(verdict, saved):
    @tool("cancel_order")
    def cancel_if_sure(id: str) -> str:
        """Cancel an order."""
        return "ok" if interrupt("Are you sure?") == "Yes" else "Error: not confirmed"

    agent = graph(scripted(asks_for("cancel_order", id="A17"), "Done."), [cancel_if_sure], InMemorySaver())
    assert verdict(agent, CANCEL | {"user_prompts": ["Yes"]}).verdict == "pass"
    assert steps(saved()) == ["user", "cancel_order", "assistant", "user", "tool", "assistant"]


def test_a_plain_chain_gets_the_messages_and_its_tool_use_is_seen(verdict):
    chain = RunnableLambda(lambda messages: get_order.invoke({"id": messages[-1].content[-4:-1]}))
    assert verdict(chain, STATUS).verdict == "pass"


def test_a_chain_with_one_input_gets_the_text_there_and_the_rest_as_history(verdict):
    prompt = ChatPromptTemplate([MessagesPlaceholder("history"), ("human", "{question}")])
    chain = prompt | (lambda value: " then ".join(message.content for message in value.messages[::2]))
    assert verdict(chain, case_data(text("echo", "Hi then Ada")) | {"user_prompts": ["Ada"]}).verdict == "pass"


def test_a_chat_model_is_a_runnable_too(verdict, saved):
    model = GenericFakeChatModel(messages=iter(["Who?", "Hello, Ada."]))
    assert verdict(model, case_data(text("greet", "Ada")) | {"user_prompts": ["Ada"]}).verdict == "pass"
    assert user_texts(saved()) == ["Hi", "Ada"]


def test_a_graph_that_crashes_gives_error_and_keeps_its_calls(verdict, saved):
    @tool("get_order")
    def broken(id: str) -> str:
        """Look an order up."""
        raise KeyError(id)

    outcome = verdict(graph(scripted(asks_for("get_order", id="A17")), [broken]), case_data(goal("get_order")))
    assert outcome.reasons[0].startswith("The agent crashed: KeyError: 'A17'")
    assert steps(saved()) == ["user", "get_order", "tool"]


HR_AGENT = '''
import os
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from tests.simulator.test_runnable_agent import graph

@tool
def fetch_assignment_id(username: str) -> str:
    """The assignment id of a user."""
    return "15778303"

@tool
def retrieve_timeoff_schedule(assignment_id: str) -> list[str]:
    """The days off."""
    return ["2025-01-05"]

tools = [fetch_assignment_id, retrieve_timeoff_schedule]
model = ChatOpenAI(model="scripted", api_key="none", base_url=os.environ["MODEL_URL"])
agent = graph(model.bind_tools(tools).invoke, tools)
'''


def hr_model(request):
    last = request["messages"][-1]
    if last["role"] == "user":
        first = len(request["messages"]) == 1
        return "What is your username?" if first else calls(("fetch_assignment_id", {"username": last["content"]}))
    if last["content"].isdigit():
        return calls(("retrieve_timeoff_schedule", {"assignment_id": last["content"]}))
    return f"You are off on {last['content']}."


def test_a_recorded_agent_passes_its_own_case_until_a_tool_is_broken(cli, monkeypatch):
    Path("hr.py").write_text(HR_AGENT)
    command = ["evaluate", "-p", "recorded/cases", "--agent", "python:hr.py:agent", "-o", "out", "--json"]
    with ScriptedModel(hr_model) as model:
        with record(model.origin, "recorded", port=0) as recording:
            monkeypatch.setenv("MODEL_URL", f"{recording.url}/v1")
            exec(HR_AGENT, module := {})
            state = module["agent"].invoke({"messages": ["When am I off?"]})
            module["agent"].invoke({"messages": [*state["messages"], "nwaters"]})
        monkeypatch.setenv("MODEL_URL", model.url)
        assert cli(*command).exit_code == 0

        Path("hr.py").write_text(HR_AGENT.replace('return ["2025-01-05"]', 'return "Error: no database"'))
        result = cli(*command)
    assert result.exit_code == 1
    first = json.loads(result.stdout)["runs"][0]["findings"][0]
    assert (first["goal"], first["cause"]) == ("summarize", "missing_keyword")
