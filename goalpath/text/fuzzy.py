"""The fuzzy matcher of the scorer and the grader: wording and typos may differ, and meaning may not.

`compare_texts` gives a similarity, and names the differences that a similarity cannot see:

- a *conflict* is another number, date, id, currency, unit, time zone or negation;
- a *substitution* is another name or label, or two parts that changed places.

A tool's argument may be reworded. The grader compares answers, where that one word may be the answer, so it also asks
`find_changed_words`.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from decimal import Decimal
from itertools import pairwise, product
from typing import Any, NamedTuple

import regex
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from goalpath.text.lexicon import (
    CURRENCIES,
    MONTH_NUMBERS,
    ORDINALS,
    UNITS,
    WEEKDAY_NUMBERS,
    count_negations,
    find_numbers,
)
from goalpath.text.spelling import is_typo, list_ascii_spellings
from goalpath.text.tokens import Token, fold, tokenize
from goalpath.text.values import as_number, same_value, to_text

MIN_SIMILARITY = 0.8

_ROUNDING = Decimal("0.001")
_OPPOSITE_PREFIXES = (
    *(("", prefix) for prefix in ("un", "non", "non-", "dis", "in", "im", "de")),
    *(("en", "dis"), ("in", "de"), ("in", "ex"), ("im", "ex"), ("up", "down"), ("hyper", "hypo"), ("over", "under")),
)
_FACT_WORDS = frozenset(("half", "today", "tomorrow", "yesterday")).union(
    ORDINALS, MONTH_NUMBERS, WEEKDAY_NUMBERS, "〇零一二两三四五六七八九十百千万亿億"
)
_FUNCTION_WORDS = frozenset(
    """a an the this that it its i we you my our your their is are was were be been has have had do does did will shall
    of at for by as very""".split()
)
_SYMMETRIC_WORDS = frozenset("and or is are und oder ist et ou est y o es e é è en".split())
"""The parts on both sides of these may change places."""
_UTC_OFFSET = re.compile(r"\d\d:\d\d(?:\.\d+)?([+-]\d\d):?\d\d\b")
_CONTRACTION = re.compile(r"\b(is|are|was|were|do|does|did|has|have|had|could|should|would|ca|wo)(?:n'?t|nnot)\b")
_CONTRACTED_VERBS = {"ca": "can", "wo": "will"}
_WORD_OR_MARK = re.compile(r"[^\W\d_]+|[^\s-]")
_INNER_PUNCTUATION = re.compile(r"(?<=[^\W\d])[-.'](?=[^\W\d])")
_LABEL = re.compile("[a-z]|[ivx]+")
"""As in "Option B" or "Henry VIII"."""
_NAME = regex.compile(r"(?<=[\p{L}\d,] )\p{Lu}\p{L}*|\b\p{Lu}{2,}\b|^\p{Lu}\p{L}+$")
"""A capitalised word that does not merely start a sentence."""
_MAX_SWAPPED_WORDS = 3
_MAX_WORDS_SHOWN = 6
_MAX_TYPOS = 200


class TextComparison(NamedTuple):
    similarity: float
    """From 0 to 1, ignoring case, punctuation and word order."""
    conflict: str | None
    substitution: str | None


def fuzzy_equal(expected: Any, actual: Any) -> bool:
    """Match an argument under the `fuzzy` strategy: numbers up to rounding, and texts by `compare_texts`."""
    if same_value(expected, actual):
        return True
    wanted, given = as_number(expected), as_number(actual)
    if wanted is not None and given is not None:
        return abs(wanted - given) <= _ROUNDING * min(Decimal(1), abs(wanted))
    if not all(isinstance(value, str) or as_number(value) is not None for value in (expected, actual)):
        return False
    comparison = compare_texts(to_text(expected), to_text(actual))
    return comparison.similarity >= MIN_SIMILARITY and not (comparison.conflict or comparison.substitution)


def compare_texts(expected: str, actual: str) -> TextComparison:
    """Compare two texts. Each difference is a sentence for the user, or None."""
    names = [set(map(fold, _NAME.findall(text))) for text in (expected, actual)]
    expected, actual = _standardize(expected), _standardize(actual)
    similarity, conflict = _measure_similarity(expected, actual), _find_conflict(expected, actual)
    # Looking for typos compares words pairwise, which is only quick for texts that are much alike.
    if similarity <= 0.5:
        return TextComparison(similarity, conflict, None)
    ours, theirs = (_list_words(_INNER_PUNCTUATION.sub("", text)) for text in (expected, actual))
    only_ours, only_theirs = _subtract(ours, theirs), _subtract(theirs, ours)
    missing, added = _drop_harmless(only_ours, only_theirs), _drop_harmless(only_theirs, only_ours)
    difference = f"A word differs: {', '.join([*missing[:_MAX_WORDS_SHOWN], *added[:_MAX_WORDS_SHOWN]])}."
    # "A" and "I" are function words, so a label counts even if nothing seems to replace it.
    has_other_label = any(_LABEL.fullmatch(word) and word in names[0] | names[1] for word in (*missing, *added))
    substitution = None
    if has_other_label or (names[0].intersection(missing) and names[1].intersection(added)):
        substitution = difference
    elif _has_swap(ours, theirs, may_be_list="," in expected):
        substitution = "Two parts have changed places."
    return TextComparison(similarity, conflict, substitution)


def find_changed_words(expected: str, actual: str) -> tuple[list[str], list[str]]:
    """The words that only `expected` has, and those that only `actual` has, apart from function words and typos."""
    ours, theirs = (_list_words(_INNER_PUNCTUATION.sub("", _standardize(text))) for text in (expected, actual))
    missing, added = _subtract(ours, theirs), _subtract(theirs, ours)
    for word, typed in product(missing[:_MAX_TYPOS], added[:_MAX_TYPOS]):
        if word in missing and typed in added and _is_variant(word, typed) and is_typo(word, typed, ours):
            missing.remove(word)
            added.remove(typed)
    return _drop_joined(missing, added), _drop_joined(added, missing)


def is_look_alike(first: str, second: str) -> bool:
    """Whether two words differ in a few letters, and not just in their ending, as "ileum" and "ilium" do."""
    return first[-2:] == second[-2:] and OSA.normalized_distance(first, second) <= 0.25


def _standardize(text: str) -> str:
    """Fold a text, write its numbers in digits, and expand "don't" and "dont"."""
    text = _CONTRACTION.sub(lambda match: f"{_CONTRACTED_VERBS.get(match[1], match[1])} not", fold(text))
    words = list(_WORD_OR_MARK.finditer(text))
    pieces, position = [], 0
    for number in find_numbers([word[0] for word in words]):
        pieces += [text[position : words[number.start].start()], str(number.value)]
        position = words[number.end - 1].end()
    return " ".join(("".join(pieces) + text[position:]).split())


def _measure_similarity(expected: str, actual: str) -> float:
    """Compare the characters in order and the words in any order, and take the better result."""
    letters = [_strip_punctuation(text) for text in (expected, actual)]
    if not all(letters):
        return float(expected == actual)
    by_characters = fuzz.ratio(*letters) / 100
    if _list_facts(expected) != _list_facts(actual):
        return by_characters
    ours, theirs = (" ".join(_list_words(text)) for text in (expected, actual))
    return max(by_characters, fuzz.token_sort_ratio(ours, theirs) / 100 if ours or theirs else 1)


def _strip_punctuation(text: str) -> str:
    return "".join(character for character in text if unicodedata.category(character)[0] in "LMN")


def _list_words(text: str) -> list[str]:
    return [token.text for token in tokenize(text) if token.kind == "word"]


def _list_facts(text: str) -> list[Hashable]:
    """The numbers, dates, times and ids in order, since "5 to 7" is not "7 to 5"."""
    return [_canonical_fact(token) for token in tokenize(text) if token.is_fact]


def _canonical_fact(token: Token) -> Hashable:
    if token.kind == "time":
        return str(token.meanings[0]).zfill(len("00:00:00"))
    return token.meanings[-1] if token.kind == "number" else token.meanings[0]


def _find_conflict(expected: str, actual: str) -> str | None:
    ours, theirs = _list_words(expected), _list_words(actual)
    fact_words = [[word for word in words if word in _FACT_WORDS] for words in (ours, theirs)]
    if _list_facts(expected) != _list_facts(actual) or fact_words[0] != fact_words[1]:
        return "A number, date or id differs."
    for kind, find in (("currency", _list_currencies), ("unit", _list_units)):
        if all(found := [find(expected), find(actual)]) and found[0] != found[1]:
            return f"The {kind} differs."
    offsets = [_UTC_OFFSET.findall(text) for text in (expected, actual)]
    if all(offsets) and offsets[0] != offsets[1]:
        return "The time zone differs."
    if count_negations(ours) != count_negations(theirs) or _has_opposite(ours, theirs) or _has_opposite(theirs, ours):
        return "One text negates what the other does not."
    return None


def _list_currencies(text: str) -> list[str]:
    words = _WORD_OR_MARK.findall(text)
    marks = (word for word in words if word in CURRENCIES or unicodedata.category(word[0]) == "Sc")
    return list(dict.fromkeys(CURRENCIES.get(mark, mark) for mark in marks))


def _list_units(text: str) -> list[str]:
    return [UNITS[word.text] for number, word in pairwise(tokenize(text)) if number.is_fact and word.text in UNITS]


def _has_opposite(words: list[str], others: list[str]) -> bool:
    """Whether `others` has "unpaid" for "paid", or "disable" for "enable"."""
    replacements = set(_subtract(others, words))
    return any(
        word.startswith(prefix) and opposite + word.removeprefix(prefix) in replacements
        for word in _subtract(words, others)
        for prefix, opposite in _OPPOSITE_PREFIXES
    )


def _subtract(words: list[str], others: list[str]) -> list[str]:
    return list((Counter(words) - Counter(others)).elements())


def _drop_harmless(words: list[str], others: list[str]) -> list[str]:
    """Drop function words, and words that are one of `others` misspelt, or two of them run together."""
    spellings = {*others, *map("".join, pairwise(others))}
    harmless = _FUNCTION_WORDS.union(*(pair for pair in pairwise(words) if "".join(pair) in others))
    return [word for word in words if word not in harmless and not any(_is_variant(word, other) for other in spellings)]


def _drop_joined(words: list[str], others: list[str]) -> list[str]:
    """Drop function words, and words that `others` have run together or apart."""
    harmless = {*_FUNCTION_WORDS, *map("".join, pairwise(others))}
    harmless.update(*(pair for pair in pairwise(words) if "".join(pair) in others))
    return [word for word in words if word not in harmless and word not in CURRENCIES]


def _is_variant(first: str, second: str) -> bool:
    """One letter may be wrong, or one in five of a long word. In a short word or a numeral, every letter counts."""
    shorter, longer = sorted((first, second), key=len)
    if len(longer) < 3 or all(map(_LABEL.fullmatch, (first, second))):
        return first == second
    if list_ascii_spellings(first) & list_ascii_spellings(second):
        return True
    return OSA.distance(first, second) <= max(1, len(shorter) // 5)


def _has_swap(ours: list[str], theirs: list[str], *, may_be_list: bool) -> bool:
    shared = _keep_shared(ours, theirs), _keep_shared(theirs, ours)
    return _reverses_direction(*shared) or (not may_be_list and (_is_swap(ours, theirs) or _is_swap(*shared)))


def _keep_shared(words: list[str], others: list[str]) -> list[str]:
    kept = set(others) - (_FUNCTION_WORDS - _SYMMETRIC_WORDS - {"for", "by", "of"})
    return [word for word in words if word in kept]


def _reverses_direction(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether "from" and "to" have exchanged their objects, wherever they are in the text."""
    before, after = ({pair for pair in pairwise(words) if pair[0] in ("from", "to")} for words in (ours, theirs))
    flipped = {("to" if word == "from" else "from", place) for word, place in before - after}
    return len(flipped & (after - before)) > 1


def _is_swap(ours: list[str], theirs: list[str]) -> bool:
    """As in "Bob pays Alice" for "Alice pays Bob". Moving a whole phrase, as in "to Paris from Rome", is fine."""
    differing = [position for position, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]]
    if not differing or len(ours) != len(theirs):
        return False
    ours, theirs = ours[differing[0] : differing[-1] + 1], theirs[differing[0] : differing[-1] + 1]
    if any(ours[cut:] + ours[:cut] == theirs for cut in range(1, len(ours)) if ours[cut] == theirs[0]):
        return False
    return any(
        ours[-tail:] + between + ours[:head] == theirs
        for head, tail in product(range(1, _MAX_SWAPPED_WORDS + 1), repeat=2)
        if (between := ours[head:-tail]) and _SYMMETRIC_WORDS.isdisjoint(between)
    )
