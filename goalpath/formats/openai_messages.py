"""OpenAI chat messages, in all their spellings, as the one plain spelling that a run holds."""

import json
from typing import Any, cast

from goalpath.schemas.run import Message, ToolCall

_ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_TEXT_PARTS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_FOREIGN_CALLS = ("tool_use", "tool_result", "tool_call", "function_call", "function")
_SPELLINGS = {
    key.replace("_", ""): key for key in ("content", "tool_calls", "tool_call_id", "function_call", "is_error")
}
_USUAL_KEYS = frozenset(("role", "name", "refusal", "agent", "internal", *_SPELLINGS.values()))
_UNREAD_CALLS = ("toolcall", "tooluse", "tooluses", "toolinvocations", "functioncalls")


class OtherFormat(ValueError):
    """The message is no OpenAI message, but may be well formed in another format."""


def to_messages(raw: list[Any]) -> list[Message]:
    """Raises `ValueError`, naming the message, for anything that is not an OpenAI message."""
    messages = []
    for index, item in enumerate(raw):
        try:
            messages.append(_message(item))
        except ValueError as error:
            raise type(error)(f"messages[{index}] {error}") from None
    return messages


def text_of(content: Any) -> str | None:
    """The text in a message's content, leaving out images and reasoning. Other JSON values are written as JSON."""
    if content is None or isinstance(content, str):
        return content
    if isinstance(content, list) and content and all(_is_part(part) for part in content):
        texts = [part.get(_TEXT_PARTS[part["type"]]) for part in content if part["type"] in _TEXT_PARTS]
        return "\n".join(text for text in texts if isinstance(text, str)) or None
    return json.dumps(content, ensure_ascii=False)


def tool_call(name: str, arguments: Any, call_id: Any = None) -> ToolCall:
    """A call whose `arguments` may be JSON text, a value, or nothing."""
    if not isinstance(arguments, str):
        arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
    return {
        "id": "" if call_id is None else str(call_id),
        "type": "function",
        "function": {"name": name, "arguments": arguments.strip() or "{}"},
    }


def _is_part(part: Any) -> bool:
    """A part keeps its payload under its type's name, or under `text`. A tool's records with a `type` do not."""
    if not isinstance(part, dict) or not isinstance(kind := part.get("type"), str):
        return False
    return kind in part or _TEXT_PARTS.get(kind) in part or kind in ("image", "reasoning", "redacted_thinking")


def _message(item: Any) -> Message:
    try:
        role = _ROLES.get(item["role"]) or _ROLES[item["role"].strip().lower()]
    except (KeyError, TypeError, AttributeError):
        raise OtherFormat("has no role that goalpath knows. Make it system, user, assistant or tool") from None
    content = item.get("content")
    if type(content) is str and role == item["role"] and (len(item) == 2 or _is_plain_result(item)):
        return cast(Message, item)

    if not _USUAL_KEYS.issuperset(item):
        item = _respelled(item)
        content = item.get("content")
    if "parts" in item or (type(content) is list and _is_foreign(content, role)):
        raise OtherFormat("is in a format that goalpath does not read. Convert it to OpenAI messages")
    message = {key: value for key, value in item.items() if value is not None}
    message["role"] = role
    message["content"] = text_of(content) if content or role == "tool" else message.get("refusal")
    if "tool_call_id" in message:
        message["tool_call_id"] = str(message["tool_call_id"])
    if role == "tool" and message.get("status") == "error":
        message["is_error"] = True
    calls = message.pop("tool_calls", None)
    if legacy := message.pop("function_call", None):
        calls = calls or [{"function": legacy}]
    if calls:
        if not isinstance(calls, list):
            raise ValueError("has tool_calls that are not a list. Put them in one")
        message["tool_calls"] = [_call(call) for call in calls]
    return cast(Message, message)


def _is_plain_result(item: dict[str, Any]) -> bool:
    return type(item.get("tool_call_id")) is str and len(item) == 3 + (type(item.get("name")) is str)


def _respelled(item: dict[str, Any]) -> dict[str, Any]:
    """`toolCalls` as `tool_calls`, and so on. Calls under a key that is not read would go missing in silence."""
    respelled = {}
    for key, value in item.items():
        plain = key.strip().lower().replace("_", "")
        if value and plain in _UNREAD_CALLS:
            raise ValueError(f"has calls under {key!r}, which goalpath does not read. Put them in tool_calls")
        if value is not None:
            respelled[_SPELLINGS.get(plain, key)] = value
    return respelled


def _is_foreign(content: list[Any], role: str) -> bool:
    """A tool may return any list. In any other message, a list that is not OpenAI's parts may hide a call."""
    if role == "tool":
        return any(isinstance(part, dict) and part.get("type") == "tool-result" for part in content)
    return not all(_is_part(part) and part["type"] not in _FOREIGN_CALLS for part in content)


def _call(item: Any) -> ToolCall:
    body = (item.get("function") or item.get("custom") or item) if isinstance(item, dict) else None
    if not isinstance(body, dict) or not isinstance(name := body.get("name"), str):
        raise ValueError("has a tool call without a name. Give it function.name")
    if "arguments" in body:
        arguments = body["arguments"]
    elif isinstance(body.get("input"), str):
        arguments = {"input": body["input"]}
    else:
        arguments = next((body[key] for key in ("args", "input", "parameters") if key in body), None)
    call = tool_call(name, arguments, item.get("id"))
    if item.get("arguments_unknown") or (arguments is None and "arguments" not in body):
        call["arguments_unknown"] = True
    return call
