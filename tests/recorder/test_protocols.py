"""Gemini's Interactions, Bedrock, Responses' newer parts and Ollama: real clients, scripted upstreams on loopback."""

import base64
import json
import struct
import zlib

import pytest

from goalpath import load_tools, record
from goalpath.llm.endpoint import import_litellm
from tests.certificates import make_certificate
from tests.recorder.loopback import outline, saved_runs, send, upstream
from tests.recorder.test_sdks import (
    ANSWER,
    QUESTION,
    SCHEMA,
    assert_weather_recorded,
    scripted,
    streamed_and_not,
)

CITY = {"city": "Tromsø"}
FUNCTION = {"type": "function", "name": "get_weather", "parameters": SCHEMA}
USE = {"type": "function_call", "id": "c1", "name": "get_weather", "arguments": CITY}
SAY = {"type": "model_output", "content": [{"type": "text", "text": ANSWER}]}
RESULT = {"type": "function_result", "call_id": "c1", "result": [{"type": "text", "text": "-4"}]}


def interaction(name, step):
    if step is USE:
        start = step | {"arguments": {}}
        deltas = [{"type": "arguments_delta", "arguments": text} for text in ('{"city": ', '"Tromsø"}')]
    else:
        start, deltas = {"type": "model_output"}, [{"type": "text", "text": text} for text in (ANSWER[:4], ANSWER[4:])]
    end = {"id": name, "status": "requires_action" if step is USE else "completed"}
    return end | {"steps": [{"type": "thought", "signature": "x"}, step]}, [
        {"event_type": "interaction.created", "interaction": {"id": name, "status": "in_progress"}},
        {"event_type": "step.start", "index": 0, "step": start},
        *({"event_type": "step.delta", "index": 0, "delta": delta} for delta in deltas),
        {"event_type": "step.stop", "index": 0},
        {"event_type": "interaction.completed", "interaction": end},
    ]


@streamed_and_not
@pytest.mark.parametrize("history", ["on the server", "in the request", "in the background"])
def test_gemini_interactions(stream, history, tmp_path):
    from google import genai

    script = [interaction("i1", USE), interaction("i2", SAY)]
    second = {"previous_interaction_id": "i1", "input": [RESULT]}
    if history == "in the request":
        second = {"input": [{"type": "user_input", "content": [{"type": "text", "text": QUESTION}]}, USE, RESULT]}
    if history == "in the background":
        second["background"] = True
        script.insert(1, ({"id": "i2", "status": "in_progress"}, script[1][1][:3]))
    with scripted(stream, script) as server, record(server.url, tmp_path) as recording:
        client = genai.Client(api_key="k", http_options={"base_url": recording.url})
        for request in ({"input": QUESTION}, second):
            got = list(client.interactions.create(model="m", tools=[FUNCTION], stream=stream, **request))
        if history == "in the background":
            got = list(client.interactions.get("i2", stream=stream))
    assert "Tromsø" in str(got)
    assert_weather_recorded(tmp_path)


def frame(kind, payload, message_type="event"):
    pairs = [(f":{message_type}-type", kind), (":message-type", message_type)]
    headers = b"".join(struct.pack(f">B{len(k)}sBH", len(k), k.encode(), 7, len(v)) + v.encode() for k, v in pairs)
    body = json.dumps(payload).encode()
    data = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    data += struct.pack(">I", zlib.crc32(data)) + headers + body
    return data + struct.pack(">I", zlib.crc32(data))


def converse_stream(block):
    use = block.get("toolUse")
    pieces = [{"toolUse": {"input": text}} for text in ('{"city": ', '"Tromsø"}')] if use else [block]
    start = {"contentBlockIndex": 0, "start": {"toolUse": {"toolUseId": "c1", "name": "get_weather"}}}
    return [
        frame("messageStart", {"role": "assistant"}),
        *([frame("contentBlockStart", start)] if use else []),
        *(frame("contentBlockDelta", {"contentBlockIndex": 0, "delta": piece}) for piece in pieces),
        frame("messageStop", {"stopReason": "end_turn"}),
    ]


@pytest.fixture
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def bedrock(monkeypatch, certificate):
    import boto3

    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "made-up")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "made-up")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
    return lambda url: boto3.Session().client("bedrock-runtime", "us-east-1", endpoint_url=url, verify=str(certificate))


@streamed_and_not
def test_bedrock_converse_with_an_api_key(stream, bedrock, certificate, tmp_path):
    use = {"toolUse": {"toolUseId": "c1", "name": "get_weather", "input": CITY}}
    blocks = iter([use, {"text": f"<thinking>Cold.</thinking>\n{ANSWER}"}])
    history = [
        {"role": "user", "content": [{"guardContent": {"text": {"text": QUESTION}}}]},
        {"role": "assistant", "content": [use]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": "c1", "content": [{"json": -4}]}}]},
    ]

    def answer(handler):
        block = next(blocks)
        whole = {"output": {"message": {"role": "assistant", "content": [block]}}, "stopReason": "end_turn"}
        handler.whole(b"".join(converse_stream(block)) if stream else whole)

    tools = {"tools": [{"toolSpec": {"name": "get_weather", "inputSchema": {"json": SCHEMA}}}]}
    with upstream(answer) as server, record(server.url, tmp_path, certificate=certificate) as recording:
        client = bedrock(recording.url)
        for length in (1, 3):
            request = {"modelId": "us.nova-v1:0", "messages": history[:length], "toolConfig": tools}
            got = list(client.converse_stream(**request)["stream"]) if stream else client.converse(**request)
    assert ANSWER in str(got)
    assert server.seen[0].headers["Authorization"] == "Bearer made-up"
    assert_weather_recorded(tmp_path)


def test_a_bedrock_stream_that_ends_in_an_exception_gives_no_run(tmp_path):
    body = b"".join([*converse_stream({"text": "It is"})[:-1], frame("throttlingException", {}, "exception")])
    with upstream(lambda handler: handler.whole(body)) as server, record(server.url, tmp_path) as recording:
        send(recording.url, "/model/m/converse-stream", {"messages": [{"role": "user", "content": [{"text": "Hi"}]}]})
    assert (saved_runs(tmp_path), sum(recording.result.failed.values())) == ([], 1)


def test_anthropic_events_inside_bedrocks_frames(bedrock, certificate, tmp_path):
    events = [
        {"type": "message_start", "message": {}},
        {"type": "content_block_delta", "index": 0, "delta": {"text": ANSWER}},
        {"type": "message_stop"},
    ]
    body = b"".join(frame("chunk", {"bytes": base64.b64encode(json.dumps(e).encode()).decode()}) for e in events)
    request = json.dumps({"messages": [{"role": "user", "content": QUESTION}]})
    with (
        upstream(lambda handler: handler.whole(body)) as server,
        record(server.url, tmp_path, certificate=certificate) as recording,
    ):
        assert (
            len(list(bedrock(recording.url).invoke_model_with_response_stream(modelId="m", body=request)["body"])) == 3
        )
    assert list(map(outline, saved_runs(tmp_path))) == [[QUESTION, ANSWER]]


def test_a_signed_request_is_refused_with_the_reason(bedrock, tmp_path, monkeypatch, caplog):
    from botocore.exceptions import ClientError

    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    with (
        upstream(None) as server,
        record(server.url, tmp_path) as recording,
        pytest.raises(ClientError, match=r"SigV4 cannot pass.*AWS_BEARER_TOKEN_BEDROCK"),
    ):
        bedrock(recording.url).converse(modelId="m", messages=[])
    assert not server.seen
    assert "SigV4" in caplog.text


def response(name, *output, status="completed"):
    whole = {"id": name, "object": "response", "status": status, "output": list(output)}
    return whole, [{"type": f"response.{'completed' if status == 'completed' else 'created'}", "response": whole}]


MESSAGE = {"type": "message", "id": "m1", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}


def test_a_background_response_whose_stream_is_resumed(tmp_path):
    import openai

    first, rest = ({"type": "response.output_text.delta", "output_index": 0, "delta": d} for d in ("It", ANSWER[2:]))
    script = [(None, [*response("r1", status="queued")[1], first]), (None, [rest, *response("r1", MESSAGE)[1]])]
    with scripted(True, script) as server, record(server.url, tmp_path) as recording:
        client = openai.OpenAI(base_url=recording.url, api_key="k")
        list(client.responses.create(model="m", input=QUESTION, background=True, stream=True))
        list(client.responses.retrieve("r1", stream=True, starting_after=1))
    assert list(map(outline, saved_runs(tmp_path))) == [[QUESTION, ANSWER]]


@streamed_and_not
def test_namespaces_keep_tools_apart_and_hosted_tools_are_listed(stream, tmp_path):
    import openai

    spaces = ("crm", "billing")
    tools = [{"type": "namespace", "name": space, "tools": [FUNCTION | {"name": "delete"}]} for space in spaces]
    hosted = {"name": "wiki", "input_schema": SCHEMA, "annotations": {"readOnlyHint": True}}
    made = [USE | {"id": s, "call_id": s, "namespace": s, "name": "delete", "arguments": "{}"} for s in spaces]
    script = [response("r1", {"type": "mcp_list_tools", "id": "l1", "tools": [hosted]}, *made), response("r2", MESSAGE)]
    results = [{"type": "function_call_output", "call_id": space, "output": "ok"} for space in spaces]
    with scripted(stream, script) as server, record(server.url, tmp_path) as recording:
        client = openai.OpenAI(base_url=recording.url, api_key="k")
        for request in ({"input": QUESTION}, {"input": results, "previous_response_id": "r1"}):
            list(client.responses.create(model="m", tools=tools, stream=stream, **request))
    assert outline(saved_runs(tmp_path)[0]) == [QUESTION, "crm.delete{} billing.delete{}", "ok", "ok", ANSWER]
    listed = {tool.name: tool.effect for tool in load_tools(tmp_path / "tools.json")}
    assert listed == {"crm.delete": None, "billing.delete": None, "wiki": "read"}


def test_a_tool_loop_through_litellm_and_ollamas_generate(tmp_path):
    texts = iter([json.dumps({"name": "get_weather", "arguments": CITY}, indent=1), ANSWER])

    def answer(handler):
        handler.whole({"response": next(texts), "done": True} if handler.path == "/api/generate" else {})

    tools = [{"type": "function", "function": {"name": "get_weather", "parameters": SCHEMA}}]
    messages = [{"role": "user", "content": QUESTION}]
    with upstream(answer) as server, record(server.url, tmp_path) as recording:
        options = {"model": "ollama/m", "api_base": recording.url, "tools": tools}
        made = import_litellm().completion(messages=messages, **options).choices[0].message
        messages += [made.model_dump(), {"role": "tool", "tool_call_id": made.tool_calls[0].id, "content": "-4"}]
        import_litellm().completion(messages=messages, **options)
    (run,) = saved_runs(tmp_path)
    assert outline(run[1:]) == [QUESTION, "get_weather{'city': 'Tromsø'}", "-4", ANSWER]
    assert [tool.name for tool in load_tools(tmp_path / "tools.json")] == ["get_weather"]


def test_a_plain_streamed_prompt_to_ollama(tmp_path):
    lines = b'{"response": "Cold", "done": false}\n{"response": ".", "done": true}\n'
    with upstream(lambda handler: handler.whole(lines)) as server, record(server.url, tmp_path) as recording:
        send(recording.url, "/api/generate", {"model": "m", "system": "Be brief.", "prompt": QUESTION})
    assert list(map(outline, saved_runs(tmp_path))) == [["Be brief.", QUESTION, "Cold."]]
