"""watsonx Orchestrate's runs: the v1 stream, the v2 stream and a thread's stored messages.

The shapes are those that IBM's clients send and expect. They have not been tried against an Orchestrate server.
"""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from goalpath.formats.messages import assistant_messages, extract_text, tool_call, tool_result
from goalpath.formats.sse import Event
from goalpath.formats.wire import Exchange, WireRequest
from goalpath.schemas.run import Message, ToolCall

THREAD_HEADER = "X-IBM-THREAD-ID"

_V1 = re.compile(r"/orchestrate/runs(/stream)?/?$")
_V2 = re.compile(r"(?:/api/v2|/v\d/orchestrate)(?:/orchestrate)?/([^/]+)/chat/completions/?$")
_THREAD = re.compile(r"/threads/([^/]+)/messages/?$")
_FLOW_NOTICE = re.compile(r"\s*A new flow has started")
_WIDGET_KEY = "com.ibm.orchestrate/widget"
_WIDGETS = ("option", "date", "datetime", "time", "number", "form", "forms", "user_input", "file_upload")


@dataclass(frozen=True)
class OrchestrateTurn:
    """What the agent did in answer to one message."""

    messages: list[Message]
    thread_id: str | None = None
    error: str | None = None
    finished: bool = False
    flow_is_running: bool = False
    """The run has handed over to a flow, whose answer will be added to the thread."""


def recognises(request: WireRequest, events: list[Event]) -> bool:
    if request.method == "GET":
        return bool(_THREAD.search(request.path)) and bool(events) and all("role" in event for event in events)
    if _V1.search(request.path):
        return "message" in request.body
    if "messages" not in request.body:
        return False
    if any(str(event.get("object")).startswith("thread.") for event in events[:3]):
        return True
    return bool(_V2.search(request.path)) and (not events or "thread_id" in events[0])


def read(request: WireRequest, events: list[Event]) -> Exchange:
    body = request.body
    if thread := _THREAD.search(request.path):
        return Exchange(from_thread(events), [], continues=thread[1], known_as=(thread[1],), fetched=True)
    if "message" in body:
        sent, turn, agent = [body["message"]], from_v1_stream(events), body.get("agent_id")
    else:
        sent, turn, agent = body["messages"], from_v2_stream(events), (v2 := _V2.search(request.path)) and v2[1]
    continues = body.get("thread_id") or request.headers.get(THREAD_HEADER)
    name = turn.thread_id or continues
    return Exchange(
        sent=from_thread(sent),
        reply=turn.messages,
        continues=continues,
        known_as=(name,) if name else (),
        failed=turn.error is not None,
        finished=turn.finished,
        record_if_failed=bool(turn.thread_id),
        agent=agent,
        context=body.get("context") or None,
    )


def agent_names(request: WireRequest, events: list[Event]) -> dict[str, str]:
    """Names by id, if this is the list of agents. Runs give only the id, and a case needs the name."""
    listed = events if request.method == "GET" and request.path.rstrip("/").endswith("/orchestrate/agents") else []
    return {str(agent["id"]): str(agent["name"]) for agent in listed if "id" in agent and "name" in agent}


def from_v1_stream(events: list[Event]) -> OrchestrateTurn:
    """The turn in the lines of `POST /v1/orchestrate/runs`, or in as many as have come."""
    steps = _TurnBuilder()
    thread_id = error = None
    for event in events:
        data = event.get("data") or {}
        thread_id = data.get("thread_id") or event.get("thread_id") or thread_id
        match event.get("event"):
            case "run.step.delta":
                steps.add_details((data.get("delta") or {}).get("step_details"))
            case "message.delta":
                steps.add_delta((data.get("delta") or {}).get("content"))
            case "message.created" if data["message"].get("role") not in (None, "", "user"):
                steps.add_message(data["message"])
            case "run.failed" | "run.cancelled" | "error":
                error = _error_message(data)
    finished = any(event.get("event") in ("run.completed", "done") for event in events)
    return OrchestrateTurn(steps.messages(), thread_id, error, finished, steps.flow_is_running)


def from_v2_stream(events: list[Event]) -> OrchestrateTurn:
    """The turn in the frames of `POST /api/v2/AGENT/chat/completions`, or in its answer if that is not streamed."""
    steps = _TurnBuilder()
    thread_id = error = None
    finished = streams_steps = False
    for event in events:
        thread_id = event.get("thread_id") or thread_id
        choice = (event.get("choices") or [{}])[0]
        delta = choice.get("delta") or event.get("delta") or {}
        finished = finished or bool(event.get("done") or choice.get("finish_reason"))
        if event.get("object") == "error" or event.get("error"):
            error = _error_message({"message": delta.get("content")} | event)
        elif delta.get("step_details"):
            steps.add_details(delta["step_details"])
            streams_steps = True
        elif event.get("object") == "thread.message.completed" or choice.get("message"):
            stored = (event.get("data") or {}).get("message") or {}
            if not streams_steps:  # A server may be set to report its steps only at the end.
                steps.add_late_details(stored.get("step_details"))
            plain = choice.get("message") or event.get("message") or delta
            steps.add_message(stored if stored.get("content") else stored | plain, _join_text(plain.get("content")))
            finished = True
        elif event.get("object") != "thread.run.step.delta":
            steps.add_delta(delta.get("content"))
    return OrchestrateTurn(steps.messages(), thread_id, error, finished, steps.flow_is_running)


def from_thread(stored: list[Any]) -> list[Message]:
    """The messages in `GET /v1/threads/ID/messages`."""
    messages: list[Message] = []
    for item in stored:
        if item["role"] in ("user", "system"):
            messages.append({"role": item["role"], "content": _join_text(item.get("content"))})
            continue
        steps = _TurnBuilder()
        for step in item.get("step_history") or ():
            steps.add_details(step.get("step_details"))
        steps.add_message(item)
        messages += steps.messages()
    return messages


def stored_messages(answer: Any) -> list[Any]:
    """A thread's messages, which some servers wrap."""
    return list(answer["data"] if isinstance(answer, dict) else answer)


def has_running_flow(stored: list[Any]) -> bool:
    """Whether a thread ends in a message that announces more, and asks nothing of the user."""
    if not stored or stored[-1].get("role") == "user" or any(map(_is_widget, _as_items(stored[-1].get("content")))):
        return False
    display = (stored[-1].get("additional_properties") or {}).get("display_properties") or {}
    return bool(display.get("is_async", _FLOW_NOTICE.match(_join_text(stored[-1].get("content")))))


def to_v2_history(events: list[Event]) -> list[dict[str, Any]]:
    """A v2 turn as later requests repeat it: in the server's own objects, from which it restores open widgets."""
    history: list[dict[str, Any]] = []
    stored = [message for event in events if (message := (event.get("data") or {}).get("message"))]
    choices = [(event.get("choices") or [{}])[0] for event in events]
    deltas = [choice.get("delta") or event.get("delta") or {} for choice, event in zip(choices, events, strict=True)]
    source = stored if any(message.get("step_details") for message in stored) else deltas
    call_ids: set[str] = set()
    for step in (step for part in source for step in _as_items(part.get("step_details"))):
        if step.get("type") == "tool_calls" and (
            calls := [c for c in step["tool_calls"] if c.get("id") not in call_ids]
        ):
            history.append({"role": "assistant", "content": "", "tool_calls": calls})
            call_ids.update(call["id"] for call in calls if call.get("id"))
        elif step.get("type") == "tool_response" and step.get("tool_call_id") in call_ids:  # Any other is refused.
            history.append({"role": "tool"} | {key: step.get(key, "") for key in ("content", "name", "tool_call_id")})
    replies = [{key: m[key] for key in ("content", "_meta") if m.get(key)} for m in stored if m.get("content")]
    replies = replies or [
        {"content": m["content"]} for m in from_v2_stream(events).messages if m["role"] == "assistant" and m["content"]
    ]
    reasoning = "".join((choice.get("message") or {}).get("reasoning_content") or "" for choice in choices)
    if replies and reasoning:
        replies[-1]["reasoning_content"] = reasoning
    return history + [{"role": "assistant"} | reply for reply in replies]


def _error_message(data: dict[str, Any]) -> str:
    error = data.get("error") or data.get("last_error") or data.get("message") or "the run failed"
    return str(error.get("message") or error) if isinstance(error, dict) else str(error)


def _as_items(content: Any) -> list[dict[str, Any]]:
    items = content if isinstance(content, list) else [content] if content else []
    return [{"text": item} if isinstance(item, str) else item for item in items]


def _item_text(item: dict[str, Any]) -> str:
    text = item.get("text") or item.get("title") or ""
    return str(text.get("value", "") if isinstance(text, dict) else text)


def _join_text(content: Any) -> str:
    return "\n".join(filter(None, map(_item_text, _as_items(content))))


def _is_widget(item: dict[str, Any]) -> bool:
    kind = item.get("response_type")
    return kind in _WIDGETS or (kind != "text" and _WIDGET_KEY in (item.get("_meta") or {}))


def _convert_widget(item: dict[str, Any], plain_text: str) -> Message:
    """A picker or a form, in the shape that Orchestrate's own run files give a widget."""
    about, form = (item.get("_meta") or {}).get(_WIDGET_KEY) or {}, item.get("json_schema") or {}
    prompt = item.get("description") or form.get("description") or plain_text or form.get("title") or ""
    choices = [str(o.get("value", o.get("label", o.get("text")))) for o in _as_items(item.get("options"))]
    kind = item.get("response_type")
    interaction = {
        "type": about.get("type", "options" if kind == "option" else kind),
        "prompt": prompt,
        "input_schema": form or {"type": "string"} | ({"enum": choices} if choices else {}),
        "payload": {
            "title": about.get("title", form.get("title", "")),
            "description": about.get("description", prompt),
        },
    }
    return {"role": "assistant", "content": prompt or None, "interaction": interaction}


class _TurnBuilder:
    """One turn's calls, results and texts. A result may come before its call, and a call may come twice."""

    def __init__(self) -> None:
        self._messages: list[Message] = []
        self._delta = ""
        self.flow_is_running = False

    def add_details(self, details: Any) -> None:
        for detail in _as_items(details):
            match detail.get("type"):
                case "tool_calls" | "tool_call":
                    self._messages += assistant_messages(
                        self._delta, [_convert_call(call) for call in detail.get("tool_calls", [detail])]
                    )
                    self._delta = ""
                case "tool_response":
                    text = extract_text(detail.get("content"))
                    self._messages.append(tool_result(text, detail.get("tool_call_id"), name=detail.get("name")))

    def add_late_details(self, details: Any) -> None:
        """Add steps that are reported after the text that they led to."""
        text, self._delta = self._delta, ""
        self.add_details(details)
        self._delta = text

    def add_delta(self, content: Any) -> None:
        self._delta += "".join(map(_item_text, _as_items(content)))

    def add_message(self, message: dict[str, Any], plain_text: str = "") -> None:
        """Add a complete message, which replaces the deltas that led up to it.

        `plain_text` is its rendering for clients without widgets, and the only place for a date picker's question.
        """
        items = _as_items(message.get("content"))
        self.flow_is_running = has_running_flow([message])
        for item in items:
            if item.get("response_type") == "conversational_search":
                self._add_search(item)
        text = _join_text(items) or self._delta
        if not (self.flow_is_running and _FLOW_NOTICE.match(text)):
            self._messages += assistant_messages(text)
        self._messages += [_convert_widget(item, "" if text else plain_text) for item in items if _is_widget(item)]
        self._delta = ""

    def _add_search(self, item: dict[str, Any]) -> None:
        """A search's findings are its result. A call is added only if the turn has none."""
        if not any("tool_calls" in message for message in self._messages):
            query = (item.get("metadata") or {}).get("query")
            self._messages += assistant_messages(
                None, [tool_call("conversational_search", query and {"query": query}, "search")]
            )
        if calls := self._messages[-1].get("tool_calls"):
            found = item.get("search_results") or item.get("citations") or item.get("text")
            self._messages.append(tool_result(extract_text(found), calls[-1]["id"]))

    def messages(self) -> list[Message]:
        results = Counter(message.get("tool_call_id") for message in self._messages)
        seen: Counter[str] = Counter()
        kept: list[Message] = []
        for message in self._messages:
            if message["role"] == "tool" or "interaction" in message:
                kept.append(message)
                continue
            calls = []
            for call in message.get("tool_calls", ()):
                seen[str(call)] += 1
                # A repeat is real only if it has a result of its own.
                if seen[str(call)] <= max(results[call["id"]], 1):
                    calls.append(call)
            ids = {call["id"] for call in calls if call["id"] and seen[str(call)] == 1}
            place = next((n for n, earlier in enumerate(kept) if _is_early_result(earlier, ids, kept[:n])), len(kept))
            kept[place:place] = assistant_messages(message["content"], calls)
        return kept + assistant_messages(self._delta)


def _is_early_result(message: Message, ids: set[str], before: list[Message]) -> bool:
    """Whether this is a result that came ahead of its call, which has one of `ids`."""
    call_id = message.get("tool_call_id")
    return call_id in ids and not any(call["id"] == call_id for m in before for call in m.get("tool_calls", ()))


def _convert_call(call: dict[str, Any]) -> ToolCall:
    body = call.get("function") or call
    return tool_call(body["name"], body.get("args", body.get("arguments")), call.get("id") or call.get("tool_call_id"))
