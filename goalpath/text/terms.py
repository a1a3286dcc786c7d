"""A text as a sequence of terms, so that all spellings of a value are equal: "$1.5M" is "1,500,000 dollars".

A term is a token, or the several tokens of a number with its unit, together with the punctuation before it.
"""

import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from goalpath.text import english
from goalpath.text.dates import Day
from goalpath.text.lexicon import CURRENCIES, NUMBER_WORDS, ORDINALS, find_numbers
from goalpath.text.spelling import list_ascii_spellings
from goalpath.text.tokens import Token, fold, normalize, tokenize

_SCALES = {word: value for word, value in NUMBER_WORDS.items() if value >= 100}
_ORDINAL_IDS = {word: [f"{n}{word[-2:]}"] for word, n in ORDINALS.items()}
"""As in "third" and "3rd"."""
_CURRENCY_CODES = "|".join(sorted(set(CURRENCIES.values())))
_RESPELLINGS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"(?<![\w.,])\d{1,3}(?:[ \u00a0\u202f'’]\d{3})+(?!\d)", lambda match: re.sub(r"\D", "", match[0])),
        (
            r"(?<![\w.,])[1-9]\d{0,2}(?:(?:\.\d{3}){2}(?![.,]?\d)|\.\d{3}(?= ?(?:€|eur)))",
            lambda m: m[0].replace(".", ""),
        ),
        (r"([$€£][\d.]+)(k|m|bn?)\b", lambda match: f"{match[1]} {english.SCALE_SUFFIXES[match[2].lower()]}"),
        (rf"\b({_CURRENCY_CODES}) ?(\d(?:[\d.,]*\d)?)(?! ?[bm]illion)", r"\2 \1"),
        (r"\b(?!us)[a-z]{1,2}\$(?=\d)", "¤"),  # CA$ and the like are not the $ of the other text.
        (r"\b(\d+(?:\.\d+)?)(?-i:k)\b", r"\1 thousand"),
        (r"\bv(?=\d+\.\d)", ""),
        (r"\b(?-i:(?:[A-Z]\.){2,}(?! [A-Z]))", lambda match: match[0].replace(".", "")),
        (r"\b(hundred|thousand) and\b", r"\1"),
        (r"\bper cent\b", "percent"),
        (
            r" ?(?:°|\bdegrees?|\bgrad) ?(c|f)(?:elsius|ahrenheit)?\b",
            lambda m: " celsius" if m[1] in "cC" else " fahrenheit",
        ),
        (r"(?<!\w)((?-i:[A-Z]{1,2}))[-−](?![\w-])", r"\1¬"),  # The sign of a grade or blood group is no hyphen.
    )
]
_WORD = re.compile(r"[^\W\d_]+")


class Term(NamedTuple):
    kind: str
    """As `Token.kind`."""
    text: str
    """Folded."""
    value: Hashable
    readings: frozenset[Hashable]
    """All the values that it states: "9 November 1989" states 1989 too."""
    unit: str = ""
    gap: str = ""
    """The spaces and punctuation before it."""
    is_capitalized: bool = False

    def states(self, wanted: "Term") -> bool:
        """Whether this term has the value of `wanted`, and its unit if it has one."""
        if wanted.kind == "word":
            return not self.readings.isdisjoint(wanted.readings)
        return wanted.value in self.readings and wanted.unit in ("", self.unit)


@lru_cache(maxsize=64)
def read_terms(text: str) -> Sequence[Term]:
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    terms: list[Term] = []
    for term in _read_number_words(list(_locate_tokens(text))):
        if terms and (merged := _merge(terms[-1], term)):
            terms[-1] = merged
        else:
            terms.append(term)
    return terms


def same_terms(expected: str, actual: str) -> bool:
    """Whether two texts are spellings of one value. One of them may leave out a unit, as in "1200" for "$1,200"."""
    wanted, given = read_terms(expected), read_terms(actual)
    return len(wanted) == len(given) > 0 and all(
        theirs.kind == ours.kind and theirs.states(ours if theirs.unit else ours._replace(unit=""))
        for ours, theirs in zip(wanted, given, strict=True)
    )


def _locate_tokens(text: str) -> Iterator[Term]:
    """Tokens have lost their letter case and the punctuation between them, so both are looked up in the text."""
    capitals: dict[str, deque[bool]] = defaultdict(deque)
    for word in _WORD.findall(text):
        capitals[fold(word)].append(word[0].isupper())
    folded, position = normalize(text), 0
    for token in tokenize(text):
        start = max(position, folded.find(token.text, position))
        cases = [capitals[word].popleft() for word in _WORD.findall(token.text) if capitals[word]]
        yield _make_term(token)._replace(gap=folded[position:start], is_capitalized=any(cases[:1]))
        position = start + len(token.text)


def _make_term(token: Token) -> Term:
    value, readings, unit = token.meanings[0], set(token.meanings), ""
    if isinstance(value, Day):
        days = {day for day in readings if isinstance(day, Day) and day.year == value.year and day.day}
        # 03/04/2025 may be in either month. But 03.04.2025 is in April, and "March 3-4" is not one day.
        if len(days) > 1 and not re.fullmatch(r"[\d/-]+", token.text):
            value = value if re.fullmatch(r"[\d.]+", token.text) else frozenset(days)
            readings = {value}
        elif value.year:
            readings.add(Decimal(value.year))
    elif token.kind == "number":
        # A graded answer gets no benefit of the doubt, so 1.200 is not also 1,200.
        readings = {value, token.meanings[-1]}
        if isinstance(value, tuple):
            unit, value = str(CURRENCIES.get(value[0], value[0])), value[1]
    elif token.kind == "word":
        readings = {*list_ascii_spellings(token.text), *_ORDINAL_IDS.get(token.text, ())}
    return Term(token.kind, token.text, value, frozenset(readings), unit)


def _read_number_words(terms: Sequence[Term]) -> Iterator[Term]:
    position = 0
    for start, end, value in find_numbers([term.text for term in terms]):
        yield from terms[position:start]
        yield _with_number(terms[start], " ".join(term.text for term in terms[start:end]), Decimal(value))
        position = end
    yield from terms[position:]


def _merge(first: Term, second: Term) -> Term | None:
    """The one term that two neighbours make, as in "minus 5", "1.5 million", "5 kg" and "€ 5"."""
    if second.gap not in ("", " ", "-"):
        return None
    text = f"{first.text}{second.gap}{second.text}"
    if first.kind == "number" and isinstance(first.value, Decimal):
        if second.text in _SCALES:
            return _with_number(first, text, first.value * _SCALES[second.text])
        if second.text in english.UNIT_NAMES and first.unit in ("", english.UNIT_NAMES[second.text]):
            return first._replace(text=text, unit=english.UNIT_NAMES[second.text])
    elif second.kind == "number" and isinstance(second.value, Decimal):
        if first.text in english.MINUS:
            return _with_number(second, text, -second.value)._replace(gap=first.gap)
        if first.kind == "symbol" and first.text in CURRENCIES:
            return second._replace(text=text, unit=CURRENCIES[first.text], gap=first.gap)
    return None


def _with_number(term: Term, text: str, value: Decimal) -> Term:
    return term._replace(kind="number", text=text, value=value, readings=frozenset([value]), is_capitalized=False)
