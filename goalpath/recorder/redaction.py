"""Stand-ins for private values. Equal values get equal stand-ins, so a value can still be followed through a run."""

import hmac
import json
import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import regex

from goalpath.formats.wire import Exchange
from goalpath.recorder.bodies import Unreadable
from goalpath.recorder.private_values import Found, PrivateValues
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import parse_json, read_text, write_text
from goalpath.schemas.run import Message
from goalpath.text.patterns import SECONDS

_KEY_VARIABLE = "GOALPATH_REDACT_KEY"


class Redactor:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [_compiled(pattern) for pattern in patterns]
        self._values = PrivateValues()
        self._key = _key().encode()

    def __call__(self, exchange: Exchange) -> Exchange:
        return replace(
            exchange,
            sent=[rewritten(message, self._text) for message in exchange.sent],
            reply=[rewritten(message, self._text) for message in exchange.reply],
            tools=self._definitions(exchange.tools),
            context=self._value(exchange.context),
        )

    def _definitions(self, value: Any) -> Any:
        """Texts only: a number in a schema is a bound, and has to stay a number."""
        if isinstance(value, dict):
            return {key: self._definitions(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._definitions, value))
        return self._text(value) if isinstance(value, str) else value

    def _value(self, value: Any, label: str = "") -> Any:
        if isinstance(value, dict):
            return {self._text(key): self._value(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self._value(item, label) for item in value]
        if isinstance(value, str):
            return self._text(value, label)
        if type(value) in (int, float):
            digits = str(value).removesuffix(".0")  # Gemini's clients make every number a float.
            return value if (clean := self._text(digits, label)) == digits else clean
        return value

    def _text(self, text: str, label: str = "") -> str:
        """JSON is taken apart first, since its escapes hide values, and it has to stay JSON."""
        if text.lstrip().startswith(("{", "[", '"')):
            try:
                value = parse_json(text, "")
            except InputError:
                pass
            else:
                clean = self._value(value, label)
                return text if clean == value else json.dumps(clean, ensure_ascii=False)
        pieces, done = [], 0
        for found in sorted([*self._values.find(text, label), *self._matches(text)], key=lambda f: (f.start, -f.end)):
            if found.end > done:
                pieces += [text[done : found.start], self._stand_in(found)]
                done = found.end
        return "".join(pieces) + text[done:]

    def _matches(self, text: str) -> Iterator[Found]:
        for pattern in self._patterns:
            try:
                matches = list(pattern.finditer(text, timeout=SECONDS))
            except TimeoutError:
                raise Unreadable(f"kept the pattern {pattern.pattern!r} busy for over {SECONDS} s") from None
            yield from (Found(*match.span(), "private", match[0]) for match in matches if match[0])

    def _stand_in(self, found: Found) -> str:
        code = hmac.new(self._key, found.value.encode(errors="replace"), "sha256").hexdigest()[:10]
        return f"{found.kind}_{code}" + ("@redacted.example" if found.kind == "email" else "")


def rewritten(message: Message, change: Callable[[str], str]) -> Message:
    """A copy in which `change` has been applied to the content and to each call's arguments."""
    copy: Message = {**message, "content": message["content"] and change(message["content"])}
    if calls := message.get("tool_calls"):
        copy["tool_calls"] = [
            {**call, "function": {**call["function"], "arguments": change(call["function"]["arguments"])}}
            for call in calls
        ]
    return copy


def _compiled(pattern: str) -> regex.Pattern[str]:
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise InputError(f"The pattern {pattern!r} is no regular expression ({error}). Correct it.") from None


def _key() -> str:
    """The secret behind the stand-ins. It stays out of the output folder, where it would let anyone try out guesses."""
    if key := os.environ.get(_KEY_VARIABLE):
        return key
    path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "goalpath" / "redact.key"
    try:
        if not path.exists():
            write_text(path, secrets.token_hex(32))
            path.chmod(0o600)
        return read_text(path)
    except (InputError, OSError):
        raise InputError(f"{path}: cannot hold the key for stand-ins. Set {_KEY_VARIABLE} to any secret.") from None
