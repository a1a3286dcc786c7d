"""Pydantic AI's message history, as `all_messages_json()` and `ModelMessagesTypeAdapter` write it."""

from typing import Any

from goalpath.formats.messages import (
    assistant_messages,
    convert_each,
    extract_text,
    is_left_out,
    list_parts,
    system_messages,
    tool_call,
    tool_result,
)
from goalpath.schemas.run import Message, ToolCall

# These change what the model is offered or told, and are no part of the conversation.
_SETTINGS = ("instruction", "capability", "tool-availability", "model-settings", "retry-feedback")


def recognises(raw: list[Any]) -> bool:
    return any("part_kind" in part for part in list_parts(raw))


def read(raw: list[Any]) -> list[Message]:
    """Raises `ValueError`, naming the message, for one that cannot be read."""
    messages = convert_each(raw, _convert_message, "messages", "a Pydantic AI message")
    return system_messages(raw[0].get("instructions")) + messages


def _convert_message(item: dict[str, Any]) -> list[Message]:
    sent: list[Message] = []
    texts: list[str] = []
    calls: list[ToolCall] = []
    for part in item["parts"]:
        match kind := part["part_kind"]:
            case "system-prompt":
                sent += system_messages(part["content"])
            case "user-prompt":
                sent.append({"role": "user", "content": _read_prompt(part["content"])})
            case "speech" if part["speaker"] == "user":
                sent.append({"role": "user", "content": part.get("transcript")})
            case "speech":
                texts.append(part.get("transcript") or "")
            case "text":
                texts.append(part["content"])
            case "tool-call":
                calls.append(tool_call(part["tool_name"], _unwrap_arguments(part["args"]), part.get("tool_call_id")))
            case "tool-return" | "retry-prompt" if part.get("tool_name"):
                failed = kind == "retry-prompt" or part.get("outcome", "success") != "success"
                text = extract_text(part["content"])
                sent.append(tool_result(text, part.get("tool_call_id"), name=part["tool_name"], is_error=failed))
            case "retry-prompt":
                sent.append({"role": "user", "content": extract_text(part["content"]), "internal": True})
            case _ if not (is_left_out(kind) or kind.startswith(_SETTINGS)):
                raise ValueError(f"has a part of the unknown kind {kind!r}. Remove it")
    return sent + assistant_messages("\n".join(texts), calls)


def _read_prompt(content: str | list[Any]) -> str:
    """A prompt may be a list of texts and files."""
    items = [content] if isinstance(content, str) else content
    kept = [item for item in items if isinstance(item, str) or not is_left_out(item["kind"])]
    return "\n".join(item if isinstance(item, str) else item["content"] for item in kept)


def _unwrap_arguments(arguments: Any) -> Any:
    """Early versions wrapped them to say whether they are JSON text."""
    is_wrapped = isinstance(arguments, dict) and [*arguments] in (["args_json"], ["args_dict"])
    return next(iter(arguments.values())) if is_wrapped else arguments
