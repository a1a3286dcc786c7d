"""Where a value could have come from.

A text *supports* a value if a reader could take the value from it. That is wider than containing it: "order W12"
supports `#W12`, "one way" supports `one_way`, "two seats" supports `2`, and "January 5" supports `2025-01-05`.
"""

import re
from collections.abc import Hashable, Iterable, Iterator
from decimal import Decimal
from functools import cached_property, lru_cache
from heapq import merge
from itertools import groupby
from typing import Any, Generic, NamedTuple, TypeVar

from goalpath.text.dates import Day
from goalpath.text.keywords import (
    LONG_TEXT,
    KeyIndex,
    find_required_substring,
    may_contain,
    mentions,
    normalize_roughly,
    numbered_name_keys,
    passages_with,
    required_keys,
)
from goalpath.text.lexicon import IMPLIED_COUNTS, NUMBER_WORDS, ORDINALS, OUT_OF, find_numbers, list_final_words
from goalpath.text.tokens import Token, find_tokens, fold, tokenize
from goalpath.text.values import JsonPath, as_number, fold_value, leaves, parse, same_value, to_text

Owner = TypeVar("Owner")

_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
_WHOLE_NUMBER = re.compile(r"\d+|[1-9]\d{0,2}(?:[.,]\d{3})+")
_OUT_OF = re.compile(rf"(?:^|(?<=[\d*.] ))(?:{'|'.join(OUT_OF)}) (?:[a-z]+ )?\d+(?= )", re.I | re.M)
"""The whole in "3 of the 7 parcels", which is not the count."""
_LETTERS = re.compile(r"[^\W\d_]+|\S")
_SEARCHED_WITHOUT_INDEX = 50
_COUNTING_WORDS = NUMBER_WORDS | ORDINALS | IMPLIED_COUNTS
# An id without digits looks like any word, so it is recognised by how it is introduced.
_INTRODUCED_ID = re.compile(
    r"\b(?:user ?name|login|id|code|password|reference|number)(?: is:?|:) ['\"]?"
    r"(?!(?:correct|right|wrong|above|below|fine|unknown|missing|valid|invalid)\b)(\w+(?:\.\w+)*)['\"]?(?:[.,;!]|$)"
)


class _Spellings(NamedTuple):
    """The ways in which a text may give a value."""

    exact: str
    """Without a leading `#`."""
    spaced: str | None
    """A name such as `one_way`, with spaces."""
    token: Token | None
    """The value, if it is one number, date or time."""
    substrings: tuple[str, ...]
    """A text that gives the value contains one of these."""


@lru_cache(maxsize=4096)
def _list_spellings(written: str) -> _Spellings:
    exact = written.lstrip("#") or written
    spaced = exact.replace("_", " ") if "_" in exact.strip("_") and " " not in exact else None
    substrings = [
        find_required_substring(tokens[0]) if (tokens := tokenize(one)) else "" for one in (exact, spaced) if one
    ]
    tokens = tokenize(written)
    token = tokens[0] if len(tokens) == 1 and tokens[0].kind in _STATES_INDIRECTLY else None
    if token and isinstance(number := token.meanings[0], Decimal):
        substrings += list_final_words(number)
    return _Spellings(exact, spaced, token, tuple(substrings or [""]))


def supports(text: str, value: Any) -> bool:
    """Whether `value`, a string or a number, could have been taken from `text`."""
    exact, spaced, token, substrings = _list_spellings(to_text(value))
    if len(text) <= LONG_TEXT and not any(map(normalize_roughly(text).__contains__, substrings)):
        return False
    if mentions(text, exact) or (spaced and fold(spaced) in fold(text).replace("-", " ") and mentions(text, spaced)):
        return True
    return token is not None and any(_STATES_INDIRECTLY[token.kind](part, token) for part in passages_with(text, token))


def _states_in_words(text: str, number: Token) -> bool:
    value, folded = number.meanings[0], fold(text)
    if not isinstance(value, Decimal) or not any(map(folded.__contains__, list_final_words(value))):
        return False
    return any(found.value == value for found in find_numbers(_LETTERS.findall(folded.replace("-", " "))))


def _states_without_year(text: str, date: Token) -> bool:
    day = date.meanings[0]
    if not (isinstance(day, Day) and may_contain(text, date)):
        return False
    # Without a year, "18.1." and "1/18" are not taken for dates unless one is looked for.
    d, m = f"0?{day.day}", f"0?{day.month}"
    if day.day and re.search(rf"(?<![\w./])(?:{d}\.{m}\.|{d}/{m}|{m}/{d})(?![\w/])", text):
        return True
    found = (token.meanings for token in find_tokens(text, "date"))
    return any(isinstance(days[0], Day) and not days[0].year and day._replace(year=None) in days for days in found)


def _states_without_colon(text: str, time: Token) -> bool:
    """Like "11.30" and "15 Uhr", which are not taken for times unless one is looked for."""
    hour, minute, _ = str(time.meanings[0]).split(":")
    full_hour = r"| ?(?:h|uhr|uur)\b" if minute == "00" else ""
    return (
        re.search(
            rf"(?<![\w.,:$€])0?{int(hour)}(?:(?:\.| h | uhr ){minute}(?!\.?\d| ?[ap]\.?m\b){full_hour})", fold(text)
        )
        is not None
    )


_STATES_INDIRECTLY = {"number": _states_in_words, "date": _states_without_year, "time": _states_without_colon}


def list_counts(text: str) -> Iterator[tuple[Decimal, str]]:
    """The whole numbers in a text, in digits or in words, each with the word that follows it."""
    tokens = tokenize(_OUT_OF.sub("", text))
    in_words = {number.start: number for number in find_numbers([token.text for token in tokens])}
    for at, token in enumerate(tokens):
        is_digits = token.kind == "number" and _WHOLE_NUMBER.fullmatch(token.text)
        if is_digits or at in in_words:
            value, end = (
                (re.sub(r"\D", "", token.text), at + 1) if is_digits else (in_words[at].value, in_words[at].end)
            )
            yield Decimal(value), next((after.text for after in tokens[end : end + 1] if after.kind == "word"), "")


class Location(NamedTuple, Generic[Owner]):
    """A string or number inside one of an index's documents."""

    owner: Owner
    path: JsonPath
    value: Any
    is_key: bool = False
    """It is the key of the object at the end of `path`, as in `{"W12": {...}}`."""


class ValueIndex(Generic[Owner]):
    """Finds which of many texts or JSON values support a value, and at which path.

    Each document comes with an owner, such as the call that returned it. Locations are found lazily and in the order of
    the documents, so the first one costs little, however many there are.
    """

    def __init__(self, documents: Iterable[tuple[Owner, Any]]) -> None:
        self.locations = [location for owner, value in documents for location in _list_locations(owner, value, ())]

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(to_text(location.value) for location in self.locations)

    @cached_property
    def _by_value(self) -> dict[Hashable, list[Location[Owner]]]:
        groups: dict[Hashable, list[Location[Owner]]] = {}
        for location in self.locations:
            if not location.is_key:
                groups.setdefault(_equality_key(location.value), []).append(location)
        return groups

    def find(self, value: Any) -> Iterator[Location[Owner]]:
        """The locations that support `value`."""
        written = to_text(value)
        for found in self.locations if len(self.locations) <= _SEARCHED_WITHOUT_INDEX else self._look_up(written):
            if found.value == written or (not found.is_key and _leaf_supports(found.value, value)):
                yield found

    def _look_up(self, written: str) -> Iterator[Location[Owner]]:
        exact, spaced, *_ = _list_spellings(written)
        positions = self._index.find(required_keys(tokenize(exact)))
        if spaced:
            keys = required_keys(tokenize(spaced)) | numbered_name_keys(fold(spaced))
            positions = (position for position, _ in groupby(merge(positions, self._index.find(keys))))
        return (self.locations[position] for position in positions)

    def find_equal(self, value: Any) -> Iterator[Location[Owner]]:
        """The locations that are `value` as a whole."""
        return (found for found in self._by_value.get(_equality_key(value), ()) if same_value(found.value, value))

    def find_candidates(self, token: Token) -> Iterator[int]:
        """The positions in `locations` that may contain `token`. This is quick, since no text is tokenised."""
        for position in self._index.find(required_keys([token])):
            text = to_text(self.locations[position].value)
            if len(text) > LONG_TEXT or may_contain(text, token):
                yield position


def _leaf_supports(leaf: Any, value: Any) -> bool:
    return same_value(leaf, value) or (isinstance(leaf, str) and supports(leaf, value))


def _equality_key(value: Any) -> Hashable:
    number = as_number(value)
    return fold_value(value) if number is None and isinstance(value, str) else number


def _list_locations(owner: Owner, value: Any, path: JsonPath) -> Iterator[Location[Owner]]:
    """JSON inside a string, as in MCP's content blocks, is opened too. Only a key with a digit can be a value."""
    if isinstance(value, dict):
        for key, item in value.items():
            if not key.isalpha() and any(map(str.isdigit, key)):
                yield Location(owner, (*path, key), key, is_key=True)
            yield from _list_locations(owner, item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _list_locations(owner, item, (*path, index))
    elif isinstance(value, str) and isinstance(inner := parse(value), dict | list):
        yield from _list_locations(owner, inner, path)
    elif value is not None and not isinstance(value, bool):
        yield Location(owner, path, value)


def is_supported(value: Any, sources: Any) -> bool:
    """Whether any text or number inside `sources` supports `value`. For many questions, build a `ValueIndex`."""
    written = to_text(value)
    may_be_key = any(map(str.isdigit, written))
    return any(_leaf_supports(leaf, value) or (may_be_key and written in path) for path, leaf in leaves(sources))


def find_unsupported(text: str, sources: Iterable[str]) -> list[str]:
    """The ids, numbers, dates and times in `text` that none of `sources` supports.

    This accuses someone of inventing a value, so it accepts more than `supports`: a part of an id, the number of a list
    item, a count that follows from "a" or "both", and a telephone number that is grouped differently.
    """
    texts = list(sources)
    index = ValueIndex(enumerate([*texts, *(hint for source in texts for hint in _list_hints(source))]))
    facts = [token for token in tokenize(text) if token.is_fact or "_" in token.text.strip("_")]
    unsupported = [token.text for token in facts if not _is_known(token, index)]
    unsupported += [name for name in _INTRODUCED_ID.findall(fold(text)) if not any(index.find(name))]
    return list(dict.fromkeys(unsupported))


def _list_hints(source: str) -> Iterator[str]:
    yield from (f"{Decimal(digits):f}" for digits in re.findall(r"\d+", source))
    yield from map(_remove_grouping, re.findall(r"\d[\d ()./-]*\d", source))
    for token in tokenize(source):
        if token.kind == "id":
            yield _remove_grouping(token.text)
        elif token.text in _COUNTING_WORDS:
            yield str(_COUNTING_WORDS[token.text])


def _is_known(token: Token, index: ValueIndex[int]) -> bool:
    spellings = [token.text]
    if token.kind == "date":
        # Every reading counts: 01/05/2025 may be in January or in May.
        days = (day.as_date() for day in token.meanings if isinstance(day, Day))
        spellings += [day.isoformat() for day in days if day]
    elif ordinal := _ORDINAL.fullmatch(token.text):
        spellings.append(ordinal[1])
    elif token.kind == "id":
        spellings.append(_remove_grouping(token.text))
    else:
        spellings += [
            to_text(meaning) if isinstance(meaning, str) else f"{meaning:f}"
            for meaning in token.meanings
            if isinstance(meaning, str | Decimal)
        ]
    return any(any(index.find(spelling)) for spelling in spellings)


def _remove_grouping(text: str) -> str:
    """`555-0100` and `5550100` are the same telephone number."""
    return re.sub(r"[ ()-]", "", text)
