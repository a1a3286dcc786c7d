"""Building a run's messages. The reader of every format uses these, so that equal content is spelled equally."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from goalpath.schemas.run import Message, ToolCall

MALFORMED = (ValueError, LookupError, TypeError, AttributeError)
"""What reading JSON of an unexpected shape raises."""

UNNAMED_AGENT = "sub-agent"
"""The `agent` of a sub-agent that its log does not name."""

TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_TEXT_KEYS = ("content", "value", *TEXT_PARTS)
_LEFT_OUT = re.compile(
    r"image|audio|video|file|document|blob|uri|binary|media|data|reason|think|thought|source|citation|step|cache|guard"
    r"|compaction|container|search|code|server|builtin|(?<!^mcp)_tool_result",
    re.IGNORECASE,
)

T = TypeVar("T")


def convert_each(items: Iterable[Any], convert: Callable[[Any], list[T]], place: str, expected: str) -> list[T]:
    """All that `convert` gives for the items. An error names the item, as `place[3]`."""
    converted: list[T] = []
    for index, item in enumerate(items):
        try:
            converted += convert(item)
        except MALFORMED as error:
            is_explained = isinstance(error, ValueError) and str(error)
            fault = str(error) if is_explained else f"is not {expected}. Correct or remove it"
            raise ValueError(f"{place}[{index}] {fault.removeprefix(f'{place}[0] ')}") from None
    return converted


def list_parts(raw: list[Any]) -> list[dict[str, Any]]:
    """The parts of all these messages."""
    contents = (item.get("parts") or item.get("content") for item in raw if isinstance(item, dict))
    return [part for content in contents if isinstance(content, list) for part in content if isinstance(part, dict)]


def is_left_out(kind: str) -> bool:
    """Whether parts of this kind are left out on purpose: media, reasoning, markers and a provider's own tools."""
    return bool(_LEFT_OUT.search(kind)) and not kind.startswith(("tool-", "function", "resource"))


def read_part_text(part: dict[str, Any]) -> str:
    """A part's text, or nothing if it is left out on purpose. Raises `ValueError` if it is not understood."""
    kind = part["type"]
    if kind not in TEXT_PARTS and is_left_out(kind):
        return ""
    text = _find_text(part) if kind in TEXT_PARTS else None
    if text is None and (kind not in TEXT_PARTS or any(part[key] for key in part.keys() - {"type", "id", "index"})):
        raise ValueError(
            f"has a part of the type {kind!r} in a format that goalpath does not read. "
            'Write text as {"type": "text", "text": ...}, and calls under tool_calls'
        )
    return text or ""


def _find_text(part: dict[str, Any]) -> str | None:
    text = first_value(part, ("text", *_TEXT_KEYS))
    if isinstance(text, dict):  # OpenAI's Assistants API has {"text": {"value": ..., "annotations": []}}.
        text = first_value(text, _TEXT_KEYS)
    return text if isinstance(text, str) else None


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
        return "\n".join(filter(None, map(read_part_text, content))) or None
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
    if kind in TEXT_PARTS:
        return _find_text(part) is not None and ("text" in part or part.keys() <= {"type", *_TEXT_KEYS})
    return (kind in part and is_left_out(kind)) or kind in ("image", "reasoning", "redacted_thinking")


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
    lead = next((message.get("agent") for message in replies if message.get("agent") != UNNAMED_AGENT), None)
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
