"""OpenAI Responses, whose history may stay on the server: by response id, by conversation, or item by item."""

import re
from typing import Any

from goalpath.formats.messages import assistant_messages, extract_text, system_messages, tool_call, tool_result
from goalpath.formats.openai_messages import from_openai
from goalpath.formats.sse import Event
from goalpath.formats.wire import Exchange, WireRequest
from goalpath.schemas.run import Message, ToolCall

Item = dict[str, Any]

_CONVERSATION = re.compile(r"/conversations(?:/([^/]+)/items)?/?$")
_RUNNING = ("queued", "in_progress")
# Tools that the provider defines but the client runs, with the key under which their arguments are.
_CLIENT_TOOLS = {
    "apply_patch_call": "operation",
    "computer_call": "action",
    "local_shell_call": "action",
    "shell_call": "action",
}
_CALLS = ("function_call", "custom_tool_call", "mcp_call", *_CLIENT_TOOLS)
_TOOL_LISTINGS = ("mcp_list_tools", "tool_search_output")


def recognises(request: WireRequest, events: list[Event]) -> bool:
    if request.method == "GET":
        first = events[0] if events else {}
        return (first.get("object") == "response" and "output" in first) or str(first.get("type")).startswith(
            "response."
        )
    if request.method != "POST":
        return False
    if _CONVERSATION.search(request.path):
        return "items" in request.body
    return request.path.rstrip("/").endswith("/responses") or (
        "input" in request.body and bool(events) and "response" in (events[0].get("object"), *events[0])
    )


def read(request: WireRequest, events: list[Event]) -> Exchange:
    body = request.body
    if match := _CONVERSATION.search(request.path):
        name = match[1] or (events[0].get("id") if events else None)
        return Exchange(from_items(body["items"] or []), [], continues=match[1], known_as=(name,) if name else ())

    response, output = _assemble_response(events)
    finished = bool(response) and response.get("status") not in _RUNNING
    items = body.get("input") or []
    items = [{"role": "user", "content": items}] if isinstance(items, str) else items
    conversation = _conversation_id(body.get("conversation") or response.get("conversation"))
    continues = body.get("previous_response_id") or conversation
    for place, item in reversed(list(enumerate(items))):
        if _is_reference(item):
            continues, items = item["id"], items[place + 1 :]
            break
    name, fetched = response.get("id"), request.method == "GET"
    if fetched:  # The client waits for a response that it started in the background.
        continues = name = name or request.path.rstrip("/").rpartition("/")[2]
    is_pending = bool(name) and not finished and (fetched or bool(body.get("background")))
    names = [name, conversation, *(item.get("id") for item in output)]
    listings = [item for item in (*items, *output) if item.get("type") in _TOOL_LISTINGS]
    return Exchange(
        sent=system_messages(body.get("instructions")) + from_items(items),
        reply=[] if is_pending else from_items(output),
        tools=_flatten_namespaces(body.get("tools")),
        discovered_tools=[tool for item in listings for tool in _flatten_namespaces(item.get("tools"))],
        continues=continues,
        known_as=tuple(filter(None, names)),
        failed=bool(response.get("error")) or response.get("status") in ("failed", "cancelled"),
        finished=finished,
        fetched=fetched,
        record_if_failed=is_pending,
    )


def from_items(items: list[Item]) -> list[Message]:
    """Input or output items as messages. Reasoning and the tools that the provider runs are left out."""
    messages: list[Message] = []
    for item in items:
        match item.get("type") or "message":
            case "message" if item.get("role") == "assistant":
                messages += assistant_messages(extract_text(item.get("content") or None))
            case "message" if "role" in item:
                messages += from_openai([{"role": item["role"], "content": item.get("content")}])
            case kind if kind in _CALLS:
                call = _convert_call(item, kind)
                if messages and messages[-1]["role"] == "assistant":
                    messages[-1].setdefault("tool_calls", []).append(call)
                else:
                    messages += assistant_messages(None, [call])
                if kind == "mcp_call":
                    error = item.get("error")
                    messages.append(
                        tool_result(extract_text(error or item.get("output")), call["id"], is_error=bool(error))
                    )
            case kind if kind.removesuffix("_output") in _CALLS:
                text = None if kind == "computer_call_output" else extract_text(item.get("output"))  # A screenshot.
                call_id = item.get("call_id") or item.get("id")
                messages.append(tool_result(text, call_id, is_error=item.get("status") == "failed"))
    return messages


def _convert_call(item: Item, kind: str) -> ToolCall:
    call_id = item.get("call_id") or item.get("id")
    if kind in _CLIENT_TOOLS:
        arguments = item.get(_CLIENT_TOOLS[kind]) or {"actions": item.get("actions")}
        return tool_call(kind.removesuffix("_call"), arguments, call_id)
    arguments = {"input": item.get("input")} if kind == "custom_tool_call" else item.get("arguments")
    return tool_call(_qualify(item.get("namespace"), item["name"]), arguments, call_id)


def _flatten_namespaces(tools: list[Item] | None) -> list[Item]:
    flat: list[Item] = []
    for tool in tools or ():
        if tool.get("type") == "namespace":
            flat += (member | {"name": _qualify(tool["name"], member["name"])} for member in tool["tools"])
        else:
            flat.append(tool)
    return flat


def _qualify(namespace: str | None, name: str) -> str:
    """A deferred tool that is in no namespace is called with its own name as one."""
    return f"{namespace}.{name}" if namespace and namespace != name else name


def _conversation_id(conversation: Any) -> str | None:
    return conversation.get("id") if isinstance(conversation, dict) else conversation or None


def _is_reference(item: Item) -> bool:
    """Whether the item points at a stored message or call. Reasoning is pointed at even in a full history."""
    return item.get("type", "item_reference") == "item_reference" and "role" not in item and item["id"][:3] != "rs_"


def _assemble_response(events: list[Event]) -> tuple[dict[str, Any], list[Item]]:
    """The last state of the response, and its output. An item's content may appear in any of four kinds of event."""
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
            items[place] = items.get(place, {}) | _drop_empty(event["item"])
        elif kind == "response.output_text.delta":
            item = items.setdefault(place, {"role": "assistant"})
            item["content"] = (extract_text(item.get("content")) or "") + event["delta"]
        elif kind == "response.function_call_arguments.delta" and place in items:
            items[place]["arguments"] = items[place].get("arguments", "") + event["delta"]
        elif kind == "response.function_call_arguments.done" and place in items:
            items[place] |= _drop_empty({"arguments": event.get("arguments"), "name": event.get("name")})
    streamed = {item.get("call_id") or item.get("id"): item for item in items.values()}
    final = [
        streamed.get(i.get("call_id") or i.get("id") or 0, {}) | _drop_empty(i) for i in response.get("output") or ()
    ]
    return response, final if len(final) >= len(items) else list(items.values())


def _drop_empty(item: Item) -> Item:
    return {key: value for key, value in item.items() if value}
