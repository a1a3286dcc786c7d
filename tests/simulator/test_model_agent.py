from pathlib import Path

import pytest

from tests.builders import write
from tests.llm.provider_server import ProviderServer, Rejected, call, completion
from tests.scripted_model import Reply, ScriptedModel, Status, calls
from tests.simulator.shop import CANCEL, STATUS

TOOLS = '''
orders = {"A17"}
def cancel_order(id: str) -> str:
    """Cancel an order."""
    orders.remove(id)
    return "cancelled"
'''


@pytest.fixture
def with_model(play):
    def with_model(script, case, tools="tools.py", **options):
        Path("tools.py").write_text(TOOLS)
        with ScriptedModel(*script) as model:
            verdicts = play("model:openai/scripted", {"one": case}, tools=tools, api_base=model.url, **options)
        return list(verdicts.values()), model.requests

    return with_model


@pytest.mark.filterwarnings("ignore:Cases with writes")
def test_the_model_gets_the_prompt_and_real_results_from_tools_that_are_fresh_in_each_trial(with_model):
    Path("prompt.txt").write_text("Be brief.\n")
    script = ["Which order?", calls(("cancel_order", '{"id": ')), calls(("cancel_order", {"id": "A17"})), "Done."] * 2
    verdicts, requests = with_model(script, CANCEL, system_prompt="prompt.txt", runs=2)
    assert [verdict.verdict for verdict in verdicts] == ["pass", "pass"]
    messages = requests[-1]["messages"]
    assert messages[0] == {"role": "system", "content": "Be brief."}
    results = [message["content"] for message in messages if message["role"] == "tool"]
    assert results == ["Error: the arguments are not a JSON object.", "cancelled"]


def test_a_model_that_never_stops_calling_is_scored_as_it_is(with_model):
    (verdict,), requests = with_model([Reply(calls=[("no_such_tool", {})])], CANCEL)
    assert (verdict.verdict, verdict.metrics.total_tool_calls, len(requests)) == ("fail", 30, 30)


def test_a_model_outage_or_a_tool_without_code_is_no_fault_of_the_agent(with_model):
    tools = write(Path("tools.json"), [{"name": "get_order", "parameters": {"type": "object"}}])
    for reply, reason in [(Status(404), "model failed"), (calls(("get_order", {"id": "A17"})), "cannot run")]:
        (verdict,), _ = with_model([reply], STATUS, tools, resume=True)
        assert verdict.verdict == "error"
        assert reason in verdict.reasons[0]


@pytest.mark.filterwarnings("ignore:Cases with writes")
def test_the_models_reasoning_is_sent_back_in_later_steps_and_turns_and_is_not_stored(play):
    steps = [{"content": "Which order?"}, {"tool_calls": [call("cancel_order", {"id": "A17"})]}, {"content": "Done."}]

    def respond(path, request):
        replies = [message for message in request["messages"] if message["role"] == "assistant"]
        if [reply.get("reasoning_content") for reply in replies] != [f"Thought {n}" for n in range(len(replies))]:
            raise Rejected("The `reasoning_content` in the thinking mode must be passed back to the API.")
        return completion(reasoning_content=f"Thought {len(replies)}", **steps[len(replies)])

    Path("tools.py").write_text(TOOLS)
    with ProviderServer(respond) as server:
        verdicts = play("model:deepseek/mock", {"one": CANCEL}, tools="tools.py", api_base=server.origin)
    assert [verdict.verdict for verdict in verdicts.values()] == ["pass"]
    stored = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert b"Which order?" in stored
    assert b"Thought 1" not in stored
