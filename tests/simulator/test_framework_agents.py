"""Agents of the OpenAI Agents SDK and Pydantic AI, on the real frameworks and a scripted model."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

import agents
import pydantic_ai
import pytest
from openai import AsyncOpenAI
from pydantic import BaseModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.builders import case_data, goal, text
from tests.scripted_model import ScriptedModel, Status, calls
from tests.simulator.shop import CANCEL, STATUS

agents.set_tracing_disabled(True)

CANCELS, LOOKS = calls(("cancel_order", {"id": "A17"})), calls(("get_order", {"id": "A17"}))
cancelled = []


@pytest.fixture(autouse=True)
def nothing_is_cancelled():
    cancelled.clear()


def get_order(id: str) -> str:
    return "shipped"


def cancel_order(id: str) -> dict:
    cancelled.append(id)
    return {"status": "cancelled"}


@dataclass
class Customer:
    name: str


class Answer(BaseModel):
    state: str


def client(server):
    return AsyncOpenAI(base_url=server.url, api_key="none", max_retries=0)


def openai_agent(server, name="clerk", *, approval=False, kind=agents.Agent, tools=(), **options):
    own = [agents.function_tool(get_order), agents.function_tool(cancel_order, needs_approval=approval)]
    model = agents.OpenAIChatCompletionsModel("scripted", client(server))
    return kind(name=name, model=model, tools=[*own, *tools], **options)


def pydantic_agent(server, name="clerk", *, approval=False, tools=(), **options):
    own = [get_order, pydantic_ai.Tool(cancel_order, requires_approval=approval)]
    model = OpenAIChatModel("scripted", provider=OpenAIProvider(openai_client=client(server)))
    options |= {"output_type": [str, pydantic_ai.DeferredToolRequests]} if approval else {}
    return pydantic_ai.Agent(model, name=name, tools=[*own, *tools], **options)


def openai_delegator(server, **options):
    return openai_agent(server, tools=[openai_agent(server, "billing", **options).as_tool("ask_billing", "Ask.")])


def pydantic_delegator(server):
    async def ask_billing(input: str) -> str:
        return (await pydantic_agent(server, "billing").run(input)).output

    return pydantic_agent(server, tools=[ask_billing])


def steps(run):
    """Each message as its tool's name or its role, and its sub-agent."""
    return " ".join(
        (m["tool_calls"][0]["function"]["name"] if "tool_calls" in m else m["role"])
        + f"@{m.get('agent', '')}".rstrip("@")
        for m in run["messages"]
    )


both = pytest.mark.parametrize("build", [openai_agent, pydantic_agent])


@both
def test_a_conversation_of_several_turns_keeps_its_history(build, verdict, saved):
    with ScriptedModel(LOOKS, "Which order?", CANCELS, "Done.") as server:
        assert verdict(build(server), CANCEL).verdict == "pass"
    assert steps(saved()) == "user get_order tool assistant user cancel_order tool assistant"
    assert [m["role"] for m in server.requests[2]["messages"]] == ["user", "assistant", "tool", "assistant", "user"]


def test_an_agent_is_named_in_a_file(verdict):
    with ScriptedModel(LOOKS, "It has shipped.") as server:
        Path("bot.py").write_text(
            "from agents import Agent, OpenAIChatCompletionsModel, function_tool\nfrom openai import AsyncOpenAI\n"
            "@function_tool\ndef get_order(id: str): return 'shipped'\n"
            f"model = OpenAIChatCompletionsModel('scripted', AsyncOpenAI(base_url='{server.url}', api_key='none'))\n"
            "agent = Agent(name='clerk', model=model, tools=[get_order])"
        )
        assert verdict("python:bot.py:agent", STATUS).verdict == "pass"


def test_after_a_hand_over_the_new_agent_keeps_the_conversation(verdict, saved):
    with ScriptedModel(calls(("transfer_to_billing", {})), "Which order?", CANCELS, "Done.") as server:
        agent = openai_agent(server, handoffs=[openai_agent(server, "billing", instructions="You are billing.")])
        assert verdict(agent, CANCEL).verdict == "pass"
    assert steps(saved()) == (
        "user transfer_to_billing tool assistant@billing user cancel_order@billing tool@billing assistant@billing"
    )
    assert server.requests[2]["messages"][0]["content"] == "You are billing."


@pytest.mark.parametrize("build", [openai_delegator, pydantic_delegator])
def test_the_write_of_an_agent_inside_a_tool_is_seen(build, verdict, saved):
    with ScriptedModel(LOOKS, calls(("ask_billing", {"input": "Cancel"})), CANCELS, "Did it.", "It shipped.") as server:
        assert verdict(build(server), STATUS).verdict == "fail"
    assert steps(saved()) == "user get_order tool ask_billing cancel_order@billing tool@billing tool assistant"


def test_an_output_function_may_hand_over(verdict, saved):
    async def hand_over(request: str) -> str:
        return (await pydantic_agent(server, "billing").run(request)).output

    with ScriptedModel(calls(("final_result", {"request": "A17"})), LOOKS, "It has shipped.") as server:
        assert verdict(pydantic_agent(server, output_type=hand_over), STATUS).verdict == "pass"
    assert steps(saved()) == "user final_result get_order@billing tool@billing tool assistant"


@both
@pytest.mark.parametrize(("answer", "outcome", "ran"), [("Yes", "pass", ["A17"]), ("No", "fail", [])])
def test_a_call_that_needs_approval_is_put_to_the_user(build, answer, outcome, ran, verdict, saved):
    with ScriptedModel(LOOKS, CANCELS, "Done.") as server:
        assert verdict(build(server, approval=True), CANCEL | {"user_prompts": [answer]}).verdict == outcome
    assert cancelled == ran
    assert steps(saved()) == "user get_order tool cancel_order assistant user tool assistant"


@both
def test_a_call_that_is_never_approved_does_not_pass(build, verdict):
    with ScriptedModel(CANCELS, "As you wish.") as server:
        case = case_data(goal("cancel_order", {"id": "A17"})) | {"user_prompts": ["No, leave it."]}
        assert verdict(build(server, approval=True), case).verdict != "pass"
    assert not cancelled


@both
def test_a_script_without_an_answer_approves(build, verdict):
    with ScriptedModel(CANCELS, "Done.") as server:
        assert verdict(build(server, approval=True), CANCEL | {"user_prompts": []}).verdict == "pass"


def test_an_agent_inside_a_tool_may_need_approval(verdict):
    with ScriptedModel(calls(("ask_billing", {"input": "Cancel"})), CANCELS, "Did it.", "Done.") as server:
        assert verdict(openai_delegator(server, approval=True), CANCEL | {"user_prompts": ["Yes"]}).verdict == "pass"
    assert cancelled == ["A17"]


def test_the_cases_context_arrives_as_the_declared_type(verdict):
    @agents.function_tool
    def who(wrapper: agents.RunContextWrapper) -> str:
        return f"{type(wrapper.context).__name__} {wrapper.context.name}"

    def pydantic_who(ctx: pydantic_ai.RunContext[Customer]) -> str:
        return f"{type(ctx.deps).__name__} {ctx.deps.name}"

    def echo(request):
        return request["messages"][-1]["content"] if request["messages"][-1]["role"] == "tool" else calls(("who", {}))

    def case(words):
        return case_data(text("greet", words), effects={"who": "read"}) | {"runtime_context": {"name": "Ada"}}

    with ScriptedModel(echo) as server:
        typed = pydantic_agent(server, deps_type=Customer, tools=[pydantic_ai.Tool(pydantic_who, name="who")])
        for agent in (openai_agent(server, kind=agents.Agent[Customer], tools=[who]), typed):
            assert verdict(agent, case("Customer Ada")).verdict == "pass"
        assert verdict(openai_agent(server, tools=[who]), case("Ada")).verdict == "pass"
        assert "Customer, cannot be made from the case's runtime_context" in verdict(typed, STATUS).reasons[0]


def test_an_answer_that_is_no_text_is_the_reply(verdict):
    with ScriptedModel(LOOKS, calls(("final_result", {"state": "shipped"}))) as server:
        assert verdict(pydantic_agent(server, output_type=Answer), STATUS).verdict == "pass"
    with ScriptedModel(LOOKS) as server:
        assert verdict(openai_agent(server, tool_use_behavior="stop_on_first_tool"), STATUS).verdict == "pass"


def test_an_answer_that_a_validator_sent_back_is_no_reply(verdict):
    def validate(answer: str) -> str:
        if "shipped" in answer:
            raise pydantic_ai.ModelRetry("Say less.")
        return answer

    with ScriptedModel(LOOKS, "It has shipped.", "I cannot say.") as server:
        agent = pydantic_agent(server)
        agent.output_validator(validate)
        assert verdict(agent, STATUS).verdict == "fail"


def test_a_tool_that_fails_is_the_models_to_handle(verdict):
    def refund(id: str) -> str:
        raise pydantic_ai.ModelRetry("The bank is closed.")

    for build, tool in ((openai_agent, agents.function_tool(refund)), (pydantic_agent, refund)):
        with ScriptedModel(calls(("refund", {"id": "A17"})), LOOKS, "It has shipped.") as server:
            assert verdict(build(server, tools=[tool]), STATUS).verdict == "pass"


@both
def test_a_declined_call_is_no_write(build, verdict):
    with ScriptedModel(CANCELS, "I kept it.") as server:
        case = case_data(text("summarize", "kept")) | {"user_prompts": ["No"]}
        assert verdict(build(server, approval=True), case).verdict == "pass"


def test_approvals_follow_each_other_after_a_hand_over(verdict, saved):
    with ScriptedModel(calls(("transfer_to_billing", {})), CANCELS, CANCELS, "Done.", "Bye.") as server:
        agent = openai_agent(server, handoffs=[openai_agent(server, "billing", approval=True)])
        assert verdict(agent, CANCEL | {"user_prompts": ["No", "Yes", "Thanks"]}).verdict == "pass"
    assert cancelled == ["A17"]
    assert steps(saved()).count("cancel_order@billing") == 2


@both
def test_a_crash_is_an_error_that_keeps_the_calls(build, verdict, saved):
    with ScriptedModel(CANCELS, Status(400, "no credit")) as server:
        result = verdict(build(server), CANCEL)
    assert result.verdict == "error"
    assert "no credit" in result.reasons[0]
    assert steps(saved()) == "user cancel_order tool"


@both
@pytest.mark.filterwarnings("ignore:This run is about to")
def test_an_agent_that_never_stops_fails(build, verdict):
    with ScriptedModel(LOOKS) as server:
        assert verdict(build(server), CANCEL).verdict == "fail"


def test_trials_at_once_keep_their_calls_apart_and_the_agent_still_runs_on_its_own(play):
    def look_up(request):
        last = request["messages"][-1]
        return "It has shipped." if last["role"] == "tool" else calls(("get_order", {"id": last["content"]}))

    cases = {id: case_data(goal("get_order", {"id": id})) | {"starting_sentence": id} for id in ("A1", "B2", "C3")}
    with ScriptedModel(look_up) as server:
        for build in (openai_agent, pydantic_agent):
            assert {verdict.verdict for verdict in play(build(server), cases).values()} == {"pass"}
        assert asyncio.run(agents.Runner.run(openai_agent(server), "A1")).final_output == "It has shipped."
        assert asyncio.run(pydantic_agent(server).run("A1")).output == "It has shipped."
