"""Turns a streamed OpenAI response into a whole one, and back. Agent frameworks offer both for the same agent."""

from collections.abc import Iterator

from goalpath.formats import openai_chat
from goalpath.formats.sse import DONE, Event
from goalpath.formats.wire import WireRequest


def convert_to_requested_form(request: WireRequest, events: list[Event]) -> list[Event]:
    """`events` in the form that `request` asks for, given the other form. Empty for any other protocol."""
    wants_stream = request.body.get("stream")
    if any("choices" in event for event in events) and "messages" in request.body:
        return _convert_chat(request, events)
    if wants_stream and events[0].get("object") == "response":
        return [event | {"sequence_number": number} for number, event in enumerate(_stream_response(events[0]))]
    finals = [event["response"] for event in events if event.get("type") == "response.completed"]
    return [] if wants_stream else [response for response in finals if response.get("output")]


def _convert_chat(request: WireRequest, events: list[Event]) -> list[Event]:
    """Only the text and the calls are kept, as from any reply that the recorder reads."""
    (message,) = openai_chat.read(request, events).reply or [{"role": "assistant", "content": ""}]
    reasons = [reason for e in events for choice in e.get("choices") or () if (reason := choice.get("finish_reason"))]
    head = {key: value for event in events for key in ("id", "created", "model", "usage") if (value := event.get(key))}
    choice = {"index": 0, "finish_reason": reasons[0] if reasons else "stop"}
    if not request.body.get("stream"):
        return [head | {"object": "chat.completion", "choices": [choice | {"message": message}]}]
    calls = [{**call, "index": index} for index, call in enumerate(message.get("tool_calls", ()))]
    delta = {**message} | ({"tool_calls": calls} if calls else {})
    return [head | {"object": "chat.completion.chunk", "choices": [choice | {"delta": delta}]}, DONE]


def _stream_response(response: Event) -> Iterator[Event]:
    yield {"type": "response.created", "response": response | {"status": "in_progress", "output": []}}
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item.get("id")}
        is_message = item.get("type") == "message"
        yield {"type": "response.output_item.added", "item": item | {"content": []} if is_message else item} | place
        for number, part in enumerate(item["content"] if is_message else ()):
            within = place | {"content_index": number}
            yield {"type": "response.content_part.added", "part": part | {"text": ""}} | within
            yield {"type": "response.output_text.delta", "delta": part.get("text", ""), "logprobs": []} | within
            yield {"type": "response.content_part.done", "part": part} | within
        yield {"type": "response.output_item.done", "item": item} | place
    yield {"type": "response.completed", "response": response}
