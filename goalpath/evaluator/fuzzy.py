"""Loose comparison that still tells numbers, dates, ids and negations apart."""

from collections import Counter
from collections.abc import Hashable
from decimal import Decimal
from typing import Any

from rapidfuzz import fuzz

from goalpath.evaluator.tokens import Token, tokens_of
from goalpath.evaluator.values import as_number, same, spelled

SIMILAR = 80
"""The least similarity of the words, out of 100."""

_ROUNDING = Decimal("0.001")
_NEGATIONS = frozenset(("no", "not", "never", "none", "without", "cannot", "neither", "nor"))
_NEGATING_PREFIXES = ("un", "non", "non-", "dis", "in", "im", "de")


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
    return not negation_differs(first, second) and likeness(first, second) >= SIMILAR


def facts_of(text: str) -> list[Hashable]:
    """The numbers, dates, times and ids in a text, in order: "5 to 7" is not "7 to 5"."""
    return [_fact(token) for token in tokens_of(text) if token.kind not in ("word", "symbol")]


def _fact(token: Token) -> Hashable:
    return token.meanings[-1] if token.kind == "number" else token.meanings[0]


def likeness(first: str, second: str) -> float:
    """How alike the words of two texts are, from 0 to 100, whatever their order, case and punctuation."""
    ours, theirs = " ".join(_words(first)), " ".join(_words(second))
    return fuzz.token_sort_ratio(ours, theirs) if ours or theirs else 100


def negation_differs(first: str, second: str) -> bool:
    """Whether one text has a "not" or an "un-" that the other lacks."""
    ours, theirs = Counter(_words(first)), Counter(_words(second))
    if _negations(ours) != _negations(theirs):
        return True
    only_ours, only_theirs = ours - theirs, theirs - ours
    return any(
        prefix + word in others
        for words, others in ((only_ours, only_theirs), (only_theirs, only_ours))
        for word in words
        for prefix in _NEGATING_PREFIXES
    )


def _words(text: str) -> list[str]:
    return [token.text for token in tokens_of(text) if token.kind == "word"]


def _negations(words: Counter[str]) -> int:
    return sum(count for word, count in words.items() if word in _NEGATIONS or word.endswith("n't"))
