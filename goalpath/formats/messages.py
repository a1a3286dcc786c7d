"""Building a run's messages. The reader of every format uses these, so that equal content is spelled equally."""

import json
from collections.abc import Sequence
from typing import Any

from goalpath.schemas.run import Message, ToolCall

MALFORMED = (ValueError, LookupError, TypeError, AttributeError)
"""What reading JSON of an unexpected shape raises."""

_TEXT_PARTS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}


def assistant_messages(text: str | None, calls: Sequence[ToolCall] = ()) -> list[Message]:
    """The assistant's message, or none if it would be empty. Leading `<think>` text is left out."""
    if text and text.lstrip().startswith("<think>"):
        text = text.partition("</think>")[2].lstrip()
    message: Message = {"role": "assistant", "content": text if text and not text.isspace() else None}
    if calls:
        message["tool_calls"] = list(calls)
    return [message] if calls or message["content"] else []


def tool_result(content: str | None, call_id: Any, *, name: str | None = None, is_error: bool = False) -> Message:
    message: Message = {"role": "tool", "content": content or "", "tool_call_id": str(call_id or "")}
    if name:
        message["name"] = name
    if is_error:
        message["is_error"] = True
    return message


def system_messages(text: str | None) -> list[Message]:
    """The system message, or none if it would be empty."""
    return [{"role": "system", "content": text}] if text else []


def is_json(text: str) -> bool:
    if not text:
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def extract_text(content: Any) -> str | None:
    """The text in a message's content, leaving out images and reasoning. Other JSON values are written as JSON."""
    if content is None or isinstance(content, str):
        return content
    if isinstance(content, list) and content and all(is_content_part(part) for part in content):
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


def is_content_part(part: Any) -> bool:
    """A content part has its payload under its type's name, or under `text`. A tool's record with a `type` has not."""
    if not isinstance(part, dict) or not isinstance(kind := part.get("type"), str):
        return False
    return kind in part or _TEXT_PARTS.get(kind) in part or kind in ("image", "reasoning", "redacted_thinking")


def first_value(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    """The value of the first of `keys` that has one."""
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def logged_call(name: str, arguments: Any, call_id: Any) -> ToolCall:
    """A call from a log that may have left its arguments out."""
    call = tool_call(name, arguments, call_id)
    if arguments is None:
        call["arguments_unknown"] = True
    return call


def mark_sub_agents(messages: list[Message]) -> list[Message]:
    """Change messages in place so that `agent` names only sub-agents, and return them.

    The first agent to speak is the lead. Another agent's text is internal if the lead speaks again before the user.
    """
    replies = (message for message in messages if message["role"] == "assistant" and not message.get("internal"))
    lead = next((message.get("agent") for message in replies), None)
    lead_follows = False
    for message in reversed(messages):
        if message.get("agent") == lead:
            message.pop("agent", None)
        if message.get("internal"):
            continue
        if message["role"] == "user":
            lead_follows = False
        elif message["role"] == "assistant" and "agent" not in message:
            lead_follows = True
        elif message["role"] == "assistant" and lead_follows and message["content"]:
            message["internal"] = True
    return messages
