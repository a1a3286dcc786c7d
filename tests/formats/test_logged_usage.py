"""Tokens, cost and time in logs and traces. Samples that are built here are made up."""

import json
from pathlib import Path

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, message_to_dict

from goalpath import load_runs, save_run
from tests.builders import write
from tests.spans import chat, span, text

ASKED = {"role": "user", "content": "Hi"}
SAID = {"role": "assistant", "content": "Hello"}
OPENAI = {"prompt_tokens": 90, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}}
ANTHROPIC = {"input_tokens": 30, "output_tokens": 7, "cache_read_input_tokens": 60}
LANGCHAIN = {"input_tokens": 90, "output_tokens": 7, "total_tokens": 97, "input_token_details": {"cache_read": 60}}
REPLY = AIMessage("Hello", usage_metadata=LANGCHAIN, response_metadata={"model_name": "m"})
COUNTS = {"gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 90, "gen_ai.usage.output_tokens": 7}
START, END = "2026-01-05T10:00:00Z", "2026-01-05T10:00:02Z"


@pytest.fixture
def load(tmp_path):
    return lambda log: load_runs(write(tmp_path / "log.json", log))[0]


def greeting(start, more, **fields):
    return chat(start, [text("user", "Hi")], text("assistant", "Hello"), more, **fields)


def inspect_event(message_id):
    usage = {"input_tokens": 30, "output_tokens": 7, "total_tokens": 97, "input_tokens_cache_read": 60}
    return {"event": "model", "model": "m", "output": {"choices": [{"message": {"id": message_id}}], "usage": usage}}


def claude_entry(block, written):
    message = {"id": "msg", "model": "m", "content": [block], "usage": ANTHROPIC | {"output_tokens": written}}
    return {"type": "assistant", "sessionId": "s", "message": message}


LANGFUSE = {"id": "o", "traceId": "t", "type": "GENERATION", "startTime": START, "endTime": END, "model": "m"} | {
    "input": [ASKED],
    "output": SAID,
    "usageDetails": {"input": 30, "input_cached_tokens": 60, "output": 5, "output_reasoning_tokens": 2, "total": 97},
    "costDetails": {"total": 0.5},
}
LANGSMITH = {"id": "r", "name": "chat", "run_type": "llm", "start_time": START, "end_time": END, "tags": ["eu"]} | {
    "inputs": {"messages": [ASKED]},
    "outputs": {"choices": [{"message": SAID}]},
    "extra": {"metadata": {"ls_model_name": "m"}},
    "prompt_tokens": 90,
    "completion_tokens": 7,
    "prompt_token_details": {"cache_read": 60},
    "total_cost": "0.5",
}
SOURCES = {
    "a run's totals": {"messages": [ASKED, SAID], "model": "m", "usage": OPENAI},
    "a message": [ASKED, SAID | {"model": "m", "usage": ANTHROPIC}],
    "dumpd": [dumpd(HumanMessage("Hi")), dumpd(REPLY)],
    "message_to_dict": {"messages": [message_to_dict(REPLY)]},
    "model_dump": [REPLY.model_dump()],
    "tau2": {"task_id": 1, "traj": [ASKED | {"usage": OPENAI}, SAID | {"usage": OPENAI, "raw_data": {"model": "m"}}]},
    "Inspect": {"id": 1, "epoch": 1, "target": "", "input": "Hi", "messages": [ASKED, SAID | {"id": "a"}]}
    | {"events": [inspect_event("a"), inspect_event("scorer")]},
    "Claude Code": [claude_entry({"type": "text", "text": "Hel"}, 1), claude_entry({"type": "text", "text": "lo"}, 7)],
    "GenAI": [greeting(1, COUNTS | {"gen_ai.usage.cache_read.input_tokens": "60"})],
    "MLflow": [greeting(1, {"model": "m", "mlflow.chat.tokenUsage": json.dumps(LANGCHAIN)})],
    "Langfuse": [LANGFUSE],
    "LangSmith": [LANGSMITH],
}


@pytest.mark.parametrize("source", SOURCES)
def test_each_source_gives_the_same_counts_and_they_are_stored(load, tmp_path, source):
    run = load(SOURCES[source])
    [usage] = run.usage
    counts = usage.requests, usage.input_tokens, usage.cached_tokens, usage.output_tokens
    assert (usage.model, counts) == ("m", (1, 90, 60, 7))
    save_run(run, tmp_path / "saved.json")
    assert load_runs(tmp_path / "saved.json") == [run]


def test_time_cost_and_tags_are_read_from_exports(load):
    for log in [{"id": "t", "timestamp": START, "tags": ["eu"], "observations": [LANGFUSE]}], [LANGSMITH]:
        run = load(log)
        assert (run.usage[0].seconds, run.usage[0].cost, run.tags) == (2, 0.5, ["eu"])


def test_pydantic_ai_states_each_response():
    [usage] = load_runs(Path(__file__).parent / "recorded/pydantic_ai.json")[0].usage
    assert (usage.requests, usage.input_tokens, usage.output_tokens, 0 < usage.seconds < 1) == (3, 178, 28, True)


@pytest.mark.parametrize(("name", "totals"), [("pydantic_ai", (1251, 78)), ("smolagents", (6256, 163))])
def test_real_traces_add_up_to_what_the_agents_span_states(data, name, totals):
    [usage] = load_runs(data / f"captures/traces/{name}_live_spans.json")[0].usage
    assert (usage.input_tokens, usage.output_tokens) == totals


@pytest.mark.parametrize("parent", ["chat1", ""])
@pytest.mark.parametrize("counts", [{}, {"llm.token_count.prompt": 90, "llm.token_count.completion": 7}])
def test_a_request_with_two_spans_counts_once(load, parent, counts):
    second = span("client", 1, 2, {"openinference.span.kind": "LLM", "llm.model_name": "m"} | counts, parent=parent)
    [usage] = load([greeting(1, COUNTS), second]).usage
    assert (usage.requests, usage.input_tokens) == (1, 90)


def test_equal_requests_in_parallel_count_twice(load):
    [usage] = load([greeting(1, COUNTS), greeting(1, COUNTS, span_id="other")]).usage
    assert (usage.requests, usage.input_tokens) == (2, 180)


def test_a_request_without_counts_is_not_taken_to_be_free(load):
    assert load([greeting(1, {})]).usage is None
    known, unknown = load([greeting(1, COUNTS), greeting(3, {})]).usage
    assert (known.input_tokens, unknown.model, unknown.cost) == (90, "", None)


@pytest.mark.parametrize("usage", ["many", 7, {}, {"prompt_tokens": "x"}, {"input_tokens": -1}, {"total": [1]}])
def test_usage_that_cannot_be_read_costs_no_run(load, usage):
    assert load({"messages": [ASKED, SAID | {"usage": usage}], "usage": usage}).usage is None
