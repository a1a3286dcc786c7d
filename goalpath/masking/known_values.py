"""Finding the values that are known to be secrets, wherever they appear again."""

import json
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

from goalpath.masking.detection import SecretSpan

_HEAD = 4
"""Values are indexed by this many first characters. Shorter ones are too common to search for."""
_FEW = 32
_NEEDS_NO_BOUNDARY = 12
_SHORTEST_CUT = 6
_LONGEST_CUT = 300
# Default passwords, which are also the names of users, arguments and programs.
_TOO_COMMON = frozenset("password secret token admin root user test guest demo default postgres mysql redis".split())
_WORD_BEFORE = re.compile(r"(?<=[A-Za-z0-9_])(?<!\\[nrt])|(?<=\d[.,-])(?=\d)")
_WORD_AFTER = re.compile(r"[A-Za-z0-9_]|(?<=\d)[.,-]\d")


class KnownValues:
    """A set of values that is searched for in time linear in the text, however many it contains."""

    def __init__(self) -> None:
        self._values: dict[str, str] = {}
        """By each spelling: as it is, and escaped for JSON, Python or a URL."""
        self._lengths: dict[str, set[int]] = {}
        self._probes: set[str] = set()
        """For each value, a part that no escaping changes."""
        self._columns: list[set[str]] = [set() for _ in range(_HEAD)]
        """The characters that the values have in each of their first places."""
        self._starts: re.Pattern[str] | None = None

    def add(self, value: str) -> None:
        if len(value) < _HEAD or value.lower() in _TOO_COMMON:
            return
        data = value.encode(errors="replace")
        escaped = (json.dumps(value), json.dumps(value, ensure_ascii=False), repr(value))
        for spelling in {value, quote(data, safe=""), quote_plus(data), *(text[1:-1] for text in escaped)}:
            self._values[spelling] = value
            self._lengths.setdefault(spelling[:_HEAD], set()).add(len(spelling))
            for column, character in zip(self._columns, spelling, strict=False):
                if character not in column:
                    column.add(character)
                    self._starts = None
        self._probes.add(max(re.findall("[A-Za-z0-9]*", value[:_SHORTEST_CUT]), key=len))

    def may_appear_in(self, text: str) -> bool:
        """A quick test. If it is false, no value appears in `text`, however it is escaped."""
        return len(self._probes) > _FEW or any(probe in text for probe in self._probes)

    def find(self, text: str) -> Iterator[SecretSpan]:
        """Short values count only as whole words. A value also counts where a message has cut it off with "…"."""
        if not self.may_appear_in(text):
            return
        if self._starts is None:
            columns = (re.escape("".join(column)) for column in self._columns)
            self._starts = re.compile(f"(?=({''.join(f'[{column}]' for column in columns)}))")
        for match in self._starts.finditer(text):
            if match[1] in self._lengths and (span := self._whole_at(text, match) or self._cut_at(text, match.start())):
                yield span

    def _whole_at(self, text: str, head: re.Match[str]) -> SecretSpan | None:
        start = head.start()
        for length in sorted(self._lengths[head[1]], reverse=True):
            end = start + length
            if end <= len(text) and (value := self._values.get(text[start:end])):
                is_word = not _WORD_BEFORE.match(text, start) and not _WORD_AFTER.match(text, end)
                if is_word or length >= _NEEDS_NO_BOUNDARY:
                    return SecretSpan(start, end, value)
        return None

    def _cut_at(self, text: str, start: int) -> SecretSpan | None:
        end = text.find("…", start + _SHORTEST_CUT, start + _LONGEST_CUT)
        if end < 0:
            return None
        values = (value for spelling, value in self._values.items() if spelling.startswith(text[start:end]))
        return next((SecretSpan(start, end, value) for value in values), None)
