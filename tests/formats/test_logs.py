"""Each stored form of one conversation gives the same run."""

import json
import subprocess
import sys

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, message_to_dict

from goalpath import Run
from goalpath.formats.langchain_messages import from_langchain
from goalpath.formats.logs import convert_log
from tests.spans import calls, made, owners, replies, user_turns

ARGUMENTS = {"id": "007"}
USER, DONE = {"role": "user", "content": "Pay"}, {"role": "assistant", "content": "Done"}
FUNCTION = {"name": "pay", "arguments": json.dumps(ARGUMENTS)}
OPENAI = [
    USER,
    {"role": "assistant", "tool_calls": [{"id": "c", "function": FUNCTION}]},
    {"role": "tool", "tool_call_id": "c", "content": "paid"},
    DONE,
]
LANGCHAIN = [
    HumanMessage("Pay"),
    AIMessage("", tool_calls=[{"name": "pay", "args": ARGUMENTS, "id": "c"}]),
    ToolMessage("paid", tool_call_id="c"),
    AIMessage([{"type": "reasoning", "reasoning": "hm"}, {"type": "text", "text": "Done"}]),
]
ASKED, ANSWERED = {"role": "user", "parts": [{"text": "Pay"}]}, {"role": "model", "parts": [{"text": "Done"}]}
CALL, RESPONSE = {"name": "pay", "args": ARGUMENTS}, {"name": "pay", "response": {"result": "paid"}}
GEMINI = [ASKED, {"role": "model", "parts": [{"functionCall": CALL}]}, {"parts": [{"functionResponse": RESPONSE}]}]
ITEMS = [
    {"type": "function_call", "call_id": "c"} | FUNCTION,
    {"type": "function_call_output", "call_id": "c", "output": "paid"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done"}]},
]


def with_parts(call, result, role="user"):
    return [USER, {"role": "assistant", "content": [call]}, {"role": role, "content": [result]}, DONE]


def evalset(steps):
    turn = {"userContent": ASKED, "finalResponse": ANSWERED, "intermediateData": steps}
    return {"eval_cases": [{"evalId": "e", "conversation": [turn]}]}


FORMS = {
    "openai": OPENAI,
    "openai, legacy": [
        {"role": "user", "content": [{"type": "text", "text": "Pay"}, {"type": "image_url", "image_url": {}}]},
        {"role": "assistant", "content": None, "function_call": FUNCTION},
        {"role": "function", "name": "pay", "content": "paid"},
        DONE,
    ],
    "a list of runs": {"runs": [{"messages": OPENAI}]},
    "orchestrate": [
        USER | {"type": "text"},
        {"role": "assistant", "type": "tool_call", "content": json.dumps(CALL | {"id": "c"})},
        {"role": "assistant", "type": "tool_response", "content": '{"content": "paid", "tool_call_id": "c"}'},
        {"role": "assistant", "type": "tool_call", "content": json.dumps(CALL | {"id": "c"})},
        DONE | {"type": "text"},
    ],
    "langchain, dumpd": dumpd(LANGCHAIN),
    "langchain, messages_to_dict": [message_to_dict(message) for message in LANGCHAIN],
    "langgraph state": {"values": {"messages": [message.model_dump() for message in LANGCHAIN]}},
    "langgraph input and output": {"messages": [["user", "Pay"], *(message.model_dump() for message in LANGCHAIN[1:])]},
    "anthropic": {
        "system": [{"type": "text", "text": "Be brief"}],
        "messages": with_parts(
            {"type": "tool_use", "id": "c", "name": "pay", "input": ARGUMENTS},
            {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "paid"}]},
        ),
    },
    "bedrock": with_parts(
        {"toolUse": {"toolUseId": "c", "name": "pay", "input": ARGUMENTS}},
        {"toolResult": {"toolUseId": "c", "content": [{"text": "paid"}]}},
    ),
    "vercel": with_parts(
        {"type": "tool-call", "toolCallId": "c", "toolName": "pay", "input": ARGUMENTS},
        {"type": "tool-result", "toolCallId": "c", "output": {"type": "text", "value": "paid"}},
        "tool",
    ),
    "gemini": {"contents": [*GEMINI, ANSWERED]},
    "responses, items": [USER, *ITEMS],
    "responses, request and output": {"input": "Pay", "output": ITEMS},
    "adk, tool uses": evalset({"toolUses": [CALL], "toolResponses": [RESPONSE]}),
    "adk, events": evalset({"invocationEvents": [{"author": "shop", "content": content} for content in GEMINI[1:]]}),
}


def only_run(value):
    [fields] = convert_log(json.loads(json.dumps(value)))
    return Run(**fields)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_run(form):
    run = only_run(FORMS[form])
    assert (user_turns(run), calls(run), replies(run)) == (["Pay"], [("pay", ARGUMENTS)], ["Done"])
    assert made(run)[0].result == "paid"


@pytest.mark.parametrize(
    "result",
    [
        {"type": "tool_result", "tool_use_id": "c", "content": "no", "is_error": True},
        {"toolResult": {"toolUseId": "c", "content": [{"text": "no"}], "status": "error"}},
        {"type": "tool-result", "toolCallId": "c", "output": {"type": "error-text", "value": "no"}},
    ],
)
def test_a_failure_that_the_protocol_marks_is_kept(result):
    [message] = only_run([{"role": "user", "content": [result]}]).messages
    assert message == {"role": "tool", "content": "no", "tool_call_id": "c", "is_error": True}


@pytest.mark.parametrize(
    ("value", "fault"),
    [
        ({"name": "x"}, "is not a run"),
        ([{"messages": []}, 5], "item 2: is not a run"),
        ([USER, {"role": "robot", "content": "x"}], r"messages\[1\]"),
        ([{"role": "assistant", "parts": [{"type": "tool-pay", "input": {}}]}], "a format that goalpath does not read"),
        ([{"role": "assistant", "tool_calls": [{"id": "c"}]}], "a tool call without a name"),
        ({"eval_cases": [{"conversation_scenario": {}}]}, r"eval_cases\[0\] contains no recorded conversation"),
    ],
)
def test_what_might_hide_a_call_is_refused(value, fault):
    with pytest.raises(ValueError, match=fault):
        convert_log(value)


def test_langchain_objects_keep_failures_and_calls_that_do_not_parse():
    broken = AIMessage("", invalid_tool_calls=[{"name": "pay", "args": '{"id": ', "id": "c", "error": None}])
    [call] = made(Run(messages=from_langchain([broken, ToolMessage("no", tool_call_id="c", status="error")])))
    assert (call.raw_arguments, call.is_error) == ('{"id":', True)


def test_what_a_worker_tells_its_supervisor_is_not_a_reply():
    def asks(tool, name):
        return AIMessage("", name=name, tool_calls=[{"name": tool, "args": {}, "id": tool}])

    messages = [asks("transfer", "boss"), asks("invoice", "billing"), AIMessage("40", name="billing")]
    supervised = Run(messages=from_langchain([*messages, AIMessage("You owe 40", name="boss")]))
    assert (owners(supervised), replies(supervised)) == ([None, "billing"], ["You owe 40"])
    assert replies(Run(messages=from_langchain(messages))) == ["40"]


def test_langchain_is_not_imported_for_other_formats():
    code = f"import sys; from goalpath.formats.logs import convert_log; convert_log({OPENAI}); print(*sys.modules)"
    assert "langchain_core" not in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize(
    "message",
    [
        {"content": [{"type": "text", "value": "Done"}]},
        {"content": [{"type": "output_text", "content": "Done", "id": "p"}]},
        {"content": [{"type": "text", "text": {"value": "Done", "annotations": []}}]},
        {"content": [{"type": "text", "value": "Done"}, {"type": "tool_use", "id": "c", "name": "pay", "input": {}}]},
        {"parts": [{"content": "Done"}]},
        {"parts": "Done"},
        {"role": "Assistant", "parts": [{"type": "text", "content": "Done"}]},
        {"text": "Done"},
        {"content": None, "audio": {"id": "a", "transcript": "Done"}},
        {"type": "ai", "additional_kwargs": {}, "content": [{"type": "text", "value": "Done"}, "", {"type": "image"}]},
    ],
)
def test_text_under_another_key_is_read(message):
    assert replies(only_run([{"role": "assistant"} | message])) == ["Done"]


@pytest.mark.parametrize(
    "message",
    [
        {"content": [{"type": "text", "body": "Done"}]},
        {"content": [{"type": "markdown", "markdown": "Done"}]},
        {"content": [{"type": "card", "title": "Done"}, {"type": "tool_use", "id": "c", "name": "pay", "input": {}}]},
        {"parts": [{"said": "Done"}]},
        {"parts": [{"type": "tool-search_files", "input": {}}]},
        {"utterance": "Done"},
        {"role": "user", "content": [{"type": "tool-call", "toolName": "pay", "input": {}}]},
    ],
)
def test_content_that_is_not_understood_is_refused(message):
    with pytest.raises(ValueError, match=r"messages\[0\] has .*\. (Put|Write|Make)"):
        convert_log([{"role": "assistant"} | message])
