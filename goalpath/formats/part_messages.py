"""Messages made of parts, as OpenTelemetry, Vercel's AI SDK and Bedrock write them, and as traces mix them."""

from typing import Any

from goalpath.formats.openai_messages import text_of, to_messages, tool_call
from goalpath.formats.wire import MALFORMED, result, said, system
from goalpath.schemas.run import Message, ToolCall

Part = dict[str, Any]

_ROLES = {"model": "assistant", "ai": "assistant", "human": "user", "developer": "system", "function": "tool"}
_TEXTS = ("text", "input_text", "output_text")
_CALLS = ("tool_call", "tool-call", "tool_use", "toolUse")
_RESULTS = ("tool_call_response", "tool-result", "tool_result", "toolResult")
_IDS = ("id", "toolCallId", "toolUseId", "tool_use_id", "tool_call_id")
_NAMES = ("name", "toolName")
_ARGUMENTS = ("arguments", "input", "args")
_VALUES = ("response", "result", "output", "content")


def from_parts(raw: list[Any]) -> list[Message]:
    """Raises `ValueError`, naming the message, for one that cannot be read. Images and reasoning are left out."""
    messages: list[Message] = []
    for index, item in enumerate(raw):
        try:
            messages += _message(item)
        except MALFORMED:
            raise ValueError(
                f"messages[{index}] is in a format that goalpath does not read. Convert it to an OpenAI message"
            ) from None
    return messages


def first_of(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    """The value of the first of `keys` that has one."""
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def logged_call(name: str, arguments: Any, call_id: Any) -> ToolCall:
    """A call from a log that may have left its arguments out."""
    call = tool_call(name, arguments, call_id)
    if arguments is None:
        call["arguments_unknown"] = True
    return call


def result_text(value: Any) -> str | None:
    """What a tool returned, without the parts that Bedrock wraps around it."""
    if isinstance(value, list) and value and all(isinstance(p, dict) and [*p] in (["text"], ["json"]) for p in value):
        return "\n".join(text_of(first_of(part, ("text", "json"))) or "" for part in value)
    return text_of(value)


def _message(item: dict[str, Any]) -> list[Message]:
    role = _ROLES.get(item["role"], item["role"])
    content = first_of(item, ("parts", "content"))
    listed = content if isinstance(content, list) else [] if content is None else [content]
    parts = [_flat(part) for part in listed]
    results = [_result(part) for part in parts if part["type"] in _RESULTS]
    if role == "tool":
        text = text_of(content) if "parts" not in item else _text(parts)
        return results or [result(text, first_of(item, _IDS[::-1]), name=item.get("name"))]
    if any(_is_unknown_call(part["type"]) for part in parts):
        raise ValueError
    match role:
        case "assistant":
            calls = [_call(part) for part in parts if part["type"] in _CALLS]
            calls += [_call(call | (call.get("function") or {})) for call in item.get("tool_calls") or ()]
            return said(_text(parts), calls) + results
        case "system":
            return system(_text(parts))
    return results + (to_messages([{"role": role, "content": _text(parts)}]) if _text(parts) or not parts else [])


def _flat(part: Any) -> Part:
    """A part with its kind under `type`. Bedrock's have their kind as their only key."""
    if not isinstance(part, dict):
        return {"type": "text", "text": text_of(part)}
    if "type" in part:
        return part
    kind = next((key for key in (*_CALLS, *_RESULTS, "text") if key in part), None) or next(iter(part), "")
    return (part[kind] if kind in _CALLS + _RESULTS else part) | {"type": kind}


def _is_unknown_call(kind: str) -> bool:
    """A provider's built-in tools are no part of the agent. To pass over any other call would be to misread the run."""
    return kind not in _CALLS + _RESULTS and kind.lower().startswith(("tool", "function", "dynamic-tool"))


def _text(parts: list[Part]) -> str:
    return "\n".join(text for part in parts if part["type"] in _TEXTS and (text := first_of(part, ("text", "content"))))


def _call(part: Part) -> ToolCall:
    if not isinstance(name := first_of(part, _NAMES), str):
        raise ValueError
    return logged_call(name, first_of(part, _ARGUMENTS), first_of(part, _IDS))


def _result(part: Part) -> Message:
    value = first_of(part, _VALUES)
    failed = part.get("status") == "error" or bool(part.get("isError") or part.get("is_error"))
    if part["type"] == "tool-result" and isinstance(value, dict) and "output" in part and "type" in value:
        failed = value["type"].startswith(("error", "execution-denied"))
        value = first_of(value, ("value", "reason"))
    return result(result_text(value), first_of(part, _IDS), name=first_of(part, _NAMES), is_error=failed)
