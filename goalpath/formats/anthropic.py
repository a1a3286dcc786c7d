"""Anthropic Messages, on the wire and as stored lists of messages."""

from typing import Any

from goalpath.formats.messages import (
    MALFORMED,
    assistant_messages,
    extract_text,
    system_messages,
    tool_call,
    tool_result,
)
from goalpath.formats.sse import Event
from goalpath.formats.wire import Exchange, WireRequest
from goalpath.schemas.run import Message, ToolCall

Block = dict[str, Any]

# `server_tool_use` is not among them: the provider's built-in tools are not part of the agent.
_CALLS = ("tool_use", "mcp_tool_use")
_RESULTS = ("tool_result", "mcp_tool_result")


def recognises(request: WireRequest, events: list[Event]) -> bool:
    if not isinstance(request.body.get("messages"), list):
        return False
    if any(event.get("type") in ("message", "message_start") for event in events):
        return True
    failed = all(event.get("type") in ("error", "ping") for event in events)
    return failed and request.path.rstrip("/").endswith(("/messages", ":rawPredict", ":streamRawPredict"))


def read(request: WireRequest, events: list[Event]) -> Exchange:
    kinds = {event.get("type") for event in events}
    return Exchange(
        sent=from_anthropic(request.body["messages"], request.body.get("system")),
        reply=_convert_assistant(_assemble_blocks(events)),
        tools=request.body.get("tools"),
        failed="error" in kinds or any(event.get("error") for event in events[-1:]),
        finished=not kinds.isdisjoint(("message", "message_stop")),
    )


def has_tool_blocks(raw: list[Any]) -> bool:
    """Whether a stored list of messages contains calls or results in Anthropic's spelling."""
    contents = (item.get("content") for item in raw if isinstance(item, dict))
    blocks = (block for content in contents if isinstance(content, list) for block in content)
    return any(isinstance(block, dict) and block.get("type") in _CALLS + _RESULTS for block in blocks)


def from_anthropic(raw: list[Any], system_prompt: Any = None) -> list[Message]:
    """Raises `ValueError`, naming the message, for one that cannot be read."""
    messages = system_messages(_join_text(_as_blocks(system_prompt)))
    converters = {"assistant": _convert_assistant, "user": _convert_user, "system": _convert_system}
    for index, item in enumerate(raw):
        try:
            messages += converters[item["role"]](_as_blocks(item["content"]))
        except MALFORMED:
            raise ValueError(f"messages[{index}] is not an Anthropic message. Correct or remove it") from None
    return messages


def _as_blocks(content: Any) -> list[Block]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _join_text(blocks: list[Block], between: str = "\n") -> str:
    return between.join(block["text"] for block in blocks if block.get("type") == "text")


def _convert_system(blocks: list[Block]) -> list[Message]:
    return system_messages(_join_text(blocks))


def _convert_user(blocks: list[Block]) -> list[Message]:
    messages = [_convert_result(block) for block in blocks if block["type"] in _RESULTS]
    if (text := _join_text(blocks)) or not messages:
        messages.append({"role": "user", "content": text})
    return messages


def _convert_assistant(blocks: list[Block]) -> list[Message]:
    messages: list[Message] = []
    text = ""
    calls: list[ToolCall] = []
    for block in blocks:
        if block["type"] == "text":
            text += block["text"]  # Citations cut one sentence into several blocks.
        elif block["type"] in _CALLS:
            calls.append(tool_call(block["name"], block.get("input"), block.get("id")))
        elif block["type"] in _RESULTS:
            messages += [*assistant_messages(text, calls), _convert_result(block)]
            text, calls = "", []
        elif text and not text.endswith("\n"):
            text += "\n"
    return messages + assistant_messages(text, calls)


def _convert_result(block: Block) -> Message:
    content = block.get("content") or None
    is_blocks = isinstance(content, list) and any(isinstance(b, dict) and b.get("type") == "text" for b in content)
    text = _join_text(block["content"]) if is_blocks else extract_text(content)
    return tool_result(text, block.get("tool_use_id"), is_error=bool(block.get("is_error")))


def _assemble_blocks(events: list[Event]) -> list[Block]:
    blocks: dict[int, Block] = {}
    for event in events:
        match event.get("type"):
            case "message" | "message_start":
                blocks |= enumerate(_as_blocks(event.get("message", event).get("content")))
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                block, delta = blocks.setdefault(event["index"], {"type": "text"}), event["delta"]
                if delta.get("text"):
                    block["text"] = block.get("text", "") + delta["text"]
                elif delta.get("partial_json"):
                    so_far = block.get("input")
                    block["input"] = (so_far if isinstance(so_far, str) else "") + delta["partial_json"]
    return [{"text": ""} | block for block in blocks.values()]
