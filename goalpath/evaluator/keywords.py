"""Whether a value stands in a text as a whole: `5` is not in `15`, and `20250105` is in `January 5, 2025`."""

from decimal import Decimal
from typing import Any

from goalpath.evaluator.folding import fold
from goalpath.evaluator.tokens import Token, tokens_of
from goalpath.evaluator.values import leaves, spelled


def mentions(text: str, value: str | float) -> bool:
    keyword = spelled(value)
    wanted = tokens_of(keyword)
    if not wanted:
        return fold(keyword).strip() in fold(text)
    if not _may_hold(text, wanted[0]):
        return False
    tokens = tokens_of(text)
    first, *rest = (token.meanings[0] for token in wanted)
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


def _may_hold(text: str, token: Token) -> bool:
    """A quick look that spares most texts from being cut into tokens."""
    meaning = token.meanings[0]
    if isinstance(meaning, Decimal) and token.text.isascii() and text.isascii():
        return f"{meaning:f}".partition(".")[0].lstrip("-0")[-3:] in text
    if token.kind == "id":
        return token.text in fold(text).replace("\\", "").replace("**", "")
    return True
