"""Messages in a span's input or output, where instrumentation kept a whole request, response or state."""

import json
import re
from typing import Any

from goalpath.formats.langchain_messages import is_langchain
from goalpath.formats.message_lists import convert_messages, is_message
from goalpath.formats.messages import assistant_messages, extract_text, first_value, list_parts, system_messages
from goalpath.formats.part_messages import from_parts
from goalpath.formats.traces.spans import CutShortError, parse_if_json, unquote
from goalpath.schemas.run import Message

_ROLES = ("system", "developer", "user", "human", "assistant", "model", "ai", "tool", "function")
_LISTS = ("messages", "contents", "output", "outputs", "input", "message", "content")
_ALTERNATIVES = ("choices", "generations", "candidates")
_CALL_KEY = re.compile(r'"(tool|function)[_-]?(call|use)s?"(?!: (null|\[\]))', re.IGNORECASE)


def convert_span_messages(raw: Any, role: str) -> list[Message]:
    """Messages with a role of a framework's own, such as smolagents' `tool-response`, repeat what its spans say."""
    items = [{"role": role} | item for item in raw or ()]
    return from_parts([item | {"role": kind} for item in items if (kind := str(item["role"]).lower()) in _ROLES])


def read_payload(attribute: Any, role: str, *, is_model: bool) -> list[Message]:
    """The messages in it. What a model was given or wrote is a message in `role`, if it is nothing else."""
    value = parse_if_json(unquote(attribute))
    if (raw := _find_messages(value)) is None:
        return _read_bare_content(value, role) if is_model and value else []
    has_roles = all(isinstance(item, dict) and "role" in item and not is_langchain(item) for item in raw)
    is_typed = not any("parts" in item for item in raw) or all("type" in part for part in list_parts(raw))
    messages = convert_span_messages(raw, role) if has_roles and is_typed else convert_messages(raw)
    if role == "user" and isinstance(value, dict):
        return system_messages(extract_text(first_value(value, ("system", "instructions")))) + messages
    return messages


def _find_messages(value: Any) -> list[Any] | None:
    if isinstance(value, list) and value:
        is_pair = isinstance(value[0], list) and len(value[0]) == 2 and value[0][0] in _ROLES
        if is_pair or is_message(value[0]):
            return value
        return _find_messages(value[0]) if isinstance(value[0], list) else None  # LangChain's batch of prompts
    if not isinstance(value, dict):
        return None
    if is_message(value):
        return [value]
    if alternatives := first_value(value, _ALTERNATIVES):
        while isinstance(alternatives, list) and alternatives:
            alternatives = alternatives[0]
        if not isinstance(alternatives, dict):
            return None
        return _find_messages(alternatives) or [{"role": "assistant", "content": alternatives.get("text")}]
    return next(filter(None, (_find_messages(value.get(key)) for key in _LISTS)), None)


def _read_bare_content(value: Any, role: str) -> list[Message]:
    """Plain text, or a structured answer. JSON that was cut short or that may hide a call is refused."""
    if isinstance(value, str) and re.match(r'\s*(\[\s*)*\{\s*"', value):
        raise CutShortError("its input or output")
    if role == "user":
        text = first_value(value, ("prompt", "input")) if isinstance(value, dict) else value
        return [{"role": "user", "content": text}] if isinstance(text, str) else []
    if not isinstance(value, str) and _CALL_KEY.search(json.dumps(value)):
        raise ValueError("its output has calls in a format that goalpath does not read")
    return assistant_messages(extract_text(value))
