"""Figures over many verdicts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import comb, sqrt
from statistics import fmean

from goalpath.schemas.verdict import Counts, Outcome, Summary, Verdict

LARGEST_K = 20
_Z = 1.959964


class Tally:
    """Counts verdicts as they come, so that they need not be kept."""

    def __init__(self) -> None:
        self._outcomes: dict[str | None, Counter[Outcome]] = defaultdict(Counter)
        self._unverified = 0

    def add(self, verdict: Verdict) -> None:
        self._outcomes[verdict.case][verdict.verdict] += 1
        self._unverified += verdict.unverified

    def summary(self, cases: Iterable[str] = (), problems: Iterable[str] = ()) -> Summary:
        groups = {case: _counts(outcomes) for case, outcomes in self._outcomes.items()}
        by_case = {case: groups[case] for case in sorted(case for case in groups if case is not None)}
        total = _counts(sum(self._outcomes.values(), Counter()))
        trials = by_case.values()
        # Only up to the fewest runs that any case has, so that every k speaks of the same cases.
        ks = range(1, min(LARGEST_K, min((counts.total for counts in trials), default=0)) + 1)
        return Summary(
            **total.model_dump(),
            pass_rate=total.passed / total.total if total.total else None,
            pass_rate_interval=pass_rate_interval(list(groups.values())) if groups else None,
            pass_hat_k={str(k): fmean(comb(c.passed, k) / comb(c.total, k) for c in trials) for k in ks},
            pass_at_k={str(k): fmean(1 - comb(c.total - c.passed, k) / comb(c.total, k) for c in trials) for k in ks},
            unverified=self._unverified,
            by_case=by_case,
            cases_without_runs=tuple(case for case in cases if case not in by_case),
            problems=tuple(problems),
        )


def _counts(outcomes: Counter[Outcome]) -> Counts:
    return Counts.model_validate(outcomes)


def pass_rate_interval(cases: Sequence[Counts]) -> tuple[float, float]:
    """Wilson's 95% interval, on the number of independent runs that these are worth.

    That number comes from the spread between cases. Where there is none to measure, each case counts as one run.
    """
    runs = sum(case.total for case in cases)
    rate = sum(case.passed for case in cases) / runs
    worth = fewest = runs**2 / sum(case.total**2 for case in cases)
    if len(cases) > 1 and 0 < rate < 1:
        spread = sum((case.passed - rate * case.total) ** 2 for case in cases) / runs**2 * len(cases) / (len(cases) - 1)
        worth = max(fewest, min(runs, rate * (1 - rate) / spread)) if spread else runs
    centre = (rate + _Z**2 / (2 * worth)) / (1 + _Z**2 / worth)
    half = _Z * sqrt(rate * (1 - rate) / worth + _Z**2 / (4 * worth**2)) / (1 + _Z**2 / worth)
    return max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))
