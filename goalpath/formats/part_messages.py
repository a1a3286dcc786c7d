"""Messages made of parts, as OpenTelemetry, Vercel's AI SDK and Bedrock write them, and as traces mix them."""

from typing import Any

from goalpath.formats.messages import (
    assistant_messages,
    convert_each,
    extract_text,
    first_value,
    logged_call,
    read_part_text,
    system_messages,
    tool_result,
)
from goalpath.formats.openai_messages import from_openai
from goalpath.schemas.run import Message, ToolCall

Part = dict[str, Any]

_ROLES = {"model": "assistant", "ai": "assistant", "human": "user", "developer": "system", "function": "tool"}
_ROLES |= {role: role for role in _ROLES.values()}
_CALLS = ("tool_call", "tool-call", "tool_use", "toolUse")
_RESULTS = ("tool_call_response", "tool-result", "tool_result", "toolResult")
_IDS = ("id", "toolCallId", "toolUseId", "tool_use_id", "tool_call_id")
_NAMES = ("name", "toolName")
_ARGUMENTS = ("arguments", "input", "args")
_VALUES = ("response", "result", "output", "content")


def from_parts(raw: list[Any]) -> list[Message]:
    """Raises `ValueError`, naming the message, for one that cannot be read. Images and reasoning are left out."""
    return convert_each(raw, _convert_message, "messages", "a message in a format that goalpath reads")


def unwrap_result(value: Any) -> str | None:
    """What a tool returned, without the parts that Bedrock wraps around it."""
    if isinstance(value, list) and value and all(isinstance(p, dict) and [*p] in (["text"], ["json"]) for p in value):
        return "\n".join(extract_text(first_value(part, ("text", "json"))) or "" for part in value)
    return extract_text(value)


def _convert_message(item: dict[str, Any]) -> list[Message]:
    item = (item.get("additional_kwargs") or {}) | item  # Where LangChain keeps a provider's own fields.
    role = _ROLES[item["role"].strip().lower()]
    content = first_value(item, ("parts", "content", "text", "value"))
    if content is None and item.keys().isdisjoint(("parts", "content", "tool_calls", "function_call")):
        return from_openai([item | {"role": role}])
    listed = content if isinstance(content, list) else [] if content is None else [content]
    parts = [_normalize_part(part) for part in listed]
    results = [_convert_result(part) for part in parts if part["type"] in _RESULTS]
    if role == "tool":
        text = extract_text(content) if "parts" not in item else _join_text(parts)
        return results or [tool_result(text, first_value(item, _IDS[::-1]), name=item.get("name"))]
    if role == "assistant":
        # LangChain lists calls under `tool_calls` and leaves them in the content too.
        if requested := item.get("tool_calls") or list(filter(None, [item.get("function_call")])):
            parts = [part for part in parts if part["type"] != "function_call"]
        requested = requested or [part for part in parts if part["type"] in _CALLS]
        calls = [_convert_call(call | (call.get("function") or {})) for call in requested]
        return assistant_messages(_join_text(parts), calls) + results
    if item.get("tool_calls") or any(part["type"] in _CALLS for part in parts):
        raise ValueError(f"has calls, but its role is {role}. Make it assistant")
    text = _join_text(parts)
    if role == "system":
        return system_messages(text)
    return results + (from_openai([{"role": role, "content": text}]) if text or not parts else [])


def _normalize_part(part: Any) -> Part:
    """A part with its kind under `type`. Bedrock's have their kind as their only key."""
    if not isinstance(part, dict):
        return {"type": "text", "text": extract_text(part)}
    if "type" in part:
        return part
    kind = next((key for key in (*_CALLS, *_RESULTS, "text") if key in part), None) or next(iter(part), "")
    if kind in ("content", "value", ""):
        return part | {"type": "text"}
    return (part[kind] if kind in _CALLS + _RESULTS else part) | {"type": kind}


def _join_text(parts: list[Part]) -> str:
    return "\n".join(text for part in parts if part["type"] not in _CALLS + _RESULTS and (text := read_part_text(part)))


def _convert_call(part: Part) -> ToolCall:
    if not isinstance(name := first_value(part, _NAMES), str):
        raise ValueError
    return logged_call(name, first_value(part, _ARGUMENTS), first_value(part, _IDS))


def _convert_result(part: Part) -> Message:
    value = first_value(part, _VALUES)
    failed = part.get("status") == "error" or bool(part.get("isError") or part.get("is_error"))
    if part["type"] == "tool-result" and isinstance(value, dict) and "output" in part and "type" in value:
        failed = value["type"].startswith(("error", "execution-denied"))
        value = first_value(value, ("value", "reason"))
    return tool_result(unwrap_result(value), first_value(part, _IDS), name=first_value(part, _NAMES), is_error=failed)
