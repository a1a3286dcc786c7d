import json
import re
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from goalpath import Tool, Usage
from goalpath.llm import endpoint
from goalpath.llm.client import connect
from goalpath.llm.meter import Meter, meter_process
from goalpath.llm.model import EXAMPLE_MODEL, BudgetError, ModelError, UnusableReplyError
from scripts.reference import DOCS
from tests.builders import user
from tests.scripted_model import Reply, ScriptedModel, Status, calls, schema_of

SCHEMA = {"type": "object", "properties": {"n": {"type": "number"}}, "required": ["n"]}


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


def model_at(server, **options):
    return connect("openai/scripted", api_base=server.url, **options)


def test_a_server_that_wants_no_key_is_asked_and_counted_in_silence(capfd):
    with ScriptedModel({"n": 1}) as server:
        model = model_at(server)
        assert model.ask(user("How many?"), SCHEMA) == {"n": 1}
    assert schema_of(server.requests[0]) == SCHEMA
    assert model.usage == Usage(requests=1, input_tokens=10, output_tokens=5, cost=None)
    assert capfd.readouterr().out == ""


def test_a_key_in_the_environment_is_sent_and_a_known_price_is_counted(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    with ScriptedModel({"n": 1}) as server:
        model = connect("gpt-4o-mini", api_base=server.url)
        model.ask(user("How many?"), SCHEMA)
    assert server.headers[0]["Authorization"] == "Bearer test-key"
    assert model.usage.cost > 0


@pytest.mark.parametrize("text", ['```json\n{"n": 2}\n```', 'Here: {"n": 2}.', '<think>{"n": 1}?</think>{"n": 2}'])
def test_the_object_is_found_in_what_surrounds_it(text):
    with ScriptedModel(text) as server:
        assert model_at(server).ask(user("How many?"), SCHEMA) == {"n": 2}


def test_a_reply_that_breaks_the_schema_is_sent_back_with_the_fault():
    with ScriptedModel({"n": "two"}, {"n": 2}) as server:
        assert model_at(server).ask(user("How many?"), SCHEMA) == {"n": 2}
    assert "n: 'two' is not of type 'number'" in server.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize("nonsense", ["hmm", "", "[1]", '{"n": NaN}', '{"n": 1} or {"n": 2}'])
def test_nonsense_is_given_up_on_after_three_tries(nonsense):
    with ScriptedModel(nonsense) as server, pytest.raises(UnusableReplyError, match="no usable reply in 3 tries"):
        model_at(server).ask(user("How many?"), SCHEMA)
    assert len(server.requests) == 3


def test_a_server_without_schemas_gets_the_schema_in_the_prompt_from_then_on():
    with ScriptedModel(lambda request: Status(400) if schema_of(request) else {"n": 3}) as server:
        model = model_at(server)
        assert [model.ask(user(text), SCHEMA) for text in ("One?", "Two?")] == [{"n": 3}, {"n": 3}]
    assert len(server.requests) == 3
    assert json.dumps(SCHEMA) in server.requests[2]["messages"][-1]["content"]


def test_a_model_that_spends_its_tokens_on_reasoning_is_given_more():
    with ScriptedModel(lambda r: {"n": 4} if r["max_tokens"] > 1000 else Reply("", finish_reason="length")) as server:
        assert model_at(server).ask(user("How many?"), SCHEMA, max_tokens=20) == {"n": 4}


def test_rate_limits_are_waited_out_as_the_server_asks(monkeypatch):
    waits = []
    monkeypatch.setattr(endpoint, "sleep", waits.append)
    with ScriptedModel(Status(429, headers={"Retry-After": "7"}), Status(429, headers={}), {"n": 5}) as server:
        assert model_at(server).ask(user("How many?"), SCHEMA) == {"n": 5}
    assert waits[0] == 7
    assert 1 <= waits[1] <= 2


@pytest.mark.parametrize(
    ("status", "requests", "advice"),
    [(429, 7, "fewer jobs"), (503, 3, "server is up"), (401, 1, "--env-file"), (404, 1, "model's name")],
)
def test_a_failing_server_is_tried_a_bounded_number_of_times(status, requests, advice):
    with ScriptedModel(Status(status)) as server, pytest.raises(ModelError, match=advice):
        model_at(server).ask(user("How many?"), SCHEMA)
    assert len(server.requests) == requests


def test_a_silent_server_times_out(monkeypatch):
    monkeypatch.setattr(endpoint, "sleep", lambda _: None)
    with ScriptedModel(Reply("late", delay=60)) as server, pytest.raises(ModelError, match=r"within 0\.1 s"):
        model_at(server, timeout=0.1).chat(user("Hi"))


def test_a_name_without_a_provider_is_explained():
    with pytest.raises(ModelError, match="PROVIDER/MODEL"):
        connect("my-model").chat(user("Hi"))


def test_the_cache_serves_a_later_job_and_survives_a_damaged_file(tmp_path):
    questions = [user(str(n)) for n in range(8)]
    with ScriptedModel(lambda request: {"n": int(request["messages"][0]["content"])}) as server:
        first, second = model_at(server, cache_dir=tmp_path), model_at(server, cache_dir=tmp_path)
        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(lambda question: first.ask(question, SCHEMA), questions))
        next(tmp_path.iterdir()).write_text("{")
        assert [second.ask(question, SCHEMA) for question in questions] == answers == [{"n": n} for n in range(8)]
    assert (first.usage.requests, second.usage.requests, second.usage.cached_replies) == (8, 1, 7)


def test_chat_offers_tools_and_returns_calls():
    with ScriptedModel(calls(("pay", {"amount": 5}))) as server:
        reply = model_at(server).chat([{"role": "user", "content": "Pay", "response_time": 1}], [Tool(name="pay")])
    assert reply["tool_calls"][0]["function"] == {"name": "pay", "arguments": '{"amount": 5}'}
    assert server.requests[0]["tools"][0]["function"]["name"] == "pay"
    assert server.requests[0]["messages"] == user("Pay")


def test_the_scripted_server_streams_what_the_openai_sdk_can_assemble():
    with ScriptedModel(Reply("One moment, please.", calls=[("pay", {"amount": 5, "to": "Ann"})])) as server:
        sdk = openai.OpenAI(base_url=server.url, api_key="none")
        with sdk.chat.completions.stream(model="scripted", messages=user("Pay")) as stream:
            message = stream.get_final_completion().choices[0].message
    assert message.content == "One moment, please."
    assert json.loads(message.tool_calls[0].function.arguments) == {"amount": 5, "to": "Ann"}


def test_a_budget_stops_all_clients_that_share_it_but_not_the_cache(tmp_path):
    meter = Meter(max_cost=1e-9)
    with ScriptedModel({"n": 1}) as server, meter_process() as total:
        first, second = (connect("gpt-4o-mini", api_base=server.url, cache_dir=tmp_path, meter=meter) for _ in "12")
        assert first.ask(user("One?"), SCHEMA) == second.ask(user("One?"), SCHEMA)
        with pytest.raises(BudgetError, match="Raise it"):
            second.ask(user("Two?"), SCHEMA)
    assert total.usage == meter.usage
    assert meter.usage.describe() == "1 request and 1 from the cache, 10 tokens in and 5 out, cost under $0.0001"


def test_a_budget_is_not_taken_for_kept_when_the_price_is_unknown():
    with ScriptedModel("Hello") as server:
        model = model_at(server, meter=Meter(max_cost=5))
        model.chat(user("Hi"))
        with pytest.raises(BudgetError, match="price is unknown"):
            model.chat(user("Hi"))


def test_the_docs_name_the_example_model_or_a_sibling_of_it():
    pages = [DOCS.parent / "README.md", *DOCS.glob("*.md")]
    named = {name for page in pages for name in re.findall(r"openai/gpt[\w.-]*\w", page.read_text(encoding="utf-8"))}
    assert {name.rpartition("-")[0] for name in named} == {EXAMPLE_MODEL.rpartition("-")[0]}
