"""What an agent was told in one run: by its instructions, by the user, and by its tools."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from goalpath.schemas.run import Message
from goalpath.text.dates import Day
from goalpath.text.keywords import has_word
from goalpath.text.provenance import ValueIndex, supports
from goalpath.text.tokens import fold, tokenize
from goalpath.text.values import leaves, list_objects, same_value, to_text
from goalpath.tools.argument_kinds import is_id_key
from goalpath.trajectory import Call

_INDEX_ABOVE = 200
_DIGITS = re.compile(r"\d{4,}")
_WORD = re.compile(r"[\w@.#-]*\w")


class _Source(NamedTuple):
    message: int
    text: str
    call: Call | None
    """The call that returned the text, if it is a result."""


class AgentContext:
    """Answers whether a value had a source. Most values appear letter for letter, so that is tried first."""

    def __init__(self, messages: Sequence[Message], calls: Iterable[Call]) -> None:
        self._messages = messages
        self._calls = list(calls)

    @cached_property
    def _sources(self) -> list[_Source]:
        said = (
            _Source(number, message["content"] or "", None)
            for number, message in enumerate(self._messages)
            if message["role"] in ("system", "user") and not message.get("internal")
        )
        returned = (_Source(call.answered_at, call.result, call) for call in self._calls if call.result)
        return sorted([*said, *returned], key=lambda source: source.message)

    @cached_property
    def text(self) -> str:
        """All of it, in lower case."""
        return "\n".join(source.text for source in self._sources).lower()

    @property
    def is_complete(self) -> bool:
        """Whether the run has the result of every call."""
        return all(call.result is not None for call in self._calls)

    @cached_property
    def _by_word(self) -> dict[str, list[_Source]]:
        found: dict[str, list[_Source]] = {}
        for source in self._sources:
            for word in set(_WORD.findall(source.text.lower())):
                found.setdefault(word.lstrip("#"), []).append(source)
        return found

    @cached_property
    def _index(self) -> ValueIndex[_Source]:
        return ValueIndex((source, source.call.data if source.call else source.text) for source in self._sources)

    def supports(self, value: Any) -> bool:
        text = to_text(value).lower()
        day = next((token.meanings[0] for token in tokenize(text)[:1]), None)
        if isinstance(day, Day) and day.day and f"{day.year or ''}-{day.month:02}-{day.day:02}" in self.text:
            return True
        return has_word(self.text, text) or any(self._index.find(value))

    def _find_word(self, word: str) -> Iterable[_Source]:
        """An index costs more than it saves, unless the run is long."""
        if len(self._sources) > _INDEX_ABOVE:
            return self._by_word.get(word, ())
        return (source for source in self._sources if has_word(source.text.lower(), word))

    def was_obtained(self, value: Any, before: int) -> bool:
        """Whether the user or a result gave `value` before a message. An echo of the arguments gives nothing."""

        def gives(source: _Source) -> bool:
            return source.message < before and not (source.call and passes_value(source.call, value))

        text = to_text(value).lower().lstrip("#")
        if any(map(gives, self._find_word(text))) or any(gives(found.owner) for found in self._index.find(value)):
            return True
        # The agent may add the prefix of an id whose number the user gave.
        said = (source.text for source in self._sources if source.message < before and not source.call)
        return len(numbers := _DIGITS.findall(text)) == 1 and any(supports(turn, numbers[0]) for turn in said)

    def restates(self, call: Call, key: str) -> bool:
        """Whether an argument has the value that the record's latest result gave for that field."""
        arguments = call.arguments or {}
        ids = (fold(to_text(value)) for name, value in arguments.items() if name != key and is_id_key((name,)))
        for record_id in ids:
            records = [(at, fields) for at, fields in self._records.get(record_id, ()) if at < call.message]
            if latest := next((fields for _, fields in reversed(records) if key in fields), None):
                return fold(to_text(latest[key])) == fold(to_text(arguments[key])) or same_value(
                    latest[key], arguments[key]
                )
        return False

    @cached_property
    def _records(self) -> dict[str, list[tuple[int, dict[str, Any]]]]:
        """By id, the objects in results that have it, each with its message."""
        records: dict[str, list[tuple[int, dict[str, Any]]]] = {}
        for source in self._sources:
            for fields in list_objects(source.call.data) if source.call else ():
                for value in (value for name, value in fields.items() if is_id_key((name,))):
                    records.setdefault(fold(to_text(value)), []).append((source.message, fields))
        return records


def passes_value(call: Call, value: Any) -> bool:
    """Whether `value` is one of a call's arguments."""
    return any(same_value(leaf, value) for _, leaf in leaves(call.arguments or {}))
