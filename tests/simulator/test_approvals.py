"""LangChain's approval middleware and parallel interrupts, on the real libraries and a scripted model."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import interrupt

from goalpath.simulator.agents.approvals import is_approval
from tests.builders import case_data, goal
from tests.scripted_model import ScriptedModel, calls

BOTH = case_data(goal("cancel_order", {"id": "A17"}), goal("cancel_order-2", {"id": "B2"}))


@pytest.fixture
def cancelled():
    return []


@pytest.fixture
def build(cancelled):
    with ScriptedModel(calls(("cancel_order", {"id": "A17"}), ("cancel_order", {"id": "B2"})), "Done.") as server:

        def build(*middleware, asks=False):
            @tool
            def cancel_order(id: str) -> str:
                """Cancel an order."""
                if not asks or interrupt(f"Cancel {id}?") == "Yes":
                    cancelled.append(id)
                return "ok"

            model = ChatOpenAI(model="scripted", base_url=server.url, api_key="none")
            return create_agent(model, [cancel_order], middleware=middleware, checkpointer=InMemorySaver())

        yield build


@pytest.mark.parametrize("mode", ["batched", "per_call"])
@pytest.mark.parametrize(
    ("allowed", "answers", "ran"),
    [
        (["approve", "edit", "reject", "respond"], ["Yes, go ahead."], ["A17", "B2"]),
        (["approve", "edit", "reject", "respond"], ["No, keep them."], []),
        (["approve", "respond"], ["No", "Yes"], ["A17", "B2"]),
    ],
)
def test_the_user_decides_what_the_middleware_holds_back(build, cancelled, verdict, saved, mode, allowed, answers, ran):
    agent = build(HumanInTheLoopMiddleware({"cancel_order": {"allowed_decisions": allowed}}, interrupt_mode=mode))
    assert verdict(agent, BOTH | {"user_prompts": answers}).verdict == ("pass" if ran else "fail")
    assert sorted(cancelled) == ran
    assert 'cancel_order(id="B2")? Please confirm' in "".join(m["content"] or "" for m in saved()["messages"])


def test_one_answer_resumes_parallel_interrupts(build, cancelled, verdict):
    assert verdict(build(asks=True), BOTH | {"user_prompts": ["Yes"]}).verdict == "pass"
    assert sorted(cancelled) == ["A17", "B2"]


@pytest.mark.parametrize("answer", ["yes", "Approve", "OK, no problem", "Please do.", "I confirm", "Sí"])
def test_agreement_approves(answer):
    assert is_approval(answer)


@pytest.mark.parametrize(
    "answer", ["No", "Yes, but only A17", "Please don't", "Yesterday's", "Ok, what is the fee?", ""]
)
def test_anything_else_does_not(answer):
    assert not is_approval(answer)
