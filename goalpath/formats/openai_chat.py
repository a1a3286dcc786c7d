"""OpenAI Chat Completions and its dialects, among them Ollama's own `/api/chat`."""

import json
from dataclasses import dataclass
from typing import Any

from goalpath.formats.messages import assistant_messages, extract_text, is_json, tool_call, tool_result
from goalpath.formats.openai_messages import from_openai
from goalpath.formats.sse import Event
from goalpath.formats.wire import Exchange, WireRequest
from goalpath.schemas.run import Message, ToolCall


def recognises(request: WireRequest, events: list[Event]) -> bool:
    if not isinstance(request.body.get("messages"), list):
        return False
    if not events or "error" in events[0]:
        return request.path.rstrip("/").endswith(("/chat/completions", "/api/chat"))
    return any("choices" in event or ("message" in event and "done" in event) for event in events)


def read(request: WireRequest, events: list[Event]) -> Exchange:
    # Ollama has no choices. Of several choices the client continues with one, nearly always the first.
    choices = [choice for event in events for choice in event.get("choices") or [event] if not choice.get("index")]
    finish_reasons = [choice.get("finish_reason") for choice in choices]
    return Exchange(
        sent=_convert_history(request.body["messages"]),
        reply=_assemble_reply(choices),
        tools=request.body.get("tools") or request.body.get("functions"),
        failed="error" in finish_reasons or any(event.get("error") for event in events),
        finished=any(finish_reasons) or any(event.get("done") for event in events),
    )


def _assemble_reply(choices: list[dict[str, Any]]) -> list[Message]:
    """The reply from its deltas. A complete message is ignored if it only repeats what was streamed."""
    texts: list[str] = []
    calls = _CallAssembler()
    for choice in choices:
        if part := choice.get("delta"):
            for fragment in part.get("tool_calls") or ():
                calls.add(fragment)
            if (legacy := part.get("function_call")) and not part.get("tool_calls"):
                calls.add({"function": legacy})
        elif (part := choice.get("message")) and not (calls.streamed or ("delta" in choice and texts)):
            calls.complete += from_openai([{**part, "role": "assistant"}])[0].get("tool_calls", [])
        else:
            continue
        if text := part.get("content") or part.get("refusal"):
            texts.append(text if isinstance(text, str) else _delta_text(text))
    return assistant_messages("".join(texts), calls.finish())


def _delta_text(content: Any) -> str:
    """Mistral sends lists of parts, with reasoning and references among them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return extract_text(content) or ""


def _convert_history(raw: list[Any]) -> list[Message]:
    """Without the keys that carry reasoning, signatures and images."""
    messages: list[Message] = []
    for message in from_openai(raw):
        if message["role"] == "assistant":
            messages += assistant_messages(message["content"], message.get("tool_calls", ()))
        elif message["role"] == "tool":
            failed = bool(message.get("is_error"))
            messages.append(
                tool_result(message["content"], message.get("tool_call_id"), name=message.get("name"), is_error=failed)
            )
        else:
            messages.append({"role": message["role"], "content": message["content"]})
    return messages


@dataclass
class _PartialCall:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: str = ""
    free_text: bool = False

    def ends_before(self, call_id: str, name: str, arguments: str) -> bool:
        """Whether a fragment on this call's index opens another call. Some servers put all calls on one index."""
        if call_id and self.id and call_id != self.id:
            return bool(name) or is_json(self.arguments)
        if not (name and self.name and is_json(self.arguments)):
            return False
        if call_id and self.id and self.arguments in (arguments, "{}"):
            arguments = ""
        return name != self.name or bool(arguments.strip())


class _CallAssembler:
    """The calls of one reply, assembled from fragments whose index, id and name may each be absent or repeated."""

    def __init__(self) -> None:
        self.complete: list[ToolCall] = []
        self.streamed: list[_PartialCall] = []

    def add(self, fragment: dict[str, Any]) -> None:
        function = fragment.get("function") or fragment.get("custom") or {}
        call_id, name = str(fragment.get("id") or ""), function.get("name") or ""
        arguments = function.get("arguments") or function.get("input") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments, ensure_ascii=False)
        call = self._find_continued_call(fragment.get("index"), call_id, name)
        if call is None or call.ends_before(call_id, name, arguments):
            call = _PartialCall(fragment.get("index"), free_text=bool(fragment.get("custom")))
            self.streamed.append(call)
        if name and arguments == call.arguments and is_json(arguments):
            arguments = ""  # The whole call, sent once more.
        elif call.arguments == "{}" and arguments.startswith("{") and not call.free_text:
            call.arguments = ""  # A placeholder, sent ahead of the arguments.
        call.id = call.id or call_id
        call.name = name if name.startswith(call.name) else call.name + name
        call.arguments += arguments

    def _find_continued_call(self, index: int | None, call_id: str, name: str) -> _PartialCall | None:
        calls = [call for call in self.streamed if index is None or call.index == index]
        if call_id:
            calls = [call for call in calls if call.id == call_id] or calls
        elif not calls and not name:
            calls = [call for call in self.streamed if not is_json(call.arguments)]  # The index counts fragments.
        return calls[-1] if calls else None

    def finish(self) -> list[ToolCall]:
        return self.complete + [
            tool_call(call.name, {"input": call.arguments} if call.free_text else call.arguments, call.id)
            for call in self.streamed
            if call.name
        ]
