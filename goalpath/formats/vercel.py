"""Vercel AI SDK: UI messages, and model messages with approvals. Both are rewritten as plain model messages.

A call that was denied, or still waits for approval, did not run. It is given a result that marks it as failed.
"""

from typing import Any

from goalpath.formats.messages import convert_each, first_value, list_parts
from goalpath.formats.part_messages import Part, from_parts
from goalpath.schemas.run import Message

_REQUEST, _RESPONSE = "tool-approval-request", "tool-approval-response"
_WAITING, _DENIED = "The call was not approved yet.", "The call was denied."


def recognises(raw: list[Any]) -> bool:
    return any(_is_ui_tool(part) or part.get("type") in (_REQUEST, _RESPONSE) for part in list_parts(raw))


def read(raw: list[Any]) -> list[Message]:
    """Raises `ValueError`, naming the message, for one that cannot be read."""
    parts = list_parts(raw)
    responses = {part["approvalId"]: part for part in parts if part.get("type") == _RESPONSE}
    answered = {part["toolCallId"] for part in parts if part.get("type") == "tool-result"}

    def convert(item: dict[str, Any]) -> list[Message]:
        if not list_parts([item]):
            return from_parts([item])
        steps: list[list[Part]] = [[]]
        for part in list_parts([item]):
            if part["type"] == "step-start":
                steps.append([])
            elif _is_ui_tool(part):
                steps[-1] += _convert_ui_tool(part.get("toolInvocation", part))
            elif part["type"] == _REQUEST and part["toolCallId"] not in answered:
                steps[-1] += _refusal(part["toolCallId"], responses.get(part["approvalId"], {}))
            elif part["type"] not in (_REQUEST, _RESPONSE):
                steps[-1].append(part)
        return from_parts([{"role": item["role"], "content": step} for step in steps if step])

    return convert_each(raw, convert, "messages", "a message of Vercel's AI SDK")


def _is_ui_tool(part: Part) -> bool:
    return "toolInvocation" in part or ("toolCallId" in part and "state" in part)


def _convert_ui_tool(part: Part) -> list[Part]:
    """A UI message keeps a call and its outcome in one part."""
    state, call_id = part["state"], part["toolCallId"]
    if state in ("input-streaming", "partial-call"):
        return []
    name = part.get("toolName") or part["type"].removeprefix("tool-")
    call = {"type": "tool-call", "id": call_id, "name": name, "input": first_value(part, ("input", "rawInput", "args"))}
    result = {"type": "tool-result", "id": call_id, "name": name}
    match state:
        case "output-available" | "result":
            return [call, result | {"result": first_value(part, ("output", "result"))}]
        case "output-error":
            return [call, result | {"result": part.get("errorText"), "isError": True}]
        case "output-denied":
            return [call, *_refusal(call_id, (part.get("approval") or {}) | {"approved": False})]
        case "approval-requested" | "approval-responded":
            return [call, *_refusal(call_id, part.get("approval") or {})]
        case "input-available" | "call":
            return [call]
    raise ValueError(f"has a call in the unknown state {state!r}. Convert it to a model message")


def _refusal(call_id: str, approval: Part) -> list[Part]:
    """The result of a call that was not approved. There is none if it was."""
    if approval.get("approved"):
        return []
    reason = approval.get("reason") or (_DENIED if "approved" in approval else _WAITING)
    return [{"type": "tool-result", "id": call_id, "result": reason, "isError": True}]
