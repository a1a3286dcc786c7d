"""Any model that litellm can reach, as a `Model`: with retries, time-outs, a reply cache and a count of the cost."""

import json
import logging
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from time import sleep
from typing import Any, cast

from tenacity import RetryCallState, Retrying, wait_exponential_jitter

from goalpath.files.disk import StrPath
from goalpath.llm.cache import cache_dir, fetch_cached
from goalpath.llm.meter import Meter
from goalpath.llm.model import EXAMPLE_MODEL, Model, ModelError, UnusableReplyError
from goalpath.llm.structured_output import parse_reply
from goalpath.masking.masker import mask
from goalpath.schemas.run import Message
from goalpath.schemas.tool import Tool
from goalpath.schemas.usage import Usage

HOW_TO_NAME_A_MODEL = (
    f"Name a hosted model as PROVIDER/MODEL, such as {EXAMPLE_MODEL}, with its key in the environment or in "
    "--env-file. Name a local one as openai/MODEL, with --api-base http://127.0.0.1:8080/v1."
)
REPLY_ATTEMPTS = 3
"""How often a question is asked before its replies count as unusable."""
RATE_LIMIT_ATTEMPTS = 7
OUTAGE_ATTEMPTS = 3
LONGEST_WAIT = 60.0
REASONING_TOKENS = 8192

_WIRE_KEYS = ("role", "content", "tool_calls", "tool_call_id")
_importing = threading.Lock()


def import_litellm() -> Any:
    """The litellm module, set to download nothing, load no stray `.env` and print nothing. Takes seconds at first."""
    with _importing:
        os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
        import litellm

        litellm.suppress_debug_info = True
        if "LITELLM_LOG" not in os.environ:
            logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
        return litellm


class _RejectedError(ModelError):
    """The server does not take a request of this form."""


class Client:
    """A `Model` that counts what it spends. Made by `connect`."""

    def __init__(self, name: str, api_base: str | None, cache_dir: Path | None, timeout: float, meter: Meter) -> None:
        self.name = name
        self.meter = meter
        self._api_base = api_base
        self._cache_dir = cache_dir
        self._timeout = timeout
        self._takes_schemas: bool | None = None
        self._reasoning_tokens = 0

    @property
    def usage(self) -> Usage:
        return self.meter.usage

    def ask(self, messages: Sequence[Message], schema: dict[str, Any], *, max_tokens: int = 512) -> dict[str, Any]:
        wire = _request_messages(messages)
        return self._cached([wire, schema], lambda: self._ask(wire, schema, max_tokens))

    def chat(
        self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, max_tokens: int | None = None
    ) -> Message:
        request: dict[str, Any] = {"messages": _request_messages(messages), "max_tokens": max_tokens}
        if tools:
            request["tools"] = [
                {"type": "function", "function": tool.model_dump(include={"name", "description", "parameters"})}
                for tool in tools
            ]
        return cast(Message, self._cached(request, lambda: _assistant_message(self._send(**request).message)))

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One vector for each text, if this is an embedding model."""
        found = self._call("embedding", lambda response: response.data, input=list(texts))
        return [item["embedding"] for item in sorted(found, key=lambda item: item.get("index") or 0)]

    def _cached(self, request: object, fetch: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        if self._cache_dir is None:
            return fetch()
        reply, hit = fetch_cached(self._cache_dir, [self.name, self._api_base, request], fetch)
        self.meter.add(Usage(cached_replies=int(hit)))
        return reply

    def _ask(self, messages: list[dict[str, Any]], schema: dict[str, Any], max_tokens: int) -> dict[str, Any]:
        correction: list[dict[str, Any]] = []
        for _ in range(REPLY_ATTEMPTS):
            choice = self._send_with_schema([*messages, *correction], schema, max_tokens + self._reasoning_tokens)
            calls = choice.message.tool_calls
            text = choice.message.content or (calls[0].function.arguments if calls else "")
            try:
                return parse_reply(text, schema)
            except ValueError as error:
                fault = str(error)
            if choice.finish_reason == "length":
                fault, max_tokens = "it is too long", max_tokens * 2
                if not text.strip() or text.lstrip().startswith("<think>"):
                    self._reasoning_tokens = REASONING_TOKENS
                    continue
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
        if self._takes_schemas is not False and (
            self._api_base or import_litellm().supports_response_schema(self.name)
        ):
            response_format = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
            try:
                choice = self._send(messages=messages, response_format=response_format, **options)
            except _RejectedError:
                pass
            else:
                self._takes_schemas = True
                return choice
        *earlier, last = messages
        choice = self._send(
            messages=[*earlier, last | {"content": f"{last['content']}\n\n{_schema_instruction(schema)}"}], **options
        )
        # A server that has taken other schemas only refused this one.
        self._takes_schemas = bool(self._takes_schemas)
        return choice

    def _send(self, **request: Any) -> Any:
        """The first choice of a completion."""
        return self._call("completion", lambda response: response.choices[0], **request)

    def _call(self, function: str, pick: Callable[[Any], Any], **request: Any) -> Any:
        """A part of what one of litellm's functions returns. Rate limits and outages are waited out, for a while."""
        litellm = import_litellm()
        request |= self._address(litellm)
        self.meter.check_budget()

        def send() -> Any:
            self.meter.add(Usage(requests=1))
            response = getattr(litellm, function)(**request, timeout=self._timeout, max_retries=0, drop_params=True)
            self.meter.add(_usage_of(response))
            return pick(response)

        try:
            return Retrying(stop=_is_out_of_attempts, wait=_seconds_to_wait, sleep=sleep, reraise=True)(send)
        except Exception as error:  # litellm's errors share no base class of its own
            raise self._explain_error(error, litellm) from None

    def _address(self, litellm: Any) -> dict[str, Any]:
        has_provider = self.name.partition("/")[0] in litellm.provider_list
        if self._api_base is None:
            try:
                litellm.get_llm_provider(self.name)
            except litellm.BadRequestError:
                raise ModelError(f"{self.name!r} names no known provider. {HOW_TO_NAME_A_MODEL}") from None
            return {"model": self.name}
        model = self.name if has_provider else f"openai/{self.name}"
        missing = litellm.validate_environment(model)["missing_keys"]
        # Without a key litellm sends no request at all, even to a server that wants none.
        key = {"api_key": "none"} if any(name.endswith("_KEY") for name in missing) else {}
        return {"model": model, "api_base": self._api_base} | key

    def _explain_error(self, error: Exception, litellm: Any) -> ModelError:
        where = f"{self.name} at {self._api_base}" if self._api_base else self.name
        said = mask(str(error)).strip().partition("\n")[0].rpartition("Exception - ")[2][:300].rstrip(".")
        if isinstance(error, litellm.ContextWindowExceededError | litellm.ContentPolicyViolationError):
            return UnusableReplyError(f"{where} refused the prompt ({said}). Try another model.")
        if isinstance(error, litellm.Timeout):
            return ModelError(
                f"{where} did not answer within {self._timeout:g} s. Check the server or allow more time."
            )
        if isinstance(error, litellm.RateLimitError):
            return ModelError(f"{where} keeps limiting the rate of requests ({said}). Try later, or with fewer jobs.")
        if isinstance(error, litellm.AuthenticationError | litellm.PermissionDeniedError) or "api_key" in said.lower():
            return ModelError(f"{where} needs a valid key ({said}). Set it in the environment or with --env-file.")
        kind = _RejectedError if getattr(error, "status_code", None) in (400, 422) else ModelError
        return kind(f"{where} failed ({said}). Check the model's name and address, and that its server is up.")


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


def _request_messages(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """The messages without the keys that only runs have, which strict servers refuse."""
    return [{key: value for key, value in message.items() if key in _WIRE_KEYS} for message in messages]


def _schema_instruction(schema: dict[str, Any]) -> str:
    return (
        f"Reply with nothing but one JSON object that fits this JSON Schema: {json.dumps(schema, ensure_ascii=False)}"
    )


def _assistant_message(reply: Any) -> dict[str, Any]:
    calls = [
        {
            "id": call.id or f"call_{number}",
            "type": "function",
            "function": {"name": call.function.name or "", "arguments": call.function.arguments or "{}"},
        }
        for number, call in enumerate(reply.tool_calls or ())
    ]
    return {"role": "assistant", "content": reply.content} | ({"tool_calls": calls} if calls else {})


def _usage_of(response: Any) -> Usage:
    tokens = getattr(response, "usage", None)
    return Usage(
        input_tokens=getattr(tokens, "prompt_tokens", 0) or 0,
        output_tokens=getattr(tokens, "completion_tokens", 0) or 0,
        cost=response._hidden_params.get("response_cost") or None,
    )


def _last_error(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _is_out_of_attempts(state: RetryCallState) -> bool:
    status = getattr(_last_error(state), "status_code", 500)
    attempts = RATE_LIMIT_ATTEMPTS if status == 429 else OUTAGE_ATTEMPTS if status == 408 or status >= 500 else 1
    return state.attempt_number >= attempts


def _seconds_to_wait(state: RetryCallState) -> float:
    """What the server asks for, else an exponential backoff."""
    headers = getattr(_last_error(state), "litellm_response_headers", None) or {}
    try:
        return max(0.0, min(LONGEST_WAIT, float(headers["retry-after"])))
    except (KeyError, ValueError):
        return wait_exponential_jitter(initial=0.5, max=LONGEST_WAIT, jitter=0.5)(state)
