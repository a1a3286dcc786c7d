"""Traces that real instrumentation wrote.

Those in `recorded/` come from one small shop agent, built in each framework and run against a scripted model.
Attributes that no reader looks at, such as token counts and stack traces, were removed.
"""

from pathlib import Path

import pytest

from goalpath import load_runs
from tests.spans import calls, made, owners, replies, user_turns

RECORDED = Path(__file__).parent / "recorded"
SHOP_CALLS = [
    ("get_order", {"id": "00501"}),
    ("get_order", {"id": "7"}),
    ("cancel_order", {"id": "00501"}),
    ("ask_billing", {"request": "Look up invoice 3"}),
    ("invoice", {"number": 3}),
]


@pytest.mark.parametrize(
    "name", ["langgraph.jsonl", "openai_agents.jsonl", "pydantic_ai.jsonl", "strands.jsonl", "vercel_ai.json"]
)
def test_every_framework_gives_the_same_run(name):
    [run] = load_runs(RECORDED / name)
    first, second, cancel, ask, invoice = made(run)
    assert calls(run) == SHOP_CALLS
    assert owners(run) == [None, None, None, None, "billing"]
    assert user_turns(run) == ["Where are orders 00501 and 7? Cancel the first.", "What do I owe?"]
    assert replies(run) == ["Let me look.", "Order 00501 has shipped.", "You owe 40 EUR."]
    assert first.message == second.message
    assert (first.value["id"], second.value["id"], invoice.value) == ("00501", "7", {"due": 40})
    assert [call for call in (first, second, cancel, ask, invoice) if call.is_error] == [cancel]
    assert ask.result.strip() == "Invoice 3 is 40 EUR."


def test_a_bare_client_with_a_trace_for_each_request_gives_one_run():
    [run] = load_runs(RECORDED / "openai_client.jsonl")
    assert calls(run) == SHOP_CALLS[:4]
    assert all(call.result for call in made(run))


def test_after_a_hand_off_the_other_agent_speaks_to_the_user():
    [run] = load_runs(RECORDED / "openai_agents_handoff.jsonl")
    assert [tool for tool, _ in calls(run)] == ["transfer_to_billing", "invoice"]
    assert owners(run) == [None, "billing"]
    assert replies(run) == ["Invoice 3 is 40 EUR."]


def test_a_trace_without_content_has_each_call_once_with_unknown_arguments():
    [run] = load_runs(RECORDED / "adk_without_content.jsonl")
    assert calls(run) == [(tool, None) for tool, _ in SHOP_CALLS]


@pytest.mark.parametrize(
    ("name", "tools", "agents", "asked", "answered"),
    [
        ("traces/adk_live_spans", "calculator", [None], "What is 15", "555"),
        ("traces/pydantic_ai_live_spans", "get_weather", [None], "What's the weather", "62°F"),
        ("traces/smolagents_live_spans", "web_search final_answer", [None, None], "What is the pop", "14 million"),
        ("traces/tempo_export_with_batches", "helm_list_releases", [None], "list all", "two Helm releases"),
        ("adk/evalset_helm_3_2026-02-23", "helm_list_releases", [None], "I need all", "jaeger"),
        (
            "traces/openai_agents_genai_live_spans",
            "ask_research_specialist lookup_stock_price ask_math_specialist multiply_numbers multiply_numbers",
            [None, "research_specialist", None, "math_specialist", "math_specialist"],
            "Look up the stock",
            "$240,980",
        ),
        (
            "traces/openai_agents_openinference_live_spans",
            "ask_math_specialist multiply_numbers divide_numbers divide_numbers",
            [None, *["math_specialist"] * 3],
            "What is 42",
            "238",
        ),
    ],
)
def test_public_traces(data, name, tools, agents, asked, answered):
    [run] = load_runs(data / "captures" / f"{name}.json")
    [question], [reply] = user_turns(run), replies(run)
    assert [tool for tool, _ in calls(run)] == tools.split()
    assert owners(run) == agents
    assert all(call.result and not call.arguments_unknown for call in made(run))
    assert question.startswith(asked)
    assert answered in reply


def test_the_public_trace_without_arguments(data):
    [run] = load_runs(data / "captures/traces/autogen_live_spans.json")
    assert calls(run) == [("calculate", None)]


def test_each_recording_passes_the_case_that_is_made_from_it(cli, tmp_path):
    for path in sorted(RECORDED.iterdir()):
        assert cli("import", path, "-o", tmp_path / path.stem).exit_code == 0
        assert cli("score", tmp_path / path.stem / "cases", path).exit_code == 0, path.name
