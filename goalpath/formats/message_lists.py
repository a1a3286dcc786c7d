"""Detecting the format of a list of messages, wherever it is stored: in a run, in a file of its own or in a span."""

from collections.abc import Callable
from typing import Any, NamedTuple

from goalpath.formats import pydantic_ai_messages, sharegpt, vercel
from goalpath.formats.anthropic import from_anthropic, has_tool_blocks
from goalpath.formats.gemini import from_contents
from goalpath.formats.langchain_messages import from_langchain, is_langchain
from goalpath.formats.messages import is_left_out, list_parts
from goalpath.formats.openai_messages import NotOpenAIMessageError, from_openai
from goalpath.formats.openai_responses import from_items
from goalpath.formats.orchestrate_messages import from_orchestrate, is_orchestrate_log
from goalpath.formats.part_messages import from_parts
from goalpath.schemas.run import Message

MESSAGE_KEYS = ("messages", "contents", "items", "conversations", "conversation", "input", "output")
"""The keys under which a record of one conversation has its messages."""

_RESPONSES_ITEMS = (
    *("function_call", "function_call_output", "custom_tool_call"),
    *("mcp_call", "reasoning", "web_search_call"),
)
_ANTHROPIC_TOOL_BLOCKS = ("tool_use", "tool_result", "mcp_tool_use", "mcp_tool_result")
_GEMINI_KEYS = ("text", "functionCall", "function_call", "functionResponse", "function_response")


class MessageFormat(NamedTuple):
    name: str
    recognises: Callable[[list[Any]], bool]
    read: Callable[[list[Any]], list[Message]]


def is_message(value: Any) -> bool:
    if not isinstance(value, dict) or "messages" in value:
        return False
    is_item = value.get("type") in _RESPONSES_ITEMS
    return "role" in value or "parts" in value or is_item or sharegpt.is_turn(value) or is_langchain(value)


def convert_messages(raw: list[Any]) -> list[Message]:
    """Raises `ValueError` with the place and the remedy."""
    refusal = None
    for known in MESSAGE_FORMATS:
        if known.recognises(raw):
            try:
                return known.read(raw)
            except NotOpenAIMessageError as error:
                refusal = refusal or error
            except (LookupError, TypeError, AttributeError):
                raise ValueError(f"has {known.name} messages that are incomplete. Save them again, whole") from None
    assert refusal  # OpenAI's reader is tried on every list
    raise refusal


def _are_objects(raw: list[Any]) -> bool:
    return all(isinstance(item, dict) for item in raw)


def _is_langchain(raw: list[Any]) -> bool:
    return any(is_langchain(item) or isinstance(item, list) for item in raw)


def _is_anthropic(raw: list[Any]) -> bool:
    """Anthropic's reader skips blocks that it does not know, so a list that has any is not given to it."""
    return has_tool_blocks(raw) and all(
        "text" in block or block.get("type") in _ANTHROPIC_TOOL_BLOCKS or is_left_out(str(block.get("type")))
        for block in list_parts(raw)
    )


def _is_responses(raw: list[Any]) -> bool:
    return _are_objects(raw) and any(item.get("type") in _RESPONSES_ITEMS for item in raw)


def _is_gemini(raw: list[Any]) -> bool:
    return all(isinstance(item, dict) and isinstance(item.get("parts", ""), list | None) for item in raw) and all(
        "type" not in part and (not part or any(key in _GEMINI_KEYS or is_left_out(key) for key in part))
        for part in list_parts(raw)
    )


def _from_gemini(raw: list[Any]) -> list[Message]:
    return from_contents(
        [item | {"parts": [{"text": p} if isinstance(p, str) else p for p in item["parts"] or ()]} for item in raw]
    )


MESSAGE_FORMATS = (
    MessageFormat("Orchestrate", is_orchestrate_log, from_orchestrate),
    MessageFormat("OpenAI chat", lambda _: True, from_openai),
    MessageFormat("ShareGPT", sharegpt.recognises, sharegpt.read),
    MessageFormat("Vercel AI SDK", vercel.recognises, vercel.read),
    MessageFormat("LangChain", _is_langchain, from_langchain),
    MessageFormat("Pydantic AI", pydantic_ai_messages.recognises, pydantic_ai_messages.read),
    MessageFormat("Anthropic", _is_anthropic, from_anthropic),
    MessageFormat("OpenAI Responses", _is_responses, from_items),
    MessageFormat("Gemini", _is_gemini, _from_gemini),
    MessageFormat("Bedrock Converse", _are_objects, from_parts),
)
"""The first that recognises a list reads it. Only OpenAI's reader may pass it on."""
