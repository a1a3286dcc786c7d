"""Amounts of money in a text, and whether an amount can be computed from other numbers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Reversible, Set
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import accumulate, islice, pairwise

from goalpath.text.dates import Day
from goalpath.text.keywords import has_word
from goalpath.text.lexicon import CURRENCY_PATTERN, is_english
from goalpath.text.provenance import supports
from goalpath.text.tokens import join_thousands, tokenize

_SIGNS = "$€£¥₹₩₽₺₪"
_DIGITS = r"\d(?:[\d.,]*\d)?"
# These look behind only after their first character, which makes a search several times faster.
_AFTER_SIGN = re.compile(rf"[{_SIGNS}] ?({_DIGITS})(?![\w.,]*\w)", re.ASCII)
_BEFORE_CURRENCY = re.compile(rf"(\d(?<![\w.,{_SIGNS}].)(?:[\d.,]*\d)?) ?(?i:{CURRENCY_PATTERN})(?!\w)", re.ASCII)
_NUMBER = re.compile(r"\d(?<![\w.#].)(?<![\w.#-]-.)(?:[\d.,]*\d)?", re.ASCII)
_PLAIN_NUMBER = re.compile(r"\d+(?:\.\d\d?)?")
_NUMERIC_FIELD = re.compile(r'"(\w+)": ?(\d{1,15}(?:\.\d{1,6})?)\b')
_LABEL_FIELD = re.compile(r'"(\w+)": ?("[^"]{1,40}"|true|false)')
_CENT = Decimal("0.01")
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_PER_DAY = re.compile(r"(?:\ba |\bper |/ ?)(?:night|day)\b|\b(?:nightly|daily)\b", re.IGNORECASE)
_AMOUNTS_SUMMED = 14
_GROUPINGS = 20
_LARGEST_COUNT = 31
_PERIODS = (7, 12)
"""Counts that nobody has to state: the days of a week, and the months of a year."""


def find_amounts(text: str) -> dict[str, Decimal]:
    """Each number that has a currency beside it, by the way it is written."""
    text = join_thousands(text.replace("\u00a0", " ").replace("\u202f", " "))
    matches = sorted([*_AFTER_SIGN.finditer(text), *_BEFORE_CURRENCY.finditer(text)], key=re.Match.start)
    found = {match[0]: numbers[0] for match in matches if len(numbers := _read_numbers(match[1])) == 1}
    # "$3.499" is a price in English. Other languages write their decimals with a comma, so there it is thousands.
    pick = min if any(len(readings) > 1 for readings in found.values()) and is_english(text) else max
    return {written: pick(readings) for written, readings in found.items()}


@lru_cache(maxsize=2**16)
def _read_numbers(digits: str) -> list[list[Decimal]]:
    """The readings of each number: of several if commas separate a list, and of none in a date or a version."""
    if _PLAIN_NUMBER.fullmatch(digits):
        return [[Decimal(digits)]]
    numbers = (token for token in tokenize(digits) if token.kind == "number")
    return [[value for value in token.meanings if isinstance(value, Decimal)] for token in numbers]


class AmountChecker:
    """Follows the amounts in a run's replies, to find those that neither appear in `sources` nor follow from them."""

    def __init__(self, sources: str) -> None:
        self._sources = sources
        self._stated: dict[Decimal, None] = {}
        """The amounts of the replies so far, the latest last."""

    def find_unsupported(self, reply: str) -> Iterator[str]:
        """Call this for each reply in turn. Most amounts are copies or sums, which spares reading all numbers."""
        amounts = find_amounts(reply)
        self._add(a for a in amounts.values() if a in self._stated or has_word(self._sources, f"{a.normalize():f}"))
        for written, amount in amounts.items():
            if amount not in self._stated and not _is_signed_sum(amount, self._stated):
                self._add(a for a in amounts.values() if a not in self._stated and a in self._numbers)
                if amount not in self._stated and not self._is_computable(amount, reply):
                    yield written
            self._stated.setdefault(amount)

    def _add(self, amounts: Iterable[Decimal]) -> None:
        for amount in amounts:
            self._stated[amount] = self._stated.pop(amount, None)

    @cached_property
    def _numbers(self) -> set[Decimal]:
        """Without their signs."""
        written = {*_NUMBER.findall(self._sources)}
        plain = {value for digits in written for readings in _read_numbers(digits) for value in readings}
        return plain.union(find_amounts(self._sources).values())

    @cached_property
    def _columns(self) -> list[list[Decimal]]:
        return [list(map(Decimal, column)) for column in _list_columns(_NUMERIC_FIELD, self._sources)]

    @cached_property
    def _running_totals(self) -> list[set[Decimal]]:
        """Two of a column's totals differ by its sum over consecutive records."""
        return [set(accumulate(column, initial=Decimal(0))) for column in self._columns]

    @cached_property
    def _group_totals(self) -> set[Decimal]:
        """The sums over the records that share a value, such as the invoices that are still open."""
        groupings = [one for one in _list_columns(_LABEL_FIELD, self._sources) if 1 < len(set(one)) < len(one)]
        totals: dict[tuple[int, int, str], Decimal] = defaultdict(Decimal)
        for by, labels in enumerate(groupings[:_GROUPINGS]):
            for field, column in enumerate(self._columns):
                for label, number in zip(labels, column, strict=True) if len(labels) == len(column) else ():
                    totals[by, field, label] += number
        return set(totals.values())

    @cached_property
    def _stays(self) -> set[int]:
        """The nights between two dates that follow each other, such as a check-in and a check-out."""
        days = (Day(*map(int, parts)).as_date() for parts in _ISO_DATE.findall(self._sources))
        spans = ((end - start).days for start, end in pairwise(filter(None, days)))
        return {span for span in spans if 2 <= span <= _LARGEST_COUNT}

    def _is_daily_rate(self, amount: Decimal) -> bool:
        return any(abs(total / nights - amount) <= _CENT for nights in self._stays for total in self._stated)

    def _is_computable(self, amount: Decimal, reply: str) -> bool:
        """In one step of arithmetic. It errs towards yes: among many numbers, most amounts can be computed somehow."""
        known = self._numbers.union(self._stated)
        if not amount or amount * 100 in known or any(_has_partner(amount, number, known) for number in known):
            return True
        counts = (count for count in range(2, _LARGEST_COUNT + 1) if amount / count in known)
        factors = [number for number in known if 0 < number <= 100]
        return (
            any(count in _PERIODS or count in self._numbers or supports(reply, count) for count in counts)
            or (_PER_DAY.search(reply) is not None and self._is_daily_rate(amount))
            or amount in self._group_totals
            or any(_rounds_to(number, amount) for number in known)
            or _is_signed_sum(amount, self._stated)
            or any(total + amount in totals for totals in self._running_totals for total in totals)
            or any(_is_share(amount, number, factor) for number in self._stated for factor in factors)
        )


def _list_columns(field: re.Pattern[str], text: str) -> Iterable[list[str]]:
    """The values of each key in the JSON results that a text contains."""
    columns: dict[str, list[str]] = {}
    for key, value in field.findall(text):
        columns.setdefault(key, []).append(value)
    return columns.values()


def _has_partner(amount: Decimal, number: Decimal, known: Set[Decimal]) -> bool:
    """Whether `amount` is the sum or the difference of `number` and another. Doubling takes a count."""
    return (amount - number in known and amount != 2 * number) or (amount + number in known and amount != number)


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


def _is_signed_sum(amount: Decimal, stated: Reversible[Decimal]) -> bool:
    """Whether adding some of the latest `stated` amounts and subtracting others gives `amount`."""
    cents = [int(term * 100) for term in islice(reversed(stated), _AMOUNTS_SUMMED)]
    # Each half has at most 3 ** 7 sums, where all terms together would have millions.
    halves = [{int(amount * 100)}, {0}]
    for number, term in enumerate(cents):
        sums = halves[number % 2]
        sums |= {total + step for total in sums for step in (term, -term)}
        if not halves[0].isdisjoint(halves[1]):
            return True
    return False
