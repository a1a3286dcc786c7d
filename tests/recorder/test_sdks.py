"""The vendors' own clients, and LangGraph, against scripted upstreams on loopback."""

import json

import pytest

from goalpath import load_case, load_tools, record
from tests.recorder.loopback import outline, saved_runs, upstream
from tests.scripted_model import ScriptedModel, calls

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
QUESTION, ANSWER = "Weather in Tromsø?", "It is -4 in Tromsø."
WEATHER = [QUESTION, "get_weather{'city': 'Tromsø'}", "-4", ANSWER]
streamed_and_not = pytest.mark.parametrize("stream", [False, True])


def scripted(stream, responses):
    """An upstream that sends each response's events if `stream`, and else its whole."""
    script = iter(responses)

    def answer(handler):
        whole, events = next(script)
        if not stream:
            return handler.whole(whole, headers=[("Content-Type", "application/json")])
        lines = [(f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events]
        return handler.whole("".join(lines).encode(), headers=[("Content-Type", "text/event-stream")])

    return upstream(answer)


def assert_weather_recorded(folder):
    assert list(map(outline, saved_runs(folder))) == [WEATHER]
    (tool,) = load_tools(folder / "tools.json")
    assert (tool.name, tool.properties["city"]["type"]) == ("get_weather", "string")


@streamed_and_not
def test_the_time_off_chat_through_openai_gives_orchestrates_case(stream, tmp_path):
    import openai

    period = {"start_date": "2025-01-01", "end_date": "2025-10-30"}
    script = ScriptedModel(
        "What is your username?",
        calls(("fetch_assignment_id", {"username": "nwaters"})),
        calls(("retrieve_timeoff_schedule", {"assignment_id": "15778303"} | period)),
        "Your time off schedule between 2025-01-01 and 2025-10-30 is on 2025-01-05.",
    )
    inputs = ["I want to know my time off schedule between 2025-01-01 to 2025-10-30", "nwaters"]
    with (
        script,
        record(script.url, tmp_path) as recording,
        openai.OpenAI(base_url=recording.url, api_key="k") as client,
    ):
        messages, made = [], None
        for text in [*inputs, "15778303", '["2025-01-05"]']:
            messages.append(
                {"content": text} | ({"role": "tool", "tool_call_id": made[0].id} if made else {"role": "user"})
            )
            if stream:
                with client.chat.completions.stream(model="m", messages=messages) as events:
                    messages.append(events.get_final_completion().choices[0].message)
            else:
                messages.append(client.chat.completions.create(model="m", messages=messages).choices[0].message)
            made = messages[-1].tool_calls
    (case,) = map(load_case, recording.result.cases)
    fetch, retrieve, summarize = case.goal_details
    assert case.edges == [(fetch.name, retrieve.name), (retrieve.name, "summarize")]
    assert (fetch.args, retrieve.args) == ({"username": "nwaters"}, {"assignment_id": "15778303"} | period)
    assert list(summarize.keywords) == ["2025-01-01", "2025-10-30", "2025-01-05"]
    assert case.starting_sentence == inputs[0]


@streamed_and_not
@pytest.mark.parametrize("history", ["sent", "previous_response_id", "conversation"])
def test_openai_responses(stream, history, tmp_path):
    import openai

    def response(number, item):
        whole = {"id": f"resp_{number}", "object": "response", "status": "completed", "output": [item]}
        return whole, [{"type": "response.completed", "response": whole}]

    made = {"type": "function_call", "call_id": "c", "name": "get_weather", "arguments": '{"city":"Tromsø"}'}
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
    with (
        scripted(stream, [response(1, made), response(2, said)]) as server,
        record(server.url, tmp_path) as recording,
        openai.OpenAI(base_url=recording.url, api_key="k") as client,
    ):

        def create(items, **more):
            tools = [{"type": "function", "name": "get_weather", "parameters": SCHEMA}]
            more |= {"conversation": "conv_1"} if history == "conversation" else {}
            got = client.responses.create(model="m", input=items, tools=tools, stream=stream, **more)
            return list(got)[-1].response if stream else got

        first = create(QUESTION)
        result = [{"type": "function_call_output", "call_id": "c", "output": "-4"}]
        earlier = [{"role": "user", "content": QUESTION}, *first.output] if history == "sent" else []
        more = {history: first.id} if history == "previous_response_id" else {}
        assert create(earlier + result, **more).output_text == ANSWER
    assert_weather_recorded(tmp_path)


@streamed_and_not
def test_anthropic(stream, tmp_path):
    import anthropic

    def message(block, empty, delta):
        whole = {"id": "m", "type": "message", "role": "assistant", "content": [block], "usage": {"output_tokens": 1}}
        return whole, [
            {"type": "message_start", "message": whole | {"content": []}},
            {"type": "content_block_start", "index": 0, "content_block": block | empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_stop"},
        ]

    made = {"type": "tool_use", "id": "t", "name": "get_weather", "input": {"city": "Tromsø"}}
    script = [
        message(made, {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(made["input"])}),
        message({"type": "text", "text": ANSWER}, {"text": ""}, {"type": "text_delta", "text": ANSWER}),
    ]
    with (
        scripted(stream, script) as server,
        record(server.url, tmp_path) as recording,
        anthropic.Anthropic(base_url=recording.url, api_key="k") as client,
    ):
        request = {
            "model": "m",
            "max_tokens": 9,
            "tools": [{"name": "get_weather", "input_schema": SCHEMA}],
            "messages": [],
        }
        for content in (QUESTION, [{"type": "tool_result", "tool_use_id": "t", "content": "-4"}]):
            request["messages"].append({"role": "user", "content": content})
            if stream:
                with client.messages.stream(**request) as events:
                    got = events.get_final_message()
            else:
                got = client.messages.create(**request)
            request["messages"].append({"role": "assistant", "content": got.content})
    assert got.content[0].text == ANSWER
    assert_weather_recorded(tmp_path)


@streamed_and_not
def test_google_genai(stream, tmp_path):
    from google import genai

    def get_weather(city: str) -> str:
        """The temperature."""
        return "-4"

    def chunk(part, **more):
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, **more}]}

    made = chunk({"functionCall": {"name": "get_weather", "args": {"city": "Tromsø"}}}, finishReason="STOP")
    pieces = [chunk({"text": ANSWER[:6]}), chunk({"text": ANSWER[6:]}, finishReason="STOP")]
    with (
        scripted(stream, [(made, [made]), (chunk({"text": ANSWER}, finishReason="STOP"), pieces)]) as server,
        record(server.url, tmp_path) as recording,
        genai.Client(api_key="k", vertexai=False, http_options={"base_url": recording.url}) as client,
    ):
        chat = client.chats.create(model="m", config={"tools": [get_weather]})
        got = list(chat.send_message_stream(QUESTION)) if stream else [chat.send_message(QUESTION)]
    assert got[-1].text.endswith("Tromsø.")
    assert_weather_recorded(tmp_path)


@pytest.mark.filterwarnings("ignore:create_react_agent")
@pytest.mark.parametrize("headers", [{}, {"X-Goalpath-Session": "one"}])
def test_a_langgraph_supervisor_and_its_sub_agent_are_one_case(headers, tmp_path):
    from langchain_openai import ChatOpenAI
    from langgraph.prebuilt import create_react_agent

    script = ScriptedModel(
        calls(("ask_billing", {"request": "Refund invoice 3"})),
        calls(("refund_invoice", {"number": 3})),
        "Invoice 3 is refunded.",
        "You will get your money back.",
    )
    with script, record(script.url, tmp_path) as recording:
        model = ChatOpenAI(model="m", base_url=recording.url, api_key="k", default_headers=headers, streaming=True)

        def refund_invoice(number: int) -> str:
            """Refund an invoice."""
            return "refunded"

        def ask_billing(request: str) -> str:
            """Hand a request to the billing agent."""
            billing = create_react_agent(model, [refund_invoice], prompt="You do billing.")
            return billing.invoke({"messages": [("user", request)]})["messages"][-1].content

        supervisor = create_react_agent(model, [ask_billing], prompt="You delegate.")
        supervisor.invoke({"messages": [("user", "I want invoice 3 refunded")]})
    ((run,), (case,)) = saved_runs(tmp_path), map(load_case, recording.result.cases)
    owners = {m["tool_calls"][0]["function"]["name"]: m.get("agent") for m in run if "tool_calls" in m}
    assert owners == {"ask_billing": None, "refund_invoice": "ask_billing"}
    assert (case.starting_sentence, case.user_prompts) == ("I want invoice 3 refunded", ())
    assert (case.goal_details[-2].tool_name, case.goal_details[-2].args) == ("refund_invoice", {"number": 3})
    assert case.goal_details[-1].response == "You will get your money back."
