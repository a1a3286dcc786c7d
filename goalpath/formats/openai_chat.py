"""OpenAI Chat Completions and its dialects, among them Ollama's own `/api/chat`."""

import json
from dataclasses import dataclass
from typing import Any

from goalpath.formats.openai_messages import text_of, to_messages, tool_call
from goalpath.formats.sse import Event
from goalpath.formats.wire import Exchange, Request, is_json, result, said
from goalpath.schemas.run import Message, ToolCall


def recognises(request: Request, events: list[Event]) -> bool:
    if not isinstance(request.body.get("messages"), list):
        return False
    if not events or any("error" in event for event in events[:1]):
        return request.path.rstrip("/").endswith(("/chat/completions", "/api/chat"))
    return any("choices" in event or ("message" in event and "done" in event) for event in events)


def read(request: Request, events: list[Event]) -> Exchange:
    texts: list[str] = []
    calls = _Calls()
    failed = finished = False
    for event in events:
        failed = failed or bool(event.get("error"))
        finished = finished or bool(event.get("done"))
        # Of several choices the client goes on with one, nearly always the first.
        for choice in event.get("choices") or [event]:
            if choice.get("index"):
                continue
            if reason := choice.get("finish_reason"):
                finished, failed = True, failed or reason == "error"
            if part := choice.get("delta"):
                for fragment in _calls_in(part):
                    calls.add(fragment)
            elif (part := choice.get("message")) and not (calls.streamed or ("delta" in choice and texts)):
                calls.whole += to_messages([{**part, "role": "assistant"}])[0].get("tool_calls", [])
            else:
                continue
            if text := part.get("content") or part.get("refusal"):
                texts.append(_text(text))
    return Exchange(
        sent=_history(request.body["messages"]),
        reply=said("".join(texts), calls.joined()),
        tools=request.body.get("tools") or request.body.get("functions"),
        failed=failed,
        finished=finished,
    )


def _text(content: Any) -> str:
    """Mistral sends lists of parts, with reasoning and references among them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return text_of(content) or ""


def _history(raw: list[Any]) -> list[Message]:
    """Without the keys that carry reasoning, signatures and images."""
    messages: list[Message] = []
    for message in to_messages(raw):
        if message["role"] == "assistant":
            messages += said(message["content"], message.get("tool_calls", ()))
        elif message["role"] == "tool":
            failed = bool(message.get("is_error"))
            messages.append(
                result(message["content"], message.get("tool_call_id"), name=message.get("name"), is_error=failed)
            )
        else:
            messages.append({"role": message["role"], "content": message["content"]})
    return messages


def _calls_in(delta: dict[str, Any]) -> list[dict[str, Any]]:
    if legacy := delta.get("function_call"):
        return delta.get("tool_calls") or [{"function": legacy}]
    return delta.get("tool_calls") or []


@dataclass
class _Partial:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: str = ""
    free_text: bool = False

    def is_followed_by(self, call_id: str, name: str, arguments: str) -> bool:
        """Whether a fragment on this call's index opens another call. Some servers put all calls on one index."""
        if call_id and self.id and call_id != self.id:
            return bool(name) or is_json(self.arguments)
        if not (name and self.name and is_json(self.arguments)):
            return False
        if call_id and self.id and self.arguments in (arguments, "{}"):
            arguments = ""
        return name != self.name or bool(arguments.strip())


class _Calls:
    """The calls of one reply, put together from fragments whose index, id and name may each be absent or repeated."""

    def __init__(self) -> None:
        self.whole: list[ToolCall] = []
        self.streamed: list[_Partial] = []

    def add(self, fragment: dict[str, Any]) -> None:
        function = fragment.get("function") or fragment.get("custom") or {}
        call_id, name = str(fragment.get("id") or ""), function.get("name") or ""
        arguments = function.get("arguments") or function.get("input") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments, ensure_ascii=False)
        call = self._continued_by(fragment.get("index"), call_id, name)
        if call is None or call.is_followed_by(call_id, name, arguments):
            call = _Partial(fragment.get("index"), free_text=bool(fragment.get("custom")))
            self.streamed.append(call)
        if name and arguments == call.arguments and is_json(arguments):
            arguments = ""  # The whole call, sent once more.
        elif call.arguments == "{}" and arguments.startswith("{") and not call.free_text:
            call.arguments = ""  # A placeholder, sent ahead of the arguments.
        call.id = call.id or call_id
        call.name = name if name.startswith(call.name) else call.name + name
        call.arguments += arguments

    def _continued_by(self, index: int | None, call_id: str, name: str) -> _Partial | None:
        calls = [call for call in self.streamed if index is None or call.index == index]
        if not calls and not name and not call_id:
            calls = [call for call in self.streamed if not is_json(call.arguments)]  # The index counts fragments.
        calls = [call for call in calls if call_id and call.id == call_id] or calls
        return calls[-1] if calls else None

    def joined(self) -> list[ToolCall]:
        return self.whole + [
            tool_call(call.name, {"input": call.arguments} if call.free_text else call.arguments, call.id)
            for call in self.streamed
            if call.name
        ]
