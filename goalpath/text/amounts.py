"""Amounts of money in a text, and whether an amount can be computed from other numbers."""

import re
from collections.abc import Sequence, Set
from decimal import Decimal
from functools import lru_cache

from goalpath.text.lexicon import CURRENCIES
from goalpath.text.tokens import tokenize

_NAMES = "|".join(map(re.escape, sorted(CURRENCIES, key=len, reverse=True)))
_DIGITS = r"\d(?:[\d.,]*\d)?"
_AMOUNT = re.compile(
    rf"(?=[$€£¥₹\d])(?:[$€£¥₹] ?({_DIGITS})(?![\w.,]*\w)|(?<![\w.,])({_DIGITS}) ?(?i:{_NAMES})(?!\w))", re.ASCII
)
_NUMBER = re.compile(rf"(?<![\w.#-])-?{_DIGITS}", re.ASCII)
_CENT = Decimal("0.01")
_AMOUNTS_SUMMED = 14
_LARGEST_SUM = 10**6


def find_amounts(text: str) -> dict[str, Decimal]:
    """Each number that has a currency beside it, by the way it is written."""
    found = ((match[0], _read_number(match[1] or match[2])) for match in _AMOUNT.finditer(text))
    return {written: values[0] for written, values in found if len(values) == 1}


def find_numbers_in(text: str) -> set[Decimal]:
    """The numbers in a text, without their signs."""
    return {value for digits in set(_NUMBER.findall(text)) for value in _read_number(digits.lstrip("-"))}


@lru_cache(maxsize=2**16)
def _read_number(digits: str) -> tuple[Decimal, ...]:
    """Several values if commas separate a list, and none if the digits are a date or a version."""
    if "," not in digits and digits.count(".") < 2:
        return (Decimal(digits),)
    values = (token.meanings[-1] for token in tokenize(digits) if token.kind == "number")
    return tuple(value for value in values if isinstance(value, Decimal))


def is_computable(amount: Decimal, numbers: Set[Decimal], stated: Sequence[Decimal], counts: Set[Decimal]) -> bool:
    """Whether `amount` follows from `numbers` in one step of arithmetic, or from adding up the `stated` amounts.

    `counts` are what a number may be multiplied by. It errs towards yes: among many numbers, most amounts can be
    computed somehow.
    """
    known = {*numbers, *stated}
    if not amount or amount * 100 in known or any(_rounds_to(number, amount) for number in known):
        return True
    if any(amount - number in known or amount + number in known for number in known):
        return True
    factors = [number for number in known if 0 < number <= 100]
    for number in known:
        if number and amount % number == 0 and amount / number in counts:
            return True
        if number in stated and any(_is_share(amount, number, factor) for factor in factors):
            return True
    return _is_signed_sum(amount, list(dict.fromkeys(reversed(stated)))[:_AMOUNTS_SUMMED])


def _rounds_to(number: Decimal, amount: Decimal) -> bool:
    """1249.5 rounds to 1250, and 12.496 to 12.50."""
    step = _CENT if amount % 1 else Decimal(10) if amount % 10 == 0 and amount >= 100 else Decimal(1)
    return abs(number - amount) <= step / 2


def _is_share(amount: Decimal, number: Decimal, factor: Decimal) -> bool:
    """Whether `amount` is `number` times or divided by `factor`, or `number` with `factor` per cent taken or added."""
    part = number * factor / 100
    return any(
        abs(result - amount) <= _CENT
        for result in (number * factor, number / factor, part, number - part, number + part)
    )


def _is_signed_sum(amount: Decimal, terms: Sequence[Decimal]) -> bool:
    """Whether adding some of `terms` and subtracting others gives `amount`. Reachable sums are bits of an integer."""
    cents = [int(term * 100) for term in terms if term < _LARGEST_SUM]
    zero = sum(cents)
    sums = 1 << zero
    for term in cents:
        sums |= sums << term | sums >> term
    return amount < _LARGEST_SUM * len(cents) and bool(sums >> (zero + int(amount * 100)) & 1)
