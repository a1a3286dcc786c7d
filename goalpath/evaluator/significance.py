"""Whether two scorings differ by more than runs of one agent differ among themselves.

If nothing changed, each case's runs could as well have been dealt to "before" and "after" at random. The test asks how
often such a deal gives "after" a number of passes as far out as the real one. Runs are only ever dealt within their
case, so a case that is harder than another adds no noise. This is the exact Cochran-Mantel-Haenszel test. With one run
of each case on each side it is McNemar's exact test, and with one case Fisher's.
"""

from collections.abc import Sequence
from math import erfc, exp, lgamma, sqrt
from typing import NamedTuple

from goalpath.schemas.verdict import Counts

Pair = tuple[Counts, Counts]
"""A case's verdicts before and after. Errors are not looked at."""

# Above this variance the normal curve is as good, and the exact sum grows slow.
_EXACT_UP_TO = 100


class Evidence(NamedTuple):
    p_value: float
    """Two-sided: twice the smaller tail."""
    better: bool
    """There are more passes after than chance would deal."""


class _Deal(NamedTuple):
    """Of a case's `passes` and `failures` on both sides, `drawn` runs go to "after"."""

    passes: int
    failures: int
    drawn: int

    @property
    def mean(self) -> float:
        return self.drawn * self.passes / (self.passes + self.failures)

    @property
    def variance(self) -> float:
        runs = self.passes + self.failures
        return self.mean * self.failures / runs * (runs - self.drawn) / (runs - 1)

    @property
    def possible(self) -> range:
        """The numbers of passes that can be drawn."""
        return range(max(0, self.drawn - self.failures), min(self.drawn, self.passes) + 1)

    def chance_of(self, passes: int) -> float:
        ways = _log_ways(self.passes, passes) + _log_ways(self.failures, self.drawn - passes)
        return exp(ways - _log_ways(self.passes + self.failures, self.drawn))


def paired_test(pairs: Sequence[Pair]) -> Evidence:
    """Each case must have a pass or a failure on each side."""
    mixed = [(old, new) for old, new in pairs if old.passed + new.passed and old.failed + new.failed]
    deals = [_Deal(old.passed + new.passed, old.failed + new.failed, new.passed + new.failed) for old, new in mixed]
    seen = sum(new.passed for _, new in mixed)
    excess, variance = seen - sum(deal.mean for deal in deals), sum(deal.variance for deal in deals)
    if variance > _EXACT_UP_TO:
        p_value = erfc((abs(excess) - 0.5) / sqrt(2 * variance))
    else:
        chances = _chances_of_sum(deals)
        place = seen - sum(deal.possible.start for deal in deals)
        p_value = 2 * min(sum(chances[: place + 1]), sum(chances[place:]))
    return Evidence(min(1.0, p_value), excess > 0)


def _chances_of_sum(deals: list[_Deal]) -> list[float]:
    """The chance of each total of passes drawn, from the least that is possible."""
    totals = [1.0]
    for deal in deals:
        grown = [0.0] * (len(totals) + len(deal.possible) - 1)
        for step, chance in enumerate(map(deal.chance_of, deal.possible)):
            for total, so_far in enumerate(totals):
                grown[total + step] += chance * so_far
        totals = grown
    return totals


def _log_ways(among: int, chosen: int) -> float:
    return lgamma(among + 1) - lgamma(chosen + 1) - lgamma(among - chosen + 1)
