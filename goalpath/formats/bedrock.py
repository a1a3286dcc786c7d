"""Amazon Bedrock's Converse and ConverseStream."""

import re
from typing import Any

from goalpath.formats.messages import assistant_messages, extract_text, system_messages, tool_call, tool_result
from goalpath.formats.sse import Event
from goalpath.formats.wire import Exchange, WireRequest
from goalpath.schemas.run import Message

Block = dict[str, Any]

_THINKING = re.compile(r"\A\s*<thinking>.*?</thinking>\s*", re.DOTALL)
"""Amazon's own models reason in the text."""


def recognises(request: WireRequest, events: list[Event]) -> bool:
    return "messages" in request.body and request.path.rstrip("/").endswith(("/converse", "/converse-stream"))


def read(request: WireRequest, events: list[Event]) -> Exchange:
    sent = system_messages(_join_text(request.body.get("system") or []))
    for message in request.body["messages"]:
        sent += (_convert_assistant if message["role"] == "assistant" else _convert_user)(message["content"])
    return Exchange(
        sent=sent,
        reply=_convert_assistant(_assemble_blocks(events)),
        tools=request.body.get("toolConfig"),
        failed=any("error" in event for event in events),
        finished=any("stopReason" in event or "messageStop" in event for event in events),
    )


def _join_text(blocks: list[Block], between: str = "\n") -> str:
    return between.join(filter(None, map(_get_text, blocks)))


def _get_text(block: Block) -> str | None:
    if "guardContent" in block:
        return _get_text(block["guardContent"].get("text") or {})
    if "citationsContent" in block:
        return _join_text(block["citationsContent"].get("content") or [], "")
    return extract_text(block.get("text", block.get("json")))


def _convert_user(blocks: list[Block]) -> list[Message]:
    messages = [
        tool_result(_join_text(result["content"]), result["toolUseId"], is_error=result.get("status") == "error")
        for block in blocks
        if (result := block.get("toolResult"))
    ]
    if (text := _join_text(blocks)) or not messages:
        messages.append({"role": "user", "content": text})
    return messages


def _convert_assistant(blocks: list[Block]) -> list[Message]:
    """The provider's built-in tools are left out."""
    calls = [
        tool_call(use["name"], use.get("input"), use["toolUseId"])
        for block in blocks
        if (use := block.get("toolUse")) and use.get("type") != "server_tool_use"
    ]
    return assistant_messages(_THINKING.sub("", _join_text(blocks, "")), calls)


def _assemble_blocks(events: list[Event]) -> list[Block]:
    blocks: dict[int, Block] = {}
    for event in events:
        if "output" in event:
            blocks |= enumerate(event["output"]["message"]["content"])
        elif start := event.get("contentBlockStart"):
            blocks[start["contentBlockIndex"]] = start["start"]
        elif piece := event.get("contentBlockDelta"):
            block, delta = blocks.setdefault(piece["contentBlockIndex"], {}), piece["delta"]
            if "text" in delta:
                block["text"] = block.get("text", "") + delta["text"]
            elif "toolUse" in delta:
                block["toolUse"]["input"] = block["toolUse"].get("input", "") + delta["toolUse"]["input"]
    return list(blocks.values())
