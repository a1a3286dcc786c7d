"""OpenAI chat messages, in all their spellings, converted to the one spelling that a run uses."""

from typing import Any, cast

from goalpath.formats.messages import extract_text, first_value, is_content_part, is_left_out, tool_call
from goalpath.schemas.run import Message, ToolCall

_ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_SPELLINGS = {
    key.replace("_", ""): key for key in ("content", "tool_calls", "tool_call_id", "function_call", "is_error")
}
_USUAL_KEYS = frozenset(("role", "name", "refusal", "agent", "internal", *_SPELLINGS.values()))
_UNSUPPORTED_CALL_KEYS = ("toolcall", "tooluse", "tooluses", "toolinvocations", "functioncalls")
_OTHER_CONTENT_KEYS = ("text", "value", "message", "output", "result", "response")
_METADATA_KEYS = (
    "id",
    "type",
    "status",
    "model",
    "timestamp",
    "annotations",
    "provider_specific_fields",
    "interaction",
)


class NotOpenAIMessageError(ValueError):
    """The message is not an OpenAI message, but may be valid in another format."""


def need_no_conversion(raw: list[Any]) -> bool:
    """Whether these are valid messages that need no conversion, as in most logs. It is one loop for speed."""
    try:
        for item in raw:
            role, content, size = item["role"], item["content"], len(item)
            if size == 2:
                is_plain = type(content) is str and role in ("user", "assistant", "system")
            elif role == "tool":
                is_plain = type(content) is type(item["tool_call_id"]) is str
                is_plain = is_plain and (size == 3 or (size == 4 and type(item["name"]) is str))
            else:
                is_plain = role == "assistant" and size == 3 and (content is None or type(content) is str)
                is_plain = is_plain and _calls_need_no_conversion(item["tool_calls"])
            if not is_plain:
                return False
    except (KeyError, TypeError):
        return False
    return True


def _calls_need_no_conversion(calls: Any) -> bool:
    for call in calls:
        function = call["function"]
        arguments = function["arguments"]
        if not (
            len(call) == 3
            and len(function) == 2
            and call["type"] == "function"
            and type(call["id"]) is type(function["name"]) is type(arguments) is str
            and arguments.strip() == arguments != ""
        ):
            return False
    return bool(calls)


def from_openai(raw: list[Any]) -> list[Message]:
    """Raises `ValueError`, naming the message, for anything that is not an OpenAI message."""
    messages = []
    for index, item in enumerate(raw):
        try:
            messages.append(_convert_message(item))
        except ValueError as error:
            raise type(error)(f"messages[{index}] {error}") from None
    return messages


def _convert_message(item: Any) -> Message:
    try:
        role = _ROLES.get(item["role"]) or _ROLES[item["role"].strip().lower()]
    except (KeyError, TypeError, AttributeError):
        raise NotOpenAIMessageError(
            "has no role that goalpath knows. Make it system, user, assistant or tool"
        ) from None
    content = item.get("content")
    if type(content) is str and role == item["role"] and len(item) == 2:
        return cast(Message, item)
    if item.get("parts") is not None:
        raise NotOpenAIMessageError("is in a format that goalpath does not read. Convert it to OpenAI messages")
    if not _USUAL_KEYS.issuperset(item):
        has_content_key = "content" in item
        item = _normalize_keys(item)
        content = item.get("content")
        if not content:
            content = _find_other_content(item, is_required=not has_content_key) or content
    if type(content) is list and _is_other_format(content, role):
        raise NotOpenAIMessageError("is in a format that goalpath does not read. Convert it to OpenAI messages")
    message = {key: value for key, value in item.items() if value is not None}
    message["role"] = role
    if content or role == "tool":
        message["content"] = extract_text(content)
    else:
        message["content"] = message.get("refusal", "" if content == "" else None)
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
        message["tool_calls"] = [_convert_call(call) for call in calls]
    return cast(Message, message)


def _find_other_content(item: dict[str, Any], *, is_required: bool) -> Any:
    """The content of a message that has none under `content`. A key that may hide it is refused."""
    if isinstance(audio := item.get("audio"), dict):
        return audio.get("transcript")
    found = first_value(item, _OTHER_CONTENT_KEYS)
    if found is None and is_required and item.keys().isdisjoint(("content", "tool_calls", "function_call", "refusal")):
        for key, value in item.items():
            is_known = key in _USUAL_KEYS or key in _METADATA_KEYS or is_left_out(key)
            if value and isinstance(value, str | list | dict) and not is_known:
                raise NotOpenAIMessageError(f"has no content, but has {key!r}. Put its text under content")
    return found


def _normalize_keys(item: dict[str, Any]) -> dict[str, Any]:
    """`toolCalls` as `tool_calls`, and so on. Calls under an unsupported key are refused, not silently lost."""
    normalized = {}
    for key, value in item.items():
        plain = key.strip().lower().replace("_", "")
        if value and plain in _UNSUPPORTED_CALL_KEYS:
            raise ValueError(f"has calls under {key!r}, which goalpath does not read. Put them in tool_calls")
        if value is not None:
            normalized[_SPELLINGS.get(plain, key)] = value
    return normalized


def _is_other_format(content: list[Any], role: str) -> bool:
    """A tool may return any list. In any other message, a list that is not OpenAI's parts may hide a call."""
    if role == "tool":
        return any(isinstance(part, dict) and part.get("type") == "tool-result" for part in content)
    return not all(is_content_part(part) for part in content)


def _convert_call(item: Any) -> ToolCall:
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
