"""Gemini's Interactions API, whose history is a list of steps, or stays on the server."""

import re
from itertools import groupby
from typing import Any

from goalpath.formats.messages import assistant_messages, extract_text, system_messages, tool_call, tool_result
from goalpath.formats.sse import Event
from goalpath.formats.wire import Exchange, WireRequest
from goalpath.schemas.run import Message

Step = dict[str, Any]

_PATH = re.compile(r"/interactions(?::create|/([^/]+))?/?$")
_RUNNING = (None, "queued", "in_progress")
_CONTENT = ("text", "image", "audio", "video", "document")
_CALLS = ("function_call", "mcp_server_tool_call")
_RESULTS = ("function_result", "mcp_server_tool_result")


def recognises(request: WireRequest, events: list[Event]) -> bool:
    path = _PATH.search(request.path)
    if path and request.method == "GET":
        return bool(path[1] and events) and not events[0].keys().isdisjoint(("status", "event_type"))
    return bool(path) and not request.body.keys().isdisjoint(("model", "agent"))


def read(request: WireRequest, events: list[Event]) -> Exchange:
    body, fetched = request.body, request.method == "GET"
    interaction, steps = _assemble_interaction(events)
    finished = interaction.get("status") not in _RUNNING
    in_background = fetched or bool(body.get("background"))
    name = request.path.rstrip("/").rpartition("/")[2] if fetched else interaction.get("id")
    # A stored interaction begins with its input.
    inputs = [place for place, step in enumerate(steps, 1) if step["type"] in ("user_input", "function_result")]
    return Exchange(
        sent=system_messages(body.get("system_instruction")) + _convert_steps(_as_steps(body.get("input"))),
        reply=_convert_steps(steps[max(inputs, default=0) :]) if finished or not in_background else [],
        tools=body.get("tools"),
        continues=name if fetched else body.get("previous_interaction_id"),
        known_as=(name,) if name else (),
        failed=bool(interaction.get("error")) or interaction.get("status") in ("failed", "cancelled"),
        finished=finished,
        fetched=fetched,
        record_if_failed=in_background and bool(name) and not finished,
    )


def _as_steps(given: Any) -> list[Step]:
    """An input is a text, one content, a list of contents, or a list of steps."""
    items = [{"type": "text", "text": given}] if isinstance(given, str) else given or []
    steps: list[Step] = []
    for is_content, group in groupby([items] if isinstance(items, dict) else items, lambda i: i["type"] in _CONTENT):
        run = list(group)
        steps += [{"type": "user_input", "content": run}] if is_content else run
    return steps


def _convert_steps(steps: list[Step]) -> list[Message]:
    """Thoughts and the provider's built-in tools are left out."""
    messages: list[Message] = []
    known = (step for step in steps if step["type"] in ("user_input", "model_output", *_CALLS, *_RESULTS))
    for from_model, group in groupby(known, lambda step: step["type"] in ("model_output", *_CALLS)):
        turn = list(group)
        if from_model:
            calls = [tool_call(s["name"], s.get("arguments"), s.get("id")) for s in turn if s["type"] in _CALLS]
            messages += assistant_messages("".join(_join_text(step.get("content"), "") for step in turn), calls)
        else:
            messages += map(_convert_input, turn)
    return messages


def _convert_input(step: Step) -> Message:
    if step["type"] == "user_input":
        return {"role": "user", "content": _join_text(step.get("content"), "\n")}
    text = extract_text(step.get("result"))
    return tool_result(text, step.get("call_id"), name=step.get("name"), is_error=bool(step.get("is_error")))


def _join_text(content: Any, between: str) -> str:
    if isinstance(content, str):
        return content
    return between.join(part["text"] for part in content or () if part.get("type") == "text")


def _assemble_interaction(events: list[Event]) -> tuple[dict[str, Any], list[Step]]:
    """The last state of the interaction, and its steps."""
    interaction: dict[str, Any] = {}
    steps: dict[int, Step] = {}
    for event in events:
        match event.get("event_type"):
            case None | "error":
                interaction |= event
            case "interaction.status_update":
                interaction["status"] = event["status"]
            case "step.start":
                steps[event["index"]] = event["step"]
            case "step.delta":
                _add_delta(steps.setdefault(event["index"], {"type": "model_output"}), event["delta"])
            case _:
                interaction |= event.get("interaction") or {}
    if events and events[0].get("event_type", "").startswith("step.") and not interaction.get("steps"):
        raise ValueError("a resumed stream lacks the beginning of the reply")
    return interaction, interaction.get("steps") or list(steps.values())


def _add_delta(step: Step, delta: dict[str, Any]) -> None:
    if delta["type"] == "text":
        step.setdefault("content", []).append(delta)
    elif delta["type"] == "arguments_delta":
        so_far = step.get("arguments")
        step["arguments"] = (so_far if isinstance(so_far, str) else "") + (delta.get("arguments") or "")
    elif delta["type"] == step["type"]:
        step |= delta
