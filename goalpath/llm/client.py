"""Any model that litellm can reach, as a `Model`: with checked replies, a reply cache and a count of the cost."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from goalpath.files.disk import StrPath
from goalpath.llm.cache import cache_dir, fetch_cached
from goalpath.llm.endpoint import REASONING_TOKENS, Endpoint
from goalpath.llm.meter import Meter
from goalpath.llm.model import Model, UnusableReplyError
from goalpath.llm.prompts import is_strict, parse_reply
from goalpath.llm.provider_errors import RejectedError
from goalpath.llm.reasoning import ReasoningStore, extract_reasoning
from goalpath.llm.tool_schemas import ToolMapping
from goalpath.masking.masker import mask
from goalpath.schemas.run import Message, ToolCall
from goalpath.schemas.tool import Tool
from goalpath.schemas.usage import Usage

REPLY_ATTEMPTS = 3
"""How often a question is asked before its replies count as unusable."""


class Client:
    """A `Model` that counts what it spends. Made by `connect`."""

    def __init__(self, name: str, api_base: str | None, cache_dir: Path | None, timeout: float, meter: Meter) -> None:
        self.name = name
        self.meter = meter
        self._endpoint = Endpoint(name, api_base, timeout, meter)
        self._cache_dir = cache_dir
        self._reasoning = ReasoningStore()
        self._takes_schemas: bool | None = None
        self._reasoning_tokens = 0

    @property
    def usage(self) -> Usage:
        return self.meter.usage

    def ask(self, messages: Sequence[Message], schema: dict[str, Any], *, max_tokens: int = 512) -> dict[str, Any]:
        wire = _request_messages(messages, ToolMapping(()))
        return self._cached([wire, schema], lambda: self._ask(wire, schema, max_tokens))

    def chat(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Message:
        """Pass earlier replies back unchanged, so that the provider gets their reasoning back too."""
        mapping = ToolMapping(tools)
        wire = _request_messages(messages, mapping)
        offer = {"tools": mapping.definitions} if tools else {}
        answer = self._cached(
            ["chat", wire, offer], lambda: self._chat(messages=self._reasoning.restore(wire), **offer)
        )
        reply: Message = {"role": "assistant", "content": answer["content"]}
        if calls := answer["calls"]:
            reply["tool_calls"] = [call | {"function": mapping.from_provider(call["function"])} for call in calls]
        self._reasoning.remember([*wire, *_request_messages([reply], mapping)], answer["reasoning"])
        return reply

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One vector for each text, if this is an embedding model."""
        return self._endpoint.embed(list(texts))

    def _cached(self, request: object, fetch: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        if self._cache_dir is None:
            return fetch()
        reply, hit = fetch_cached(self._cache_dir, [self.name, self._endpoint.identity, request], fetch)
        self.meter.add(Usage(cached_replies=int(hit)))
        return reply

    def _chat(self, **request: Any) -> dict[str, Any]:
        choice = self._endpoint.complete(**request)
        if choice.finish_reason == "length":
            raise UnusableReplyError(f"{self.name}'s reply was cut off at its limit of tokens. Try another model.")
        refusal = _find_refusal(choice)
        if choice.finish_reason == "content_filter" and not refusal:
            raise self._filtered()
        message = choice.message.model_dump(warnings=False)
        return {
            "content": choice.message.content or refusal,
            "calls": [_read_call(call, number) for number, call in enumerate(choice.message.tool_calls or ())],
            "reasoning": extract_reasoning(message),
        }

    def _ask(self, messages: list[dict[str, Any]], schema: dict[str, Any], max_tokens: int) -> dict[str, Any]:
        correction: list[dict[str, Any]] = []
        limit = max_tokens + self._reasoning_tokens
        for _ in range(REPLY_ATTEMPTS):
            choice = self._send_with_schema([*messages, *correction], schema, limit)
            if refusal := _find_refusal(choice):
                raise UnusableReplyError(f"{self.name} refused to answer ({mask(refusal)[:300]}). Try another model.")
            if choice.finish_reason == "content_filter":
                raise self._filtered()
            calls = choice.message.tool_calls
            text = choice.message.content or (calls[0].function.arguments if calls else "")
            try:
                return parse_reply(text, schema)
            except ValueError as error:
                fault = str(error)
            if choice.finish_reason == "length":
                fault = "it is too long"
                if limit == max_tokens:
                    # Thinking counts against the limit, also where it is hidden and leaves only half a reply.
                    self._reasoning_tokens = REASONING_TOKENS
                    limit += REASONING_TOKENS
                    continue
                limit *= 2
            correction = [
                {"role": "assistant", "content": text[:300] or "(nothing)"},
                {"role": "user", "content": f"That reply cannot be used: {fault}. {_schema_instruction(schema)}"},
            ]
        raise UnusableReplyError(
            f"{self.name} gave no usable reply in {REPLY_ATTEMPTS} tries ({fault}). Try a stronger model."
        )

    def _send_with_schema(self, messages: list[dict[str, Any]], schema: dict[str, Any], max_tokens: int) -> Any:
        """Has the server enforce the schema where it can, and else puts the schema into the prompt."""
        options = {"max_tokens": max_tokens, "temperature": 0}
        if self._takes_schemas is not False and self._endpoint.may_take_schemas:
            named = {"name": "reply", "schema": schema} | ({"strict": True} if is_strict(schema) else {})
            try:
                choice = self._endpoint.complete(
                    messages=messages, response_format={"type": "json_schema", "json_schema": named}, **options
                )
            except RejectedError:
                pass
            else:
                self._takes_schemas = True
                return choice
        *earlier, last = messages
        choice = self._endpoint.complete(
            messages=[*earlier, last | {"content": f"{last['content']}\n\n{_schema_instruction(schema)}"}], **options
        )
        # A server that has taken other schemas only refused this one.
        self._takes_schemas = bool(self._takes_schemas)
        return choice

    def _filtered(self) -> UnusableReplyError:
        return UnusableReplyError(f"{self.name}'s reply was stopped by a content filter. Try another model.")


def connect(
    name: str,
    *,
    api_base: str | None = None,
    cache_dir: StrPath | None = None,
    timeout: float = 300,
    meter: Meter | None = None,
) -> Client:
    """The model with this litellm name. Nothing is imported or sent before the first question that is not cached.

    `timeout` is in seconds, for each request. With `cache_dir`, a question that was answered once is not sent again.
    Clients that are given the same `meter` share its count and its budget.
    """
    return Client(name, api_base, None if cache_dir is None else Path(cache_dir), timeout, meter or Meter())


def cached_model(model: str | Model, api_base: str | None = None) -> Model:
    """The named model, with its replies in the user's shared cache. A caller's own `Model` is used as it is."""
    return connect(model, api_base=api_base, cache_dir=cache_dir() / "replies") if isinstance(model, str) else model


def _request_messages(messages: Sequence[Message], mapping: ToolMapping) -> list[dict[str, Any]]:
    """The messages with legal names, and without the keys that only runs have, which strict servers refuse."""
    wire = []
    for message in messages:
        sent: dict[str, Any] = {
            key: value for key, value in message.items() if key in ("role", "content", "tool_call_id")
        }
        if calls := message.get("tool_calls"):
            sent["tool_calls"] = [
                {"id": call["id"], "type": "function", "function": mapping.to_provider(call["function"])}
                for call in calls
            ]
        wire.append(sent)
    return wire


def _schema_instruction(schema: dict[str, Any]) -> str:
    return (
        f"Reply with nothing but one JSON object that fits this JSON Schema: {json.dumps(schema, ensure_ascii=False)}"
    )


def _find_refusal(choice: Any) -> str | None:
    """Older releases of litellm keep it among the provider's own fields."""
    own_fields = getattr(choice.message, "provider_specific_fields", None) or {}
    return getattr(choice.message, "refusal", None) or own_fields.get("refusal") or None


def _read_call(call: Any, number: int) -> ToolCall:
    return {
        # litellm appends Gemini's signature to the id. It is in the call's reasoning too.
        "id": (call.id or f"call_{number}").partition("__thought__")[0],
        "type": "function",
        "function": {"name": call.function.name or "", "arguments": call.function.arguments or "{}"},
    }
