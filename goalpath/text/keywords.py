"""Whether a value stands in a text as a whole: `5` is not in `15`, and `20250105` is in `January 5, 2025`."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

from goalpath.text.folding import fold
from goalpath.text.tokens import FOREIGN_DIGIT, Token, blocks_of, tokens_of
from goalpath.text.values import leaves, spelled

_JOINED = re.compile(r"\w+(?:[-./]\w+)+")


def mentions(text: str, value: str | float) -> bool:
    keyword = spelled(value)
    wanted = tokens_of(keyword)
    if not wanted:
        return fold(keyword).strip() in fold(text)
    if not _may_hold(text, wanted[0]):
        return False
    first, *rest = (token.meanings[0] for token in wanted)
    if not rest:
        blocks = (block for block in blocks_of(text) if _may_hold(block, wanted[0]))
        return any(first in token.meanings for block in blocks for token in tokens_of(block))
    if _only_within_longer_names(fold(keyword), fold(text)):
        return False
    tokens = tokens_of(text)
    return any(
        first in tokens[start].meanings
        and all(meaning in tokens[index].meanings for index, meaning in enumerate(rest, start + 1))
        for start in range(len(tokens) - len(rest))
    )


def holds(container: Any, value: str | float) -> bool:
    """Whether some text, number or key inside a JSON value mentions `value`."""
    for path, leaf in leaves(container):
        if isinstance(leaf, str | int | float) and not isinstance(leaf, bool) and mentions(spelled(leaf), value):
            return True
        if spelled(value) in path and any(character.isdigit() for character in spelled(value)):
            return True
    return False


def _only_within_longer_names(name: str, text: str) -> bool:
    """`policy.md` is not in `travel-policy.md`, though its words are."""
    if not (_JOINED.fullmatch(name) and name in text):
        return False
    return not re.search(rf"(?<![a-z0-9])(?<![a-z0-9][-_]){re.escape(name)}(?![-_.]?[a-z0-9])", text)


def _may_hold(text: str, token: Token) -> bool:
    """A quick look that spares most texts from being cut into tokens."""
    meaning = token.meanings[0]
    if isinstance(meaning, Decimal) and meaning and meaning.adjusted() >= 0:
        if text.isascii():
            return _whole_part(meaning).search(text) is not None
        return _whole_part(meaning).search(fold(text)) is not None or _has_foreign_digit(text)
    if token.kind == "id":
        return token.text in fold(text).replace("\\", "").replace("**", "") or _has_foreign_digit(text)
    return True


def _has_foreign_digit(text: str) -> bool:
    return not text.isascii() and FOREIGN_DIGIT.search(text) is not None


@lru_cache(maxsize=1024)
def _whole_part(number: Decimal) -> re.Pattern[str]:
    """The look back comes second, since a pattern that starts with a plain character is searched much faster."""
    first, *rest = list(f"{number:f}".lstrip("-").partition(".")[0])
    return re.compile(rf"{first}(?<![1-9]{first}){''.join(f'[,.*]*{digit}' for digit in rest)}(?![0-9])")
