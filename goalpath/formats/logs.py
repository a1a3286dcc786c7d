"""Detecting the format of a logged conversation from its content, and converting it to the fields of a run."""

from typing import Any

from goalpath.formats.adk_evalsets import from_evalset, is_evalset
from goalpath.formats.anthropic import from_anthropic, has_tool_blocks
from goalpath.formats.gemini import from_contents
from goalpath.formats.langchain_messages import from_langchain, is_langchain
from goalpath.formats.messages import MALFORMED, extract_text, system_messages
from goalpath.formats.openai_messages import NotOpenAIMessageError, from_openai
from goalpath.formats.openai_responses import from_items
from goalpath.formats.orchestrate_messages import from_orchestrate, is_orchestrate_log
from goalpath.formats.part_messages import from_parts
from goalpath.formats.traces.spans import contains_spans
from goalpath.schemas.run import Message

_DATE_KEYS = ("started_at", "date", "timestamp", "created_at")
_RESPONSES_ITEMS = (
    "function_call",
    "function_call_output",
    "custom_tool_call",
    "mcp_call",
    "reasoning",
    "web_search_call",
)


def is_run_fragment(value: Any) -> bool:
    """Whether a JSON value is only part of a run, so that it must be read together with its neighbours."""
    return _is_message(value) or contains_spans(value)


def convert_log(value: Any) -> list[dict[str, Any]]:
    """The fields of each run in a JSON value. Raises `ValueError` with the place and the remedy."""
    if isinstance(value, dict) and isinstance(value.get("messages"), list):
        return [_convert_run(value)]
    if contains_spans(value):
        from goalpath.formats.traces.conversations import from_spans

        return from_spans(value)
    if isinstance(value, list) and value:
        if _is_message(value[0]):
            return [{"messages": _convert_messages(value)}]
        return [run for place, item in enumerate(value, 1) for run in _convert_item(place, item)]
    if isinstance(value, dict):
        if is_evalset(value):
            return from_evalset(value)
        if (inner := _unwrap(value)) is not None:
            return convert_log(inner)
    raise ValueError(
        'is not a run. A run is {"id": ..., "case": ..., "messages": [...]}, a list of messages, or a trace'
    )


def _convert_item(place: int, item: Any) -> list[dict[str, Any]]:
    try:
        return convert_log(item)
    except ValueError as error:
        raise ValueError(f"item {place}: {error}") from None


def _is_message(value: Any) -> bool:
    if not isinstance(value, dict) or "messages" in value:
        return False
    return "role" in value or "parts" in value or value.get("type") in _RESPONSES_ITEMS or is_langchain(value)


def _unwrap(value: dict[str, Any]) -> Any:
    """A list of runs, or a run from a LangGraph state, a Gemini request, or a Responses request and its output."""
    if isinstance(value.get("runs"), list):
        return value["runs"]
    if isinstance(state := value.get("values"), dict) and "messages" in state:
        return {key: item for key, item in value.items() if key != "values"} | {"messages": state["messages"]}
    keys = [key for key in ("contents", "items", "input", "output") if isinstance(value.get(key), list)]
    messages = [item for key in keys for item in value[key]]
    if not (messages and _is_message(messages[0])):
        return None
    asked = [{"role": "user", "content": value["input"]}] if isinstance(value.get("input"), str) else []
    return {key: item for key, item in value.items() if key not in keys} | {"messages": asked + messages}


def _convert_run(value: dict[str, Any]) -> dict[str, Any]:
    run: dict[str, Any] = value | {"messages": _convert_messages(value["messages"]) if value["messages"] else []}
    if isinstance(run.get("system"), str | list):
        run["messages"][:0] = system_messages(extract_text(run.pop("system") or None))
    for key in ("id", "case"):
        if type(run.get(key)) is int:
            run[key] = str(run[key])
    for key in _DATE_KEYS:
        if isinstance(run.get(key), str) and run[key][:4].isdigit() and run[key][4:5] == "-":
            run.setdefault("started_at", run[key])
    return run


def _convert_messages(raw: list[Any]) -> list[Message]:
    if is_orchestrate_log(raw):
        return from_orchestrate(raw)
    try:
        return from_openai(raw)
    except NotOpenAIMessageError as error:
        return _convert_other_messages(raw, error)


def _convert_other_messages(raw: list[Any], openai_error: NotOpenAIMessageError) -> list[Message]:
    if any(is_langchain(item) or isinstance(item, list) for item in raw):
        return from_langchain(raw)
    if not all(isinstance(item, dict) for item in raw):
        raise openai_error
    if has_tool_blocks(raw):
        return from_anthropic(raw)
    parts = [part for item in raw if isinstance(item.get("parts"), list) for part in item["parts"]]
    try:
        if any(item.get("type") in _RESPONSES_ITEMS for item in raw):
            return from_items(raw)
        if parts and all("parts" in item for item in raw) and not any(_is_typed(part) for part in parts):
            return from_contents([item | {"parts": list(map(_as_part, item["parts"] or ()))} for item in raw])
    except MALFORMED:
        raise openai_error from None
    return from_parts(raw)


def _is_typed(part: Any) -> bool:
    return isinstance(part, dict) and not {"type", "part_kind"}.isdisjoint(part)


def _as_part(part: Any) -> Any:
    return {"text": part} if isinstance(part, str) else part
