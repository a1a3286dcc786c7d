"""Small differences between two texts that are no slips of the hand: a word in place of another, or two that swap."""

import re
from collections import Counter
from itertools import pairwise, product

from rapidfuzz.distance import OSA

from goalpath.text.tokens import tokens_of

_LIGHT = frozenset(
    """a an the this that it its i we you my our your their is are was were be been has have had do does did will shall
    of at for by as""".split()
)
_INNER_PUNCTUATION = re.compile(r"(?<=[^\W\d])[-.'](?=[^\W\d])")
_MARK = re.compile("[a-z]|[ivx]+")
"""As in "Option B" or "Henry VIII"."""
_LONGEST_NAME = 3
"""In words."""
_SHOWN = 6


def other_wording(wanted: str, given: str) -> str | None:
    """How two texts in lower case say different things, however many letters they share."""
    ours, theirs = _words(wanted), _words(given)
    only_ours, only_theirs = _without(ours, theirs), _without(theirs, ours)
    lacking, added = _unexplained(only_ours, only_theirs), _unexplained(only_theirs, only_ours)
    # "A" and "I" are light words, so a mark counts even if nothing seems to stand in its place.
    if (lacking and added) or any(map(_MARK.fullmatch, (*lacking, *added))):
        return f"A word differs: {', '.join([*lacking[:_SHOWN], *added[:_SHOWN]])}."
    if "," not in wanted and _is_swap(ours, theirs):
        return "Two parts have changed places."
    return None


def _words(text: str) -> list[str]:
    return [token.text for token in tokens_of(_INNER_PUNCTUATION.sub("", text)) if token.kind == "word"]


def _without(words: list[str], others: list[str]) -> list[str]:
    return list((Counter(words) - Counter(others)).elements())


def _unexplained(words: list[str], others: list[str]) -> list[str]:
    """Those that count, and are not one of `others` misspelt or two of them run together."""
    spellings = {*others, *map("".join, pairwise(others))}
    parts = {word for pair in pairwise(words) if "".join(pair) in others for word in pair}
    return [word for word in words if word not in _LIGHT | parts and not any(_is_slip(word, s) for s in spellings)]


def _is_slip(first: str, second: str) -> bool:
    """One letter is wrong, or one in five of a long word. In a short word or a numeral, each letter counts."""
    if max(len(first), len(second)) < 3 or all(map(_MARK.fullmatch, (first, second))):
        return first == second
    return OSA.distance(first, second) <= max(1, min(len(first), len(second)) // 5)


def _is_swap(ours: list[str], theirs: list[str]) -> bool:
    """As in "from Paris to Rome" for "from Rome to Paris". The parts of a list, or around "is", may swap."""
    apart = [position for position, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]]
    if not apart or len(ours) != len(theirs):
        return False
    ours, theirs = ours[apart[0] : apart[-1] + 1], theirs[apart[0] : apart[-1] + 1]
    return any(
        ours[-tail:] + between + ours[:head] == theirs
        for head, tail in product(range(1, _LONGEST_NAME + 1), repeat=2)
        if (between := ours[head:-tail]) and {"and", "or", "is", "are"}.isdisjoint(between)
    )
