"""Ollama's `/api/generate`, which takes one prompt. litellm's `ollama/` models write a whole chat into that prompt."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from goalpath.formats.messages import MALFORMED, assistant_messages, system_messages, tool_call, tool_result
from goalpath.formats.sse import Event
from goalpath.formats.wire import Exchange, WireRequest
from goalpath.schemas.run import Message, ToolCall

_HEADING = re.compile(r"(?:\A|\n\n)### (User|System|Assistant):\n")
_DEFINITION = re.compile(r"^\{'.*\}$", re.MULTILINE)
"""litellm lists the tools in the system prompt, each as a Python literal on a line of its own."""


def recognises(request: WireRequest, events: list[Event]) -> bool:
    return request.path.rstrip("/").endswith("/api/generate") and bool(request.body.get("prompt"))


def read(request: WireRequest, events: list[Event]) -> Exchange:
    prompt = request.body["prompt"]
    parts = _HEADING.split(prompt.removesuffix("\n\n"))[1:] if _HEADING.match(prompt) else ["User", prompt]
    sections = list(zip(parts[::2], parts[1::2], strict=True))
    instructions = [text for heading, text in sections if heading == "System"]
    tools = [tool for text in instructions for line in _DEFINITION.findall(text) if (tool := _parse_literal(line))]
    chat: list[Message] = []
    for heading, text in sections:
        if heading == "Assistant":
            chat += _convert_reply(text, bool(tools))
        elif heading == "User":
            chat += _convert_input(text, chat[-1].get("tool_calls", []) if chat else [])
    return Exchange(
        sent=system_messages("\n".join(filter(None, [request.body.get("system"), *instructions]))) + chat,
        reply=_convert_reply("".join(event.get("response", "") for event in events), bool(tools)),
        tools=tools,
        failed=any("error" in event for event in events),
        finished=any(event.get("done") for event in events),
    )


def _parse_literal(line: str) -> Any:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(line)
    return None


def _convert_reply(text: str, has_tools: bool) -> list[Message]:
    """A call is a JSON object: the whole text, or one of its lines."""
    if not has_tools:
        return assistant_messages(text)
    lines = [text] if _parse_call(text) else text.split("\n")
    parsed = [(line, _parse_call(line)) for line in lines]
    said = "\n".join(line for line, call in parsed if not call)
    return assistant_messages(said, [call for _, call in parsed if call])


def _parse_call(text: str) -> ToolCall | None:
    with suppress(*MALFORMED):
        call = json.loads(text)
        return tool_call(call["name"], call["arguments"])
    return None


def _convert_input(text: str, calls: list[ToolCall]) -> list[Message]:
    """The results of calls come under the user's heading, with only a line break between them."""
    if not calls:
        return [{"role": "user", "content": text}]
    return [tool_result(result, "") for result in text.split("\n", len(calls) - 1)]
