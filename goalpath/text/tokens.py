"""Split text into sentences, and into tokens: dates, times, numbers, ids and words, without punctuation or Markdown."""

import re
import unicodedata
from collections.abc import Hashable, Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple, cast

import regex

from goalpath.text.dates import DateSpan, Day, find_dates
from goalpath.text.lexicon import CURRENCY_PATTERN, MONTHS, is_english


class Token(NamedTuple):
    kind: Literal["date", "time", "number", "id", "word", "symbol"]
    text: str
    meanings: tuple[Hashable, ...]
    """The full meaning first, then what else the token states: `January 5, 2025` also states `January 5`."""

    @property
    def is_fact(self) -> bool:
        """Whether it is a date, time, number or id."""
        return self.kind not in ("word", "symbol")


# These scripts have no spaces between words, or glue particles to them, so each character is a token.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"
_UNIT = r"(?:[kmc]?m|[km]?g|m?l|[kmgt]b|lbs?|oz|ft|mi|mph|kwh?|m?s|h|hrs?|mins?|x|usd|eur|gbp)"
_COUNTED = r"-?(?:second|minute|hour|day|night|week|month|year|star|seat|page|person|percent)s?"
_TOKEN = regex.compile(
    rf"""
    (?P<id>{_LETTER}[\w.+-]{{0,63}}@{_LETTER}+(?:[.-]{_LETTER}+)+)
  | (?P<time>(?P<hour>[0-2]?\d)(?:(?:[:h]|\.(?=\d\d\ ?[ap]\.?m\b))(?P<minute>[0-5]\d)
        (?::(?P<second>[0-5]\d)(?:\.\d+)?)?|(?=\ ?[ap]\.?m\b))
        (?:\ ?(?P<half>[ap])\.?m\b|z\b|(?=\ ?(?:-|to)\ ?(?P<until>[1-9]|1[01])(?::\d\d)?\ ?p\.?m\b))?
        (?!{_LETTER}|:\d))
  | (?P<number>(?P<minus>(?<!{_LETTER}|[)\]%-])-)?(?P<currency>\p{{Sc}})?(?P<minus>(?<=\p{{Sc}})-)?
        (?>(?P<european>[1-9]\d{{0,2}}(?:(?:\.\d{{3}})+,\d\d?|(?:\.\d{{3}}){{2}})
            |(?<![,\[(])(?:0|[1-9]\d*),\d\d?(?![\])]))(?![,.]?\d)
          |(?P<digits>(?:[1-9]\d{{0,2}}(?:(?:,\d\d)*(?:,\d{{3}})+)(?!\d)|0|[1-9]\d*)(?:\.\d+)?|(?<![\w.])\.\d+))
        (?:(?=(?:{_UNIT}|{_COUNTED})(?!{_LETTER}))|(?<=\.\d+)(?=/\d)|(?!{_LETTER}|[-_]{_LETTER}|[./:]\d)))
  | (?P<compound>{_LETTER}+(?:(?:[-_]+|(?<=\d)[./:](?=\d)|'(?=t\b)){_LETTER}+)*)
  | (?P<word>{_UNSPACED})
  | (?P<symbol>[[\p{{S}}%\#&@]--[|`~]])
    """,
    regex.VERBOSE | regex.VERSION1,
)
_MARKDOWN = re.compile(r"\*\*|\\(?=[_*$#.-])")
_LIST_MARKER = re.compile(r"^[ \t#]*\d{1,2}[.)](?= +\S)", re.MULTILINE)
_BLOCK_BREAK = re.compile(r"\n(?=[ \t]*(?:\n|[-*] ))")
# "Paris-based" contains "Paris", but "non-refundable" does not contain "refundable".
_HYPHEN = re.compile(r"(?<!^non)(?<!^un)(?<!^not)(?<!^pre)(?<!^anti)(?<!^semi)(?<!^ex)(?<!^dis)-+")
_DOTTED_THOUSANDS = re.compile(r"[1-9](?<![\d.,].)\d?\d?\.\d\d\d(?![.,]?\d)")
_SPACED_THOUSANDS = re.compile(
    r"[1-9](?=\d?\d? \d\d\d)(?<![\w.,/#].)(?<!\w-.)(?<!\d:.)"
    + "".join(f"(?<!(?i:{month}) .)" for month in MONTHS)
    + rf"\d?\d?(?: \d\d\d){{1,4}}(?=(?:,\d\d?)? ?(?i:(?:{CURRENCY_PATTERN}|kr|euroa)(?!\w)|kron|złot))",
    re.ASCII,
)
_DIGIT = re.compile(r"\d")
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
MAY_HAVE_TIME = re.compile(r"[0-9]\**(?:[:h][0-9]| ?[ap]\.?m)")
_AT_A_TIME = re.compile(r",? at (?=\d)")
_PLAIN_FORMS = {"-": "‐‑‒–−", "'": "‘’", '"': "“”", "": "\u00ad\u200b\u200e\u200f\u2060\ufeff"}
_PUNCTUATION = [(styled, plain) for plain, styles in _PLAIN_FORMS.items() for styled in styles]
_SENTENCE_END = re.compile(
    r"""[.!?。！？](?:(?<=[。！？])|(?:\*\*|["'”)*]|(?<!\b(?:Dr|Mr|Ms|St)\.)(?<!\bMrs\.))(?=\s))"""
)


def fold(text: str) -> str:
    """Remove the differences that never matter: case, Unicode form, and the style of hyphens and quotation marks."""
    if text.isascii():
        return text.lower()
    if not unicodedata.is_normalized("NFKC", text):
        # NFKC would turn 10² into 102, so superscripts and fractions stay as they are.
        runs = groupby(text, lambda character: unicodedata.category(character) == "No")
        text = "".join("".join(run) if kept else unicodedata.normalize("NFKC", "".join(run)) for kept, run in runs)
    text = text.casefold()
    for styled, plain in _PUNCTUATION:  # Ten times as fast as `str.translate`.
        text = text.replace(styled, plain)
    return text


def split_sentences(text: str) -> list[str]:
    """Split at sentence ends and line breaks. Each sentence keeps its punctuation."""
    lines = _SENTENCE_END.sub(lambda end: f"{end[0]}\n", text).split("\n")
    return [sentence for line in lines if (sentence := line.strip())]


def tokenize(text: str) -> tuple[Token, ...]:
    return _tokenize_cached(text) if len(text) < 10_000 else _tokenize(text)


def find_tokens(text: str, kind: Literal["date", "time"]) -> list[Token]:
    """The dates or the times in a text. Dates are found without tokenising it, and times by tokenising a few lines."""
    folded = normalize(text)
    if kind == "date":
        return [_make_date(folded[span.start : span.end], span) for span in find_dates(folded)]
    lines = filter(MAY_HAVE_TIME.search, folded.split("\n"))
    return [token for line in lines for token in tokenize(line) if token.kind == "time"]


def split_blocks(text: str) -> list[str]:
    """Split a text into its paragraphs and list items. No token spans two of them."""
    return _BLOCK_BREAK.split(normalize(text))


def normalize(text: str) -> str:
    """Fold a text, write its digits in ASCII, and remove Markdown emphasis, list numbers and spaces in amounts."""
    folded = join_thousands(_MARKDOWN.sub("", fold(text)))
    if not folded.isascii():
        folded = _FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), folded)
    unnumbered, markers = _LIST_MARKER.subn("", folded)
    return unnumbered if markers > 1 else folded


def join_thousands(text: str) -> str:
    """Write "1 395 €" as one number. Only the currency tells it from two, and "May 13 150 EUR" has two."""
    return _SPACED_THOUSANDS.sub(lambda amount: amount[0].replace(" ", ""), text)


def _tokenize(text: str) -> tuple[Token, ...]:
    folded = normalize(text)
    tokens: list[Token] = []
    position = 0
    for span in find_dates(folded) if _DIGIT.search(folded) else ():
        tokens += _tokenize_between_dates(folded[position : span.start])
        tokens.append(_make_date(folded[span.start : span.end], span))
        position = span.end + len(at[0] if (at := _AT_A_TIME.match(folded, span.end)) else "")
    tokens += _tokenize_between_dates(folded[position:])
    return tuple(
        map(_add_dotted_thousands, tokens) if _DOTTED_THOUSANDS.search(folded) and not is_english(folded) else tokens
    )


_tokenize_cached = lru_cache(maxsize=2048)(_tokenize)


def _make_date(text: str, span: DateSpan) -> Token:
    meanings: list[Hashable] = [*span.readings]
    for day in span.readings:
        meanings += [Day(None, day.month, day.day), Day(day.year, day.month, None), MONTHS[day.month - 1]]
    if text.isdigit():
        meanings.append(Decimal(text))
    return Token("date", text, tuple(meanings))


def _tokenize_between_dates(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        whole = match[0]
        if match["compound"] and not _DIGIT.search(whole):
            yield from (Token("word", word, (word,)) for word in (_HYPHEN.split(whole) if "-" in whole else (whole,)))
        elif match["number"]:
            yield _make_number(match)
        elif match["time"]:
            yield _make_time(match)
        else:
            yield Token("word" if match["word"] else "symbol" if match["symbol"] else "id", whole, (whole,))


def _make_number(match: regex.Match[str]) -> Token:
    if match["european"]:
        digits = match["european"].replace(".", "").replace(" ", "").replace(",", ".")
    else:
        digits = match["digits"].replace(",", "")
    value = Decimal((match["minus"] or "") + digits)
    full = [(match["currency"], value)] if match["currency"] else []
    return Token("number", match[0], (*full, value))


def _add_dotted_thousands(token: Token) -> Token:
    """In most of Europe, 1.240 is over a thousand."""
    if not (token.kind == "number" and _DOTTED_THOUSANDS.search(token.text)):
        return token
    *full, value = token.meanings
    return token._replace(meanings=(*full, value, cast(Decimal, value) * 1000, value))


def _make_time(match: regex.Match[str]) -> Token:
    hour, rest = int(match["hour"]), f"{match['minute'] or '00'}:{match['second'] or '00'}"
    # `9:30` may be either half of the day, but `09:30` is in the morning.
    half = "p" if match["until"] and hour <= int(match["until"]) else match["half"]
    hours = [f"{hour % 12 + 12 * (half == 'p'):02}", hour] if half else [match["hour"], hour, f"{hour:02}"]
    meanings: list[Hashable] = [f"{hour}:{rest}" for hour in hours]
    if not match["minute"]:
        meanings.append(Decimal(hour))
    return Token("time", match[0], tuple(meanings))
