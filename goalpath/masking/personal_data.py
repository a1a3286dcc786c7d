"""Finding e-mail addresses, phone numbers and card numbers in text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Not inside a word or a decimal. The `\n` of a quoted text is not a letter.
_START = r"(?:(?<![A-Za-z0-9\\])(?<!\d\.)|(?<=\\[nrt]))"
_END = r"(?![A-Za-z0-9]|\.\d)"
_GAP = r"[ .\-\u00a0\u2011\u2013\u202f]"
_LETTER = r"[A-Za-z0-9\u00c0-\u052f]"  # Scripts without spaces would run on into the address.
_EMAIL = re.compile(
    rf"{_START}(?:{_LETTER}|_)(?:{_LETTER}|[_.%+'-]){{0,63}}(?:@|%40)(?:(?:{_LETTER}|-){{1,63}}\.){{1,8}}[A-Za-z]{{2,}}"
)
_CARD = re.compile(
    rf"""{_START}(?:
        \d{{4}}({_GAP})(?:\d{{4}}\1\d{{4}}\1\d{{4}}|\d{{6}}\1\d{{4,5}}) | (?P<bare>[2-6]\d{{12,18}})
    ){_END}""",
    re.VERBOSE,
)
_PHONE = re.compile(
    rf"""{_START}(?:
        \+[1-9]\d{{7,14}} | \+[1-9](?:{_GAP}?\(\d{{1,4}}\)|{_GAP}?\d){{4,11}}(?:{_GAP}?\d){{3}}
      | (?:1{_GAP}?)?(?:\(\d{{3}}\){_GAP}?|\d{{3}}{_GAP})\d{{3}}{_GAP}\d{{4}}
      | (?<!\w-)(?:1?[2-9]\d{{9}} | \(?0(?:\)?{_GAP}?\d){{9,10}}(?!:\d))
    ){_END}""",
    re.VERBOSE,
)
_DIGITS = re.compile(rf"{_START}\(?\d(?:\)?{_GAP}?\d){{6,14}}{_END}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[.-]\d\d?[.-]\d{4}")
_PHONE_LABEL = re.compile(r"(?:phone|mobile|whatsapp|(?<![a-z])(?:tel|cell|fax|call me)(?![a-z]))\D{0,20}$", re.I)
_ANY_NUMBER = re.compile(r"\d{2}")
_MOST_REMEMBERED = 10_000


class PersonalSpan(NamedTuple):
    start: int
    end: int
    kind: str
    value: str
    """The same however it was spelled."""


class PersonalDataFinder:
    """Remembers recent phone numbers, to recognise them where they are only digits."""

    def __init__(self) -> None:
        self._phones: dict[str, None] = {}

    def find(self, text: str, label: str = "") -> Iterator[PersonalSpan]:
        """`label` is the JSON key under which the text appears. Spans may overlap."""
        if "@" in text or "%40" in text:
            for match in _EMAIL.finditer(text):
                yield PersonalSpan(*match.span(), "email", match[0].lower().replace("%40", "@"))
        if not _ANY_NUMBER.search(text):
            return
        for match in _CARD.finditer(text):
            if not match["bare"] or _passes_luhn(match[0]):
                yield PersonalSpan(*match.span(), "card", _digits(match[0]))
        yield from (self._remember_phone(match) for match in _PHONE.finditer(text) if not _DATE.match(match[0]))
        for match in _DIGITS.finditer(text):
            lead = text[max(match.start() - 40, 0) : match.start()] or label
            is_known = _subscriber_digits(match[0]) in self._phones
            if is_known or (_PHONE_LABEL.search(lead) and not _DATE.match(match[0])):
                yield self._remember_phone(match)

    def _remember_phone(self, match: re.Match[str]) -> PersonalSpan:
        self._phones[_subscriber_digits(match[0])] = None
        if len(self._phones) > _MOST_REMEMBERED:
            del self._phones[next(iter(self._phones))]
        return PersonalSpan(*match.span(), "phone", _subscriber_digits(match[0]))


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def _subscriber_digits(number: str) -> str:
    """The digits that stay the same with and without a country code or trunk prefix."""
    return _digits(number)[-9:]


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits))) % 10 == 0
