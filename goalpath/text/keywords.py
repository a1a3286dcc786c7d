"""Whether a text contains a value as a whole: `15` does not contain `5`, and `January 5, 2025` contains `20250105`.

Tokenising is slow, so it is done last. *Search keys* are the runs of letters and digits in a text, which one regular
expression finds. They rule out most texts, and most passages of a long text, without tokenising them.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from itertools import islice
from typing import Any

from goalpath.text.dates import MONTH_WORDS, Day
from goalpath.text.lexicon import MONTHS, NUMBER_WORDS, find_numbers
from goalpath.text.tokens import MAY_HAVE_TIME, Token, fold, normalize, split_blocks, tokenize
from goalpath.text.values import leaves, to_text

LONG_TEXT = 4000
"""A text with more characters is searched by passage."""

_PASSAGE = re.compile(r".{1,400}(?:\n|\Z)|.{1,400}[.;|] |.{1,400}\s|.{1,400}[^\w.:/-]|.{1,400}", re.DOTALL)
_PASSAGES_PER_TOKEN = 3
_HALF_OF_DAY = re.compile(r"\d[\s*]*[ap]\.?m\b", re.IGNORECASE)
_JOINED_NAME = re.compile(r"\w+(?:[-./]\w+)+")
_BEFORE_WORD = " \t\n\"'([#$*"
_AFTER_WORD = re.compile(r"""[\s")\]}*!?]|'(?!t\b)|[.,:](?:[\s*]|$)|$""")
_KEY = re.compile(r"[a-zß-öø-ʯα-ԯ]+|[1-9][0-9]*|[^\x00-\x7f]")
_IDENTIFIER = re.compile(r"[a-z0-9]+(?:_+[a-z0-9]+)*")
_NUMBERED_NAME = re.compile(r"(?<![a-z])([a-z]+)[ -]([0-9]+)")
_FRACTION = re.compile(r"[.,]([0-9]*[1-9])")
_GROUPED_NUMBER = re.compile(r"[1-9](?<![0-9]{2})[0-9]{0,2}(?:(?:,[0-9]{2})*(?:,[0-9]{3})+|(?:[. ][0-9]{3})+)(?![0-9])")
_MINUTES_AND_SECONDS = re.compile(r"[:h.]([0-5][0-9]:[0-5][0-9])")
_COMPACT_DATE = re.compile(r"(?:19|20)[0-9]{2}([01][0-9])([0-3][0-9])")


def mentions(text: str, value: str | float) -> bool:
    """Whether the tokens of `value` appear in `text`, in order and next to each other."""
    keyword = to_text(value)
    wanted = tokenize(keyword)
    if not wanted:
        return fold(keyword).strip() in fold(text)
    if len(text) <= LONG_TEXT:
        return _contains_tokens(text, keyword, wanted)
    return any(_contains_tokens(part, keyword, wanted) for part in _index_passages(text).find(wanted, len(keyword)))


def has_word(text: str, word: str) -> bool:
    """Whether `text` has `word` letter for letter, between spaces, quotes or brackets. Far quicker than `mentions`."""
    at = text.find(word) if word else -1
    while at >= 0:
        if (not at or text[at - 1] in _BEFORE_WORD) and _AFTER_WORD.match(text, at + len(word)):
            return True
        at = text.find(word, at + 1)
    return False


def contains_value(container: Any, value: str | float) -> bool:
    """Whether a string or number inside a JSON value mentions `value`, or a key with digits equals it."""
    keyword = to_text(value)
    may_be_key = any(character.isdigit() for character in keyword)
    return any(
        (type(leaf) in (str, int, float) and mentions(to_text(leaf), keyword)) or (may_be_key and keyword in path)
        for path, leaf in leaves(container)
    )


def _contains_tokens(text: str, keyword: str, wanted: Sequence[Token]) -> bool:
    if not may_contain(text, wanted[0]):
        return False
    # Only a number or a time can be part of a longer token although spaces surround it: "May 5", "09:30 PM".
    may_go_on = any(t.kind == "number" or (t.kind == "time" and _HALF_OF_DAY.search(text)) for t in wanted)
    if not may_go_on and has_word(fold(text), fold(keyword)):
        return True
    first, *rest = (token.meanings[0] for token in wanted)
    if not rest:
        blocks = (block for block in split_blocks(text) if may_contain(block, wanted[0]))
        return any(first in token.meanings for block in blocks for token in tokenize(block))
    if _is_only_in_longer_names(fold(keyword), fold(text)):
        return False
    tokens = tokenize(text)
    return any(
        first in tokens[start].meanings
        and all(meaning in tokens[index].meanings for index, meaning in enumerate(rest, start + 1))
        for start in range(len(tokens) - len(rest))
    )


def _is_only_in_longer_names(name: str, text: str) -> bool:
    """`travel-policy.md` does not contain `policy.md`, although it contains its words."""
    if not (_JOINED_NAME.fullmatch(name) and name in text):
        return False
    return not re.search(rf"(?<![a-z0-9])(?<![a-z0-9][-_]){re.escape(name)}(?![-_.]?[a-z0-9])", text)


def may_contain(text: str, token: Token) -> bool:
    """A quick test that spares most texts from being tokenised."""
    folded, substring = normalize_roughly(text), find_required_substring(token)
    if substring not in folded:
        return False
    # Short numbers are in every timestamp, so they are worth a pattern of their own.
    if token.kind == "number" and 0 < len(substring) <= 2:
        return _compile_number(substring).search(folded) is not None
    return token.kind != "time" or MAY_HAVE_TIME.search(folded) is not None


def normalize_roughly(text: str) -> str:
    """As much of `normalize` as is needed to look for what `find_required_substring` returns."""
    return text.lower().replace("**", "").replace("\\", "") if text.isascii() else normalize(text)


def find_required_substring(token: Token) -> str:
    """What every spelling of a token contains, such as "786" for 1,786.50. It may be empty."""
    meaning = token.meanings[0]
    if token.kind == "number":
        return f"{token.meanings[-1]:f}".lstrip("-0").partition(".")[0][-3:]
    if isinstance(meaning, Day):
        return str(meaning.day or meaning.year)
    return "" if token.kind == "time" or token.text in MONTHS else token.text


@cache
def _compile_number(digits: str) -> re.Pattern[str]:
    """Match these digits, unless they are part of a longer number or a timestamp.

    The look-behinds follow the first digit, since a pattern that starts with a plain character is searched much faster.
    """
    not_after = "".join(f"(?<!{before}.)" for before in ("[1-9]", "[0-9]:", "[0-9][-:]0", "-[0-9]{2}-"))
    return re.compile(rf"{digits[0]}{not_after}{digits[1:]}(?![-:]?[0-9])")


def extract_keys(text: str) -> set[str]:
    """The search keys of a text, with those of the other spellings of its numbers and dates."""
    text = normalize(text)
    runs = _KEY.findall(text)
    keys = {*runs, *_IDENTIFIER.findall(text), *numbered_name_keys(text), *_MINUTES_AND_SECONDS.findall(text)}
    if "." in text or "," in text:
        keys.update(f".{digits}" for digits in _FRACTION.findall(text))
    keys.update(re.sub("[,. ]", "", number) for number in _GROUPED_NUMBER.findall(text))
    keys.update(part.lstrip("0") for month_and_day in _COMPACT_DATE.findall(text) for part in month_and_day)
    keys.update([str(MONTH_WORDS[word]) for word in MONTH_WORDS.keys() & keys])
    if not NUMBER_WORDS.keys().isdisjoint(keys):
        keys.update(str(number.value) for number in find_numbers(runs))
    return keys


def numbered_name_keys(folded: str) -> set[str]:
    """A key for each name such as "room 12", which is far rarer than "room" and "12" somewhere in one text."""
    return {f"{name} {number}" for name, number in _NUMBERED_NAME.findall(folded)}


def required_keys(tokens: Iterable[Token]) -> set[str]:
    """The search keys that every text with these tokens has, however it spells them."""
    keys: set[str] = set()
    for token in tokens:
        meaning = token.meanings[-1] if token.kind == "number" else token.meanings[0]
        if isinstance(meaning, Decimal):
            whole, _, fraction = f"{abs(meaning):f}".partition(".")
            keys.update((whole, f".{fraction.rstrip('0')}"))
        elif isinstance(meaning, Day):
            keys.update((str(meaning.month), str(meaning.day or "")))
        elif token.kind == "time":
            _, minutes, seconds = str(meaning).split(":")
            keys.add(minutes.lstrip("0") if seconds == "00" else f"{minutes}:{seconds}")
        elif token.text in MONTHS:
            keys.add(str(MONTH_WORDS[token.text]))
        elif token.kind != "symbol":
            keys.update(_KEY.findall(token.text))
            if token.kind == "id" or "_" in token.text:
                keys.update(_IDENTIFIER.findall(token.text))
    return keys - {"", "0", "."}


class KeyIndex:
    """An inverted index from search keys to the positions of the texts that have them."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._positions: dict[str, dict[int, None]] = {}
        self._size = 0
        keys_by_text: dict[str, set[str]] = {}
        for position, text in enumerate(texts):
            if text not in keys_by_text:
                keys_by_text[text] = extract_keys(text)
            for key in keys_by_text[text]:
                self._positions.setdefault(key, {})[position] = None
            self._size = position + 1

    def find(self, keys: Collection[str]) -> Iterator[int]:
        """The positions of the texts that have all of `keys`, in order."""
        if not keys:
            return iter(range(self._size))
        rarest, *others = sorted((self._positions.get(key, {}) for key in keys), key=len)
        positions = iter(rarest)
        # The rarest few keys do nearly all the filtering, and a long value has thousands.
        for other in others[:20]:
            positions = filter(other.__contains__, positions)
        return positions

    def count(self, key: str) -> int:
        return len(self._positions.get(key, ()))


class _Passages:
    """A long text in pieces of a few lines, which are cut at a line break or a sentence end where there is one."""

    def __init__(self, text: str) -> None:
        self.originals: list[str] = _PASSAGE.findall(text)
        self.index = KeyIndex(self.originals)

    def find(self, tokens: Sequence[Token], length: int) -> Iterator[str]:
        """The passages that may contain `tokens`. Several tokens may cross a cut, so they get the neighbours too."""
        if len(tokens) == 1:
            return (self.originals[position] for position in self.index.find(required_keys(tokens)))
        keys = required_keys(tokens)
        rarest = [min(keys, key=self.index.count)] if keys else []
        reach = 1 + length // 100
        windows = ("".join(self.originals[max(0, at - reach) : at + reach + 1]) for at in self.index.find(rarest))
        return (window for window in windows if keys <= extract_keys(window))


_index_passages = lru_cache(maxsize=32)(_Passages)


def passages_with(text: str, token: Token) -> Iterable[str]:
    """The parts of a text that may contain `token`. A short text is one part."""
    return [text] if len(text) <= LONG_TEXT else _index_passages(text).find([token], 0)


def relevant_passages(text: str, tokens: Iterable[Token]) -> list[str]:
    """The first few parts of a text that contain each of `tokens`, in order. A short text is returned whole."""
    if len(text) <= LONG_TEXT:
        return [text]
    passages = _index_passages(text)
    found: set[int] = set()
    for token in set(tokens):
        if keys := required_keys([token]):
            likely = (at for at in passages.index.find(keys) if may_contain(passages.originals[at], token))
            found.update(islice(likely, _PASSAGES_PER_TOKEN))
    return [passages.originals[position] for position in sorted(found)]


def shorten(text: str) -> str:
    """The start and the end of a text of many pages, cut between passages. A shorter text is returned whole."""
    if len(text) <= 3 * LONG_TEXT:
        return text
    start, end = _PASSAGE.findall(text[:LONG_TEXT]), _PASSAGE.findall(text[-LONG_TEXT:])
    return "".join([*start[:-1], "\n\n", *end[1:]])
