"""`--redact`: placeholders for personal data. Equal values get equal ones, so they can be followed through a run."""

import hmac
import json
import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, cast

import regex

from goalpath.masking.personal_data import PersonalDataFinder, PersonalSpan
from goalpath.masking.traversal import PLAIN_MESSAGE_KEYS
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Message, Run
from goalpath.text.json_text import parse_json
from goalpath.text.patterns import SECONDS

_KEY_VARIABLE = "GOALPATH_REDACT_KEY"


class PatternTimeout(Exception):
    """One of the user's patterns took too long on a text. The message completes "The text ..."."""


class Redactor:
    """Replaces personal data, and what `patterns` match. Its methods raise `PatternTimeout`."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [_compile(pattern) for pattern in patterns]
        self._finder = PersonalDataFinder()
        self._key = _load_key().encode()

    def redact_run(self, run: Run) -> Run:
        messages = self.redact_messages(run.messages)
        changes = {"messages": messages, "error": run.error and self._redact_text(run.error)}
        return run.model_copy(update=changes | self.redact_value(run.model_extra or {}))

    def redact_messages(self, messages: Iterable[Message]) -> list[Message]:
        return [self._redact_message(message) for message in messages]

    def _redact_message(self, message: Message) -> Message:
        """Also covers a widget, and the keys that a log added."""
        others = {key: value for key, value in message.items() if key not in PLAIN_MESSAGE_KEYS}
        return cast(Message, rewrite_message(message, self._redact_text) | self.redact_value(others))

    def redact_schema(self, value: Any) -> Any:
        """Texts only: a number in a schema is a bound, and has to stay a number."""
        if isinstance(value, dict):
            return {key: self.redact_schema(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.redact_schema, value))
        return self._redact_text(value) if isinstance(value, str) else value

    def redact_value(self, value: Any, label: str = "") -> Any:
        if isinstance(value, dict):
            return {self._redact_text(key): self.redact_value(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self.redact_value(item, label) for item in value]
        if isinstance(value, str):
            return self._redact_text(value, label)
        if type(value) in (int, float):
            digits = str(value).removesuffix(".0")  # Gemini's clients make every number a float.
            return value if (clean := self._redact_text(digits, label)) == digits else clean
        return value

    def _redact_text(self, text: str, label: str = "") -> str:
        """JSON is parsed first, since its escapes hide values, and it has to stay JSON."""
        if text.lstrip().startswith(("{", "[", '"')):
            try:
                value = parse_json(text, "")
            except InputError:
                pass
            else:
                clean = self.redact_value(value, label)
                return text if clean == value else json.dumps(clean, ensure_ascii=False)
        pieces, done = [], 0
        spans = [*self._finder.find(text, label), *self._find_patterns(text)]
        for found in sorted(spans, key=lambda span: (span.start, -span.end)):
            if found.end > done:
                pieces += [text[done : found.start], self._placeholder(found)]
                done = found.end
        return "".join(pieces) + text[done:]

    def _find_patterns(self, text: str) -> Iterator[PersonalSpan]:
        for pattern in self._patterns:
            try:
                matches = list(pattern.finditer(text, timeout=SECONDS))
            except TimeoutError:
                raise PatternTimeout(f"kept the pattern {pattern.pattern!r} busy for over {SECONDS} s") from None
            yield from (PersonalSpan(*match.span(), "private", match[0]) for match in matches if match[0])

    def _placeholder(self, found: PersonalSpan) -> str:
        code = hmac.new(self._key, found.value.encode(errors="replace"), "sha256").hexdigest()[:10]
        return f"{found.kind}_{code}" + ("@redacted.example" if found.kind == "email" else "")


def rewrite_message(message: Message, change: Callable[[str], str]) -> Message:
    """A copy in which `change` has been applied to the content and to each call's arguments."""
    copy: Message = {**message, "content": message["content"] and change(message["content"])}
    if calls := message.get("tool_calls"):
        copy["tool_calls"] = [
            {**call, "function": {**call["function"], "arguments": change(call["function"]["arguments"])}}
            for call in calls
        ]
    return copy


def _compile(pattern: str) -> regex.Pattern[str]:
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise InputError(f"Invalid regular expression {pattern!r} ({error}). Correct it.") from None


def _load_key() -> str:
    """The secret behind the placeholders. In the output folder it would let anyone test guesses."""
    if key := os.environ.get(_KEY_VARIABLE):
        return key
    path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "goalpath" / "redact.key"
    try:
        if not (path.exists() and path.stat().st_size):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            path.write_text(secrets.token_hex(32), encoding="utf-8")
        return path.read_text(encoding="utf-8")
    except (OSError, UnicodeDecodeError):
        raise InputError(f"{path}: cannot store the key for placeholders. Set {_KEY_VARIABLE} to any secret.") from None
