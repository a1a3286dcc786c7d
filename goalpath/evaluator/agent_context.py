"""What an agent was told in one run: by its instructions, by the user, and by its tools."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from goalpath.schemas.run import Message
from goalpath.text.dates import Day
from goalpath.text.keywords import has_word
from goalpath.text.negation import list_words
from goalpath.text.provenance import ValueIndex, supports
from goalpath.text.spelling import list_ascii_spellings
from goalpath.text.tokens import Token, fold
from goalpath.text.values import leaves, list_objects, same_value, to_text
from goalpath.tools.argument_kinds import is_id_key
from goalpath.trajectory import Call

_INDEX_ABOVE = 200
_DIGITS = re.compile(r"\d{4,}")
_WORD = re.compile(r"[\w@.#-]*\w")


class _Source(NamedTuple):
    message: int
    text: str
    lower: str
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
            _Source(number, text, text.lower(), None)
            for number, message in enumerate(self._messages)
            if message["role"] in ("system", "user") and not message.get("internal") and (text := message["content"])
        )
        returned = (_Source(c.answered_at, c.result, c.result.lower(), c) for c in self._calls if c.result)
        return sorted([*said, *returned], key=lambda source: source.message)

    @cached_property
    def text(self) -> str:
        """All of it, in lower case."""
        return "\n".join([source.lower for source in self._sources])

    @property
    def is_complete(self) -> bool:
        """Whether the run has the result of every call."""
        return all(call.result is not None for call in self._calls)

    @cached_property
    def _by_word(self) -> dict[str, list[_Source]]:
        found: dict[str, list[_Source]] = {}
        for source in self._sources:
            for word in set(_WORD.findall(source.lower)):
                found.setdefault(word.lstrip("#"), []).append(source)
        return found

    @cached_property
    def _index(self) -> ValueIndex[_Source]:
        return ValueIndex((source, source.call.data if source.call else source.text) for source in self._sources)

    def supports(self, value: Any) -> bool:
        return has_word(self.text, to_text(value).lower()) or any(self._index.find(value))

    def has_token(self, token: Token) -> bool:
        """`supports` for a date or a time, which results mostly have in ISO 8601 form."""
        first = token.meanings[0]
        if isinstance(first, Day):
            iso = f"{first.year or ''}-{first.month:02}-{first.day or 0:02}"
        else:
            iso = str(first).zfill(len("09:30:00"))
        return iso in self.text or self.supports(token.text)

    def _find_verbatim(self, text: str) -> Iterable[_Source]:
        """The sources that have `text` letter for letter. An index costs more than it saves, unless the run is long."""
        sources = self._sources
        if len(sources) > _INDEX_ABOVE:
            words = [word.lstrip("#") for word in _WORD.findall(text)]
            sources = min((self._by_word.get(word, []) for word in words), key=len, default=[])
            if words == [text]:
                return sources
        return (source for source in sources if text in source.lower and has_word(source.lower, text))

    def was_obtained(self, value: Any, before: int) -> bool:
        """Whether the user or a result gave `value` before a message. An echo of the arguments gives nothing."""

        def gives(source: _Source) -> bool:
            return source.message < before and not (source.call and passes_value(source.call, value))

        text = to_text(value).lower().lstrip("#")
        if any(map(gives, self._find_verbatim(text))) or any(gives(found.owner) for found in self._index.find(value)):
            return True
        said = [source.text for source in self._sources if source.message < before and not source.call]
        accented = (word for turn in said if not turn.isascii() for word in list_words(turn))
        if text.isalpha() and any(text in list_ascii_spellings(word) for word in accented):
            return True
        # The agent may add the prefix of an id whose number the user gave.
        return len(numbers := _DIGITS.findall(text)) == 1 and any(supports(turn, numbers[0]) for turn in said)

    def restates(self, call: Call, key: str) -> bool:
        """Whether an argument has the value that the record's latest result gave for that field."""
        arguments = call.arguments or {}
        ids = (fold(to_text(value)) for name, value in arguments.items() if name != key and is_id_key((name,)))
        for record_id in ids:
            history = self._fields.get((record_id, key), [])
            if earlier := bisect_left(history, call.message, key=lambda entry: entry[0]):
                _, latest = history[earlier - 1]
                return fold(to_text(latest)) == fold(to_text(arguments[key])) or same_value(latest, arguments[key])
        return False

    @cached_property
    def _fields(self) -> dict[tuple[str, str], list[tuple[int, Any]]]:
        """By a record's id and a key, the values that results gave for that field, each with its message."""
        found: dict[tuple[str, str], list[tuple[int, Any]]] = {}
        for source in self._sources:
            for record in list_objects(source.call.data) if source.call else ():
                for record_id in (fold(to_text(value)) for name, value in record.items() if is_id_key((name,))):
                    for key, value in record.items():
                        found.setdefault((record_id, key), []).append((source.message, value))
        return found


def passes_value(call: Call, value: Any) -> bool:
    """Whether `value` is one of a call's arguments."""
    return any(same_value(leaf, value) for _, leaf in leaves(call.arguments or {}))
