"""OpenAI Responses, whose history may stay on the server: by response id, by conversation, or item by item."""

import re
from typing import Any

from goalpath.formats.openai_messages import text_of, to_messages, tool_call
from goalpath.formats.sse import Event
from goalpath.formats.wire import Exchange, Request, result, said, system
from goalpath.schemas.run import Message, ToolCall

Item = dict[str, Any]

_CONVERSATION = re.compile(r"/conversations(?:/([^/]+)/items)?/?$")
_RUNNING = ("queued", "in_progress")
# Tools that the provider defines but the client runs, with the key that holds their arguments.
_CLIENT_TOOLS = {
    "apply_patch_call": "operation",
    "computer_call": "action",
    "local_shell_call": "action",
    "shell_call": "action",
}
_CALLS = ("function_call", "custom_tool_call", "mcp_call", *_CLIENT_TOOLS)


def recognises(request: Request, events: list[Event]) -> bool:
    if request.method == "GET":
        return bool(events) and events[0].get("object") == "response" and "output" in events[0]
    if request.method != "POST":
        return False
    if _CONVERSATION.search(request.path):
        return "items" in request.body
    return request.path.rstrip("/").endswith("/responses") or (
        "input" in request.body and bool(events) and "response" in (events[0].get("object"), *events[0])
    )


def read(request: Request, events: list[Event]) -> Exchange:
    body = request.body
    if match := _CONVERSATION.search(request.path):
        name = match[1] or (events[0].get("id") if events else None)
        return Exchange(from_items(body["items"] or []), [], continues=match[1], known_as=(name,) if name else ())

    response, output = _response(events)
    finished = bool(response) and response.get("status") not in _RUNNING
    reply = from_items(output)
    items = body.get("input") or []
    items = [{"role": "user", "content": items}] if isinstance(items, str) else items
    conversation = _id_of(body.get("conversation") or response.get("conversation"))
    continues = body.get("previous_response_id") or conversation
    for place, item in reversed(list(enumerate(items))):
        if _is_reference(item):
            continues, items = item["id"], items[place + 1 :]
            break
    if request.method == "GET":  # The client waits for a response that it started in the background.
        continues, reply = response.get("id"), reply if finished else []
    names = [response.get("id"), conversation, *(item.get("id") for item in output)]
    return Exchange(
        sent=system(body.get("instructions")) + from_items(items),
        reply=reply,
        tools=body.get("tools"),
        continues=continues,
        known_as=tuple(filter(None, names)),
        failed=bool(response.get("error")) or response.get("status") in ("failed", "cancelled"),
        finished=finished,
        fetched=request.method == "GET",
    )


def from_items(items: list[Item]) -> list[Message]:
    """Input or output items as messages. Reasoning and the tools that the provider runs are left out."""
    messages: list[Message] = []
    for item in items:
        match item.get("type") or "message":
            case "message" if item.get("role") == "assistant":
                messages += said(text_of(item.get("content") or None))
            case "message" if "role" in item:
                messages += to_messages([{"role": item["role"], "content": item.get("content")}])
            case kind if kind in _CALLS:
                call = _call(item, kind)
                if messages and messages[-1]["role"] == "assistant":
                    messages[-1].setdefault("tool_calls", []).append(call)
                else:
                    messages += said(None, [call])
                if kind == "mcp_call":
                    error = item.get("error")
                    messages.append(result(text_of(error or item.get("output")), call["id"], is_error=bool(error)))
            case kind if kind.removesuffix("_output") in _CALLS:
                text = None if kind == "computer_call_output" else text_of(item.get("output"))  # A screenshot.
                call_id = item.get("call_id") or item.get("id")
                messages.append(result(text, call_id, is_error=item.get("status") == "failed"))
    return messages


def _call(item: Item, kind: str) -> ToolCall:
    call_id = item.get("call_id") or item.get("id")
    if kind in _CLIENT_TOOLS:
        arguments = item.get(_CLIENT_TOOLS[kind]) or {"actions": item.get("actions")}
        return tool_call(kind.removesuffix("_call"), arguments, call_id)
    arguments = {"input": item.get("input")} if kind == "custom_tool_call" else item.get("arguments")
    return tool_call(item["name"], arguments, call_id)


def _id_of(conversation: Any) -> str | None:
    return conversation.get("id") if isinstance(conversation, dict) else conversation or None


def _is_reference(item: Item) -> bool:
    """Whether the item points at a stored message or call. Reasoning is pointed at even in a full history."""
    return item.get("type", "item_reference") == "item_reference" and "role" not in item and item["id"][:3] != "rs_"


def _response(events: list[Event]) -> tuple[dict[str, Any], list[Item]]:
    """The last state of the response, and its output. An item's content may stand in any one of four places."""
    response: dict[str, Any] = {}
    items: dict[Any, Item] = {}
    for event in events:
        kind = event.get("type") or ""
        place = event.get("output_index", event.get("item_id") or (event.get("item") or {}).get("id"))
        if kind == "error" or (not kind and event.get("error")):
            response = response | {"error": True}
        elif not kind and "output" in event:
            response = event
        elif isinstance(event.get("response"), dict):
            response = event["response"]
        elif kind.startswith("response.output_item."):
            items[place] = items.get(place, {}) | _filled(event["item"])
        elif kind == "response.output_text.delta":
            item = items.setdefault(place, {"role": "assistant"})
            item["content"] = (text_of(item.get("content")) or "") + event["delta"]
        elif kind == "response.function_call_arguments.delta" and place in items:
            items[place]["arguments"] = items[place].get("arguments", "") + event["delta"]
        elif kind == "response.function_call_arguments.done" and place in items:
            items[place] |= _filled({"arguments": event.get("arguments"), "name": event.get("name")})
    streamed = {item.get("call_id") or item.get("id"): item for item in items.values()}
    final = [streamed.get(i.get("call_id") or i.get("id") or 0, {}) | _filled(i) for i in response.get("output") or ()]
    return response, final if len(final) >= len(items) else list(items.values())


def _filled(item: Item) -> Item:
    return {key: value for key, value in item.items() if value}
