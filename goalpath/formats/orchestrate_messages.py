"""The `*.messages.json` files of Orchestrate's evaluation framework."""

import json
from collections import Counter
from typing import Any

from goalpath.formats.messages import extract_text, tool_call
from goalpath.formats.openai_messages import from_openai
from goalpath.schemas.run import Message, ToolCall

_TYPES = ("tool_call", "tool_response", "conversational_search", "interaction")


def is_orchestrate_log(raw: list[Any]) -> bool:
    return any(isinstance(item, dict) and "role" in item and item.get("type") in _TYPES for item in raw)


def from_orchestrate(raw: list[Any]) -> list[Message]:
    """Raises `ValueError`, naming the message, for one that cannot be read."""
    messages: list[Message] = []
    for index, item in enumerate(raw):
        try:
            converted = _convert(item, messages)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise ValueError(f"message {index + 1} is not an Orchestrate message. Correct or remove it") from None
        if isinstance(item.get("response_time"), int | float):
            converted[-1]["response_time"] = item["response_time"]
        messages += converted
    return _drop_repeated_calls(messages)


def _convert(item: dict[str, Any], earlier: list[Message]) -> list[Message]:
    content = item.get("content")
    match item.get("type"):
        case "tool_call" if item.get("tool_calls"):
            return from_openai([{"role": "assistant", "tool_calls": item["tool_calls"]}])
        case "tool_call":
            step = json.loads(content) if isinstance(content, str) else item["content"]
            call = tool_call(step["name"], step.get("args"), step.get("id") or step.get("tool_call_id"))
            return [{"role": "assistant", "content": None, "tool_calls": [call]}]
        case "tool_response":
            return [_convert_result(item)]
        case "conversational_search":
            return _convert_search(item, earlier)
        case "interaction":
            return [
                {"role": "assistant", "content": extract_text(content), "interaction": item.get("interaction") or {}}
            ]
    return from_openai([{"role": item["role"], "content": content}])


def _convert_result(item: dict[str, Any]) -> Message:
    step = item.get("content")
    try:
        step = json.loads(step) if isinstance(step, str) else step
    except ValueError:
        step = None
    if not (isinstance(step, dict) and "content" in step and ("tool_call_id" in step or "name" in step)):
        step = item
    call_id = step.get("tool_call_id") or item.get("tool_call_id") or ""
    message: Message = {"role": "tool", "content": extract_text(step.get("content")), "tool_call_id": str(call_id)}
    if step.get("name"):
        message["name"] = step["name"]
    return message


def _convert_search(item: dict[str, Any], earlier: list[Message]) -> list[Message]:
    """A search's text is its result and a reply. A call is added only if the log has none."""
    text = extract_text(item.get("content"))
    call_id = (item.get("conversational_search_metadata") or {}).get("tool_call_id") or ""
    last_calls = earlier[-1].get("tool_calls", []) if earlier else []
    call_id = call_id or (last_calls[0]["id"] if last_calls else "")
    messages: list[Message] = []
    if not last_calls and not (call_id and any(call["id"] == call_id for call in _list_calls(earlier))):
        call = tool_call("conversational_search", {}, call_id)
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
    if not (call_id and any(message.get("tool_call_id") == call_id for message in earlier)):
        messages.append({"role": "tool", "content": text, "tool_call_id": call_id})
    return [*messages, {"role": "assistant", "content": text}]


def _list_calls(messages: list[Message]) -> list[ToolCall]:
    return [call for message in messages for call in message.get("tool_calls", [])]


def _drop_repeated_calls(messages: list[Message]) -> list[Message]:
    """Orchestrate may repeat a call after its result. A repeat is real only if it has a result of its own."""
    results = Counter(message.get("tool_call_id") for message in messages)
    seen: Counter[tuple[str, str]] = Counter()
    kept = []
    for message in messages:
        calls = message.get("tool_calls", [])
        if len(calls) == 1 and (call_id := calls[0]["id"]):
            key = call_id, str(calls[0]["function"])
            seen[key] += 1
            if seen[key] > max(results[call_id], 1):
                continue
        kept.append(message)
    return kept
