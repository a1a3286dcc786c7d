"""Requests through the real litellm, to mock servers that reject what the providers' own reject."""

import json
import os
import re
import subprocess
import sys

import pytest

from goalpath import InputError, Tool
from goalpath.llm import endpoint
from goalpath.llm.client import connect
from goalpath.llm.meter import Meter
from goalpath.llm.model import EXAMPLE_MODEL, BudgetError, ModelError, UnusableReplyError
from goalpath.llm.prompts import object_schema
from tests.builders import user
from tests.llm.provider_server import ProviderServer, Rejected, anthropic, bedrock, call, completion, gemini, responses

SCHEMA = object_schema(n={"type": "number"})
ANSWER = '{"n": 1}'
PAY = Tool(name="pay", parameters={"type": "object", "properties": {"amount": {"type": "number"}}})
SIGNATURE = "RXBVQkNwSUJBZEh0aW0rT3h5Q2Z3a1o3" * 4


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that would have been slept."""
    for variable in [
        name for name in os.environ if re.search("^AWS_|^ANTHROPIC_|_API_KEY$|_BASE_URL$|_API_BASE$", name)
    ]:
        monkeypatch.delenv(variable)
    for variable in ("OPENROUTER_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(variable, "none")
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
    seconds = []
    monkeypatch.setattr(endpoint, "sleep", seconds.append)
    return seconds


def always(response):
    def respond(path, request):
        if isinstance(response, Rejected):
            raise response
        return response

    return ProviderServer(respond)


def openai_reasoning_model(path, request):
    if "max_tokens" in request:
        raise Rejected(
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
        )
    if request.get("temperature", 1) != 1:
        raise Rejected("Unsupported value: 'temperature' does not support 0 with this model.")
    return completion(ANSWER) if request["max_completion_tokens"] > 2000 else completion('{"n', "length")


def new_claude(path, request):
    if "temperature" in request:
        raise Rejected("`temperature` is deprecated for this model.")
    if request.get("tool_choice", {}).get("type") in ("tool", "any"):
        raise Rejected('tool_choice: type "tool" and "any" are not supported for this model.')
    return anthropic({"type": "text", "text": ANSWER})


def small_window(path, request):
    if (limit := request.get("max_tokens", 8000)) > 8000:
        raise Rejected(
            f"'max_tokens' or 'max_completion_tokens' is too large: {limit}. This model's maximum context length is "
            "8192 tokens and your request has 192 input tokens."
        )
    return completion(ANSWER) if limit > 2000 else completion("<think>Hm", "length")


@pytest.mark.parametrize(
    ("name", "respond"),
    [
        (EXAMPLE_MODEL, openai_reasoning_model),
        ("azure/our-deployment", openai_reasoning_model),
        ("openai/not-released-yet", openai_reasoning_model),
        ("anthropic/claude-sonnet-5-5", new_claude),
        ("anthropic/not-released-yet", new_claude),
        ("hosted_vllm/thinker", small_window),
    ],
)
def test_a_reasoning_model_answers_the_first_question_and_the_second_at_once(name, respond):
    with ProviderServer(respond) as server:
        model = connect(name, api_base=server.origin)
        assert model.ask(user("One?"), SCHEMA, max_tokens=100) == {"n": 1}
        sent = len(server.requests)
        assert model.ask(user("Two?"), SCHEMA, max_tokens=100) == {"n": 1}
    assert len(server.requests) == sent + 1


def test_a_rejection_that_no_change_cures_is_reported_and_teaches_nothing():
    def respond(path, request):
        if "weather" in request["messages"][0]["content"]:
            raise Rejected("No questions about the temperature.")
        return completion(ANSWER)

    with ProviderServer(respond) as server:
        model = connect("openai/mock", api_base=server.origin)
        with pytest.raises(ModelError, match=r"rejected the request \(No questions about the temperature\)"):
            model.ask(user("The weather?"), SCHEMA)
        model.ask(user("One?"), SCHEMA)
    assert server.requests[-1]["temperature"] == 0


@pytest.mark.parametrize(("schema", "strict"), [(SCHEMA, True), (object_schema(n={}), None)])
def test_a_schema_is_strict_where_strict_mode_takes_it(schema, strict):
    with always(completion(ANSWER)) as server:
        connect("openai/mock", api_base=server.origin).ask(user("One?"), schema)
    assert server.requests[0]["response_format"]["json_schema"].get("strict") is strict


def test_gemini_3_keeps_its_own_temperature():
    with always(gemini({"text": ANSWER})) as server:
        connect("gemini/gemini-3.5-flash", api_base=server.origin).ask(user("One?"), SCHEMA)
    assert server.requests[0]["generationConfig"].get("temperature", 1) == 1


FUNCTION_CALL = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "pay", "arguments": "{}"}
SIGNED_CALLS = {
    "deepseek/deepseek-v4-pro": completion(reasoning_content=SIGNATURE, tool_calls=[call("pay", {})]),
    "openrouter/google/gemini-3.5-flash": completion(
        reasoning_details=[{"type": "reasoning.encrypted", "data": SIGNATURE}], tool_calls=[call("pay", {})]
    ),
    "openai/gemini-3.5-flash": completion(
        tool_calls=[call("pay", {}, extra_content={"google": {"thought_signature": SIGNATURE}})]
    ),
    "gemini/gemini-3.5-flash": gemini({"functionCall": {"name": "pay", "args": {}}, "thoughtSignature": SIGNATURE}),
    "anthropic/claude-sonnet-5-5": anthropic(
        {"type": "thinking", "thinking": "Pay first.", "signature": SIGNATURE},
        {"type": "tool_use", "id": "toolu_1", "name": "pay", "input": {}},
    ),
    "bedrock/converse/anthropic.claude-sonnet-4-5-20250929-v1:0": bedrock(
        {"reasoningContent": {"reasoningText": {"text": "Pay first.", "signature": SIGNATURE}}},
        {"toolUse": {"toolUseId": "tooluse_1", "name": "pay", "input": {}}},
    ),
    "openai/responses/gpt-6-luna": responses(
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}, FUNCTION_CALL
    ),
}


@pytest.mark.parametrize("name", SIGNED_CALLS)
def test_reasoning_is_sent_back_but_is_in_no_reply_also_after_a_cached_step(name, tmp_path):
    def respond(path, request):
        if "Paid" in json.dumps(request) and SIGNATURE not in json.dumps(request):
            raise Rejected("The reasoning must be passed back.")
        return SIGNED_CALLS[name]

    with ProviderServer(respond) as server:
        for result in ("Paid 5", "Paid 6"):
            model = connect(name, api_base=server.origin, cache_dir=tmp_path)
            reply = model.chat(user("Pay"), [PAY])
            paid = {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": result}
            assert SIGNATURE not in json.dumps([reply, model.chat([*user("Pay"), reply, paid], [PAY])])
    assert model.usage.cached_replies == 1


def test_reasoning_and_strict_are_left_out_for_a_server_that_rejects_them():
    def respond(path, request):
        if "strict" in request["tools"][0]["function"]:
            raise Rejected('Unknown name "strict" at tools[0].function: Cannot find field.')
        if any("reasoning_content" in message for message in request["messages"]):
            raise Rejected("messages.1.assistant.reasoning_content: property is unsupported", 422)
        return completion("Hello", reasoning_content="Greet.")

    with ProviderServer(respond) as server:
        model = connect("openai/mock", api_base=server.origin)
        reply = model.chat(user("Hi"), [PAY])
        assert model.chat([*user("Hi"), reply, *user("Again")], [PAY])["content"] == "Hello"
    assert len(server.requests) == 4


@pytest.mark.parametrize("name", ["openai/gpt-6-luna", "azure/our-deployment"])
def test_tools_go_to_the_responses_api_if_the_server_says_so_and_are_not_strict(name):
    def respond(path, request):
        if "/responses" not in path:
            raise Rejected(
                "Function tools with reasoning_effort are not supported for gpt-6-luna in /v1/chat/completions. To use "
                "function tools, use /v1/responses or set reasoning_effort to 'none'."
            )
        return responses(FUNCTION_CALL)

    with ProviderServer(respond) as server:
        reply = connect(name, api_base=server.origin).chat(user("Pay"), [PAY])
    assert reply["tool_calls"][0]["function"]["name"] == "pay"
    assert server.requests[-1]["tools"][0]["strict"] is False


def test_ollama_gets_its_native_tool_calls():
    message = {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": "pay", "arguments": {}}}]}
    with always({"model": "mock", "message": message, "done": True, "prompt_eval_count": 1, "eval_count": 1}) as server:
        assert connect("ollama/mock", api_base=server.origin).chat(user("Pay"), [PAY])["tool_calls"]
    assert "/api/chat" in server.paths


def strict_about_tools(path, request):
    """Calls the last tool with each of its arguments."""
    functions = [tool["function"] for tool in request["tools"]]
    earlier = [sent["function"] for message in request["messages"] for sent in message.get("tool_calls", ())]
    if len(functions) > 128:
        raise Rejected("Invalid 'tools': array too long. Expected an array with maximum length 128.")
    if len({function["name"] for function in functions}) < len(functions):
        raise Rejected("Tool names must be unique.")
    for function in functions + earlier:
        schema = function.get("parameters") or {"type": "object", "properties": json.loads(function["arguments"])}
        if schema.get("type") != "object" or "properties" not in schema or {"oneOf", "allOf", "$ref"} & {*schema}:
            raise Rejected("Invalid schema for function: object schema missing properties.")
        if not all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in [function["name"], *schema["properties"]]):
            raise Rejected("String does not match pattern.")
        if {"type": "array"} in schema["properties"].values():
            raise Rejected("Invalid schema for function: array schema missing items.")
    last = functions[-1]
    return completion(tool_calls=[call(last["name"], dict.fromkeys(last["parameters"]["properties"], 1))])


def taking(*names):
    return {"properties": {name: {"type": "integer"} for name in names}, "required": list(names)}


@pytest.mark.parametrize(
    ("name", "parameters", "arguments"),
    [
        ("me", {"type": "object"}, []),
        ("me", {}, []),
        ("repos/get", taking("filter[status]", "filter_status_", "$top"), ["filter[status]", "filter_status_", "$top"]),
        ("crm." + "x" * 70, taking("y" * 70, "y" * 71), ["y" * 70, "y" * 71]),
        ("注文", taking("名前", "住所"), ["名前", "住所"]),
        ("tag", {"properties": {"tags": {"type": "array"}}}, ["tags"]),
        ("pay", taking("sum") | {"oneOf": [taking("iban"), taking("card")]}, ["sum", "iban", "card"]),
        ("add", {"$ref": "#/$defs/A", "$defs": {"A": taking("n") | {"allOf": [{"$ref": "#/$defs/A"}]}}}, ["n"]),
    ],
)
def test_tools_are_made_acceptable_and_their_calls_mapped_back(name, parameters, arguments):
    tools = [Tool(name="repos_get"), Tool(name="repos.get"), Tool(name=name, parameters=parameters)]
    before = json.dumps(parameters)
    with ProviderServer(strict_about_tools) as server:
        model = connect("openai/mock", api_base=server.origin)
        reply = model.chat(user("Go"), tools)
        model.chat([*user("Go"), reply, {"role": "tool", "tool_call_id": "call_1", "content": "Done"}], tools)
    function = reply["tool_calls"][0]["function"]
    assert (function["name"], json.loads(function["arguments"])) == (name, dict.fromkeys(arguments, 1))
    assert json.dumps(tools[-1].parameters) == before


def test_too_many_tools_are_explained():
    with ProviderServer(strict_about_tools) as server, pytest.raises(ModelError, match=r"length 128.*--tools"):
        connect("openai/mock", api_base=server.origin).chat(user("Go"), [Tool(name=f"t{n}") for n in range(129)])


def test_a_refusal_is_the_agents_reply_and_a_question_is_not_paid_again():
    with always(completion(refusal="I cannot help with that.")) as server:
        model = connect("openai/mock", api_base=server.origin)
        assert model.chat(user("Hi"))["content"] == "I cannot help with that."
        with pytest.raises(UnusableReplyError, match=r"refused to answer \(I cannot help"):
            model.ask(user("One?"), SCHEMA)
    assert len(server.requests) == 2


@pytest.mark.parametrize(("finish_reason", "said"), [("length", "cut off"), ("content_filter", "content filter")])
def test_half_a_reply_is_an_error_and_is_not_cached(finish_reason, said, tmp_path):
    with always(completion("Your refund of", finish_reason)) as server, pytest.raises(UnusableReplyError, match=said):
        connect("openai/mock", api_base=server.origin, cache_dir=tmp_path).chat(user("Hi"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "response", "requests", "said"),
    [
        ("gemini/mock", Rejected("API key not valid.", status=400), 1, r"needs a valid key \(API key not valid\)"),
        ("gemini/mock", Rejected("Bad field\nin tools."), 1, r"rejected the request \(Bad field in tools\)"),
        ("groq/mock", Rejected("Failed to call a function.", code="tool_use_failed"), 3, "malformed tool calls"),
        ("anthropic/mock", Rejected("Your credit balance is too low."), 1, r"no credit left \(Your credit"),
        ("anthropic/mock", Rejected("Overloaded", 529, type="overloaded_error"), 3, r"\(Overloaded\). Try later"),
        ("openai/mock", Rejected("You exceeded your current quota.", 429, code="insufficient_quota"), 1, "no credit"),
        ("openrouter/a/b", Rejected("Provider returned error", metadata={"raw": "No such role"}), 1, "No such role"),
    ],
)
def test_an_error_gives_the_providers_reason(name, response, requests, said):
    with always(response) as server, pytest.raises(ModelError, match=said) as raised:
        connect(name, api_base=server.origin).chat(user("Pay"), [PAY])
    assert len(server.requests) == requests
    assert isinstance(raised.value, UnusableReplyError) == ("malformed" in said)


def test_geminis_malformed_call_is_no_outage():
    """Older releases of litellm drop the reason."""
    with always(gemini(finish_reason="MALFORMED_FUNCTION_CALL")) as server:
        model = connect("gemini/mock", api_base=server.origin)
        with pytest.raises(UnusableReplyError, match=r"malformed tool calls|empty response"):
            model.chat(user("Pay"), [PAY])


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini"])
def test_a_key_that_is_not_set_is_named_at_once(provider, monkeypatch):
    with always(Rejected("No key", 401)) as server, pytest.raises(ModelError, match="needs a valid key") as raised:
        monkeypatch.setenv(f"{provider.upper()}_API_BASE", server.origin)
        model = connect(f"{provider}/mock")
        model.chat(user("Hi"))
    assert f"{provider.upper()}_API_KEY" in str(raised.value)
    assert "Traceback" not in str(raised.value)
    assert model.usage.requests == 1


def test_geminis_delay_is_read_from_the_body(waits):
    limited = Rejected("You exceeded your current quota.", 429, details=[{"retryDelay": "36s"}])
    with always(limited) as server, pytest.raises(ModelError, match="limiting the rate"):
        connect("gemini/mock", api_base=server.origin).chat(user("Hi"))
    assert waits == [37] * 6


def test_the_cache_tells_servers_apart_that_the_environment_names(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    for n in (1, 2):
        with always(completion(json.dumps({"n": n}))) as server:
            monkeypatch.setenv("OPENAI_BASE_URL", server.origin)
            assert connect("openai/mock", cache_dir=tmp_path).ask(user("How many?"), SCHEMA) == {"n": n}


def test_a_stated_price_is_counted_and_keeps_a_budget(monkeypatch):
    monkeypatch.setenv("GOALPATH_PRICES", "openai/free=0/0, azure/ours = 2/.5")
    with always(completion("Hello")) as server:
        model = connect("azure/ours", api_base=server.origin, meter=Meter(max_cost=0.00002))
        model.chat(user("Hi"))
        with pytest.raises(BudgetError, match="Stopped at"):
            model.chat(user("Hi"))
    assert model.usage.cost == pytest.approx(22.5e-6)
    monkeypatch.setenv("GOALPATH_PRICES", "azure/ours=2,5/10")
    with pytest.raises(InputError, match="GOALPATH_PRICES: invalid entry 'azure/ours=2'"):
        connect("azure/ours")


FIRST_CALL = """
import sys
from goalpath.llm.client import connect

def refuse_other_hosts(event, args):
    if event == "socket.getaddrinfo" and args[0] not in ("127.0.0.1", b"127.0.0.1"):
        print("looked up", args[0])
        raise OSError

sys.addaudithook(refuse_other_hosts)
print(connect("anthropic/claude-sonnet-5-5", api_base=sys.argv[1]).chat([{"role": "user", "content": "Hi"}])["content"])
"""


def test_the_first_call_downloads_nothing_and_loopback_bypasses_the_company_proxy():
    kept = {name: value for name, value in os.environ.items() if not re.search("(?i)^litellm|_proxy$", name)}
    with always(anthropic({"type": "text", "text": "Hello"})) as server, always(Rejected("proxy")) as proxy:
        command = [sys.executable, "-c", FIRST_CALL, server.origin]
        result = subprocess.run(command, env=kept | {"HTTP_PROXY": proxy.origin}, capture_output=True, text=True)
    assert result.stdout == "Hello\n", result.stderr
