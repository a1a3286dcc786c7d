"""The ids, numbers and dates that a simulated user states without having been told them."""

import re
from collections.abc import Hashable, Iterable
from decimal import Decimal

from goalpath.text.dates import Day
from goalpath.text.folding import fold
from goalpath.text.tokens import Token, tokens_of

_CARDINALS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty""".split()
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_TENS = "thirty forty fifty sixty seventy eighty ninety hundred".split()
_NUMBER_WORDS = (
    {word: number for number, word in enumerate(_CARDINALS)}
    | {word: number for number, word in enumerate(_ORDINALS, 1)}
    | {word: number * 10 for number, word in enumerate(_TENS, 3)}
    | {"a": 1, "an": 1, "both": 2, "dozen": 12, "thousand": 1000}
)
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
# An id without digits looks like any word, so it is known only by how it is introduced.
_NAMED_ID = re.compile(
    r"\b(?:user ?name|login|id|code|password|reference|number)(?: is:?|:) ['\"]?"
    r"(?!(?:correct|right|wrong|above|below|fine|unknown|missing|valid|invalid)\b)(\w+(?:\.\w+)*)['\"]?(?:[.,;!]|$)"
)


def invented(text: str, sources: Iterable[str]) -> list[str]:
    """The values in `text` that stand in none of `sources`, in any spelling."""
    known: set[Hashable] = set()
    for source in sources:
        known.update(meaning for token in tokens_of(source) for meaning in _told_by(token))
        # Also the numbers of a list's items and the parts of an id, by which a user may point at them.
        known.update(Decimal(digits) for digits in re.findall(r"\d+", source))
        known.update(_bare(run) for run in re.findall(r"\d[\d ()./-]*\d", source))
    unknown = [token.text for token in tokens_of(text) if _is_fact(token) and not _is_known(token, known)]
    for name in _NAMED_ID.findall(fold(text)):
        if not all(known.intersection(token.meanings) or token.kind != "word" for token in tokens_of(name)):
            unknown.append(name)
    return list(dict.fromkeys(unknown))


def _told_by(token: Token) -> list[Hashable]:
    spelled = [Decimal(_NUMBER_WORDS[token.text])] if token.text in _NUMBER_WORDS else []
    return [*token.meanings, *spelled, _bare(token.text)]


def _is_fact(token: Token) -> bool:
    return token.kind not in ("word", "symbol") or "_" in token.text.strip("_")


def _is_known(token: Token, known: set[Hashable]) -> bool:
    if token.kind == "date":
        days = [day for day in token.meanings if isinstance(day, Day)]
        # The fullest readings; the rest are only their parts. A story may give the year apart from the day.
        fullest = [day for day in days if (bool(day.year), bool(day.day)) == (bool(days[0].year), bool(days[0].day))]
        return any(d in known or (d._replace(year=None) in known and Decimal(d.year or 0) in known) for d in fullest)
    if ordinal := _ORDINAL.fullmatch(token.text):
        return Decimal(ordinal[1]) in known
    return not known.isdisjoint(token.meanings) or (
        (token.kind == "id" or token.text.isdigit()) and _bare(token.text) in known
    )


def _bare(text: str) -> str:
    """`555-0100` and `5550100` are one telephone number."""
    return re.sub(r"[ ()-]", "", text)
