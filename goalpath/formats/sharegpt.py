"""ShareGPT turns, with calls as LLaMA-Factory, Glaive, Hermes and ToolBench spell them. Calls have no ids."""

import re
from typing import Any

from goalpath.formats.messages import (
    assistant_messages,
    convert_each,
    extract_text,
    first_value,
    logged_call,
    tool_result,
)
from goalpath.formats.openai_messages import from_openai
from goalpath.schemas.run import Message, ToolCall
from goalpath.text.values import parse

_ASSISTANTS = ("gpt", "assistant", "chatgpt", "model", "bing", "bard")
_CALLS = ("function_call", "function-call", "tool_call")
_RESULTS = ("observation", "function_response", "function-response", "tool_response")
_TAGGED_CALL = re.compile(r"<(?:tool_call|functioncall)>(.*?)(?:</tool_call>|</functioncall>|\Z)", re.DOTALL)
_TAGGED_RESULT = re.compile(r"<tool_response>\s*(.*?)\s*(?:</tool_response>|\Z)", re.DOTALL)
_ACTION = re.compile(r"^Action: *(\S+)\s+Action Input:(.*)", re.DOTALL | re.MULTILINE)
_THOUGHT = re.compile(r"\A\s*<(think|scratch_pad)>.*?</\1>", re.DOTALL)
# Glaive puts the arguments' JSON in single quotes, and escapes nothing.
_QUOTED_ARGUMENTS = re.compile(r"""("arguments":\s*)'(.*)'(\s*}\s*)\Z""", re.DOTALL)


def is_turn(item: Any) -> bool:
    return isinstance(item, dict) and (("from" in item and "value" in item) or item.get("role") in _CALLS + _RESULTS)


def recognises(raw: list[Any]) -> bool:
    return any(map(is_turn, raw))


def read(raw: list[Any]) -> list[Message]:
    """Raises `ValueError`, naming the turn, for one that cannot be read."""
    waiting: list[ToolCall] = []
    return convert_each(raw, lambda turn: _convert_turn(turn, waiting), "messages", "a ShareGPT turn")


def _convert_turn(turn: dict[str, Any], waiting: list[ToolCall]) -> list[Message]:
    """`waiting` has the calls without a result, and is kept up to date."""
    role = first_value(turn, ("from", "role")).strip().lower()
    text = (extract_text(turn["value" if "from" in turn else "content"]) or "").replace("<|endoftext|>", "").strip()
    if role in (*_RESULTS, "tool", "function") or text.startswith("<tool_response>"):
        return _convert_results(text, waiting)
    if role not in _ASSISTANTS + _CALLS:
        waiting.clear()
        return from_openai([{"role": "user" if role == "human" else role, "content": text}])
    text = _THOUGHT.sub("", text)
    if tagged := _TAGGED_CALL.findall(text):
        text, calls = _TAGGED_CALL.sub("", text), [call for body in tagged for call in _parse_calls(body)]
    elif role in _CALLS:
        text, calls = "", _parse_calls(text)
    elif action := _ACTION.search(text):
        text, calls = "", [logged_call(action[1], action[2], None)]
    else:
        calls = from_openai([{"role": "assistant", "tool_calls": turn.get("tool_calls")}])[0].get("tool_calls", [])
    waiting += calls
    return assistant_messages(text.strip(), calls)


def _parse_calls(text: str) -> list[ToolCall]:
    value = parse(text)
    if isinstance(value, str):
        value = parse(_QUOTED_ARGUMENTS.sub(r"\1\2\3", text.strip().removeprefix(r"\n").removesuffix(r"\n")))
    if isinstance(value, str):
        raise ValueError("has a call that is not JSON. Correct it")
    calls = value if isinstance(value, list) else [value]
    return from_openai([{"role": "assistant", "tool_calls": calls}])[0]["tool_calls"]


def _convert_results(text: str, waiting: list[ToolCall]) -> list[Message]:
    """One turn may have the results of several calls, each in its tags or all in a list."""
    if not waiting:
        raise ValueError('is a result, but no call was recognised before it. Write calls as {"name", "arguments"}')
    value = parse(text)
    is_list = isinstance(value, list) and len(value) == len(waiting) > 1
    results = []
    for body in _TAGGED_RESULT.findall(text) or (value if is_list else [text]):
        name = waiting.pop(0)["function"]["name"]
        wrapper = parse(body) if isinstance(body, str) else body
        is_wrapped = isinstance(wrapper, dict) and {"name", "content"} == wrapper.keys() - {"tool_call_id"}
        content, name = (wrapper["content"], wrapper["name"]) if is_wrapped else (body, name)
        results.append(tool_result(extract_text(content), None, name=name))
    return results
