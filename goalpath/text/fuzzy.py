"""Loose comparison that still tells numbers, dates, ids and negations apart."""

import re
from collections import Counter
from collections.abc import Hashable
from decimal import Decimal
from typing import Any, get_args

from rapidfuzz import fuzz

from goalpath.schemas.matcher import Weekday
from goalpath.text.dates import MONTHS
from goalpath.text.tokens import Token, tokens_of
from goalpath.text.values import as_number, same, spelled

SIMILAR = 80
"""The least similarity of the words, out of 100."""

_ROUNDING = Decimal("0.001")
_NEGATIONS = frozenset(("no", "not", "never", "none", "without", "cannot", "neither", "nor"))
_OPPOSITE_STARTS = (
    *(("", prefix) for prefix in ("un", "non", "non-", "dis", "in", "im", "de")),
    *(("en", "dis"), ("in", "de"), ("in", "ex"), ("im", "ex"), ("up", "down")),
)
_FACTS_IN_WORDS = frozenset(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion half first
    second third fourth fifth sixth seventh eighth ninth tenth today tomorrow yesterday""".split()
).union(MONTHS, get_args(Weekday), "〇零一二两三四五六七八九十百千万亿億")
_CURRENCY = re.compile("[$€£¥₹]")
_OFFSET = re.compile(r"\d\d:\d\d(?:\.\d+)?([+-]\d\d):?\d\d\b")


def similar(expected: Any, actual: Any) -> bool:
    """Orchestrate's `fuzzy`: numbers but for rounding, dates by value, and otherwise much the same words."""
    if same(expected, actual):
        return True
    wanted, given = as_number(expected), as_number(actual)
    if wanted is not None and given is not None:
        return abs(wanted - given) <= _ROUNDING * min(Decimal(1), abs(wanted))
    if not all(isinstance(value, str) or as_number(value) is not None for value in (expected, actual)):
        return False
    first, second = spelled(expected), spelled(actual)
    if not (tokens_of(first) and tokens_of(second)) or facts_of(first) != facts_of(second):
        return False
    if _other_facts_differ(first, second) or negation_differs(first, second):
        return False
    return likeness(first, second) >= SIMILAR


def _other_facts_differ(first: str, second: str) -> bool:
    """Numbers and days that are written in words, and currencies and time zones where both texts give them."""
    ours, theirs = ([word for word in _words(text) if word in _FACTS_IN_WORDS] for text in (first, second))
    marks = ((pattern.findall(first), pattern.findall(second)) for pattern in (_CURRENCY, _OFFSET))
    return ours != theirs or any(one and other and one != other for one, other in marks)


def facts_of(text: str) -> list[Hashable]:
    """The numbers, dates, times and ids in a text, in order: "5 to 7" is not "7 to 5"."""
    return [_fact(token) for token in tokens_of(text) if token.kind not in ("word", "symbol")]


def _fact(token: Token) -> Hashable:
    if token.kind == "time":
        return str(token.meanings[0]).zfill(len("00:00:00"))
    return token.meanings[-1] if token.kind == "number" else token.meanings[0]


def likeness(first: str, second: str) -> float:
    """How alike the words of two texts are, from 0 to 100, whatever their order, case and punctuation."""
    ours, theirs = " ".join(_words(first)), " ".join(_words(second))
    return fuzz.token_sort_ratio(ours, theirs) if ours or theirs else 100


def negation_differs(first: str, second: str) -> bool:
    """Whether one text has a "not" or an "un-" that the other lacks, or says "disable" for its "enable"."""
    ours, theirs = Counter(_words(first)), Counter(_words(second))
    if _negations(ours) != _negations(theirs):
        return True
    only_ours, only_theirs = ours - theirs, theirs - ours
    return any(
        word.startswith(start) and opposite + word.removeprefix(start) in others
        for words, others in ((only_ours, only_theirs), (only_theirs, only_ours))
        for word in words
        for start, opposite in _OPPOSITE_STARTS
    )


def _words(text: str) -> list[str]:
    return [token.text for token in tokens_of(text) if token.kind == "word"]


def _negations(words: Counter[str]) -> int:
    return sum(count for word, count in words.items() if word in _NEGATIONS or word.endswith("n't"))
