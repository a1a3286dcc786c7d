"""Reading a provider's error: its real reason, whether to try again, and what the user can do."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from goalpath.llm.model import ModelError, UnusableReplyError
from goalpath.masking.masker import mask

RATE_LIMIT_ATTEMPTS = 7
OUTAGE_ATTEMPTS = 3

# OpenAI's used-up quota and Gemini's passing rate limit have the same status and text. Only the code differs.
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
_BAD_TOOL_CALL = re.compile(r"MALFORMED_FUNCTION_CALL|tool_use_failed")
_TOO_MANY_TOOLS = re.compile(r"'tools'.*(too long|maximum)")
_RETRY_DELAY = re.compile(r"""retryDelay["']:\s*["'](\d+(?:\.\d+)?)s""")


class RejectedError(ModelError):
    """The server does not take a request of this form."""


@dataclass(frozen=True)
class ProviderError:
    """One of litellm's exceptions, which share no base class of its own."""

    error: BaseException

    @property
    def status(self) -> int:
        return getattr(self.error, "status_code", None) or 500

    @property
    def is_rejection(self) -> bool:
        return self.status in (400, 422)

    @property
    def reason(self) -> str:
        """The provider's own message on one line, without what litellm adds or the JSON around it."""
        text = re.sub(r"\A(litellm\.\w+: |\w+Error: )*([\w ]*(Exception|Error)[\w ]* - )?", "", str(self.error))
        text = re.split(r"Traceback \(most recent call last\)|Handle with `litellm", text)[0]
        with suppress(ValueError):
            body = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
            text = _find_message(body) or text
        return " ".join(text.split())

    @property
    def attempts(self) -> int:
        """How often in all the request is worth sending."""
        if self._lacks_credit or self._lacks_key:
            return 1
        if self.status == 429:
            return RATE_LIMIT_ATTEMPTS
        passes = self.status == 408 or self.status >= 500 or _BAD_TOOL_CALL.search(self._full_text)
        return OUTAGE_ATTEMPTS if passes else 1

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks to wait: in a header or, as Gemini does, in the body."""
        headers = getattr(self.error, "litellm_response_headers", None) or {}
        with suppress(KeyError, ValueError):
            return float(headers["retry-after"])
        delay = _RETRY_DELAY.search(self._full_text)
        return float(delay[1]) + 1 if delay else None  # Gemini rounds down.

    def is_a(self, *class_names: str) -> bool:
        return any(kind.__name__ in class_names for kind in type(self.error).__mro__)

    def explain(self, where: str, timeout: float) -> ModelError:
        """The error to raise. `where` names the model."""
        if self.is_a("Timeout"):
            return ModelError(f"{where} did not answer within {timeout:g} s. Check the server or allow more time.")
        kind, fault, remedy = self._classify()
        return kind(f"{where} {fault} ({mask(self.reason)[:400].rstrip('.')}). {remedy}")

    def _classify(self) -> tuple[type[ModelError], str, str]:
        if self._lacks_credit:
            return ModelError, "has no credit left", "Add credit at the provider, or use another key."
        if _BAD_TOOL_CALL.search(self._full_text):
            return UnusableReplyError, "keeps writing malformed tool calls", "Try a stronger model."
        if self.is_a("ContextWindowExceededError", "ContentPolicyViolationError"):
            return UnusableReplyError, "refused the prompt", "Try another model."
        if self.status == 429:
            return ModelError, "keeps limiting the rate of requests", "Try later, or with fewer jobs."
        if self._lacks_key:
            return ModelError, "needs a valid key", "Set it in the environment or with --env-file."
        if "CERTIFICATE_VERIFY_FAILED" in self._full_text:
            return ModelError, "is not trusted", "Set SSL_CERT_FILE to the PEM file of its certificate authority."
        if "overloaded" in self._full_text.lower():
            return ModelError, "is overloaded", "Try later."
        if _TOO_MANY_TOOLS.search(self.reason):
            return ModelError, "does not take so many tools", "Give --tools only the agent's own, or try another model."
        if self.is_rejection:
            return RejectedError, "rejected the request", "Check the model's name, or try another model."
        return ModelError, "failed", "Check the model's name and address, and that its server is up."

    @property
    def _lacks_key(self) -> bool:
        """litellm gives the status 500 to a key that is not set."""
        return self.status in (401, 403) or (self.status != 429 and "api_key" in self.reason.lower())

    @property
    def _lacks_credit(self) -> bool:
        return self.status == 402 or bool(_NO_CREDIT.search(self._full_text))

    @property
    def _full_text(self) -> str:
        """Codes and causes, which litellm often leaves out of its message, are in the exceptions behind it."""
        parts, error = [], self.error
        for _ in range(8):
            parts.append(f"{error} {getattr(error, 'body', '')}")
            if error.__context__ is None:
                break
            error = error.__context__
        return " ".join(parts)


def _find_message(body: Any) -> str | None:
    """OpenRouter's own message is only "Provider returned error", and the provider's is in `metadata.raw`."""
    match body:
        case {"metadata": {"raw": str(text)}} | {"message": str(text)} | {"error": str(text)} | {"detail": str(text)}:
            return text
        case {"error": dict(inner)}:
            return _find_message(inner)
    return None
