"""The messages that went into a model or an agent and came out of it, under each convention's attribute names."""

import re
from typing import Any

from goalpath.formats.gemini import from_contents
from goalpath.formats.openai_messages import text_of
from goalpath.formats.part_messages import first_of, from_parts
from goalpath.formats.traces.spans import Attributes, Span, parsed
from goalpath.formats.wire import system
from goalpath.schemas.run import Message

INPUTS = (
    *("input.value", "traceloop.entity.input", "langfuse.observation.input", "mlflow.spanInputs"),
    *("gen_ai.prompt", "input"),
)
OUTPUTS = (
    *("output.value", "traceloop.entity.output", "langfuse.observation.output", "mlflow.spanOutputs"),
    *("gen_ai.completion", "output"),
)

_ROLES = ("system", "developer", "user", "human", "assistant", "model", "ai", "tool", "function")
_EVENT = re.compile(r"gen_ai\.\w+\.message")
_QUESTIONS = ("task", "input", "query", "question", "prompt", "message")


def prompt_of(span: Span) -> list[Message]:
    """Empty if the span left it out. Raises one of `MALFORMED` if it is there but cannot be read."""
    found = span.attributes
    return (
        _gen_ai_prompt(span)
        or _adk_prompt(_decoded(found, "gcp.vertex.agent.llm_request") or {})
        or _numbered(found, "llm.input_messages.", "gen_ai.prompt.", "user")
        or _converted([_event_message(name, fields) for name, fields in span.events if _EVENT.fullmatch(name)], "user")
        or _converted(_decoded(found, "ai.prompt.messages"), "user")
        or _chat(first_of(found, INPUTS))
    )


def output_of(span: Span) -> list[Message]:
    """As `prompt_of`."""
    found = span.attributes
    vercel = {"content": found.get("ai.response.text"), "tool_calls": _decoded(found, "ai.response.toolCalls")}
    return (
        _converted(_decoded(_with_events(span), "gen_ai.output.messages"), "assistant")
        or from_contents((_decoded(found, "gcp.vertex.agent.llm_response") or {}).get("content"))
        or _numbered(found, "llm.output_messages.", "gen_ai.completion.", "assistant")
        or _converted([_choice(fields) for name, fields in span.events if name == "gen_ai.choice"][:1], "assistant")
        or _converted([vercel], "assistant")
        or _chat(first_of(found, OUTPUTS))
    )


def question_of(span: Span) -> str | None:
    """What an agent or a chain was asked, if the span has it as plain text."""
    value = parsed(first_of(span.attributes, INPUTS))
    value = first_of(value, _QUESTIONS) if isinstance(value, dict) else value
    return value if isinstance(value, str) and value.strip() else None


def answer_of(span: Span) -> str | None:
    """What an agent or a chain answered, if the span has it as plain text."""
    value = parsed(first_of(span.attributes, ("final_result", *OUTPUTS)))
    value = first_of(value, ("output", "answer", "raw")) if isinstance(value, dict) else value
    return value if isinstance(value, str) and value.strip() else None


def _converted(raw: Any, role: str) -> list[Message]:
    """Messages with a role of a framework's own, such as smolagents' `tool-response`, repeat what its spans say."""
    items = [{"role": role} | item for item in raw or ()]
    return from_parts([item | {"role": kind} for item in items if (kind := str(item["role"]).lower()) in _ROLES])


def _decoded(attributes: Attributes, key: str) -> Any:
    value = parsed(attributes.get(key))
    if isinstance(value, str) and value:
        raise ValueError(f"{key} is not whole JSON, so the exporter may have cut it short")
    return [parsed(item) for item in value] if isinstance(value, list) else value


def _with_events(span: Span) -> Attributes:
    return {key: value for _, attributes in span.events for key, value in attributes.items()} | span.attributes


def _gen_ai_prompt(span: Span) -> list[Message]:
    found = _with_events(span)
    instructions = parsed(found.get("gen_ai.system_instructions"))
    prompt = _converted(_decoded(found, "gen_ai.input.messages"), "user")
    if prompt and instructions and prompt[0]["role"] != "system":
        prompt[:0] = from_parts([{"role": "system", "parts": instructions}])
    return prompt


def _adk_prompt(request: dict[str, Any]) -> list[Message]:
    instruction = text_of((request.get("config") or {}).get("system_instruction"))
    return system(instruction) + from_contents(request.get("contents"))


def _items(attributes: Attributes, prefix: str, inner: str = "") -> list[Attributes]:
    """The attributes of each item of a list that is spelled as `prefix.0.inner.key`."""
    items: dict[int, Attributes] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            number, _, rest = key.removeprefix(prefix).partition(".")
            if number.isdecimal() and rest:
                items.setdefault(int(number), {})[rest.removeprefix(inner)] = value
    return [items[number] for number in sorted(items)]


def _numbered(attributes: Attributes, openinference: str, older: str, role: str) -> list[Message]:
    items = _items(attributes, openinference, "message.") or _items(attributes, older)
    return _converted([_numbered_message(item) for item in items], role)


def _numbered_message(item: Attributes) -> dict[str, Any]:
    calls = [
        {key.removeprefix("function."): value for key, value in call.items()}
        for call in _items(item, "tool_calls.", "tool_call.")
    ]
    if name := first_of(item, ("function_call_name", "function_call.name")):
        arguments = first_of(item, ("function_call_arguments_json", "function_call.arguments"))
        calls = calls or [{"name": name, "arguments": arguments}]
    parts = [part for part in _items(item, "contents.", "message_content.") if part.get("type", "text") == "text"]
    content = item.get("content") if item.get("role") == "tool" else _content(item.get("content"))
    return item | {"content": content or parts or None, "tool_calls": calls}


def _content(value: Any) -> Any:
    """A list of parts that was stored as JSON, else the text as it is."""
    parts = parsed(value)
    kinds = {"type", "text", "toolUse", "toolResult", "reasoningContent"}
    is_parts = isinstance(parts, list) and parts and all(isinstance(part, dict) and kinds & {*part} for part in parts)
    return parts if is_parts else text_of(value)


def _event_message(name: str, fields: Attributes) -> dict[str, Any]:
    parts = {"content": _content(fields.get("content")), "tool_calls": parsed(fields.get("tool_calls"))}
    return fields | parts | {"role": name.split(".")[1]}


def _choice(fields: Attributes) -> Any:
    message = parsed(fields.get("message"))
    is_whole = isinstance(message, dict) and not {"role", "content", "tool_calls"}.isdisjoint(message)
    return message if is_whole else {"content": _content(fields.get("message"))}


def _chat(attribute: Any) -> list[Message]:
    """A chat request or its response, kept whole as the span's input or output."""
    value = parsed(attribute)
    if isinstance(value, dict):
        choices = [choice.get("message") for choice in value.get("choices") or () if isinstance(choice, dict)]
        value = value.get("messages") or choices[:1] or [value]
    is_chat = isinstance(value, list) and all(isinstance(item, dict) and "role" in item for item in value)
    return _converted(value, "user") if is_chat else []
