"""Gemini and Vertex `generateContent`, whose keys come in camelCase or snake_case."""

import re
from typing import Any

from goalpath.formats.messages import assistant_messages, extract_text, system_messages, tool_call, tool_result
from goalpath.formats.sse import Event
from goalpath.formats.wire import Exchange, WireRequest
from goalpath.schemas.run import Message

Part = dict[str, Any]

_METHOD = re.compile(r"(:|%3A)(streamG|g)enerateContent$")
_JSON_PATH_STEP = re.compile(r"""\.([^.\[]+)|\[(\d+)\]|\[['"](.*?)['"]\]""")
_WRAPPERS = ("output", "result", "return_value", "content")


def recognises(request: WireRequest, events: list[Event]) -> bool:
    return "contents" in request.body and bool(_METHOD.search(request.path) or (events and "candidates" in events[0]))


def read(request: WireRequest, events: list[Event]) -> Exchange:
    body = request.body
    candidates = [c for event in events for c in event.get("candidates") or () if not c.get("index")]
    instruction = body.get("systemInstruction") or body.get("system_instruction")
    return Exchange(
        sent=system_messages(_join_text(_get_parts(instruction), "\n")) + from_contents(body["contents"]),
        reply=_convert_model_parts([part for candidate in candidates for part in _get_parts(candidate.get("content"))]),
        tools=body.get("tools"),
        failed=any("error" in event for event in events),
        finished=any(candidate.get("finishReason") for candidate in candidates),
    )


def from_contents(contents: Any) -> list[Message]:
    """Contents as messages. A chat that streamed keeps each chunk as a content of its own, so these are joined."""
    messages: list[Message] = []
    model_parts: list[Part] = []
    for content in _as_list(contents):
        parts = _get_parts(content)
        results = [found for part in parts if (found := part.get("functionResponse") or part.get("function_response"))]
        if isinstance(content, dict) and content.get("role") in ("model", "assistant") and not results:
            model_parts += parts
            continue
        messages += _convert_model_parts(model_parts) + [_convert_result(found) for found in results]
        model_parts = []
        if (text := _join_text(parts, "\n")) or not results:
            messages.append({"role": "user", "content": text})
    return messages + _convert_model_parts(model_parts)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _get_parts(content: Any) -> list[Part]:
    return [{"text": content}] if isinstance(content, str) else _as_list((content or {}).get("parts"))


def _join_text(parts: list[Part], between: str) -> str:
    return between.join(part["text"] for part in parts if part.get("text") and not part.get("thought"))


def _convert_model_parts(parts: list[Part]) -> list[Message]:
    calls: list[dict[str, Any]] = []
    for part in parts:
        call = part.get("functionCall") or part.get("function_call") or {}
        if call.get("name") and not (calls and calls[-1]["open"] and calls[-1]["name"] == call["name"]):
            calls.append({"name": call["name"], "id": call.get("id"), "args": call.get("args") or {}})
        if calls and ("functionCall" in part or call):
            calls[-1]["open"] = call.get("willContinue")
            for piece in call.get("partialArgs") or ():
                _set_streamed_value(calls[-1]["args"], piece)
    return assistant_messages(
        _join_text(parts, ""), [tool_call(call["name"], call["args"], call["id"]) for call in calls]
    )


def _set_streamed_value(arguments: Any, piece: dict[str, Any]) -> None:
    """Put one streamed value at its JSON path. A text comes in several pieces."""
    steps = [
        int(index) if index else key or quoted for key, index, quoted in _JSON_PATH_STEP.findall(piece["jsonPath"])
    ]
    place = arguments
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if isinstance(place, list) and step == len(place):
            place.append(None)
        current = place[step] if isinstance(place, list) else place.get(step)
        if following is not None:
            place[step] = current or ([] if isinstance(following, int) else {})
            place = place[step]
        elif "stringValue" in piece:
            place[step] = (current or "") + piece["stringValue"]
        else:
            place[step] = piece.get("numberValue", piece.get("boolValue", current))


def _convert_result(found: dict[str, Any]) -> Message:
    """Gemini takes only objects, so clients wrap what the tool returned."""
    value = found.get("response")
    if isinstance(value, dict):
        keys = [key for key in value if not (key == "name" and value[key] == found.get("name"))]
        if len(keys) == 1 and keys[0] in _WRAPPERS:
            value = value[keys[0]]
    if isinstance(value, list) and value and all(isinstance(p, dict) and list(p) == ["text"] for p in value):
        value = _join_text(value, "\n")
    return tool_result(extract_text(value), found.get("id"), name=found.get("name"))
