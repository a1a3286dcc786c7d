"""Sending requests through litellm: the address, retries, the cost, and adapting to what the server rejects.

litellm knows by a model's name which parameters it takes. That fails for a deployment's own name, a gateway, and any
model newer than litellm, so requests are also adapted to the server's own rejections.
"""

import logging
import os
import re
import threading
import urllib.request
import warnings
from enum import Enum, auto
from time import sleep
from typing import Any

from tenacity import RetryCallState, Retrying, wait_exponential_jitter

from goalpath.llm.meter import Meter, stated_price
from goalpath.llm.model import EXAMPLE_MODEL, ModelError, UnusableReplyError
from goalpath.llm.provider_errors import ProviderError
from goalpath.llm.reasoning import REASONING_KEYS
from goalpath.masking.masker import mask
from goalpath.schemas.usage import Usage

HOW_TO_NAME_A_MODEL = (
    f"Name a hosted model as PROVIDER/MODEL, such as {EXAMPLE_MODEL}, with its key in the environment or in "
    "--env-file. Name a local one as openai/MODEL, with --api-base http://127.0.0.1:8080/v1."
)
LONGEST_WAIT = 60.0
REASONING_TOKENS = 8192
"""What a model may spend on thinking, beyond the tokens of its reply."""

_NO_DOWNLOADS = ("LITELLM_OFFLINE_MODE", "LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS")
_LOOPBACK = "localhost,127.0.0.1,::1"
_importing = threading.Lock()


def import_litellm() -> Any:
    """The litellm module, set to download nothing, load no stray `.env` and print nothing. Takes seconds at first."""
    with _importing:
        for variable in _NO_DOWNLOADS:
            os.environ.setdefault(variable, "True")
        os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
        _keep_loopback_from_proxy()
        # pydantic warns about litellm's own types, on their first use.
        warnings.filterwarnings("ignore", r"Items? .* on TypedDict class .* `ReadOnly` qualifier")
        import litellm

        litellm.suppress_debug_info = True
        if "LITELLM_LOG" not in os.environ:
            logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
        if litellm.ssl_verify is True and "SSL_CERT_FILE" not in os.environ:
            litellm.ssl_verify = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or True
        return litellm


def _keep_loopback_from_proxy() -> None:
    """litellm's HTTP clients take their exceptions to `HTTP_PROXY` from the environment alone."""
    proxies = urllib.request.getproxies_environment()
    exceptions = proxies.pop("no", "")
    if proxies and exceptions != "*" and _LOOPBACK not in exceptions:
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"{exceptions},{_LOOPBACK}".lstrip(",")


class _Quirk(Enum):
    NO_TEMPERATURE = auto()
    MAX_COMPLETION_TOKENS = auto()
    NO_TOKEN_LIMIT = auto()
    """The limit does not fit the window. Without one, the server allows what is left of it."""
    TOOLS_NEED_RESPONSES_API = auto()
    NO_STRICT_TOOLS = auto()
    NO_REASONING_SENT_BACK = auto()


class Endpoint:
    """One model on one server."""

    def __init__(self, name: str, api_base: str | None, timeout: float, meter: Meter) -> None:
        self._name = name
        self._api_base = api_base
        self._timeout = timeout
        self._meter = meter
        self._price = stated_price(name)
        # From Gemini 3 on, a low temperature is accepted, but makes the model loop.
        self._quirks = frozenset([_Quirk.NO_TEMPERATURE] if re.search(r"gemini-[3-9]", name) else [])

    @property
    def identity(self) -> object:
        """What tells this server from another that has a model of the same name. It does not import litellm."""
        if self._api_base:
            return self._api_base
        provider = re.escape(re.split("[/_]", self._name)[0].upper()) if "/" in self._name else "OPENAI|ANTHROPIC"
        pattern = re.compile(rf"({provider})\w*_(BASE|URL|ENDPOINT)$")
        return sorted(item for item in os.environ.items() if pattern.search(item[0])) or None

    @property
    def may_take_schemas(self) -> bool:
        return bool(self._api_base or import_litellm().supports_response_schema(self._name))

    def complete(self, **request: Any) -> Any:
        """The first choice of a completion. A quirk is remembered once it has made a request succeed."""
        request |= self._address()
        # `ollama/` pastes tools into the prompt, while `ollama_chat/` uses the model's own tool calls.
        request["model"] = re.sub("^ollama/", "ollama_chat/", request["model"])
        quirks = self._quirks
        while True:
            result = self._send("completion", _adapt(request, quirks))
            if not isinstance(result, ProviderError):
                self._quirks |= quirks
                if not result.choices:
                    raise UnusableReplyError(f"{self._where} sent an empty response. Try another model.")
                return result.choices[0]
            if not (new := _find_quirks(result, request) - quirks):
                raise result.explain(self._where, self._timeout)
            quirks |= new

    def embed(self, texts: list[str]) -> list[list[float]]:
        result = self._send("embedding", {"input": texts} | self._address())
        if isinstance(result, ProviderError):
            raise result.explain(self._where, self._timeout)
        return [item["embedding"] for item in sorted(result.data, key=lambda item: item.get("index") or 0)]

    def _send(self, function: str, request: dict[str, Any]) -> Any:
        """What litellm's function returns, or a `ProviderError`. Rate limits and outages are waited out for a while."""
        call = getattr(import_litellm(), function)

        def attempt() -> Any:
            self._meter.add(Usage(requests=1))
            return call(**request, timeout=self._timeout, max_retries=0, drop_params=True)

        self._meter.check_budget()
        try:
            response = Retrying(stop=_is_out_of_attempts, wait=_seconds_to_wait, sleep=sleep, reraise=True)(attempt)
        except Exception as error:
            return ProviderError(error)
        self._meter.add(self._usage_of(response))
        return response

    def _address(self) -> dict[str, Any]:
        litellm = import_litellm()
        if self._api_base is None:
            try:
                litellm.get_llm_provider(self._name)
            except litellm.BadRequestError:
                raise ModelError(f"{self._name!r} names no known provider. {HOW_TO_NAME_A_MODEL}") from None
            return {"model": self._name}
        model = self._name if self._name.partition("/")[0] in litellm.provider_list else f"openai/{self._name}"
        missing = litellm.validate_environment(model)["missing_keys"]
        # Without a key litellm sends no request at all, even to a server that wants none.
        key = {"api_key": "none"} if any(name.endswith("_KEY") for name in missing) else {}
        return {"model": model, "api_base": self._api_base} | key

    @property
    def _where(self) -> str:
        return f"{self._name} at {mask(self._api_base)}" if self._api_base else self._name

    def _usage_of(self, response: Any) -> Usage:
        tokens = getattr(response, "usage", None)
        read, written = (getattr(tokens, key, 0) or 0 for key in ("prompt_tokens", "completion_tokens"))
        # litellm gives 0 as well as None for a model that it has no price for.
        cost = self._price.cost(read, written) if self._price else response._hidden_params.get("response_cost") or None
        return Usage(input_tokens=read, output_tokens=written, cost=cost)


def _find_quirks(error: ProviderError, request: dict[str, Any]) -> set[_Quirk]:
    """The quirks that would explain a rejection."""
    if not error.is_rejection:
        return set()
    reason, limit, has_tools = error.reason, request.get("max_tokens", 0), "tools" in request
    wants_renaming = bool(re.search(r"use \W?max_completion_tokens", reason, re.IGNORECASE))
    names_limit = bool(re.search(r"max\w*tokens", reason, re.IGNORECASE)) and not wants_renaming
    exceeds_window = limit > REASONING_TOKENS and error.is_a("ContextWindowExceededError")
    signs = {
        _Quirk.NO_TEMPERATURE: "temperature" in request and "temperature" in reason.lower(),
        _Quirk.MAX_COMPLETION_TOKENS: limit and wants_renaming,
        _Quirk.NO_TOKEN_LIMIT: limit and (names_limit or exceeds_window),
        _Quirk.TOOLS_NEED_RESPONSES_API: has_tools and "/v1/responses" in reason,
        _Quirk.NO_STRICT_TOOLS: has_tools and re.search(r"\bstrict\b", reason),
        _Quirk.NO_REASONING_SENT_BACK: any(key in reason for key in REASONING_KEYS),
    }
    return {quirk for quirk, is_shown in signs.items() if is_shown}


def _adapt(request: dict[str, Any], quirks: frozenset[_Quirk]) -> dict[str, Any]:
    request = dict(request)
    if _Quirk.NO_TEMPERATURE in quirks:
        request.pop("temperature", None)
    if _Quirk.NO_TOKEN_LIMIT in quirks:
        request.pop("max_tokens", None)
    if _Quirk.MAX_COMPLETION_TOKENS in quirks and "max_tokens" in request:
        request["max_completion_tokens"] = request.pop("max_tokens")
    if _Quirk.NO_REASONING_SENT_BACK in quirks:
        request["messages"] = [
            {key: value for key, value in message.items() if key not in REASONING_KEYS}
            for message in request["messages"]
        ]
    if "tools" in request:
        # Unless it is told otherwise, the Responses API makes the model fill in every optional argument.
        strict = {} if _Quirk.NO_STRICT_TOOLS in quirks else {"strict": False}
        request["tools"] = [{"type": "function", "function": function | strict} for function in request["tools"]]
        if _Quirk.TOOLS_NEED_RESPONSES_API in quirks:
            model, provider, *_ = import_litellm().get_llm_provider(request["model"])
            request["model"] = f"{provider}/responses/{model}"
    return request


def _last_error(state: RetryCallState) -> ProviderError:
    error = state.outcome.exception() if state.outcome else None
    assert error is not None
    return ProviderError(error)


def _is_out_of_attempts(state: RetryCallState) -> bool:
    return state.attempt_number >= _last_error(state).attempts


def _seconds_to_wait(state: RetryCallState) -> float:
    """What the server asks for, else an exponential backoff."""
    asked = _last_error(state).retry_after
    if asked is None:
        return wait_exponential_jitter(initial=0.5, max=LONGEST_WAIT, jitter=0.5)(state)
    return max(0.0, min(LONGEST_WAIT, asked))
