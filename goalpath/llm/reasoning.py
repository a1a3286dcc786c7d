"""The reasoning that providers need sent back with a model's earlier replies.

It is kept here, in memory, so that it gets into no run or case. A signature may be valid only after the messages that
it was made for, so a reply is recognized by the whole conversation up to it.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

REASONING_KEYS = ("reasoning_content", "reasoning_details", "thinking_blocks", "reasoning_items")
"""On a message: DeepSeek's, OpenRouter's, Anthropic's and Bedrock's, and that of OpenAI's Responses API."""
_CALL_KEYS = ("extra_content", "provider_specific_fields")
"""On a call: Gemini's signature, through a compatible endpoint and through litellm."""


def extract_reasoning(message: dict[str, Any]) -> dict[str, Any]:
    """The reasoning in one of litellm's replies: its own, and that of each call."""
    fields = (message.get("provider_specific_fields") or {}) | message
    return {
        # DeepSeek wants `reasoning_content` back even if it is empty.
        "message": {key: fields[key] for key in REASONING_KEYS if fields.get(key) not in (None, [])},
        "calls": [{key: call[key] for key in _CALL_KEYS if call.get(key)} for call in message.get("tool_calls") or ()],
    }


class ReasoningStore:
    def __init__(self) -> None:
        self._by_conversation: dict[bytes, dict[str, Any]] = {}

    def remember(self, conversation: Sequence[dict[str, Any]], reasoning: dict[str, Any]) -> None:
        """Keep the reasoning behind the conversation's last message."""
        if reasoning["message"] or any(reasoning["calls"]):
            *_, digest = _digests(conversation)
            self._by_conversation[digest] = reasoning

    def restore(self, conversation: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        restored = []
        for message, digest in zip(conversation, _digests(conversation), strict=True):
            if reasoning := self._by_conversation.get(digest):
                message = message | reasoning["message"]
                if calls := message.get("tool_calls"):
                    message["tool_calls"] = [call | own for call, own in zip(calls, reasoning["calls"], strict=True)]
            restored.append(message)
        return restored


def _digests(conversation: Sequence[dict[str, Any]]) -> Iterator[bytes]:
    """For each message, a digest of the conversation up to and including it."""
    digest = hashlib.sha256()
    for message in conversation:
        digest.update(json.dumps(message, sort_keys=True).encode())
        yield digest.digest()
