"""LangChain and LangGraph messages: objects, and each of the ways in which LangChain writes them as JSON."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from goalpath.formats.messages import (
    MALFORMED,
    TEXT_PARTS,
    assistant_messages,
    extract_text,
    mark_sub_agents,
    read_part_text,
    tool_call,
    tool_result,
)
from goalpath.formats.openai_messages import from_openai
from goalpath.schemas.run import Message

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage, BaseMessage

_TYPES = {"human": "HumanMessage", "ai": "AIMessage", "system": "SystemMessage", "tool": "ToolMessage"}
_TYPES |= {"function": "FunctionMessage", "chat": "ChatMessage", "remove": "RemoveMessage"}
# A stored chunk is the sum of a stream's chunks, and so a whole message.
_KINDS = {spelling: kind for kind, name in _TYPES.items() for spelling in (kind, name, f"{name}Chunk")}


def is_langchain(item: Any) -> bool:
    """Whether a JSON value is a stored LangChain message."""
    return isinstance(item, dict) and _unwrap(item) is not None


def from_langchain(messages: Iterable[Any]) -> list[Message]:
    """Message objects, their dictionaries, or anything else that LangChain takes as a message.

    Raises `ValueError`, naming the message, for one that cannot be read.
    """
    converted: list[Message] = []
    for index, item in enumerate(messages):
        try:
            if isinstance(item, dict) and item.get("role") not in (None, "human", "ai") and not is_langchain(item):
                converted += from_openai([item])
            else:
                converted += _convert(_as_object(item))
        except (*MALFORMED, NotImplementedError):
            raise ValueError(f"messages[{index}] is not a LangChain message. Correct or remove it") from None
    return mark_sub_agents(converted)


def _unwrap(item: dict[str, Any]) -> dict[str, Any] | None:
    """The type and fields of a message from `dumpd`, `messages_to_dict` or `model_dump`."""
    kind, fields = item.get("type"), item.get("data", item)
    if kind == "constructor" and isinstance(item.get("id"), list) and item["id"]:
        kind, fields = item["id"][-1], item.get("kwargs")
    elif "role" in item and kind != "chat" and "additional_kwargs" not in item:
        return None
    if isinstance(kind, str) and kind in _KINDS and isinstance(fields, dict) and "content" in fields:
        return {"type": _KINDS[kind], "data": fields}
    return None


def _as_object(item: Any) -> "BaseMessage":
    # Importing langchain-core takes longer than scoring a thousand runs.
    from langchain_core.messages import convert_to_messages, messages_from_dict

    if isinstance(item, dict) and (stored := _unwrap(item)):
        fields = {key: value for key, value in stored["data"].items() if key != "type" and value is not None}
        if not isinstance(content := fields.get("content", ""), str | list):
            content = extract_text(content)
        blanks = {"tool_call_id": ""} if stored["type"] == "tool" else {}
        return messages_from_dict([stored | {"data": blanks | fields | {"content": content}}])[0]
    return convert_to_messages([item])[0]


def _convert(message: "BaseMessage") -> list[Message]:
    from langchain_core import messages as kinds

    match message:
        case kinds.AIMessage():
            return _convert_ai_message(message)
        case kinds.ToolMessage():
            failed = message.status == "error"
            return [tool_result(_result_text(message), message.tool_call_id, name=message.name, is_error=failed)]
        case kinds.FunctionMessage():
            return [tool_result(_result_text(message), None, name=message.name)]
        case kinds.HumanMessage():
            return [{"role": "user", "content": _read_text(message)}]
        case kinds.SystemMessage():
            return [{"role": "system", "content": _read_text(message)}]
        case kinds.RemoveMessage():
            return []
    return from_openai([{"role": getattr(message, "role", None), "content": _read_text(message)}])


def _read_text(message: "BaseMessage") -> str:
    """`message.text` skips a text part whose text is under another key."""
    return (
        "".join(
            part if isinstance(part, str) else read_part_text(part)
            for part in message.content
            if isinstance(part, str) or part.get("type") in TEXT_PARTS
        )
        if isinstance(message.content, list)
        else message.content
    )


def _result_text(message: "BaseMessage") -> str | None:
    if all(isinstance(part, str) for part in message.content):
        return str(message.text)
    return extract_text(message.content)


def _convert_ai_message(message: "AIMessage") -> list[Message]:
    calls = [tool_call(call["name"], call["args"], call["id"]) for call in message.tool_calls]
    calls += [tool_call(call["name"] or "", call["args"], call["id"]) for call in message.invalid_tool_calls]
    if not calls:
        blocks = [block for block in message.content_blocks if block["type"] == "tool_call"]
        calls = [tool_call(block["name"], block["args"], block.get("id")) for block in blocks]
    if not calls and (legacy := message.additional_kwargs.get("function_call")):
        calls = [tool_call(legacy["name"], legacy.get("arguments"))]
    converted = assistant_messages(_read_text(message), calls)
    if converted and message.name:
        converted[0]["agent"] = message.name
    return converted
