"""What changed between two scorings of one dataset, and whether it is more than noise."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import erfc, exp, lgamma, sqrt
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, get_args

from pydantic import ValidationError

from goalpath.files.disk import read_bytes
from goalpath.schemas.comparison import CaseChange, Change, Comparison, Measure, Trend, UsageChange
from goalpath.schemas.errors import InputError, describe_faults
from goalpath.schemas.verdict import Counts, Results, Verdict
from goalpath.text.json_text import parse_json

NOISE_LEVEL = 0.05

_NAMES_SHOWN = 10
_REMEDY = "Name a folder that `goalpath score -o` or `goalpath evaluate -o` wrote, or its results.json."
# Above this variance the normal curve is as good, and the exact sum grows slow.
_EXACT_UP_TO = 100

Pair = tuple[Counts, Counts]
"""A case's verdicts before and after. Errors are left out."""


def compare_results(old: Results, new: Results, *, significant_only: bool, allow_missing: bool) -> Comparison:
    """Compare the cases that have a judged run on both sides."""
    earlier, later = _judged_counts(old), _judged_counts(new)
    pairs = {name: (counts, later[name]) for name, counts in earlier.items() if name in later}
    if not pairs:
        raise InputError("No case has a judged run both before and after. Compare two scorings of the same dataset.")
    reasons = {run.case: run.reasons[0] for run in reversed(new.runs) if run.verdict == "fail" and run.reasons}
    cases = [
        CaseChange(
            case=name,
            change=_classify_change(pair, len(pairs)),
            before=pair[0],
            after=pair[1],
            edited=old.case_hashes.get(name) != new.case_hashes.get(name),
            reason=reasons.get(name),
        )
        for name, pair in pairs.items()
    ]
    test = paired_test(list(pairs.values()))
    trend: Trend = "noise" if test.p_value >= NOISE_LEVEL else "better" if test.better else "worse"
    newly_failing = any(case.change == "newly_failing" for case in cases)
    return Comparison(
        regression=trend == "worse" or (newly_failing and not significant_only),
        pass_rate_before=fmean(_pass_rate(case.before) for case in cases),
        pass_rate_after=fmean(_pass_rate(case.after) for case in cases),
        p_value=test.p_value,
        trend=trend,
        cases=tuple(sorted(cases, key=lambda case: _pass_rate(case.after) - _pass_rate(case.before))),
        not_judged=tuple(name for name in earlier if name not in later and _is_unjudged(name, new, allow_missing)),
        warnings=tuple(_list_warnings(old, new, cases)),
        usage=tuple(_compare_usage(old, new, pairs)),
    )


def _compare_usage(old: Results, new: Results, cases: Collection[str]) -> Iterator[UsageChange]:
    for measure in get_args(Measure):
        before, after = (_average(results, cases, measure) for results in (old, new))
        if before or after:
            yield UsageChange(measure=measure, before=before, after=after)


def _average(results: Results, cases: Collection[str], measure: Measure) -> float | None:
    """Each case weighs the same, so more runs of a costly case are no change. None if a case has no such figure."""
    values: defaultdict[str | None, list[float]] = defaultdict(list)
    for run in results.runs:
        if run.verdict != "error" and (value := _read_measure(run, measure)) is not None:
            values[run.case].append(value)
    return fmean(fmean(values[case]) for case in cases) if all(values[case] for case in cases) else None


def _read_measure(run: Verdict, measure: Measure) -> float | None:
    if measure == "tool_calls":
        return run.metrics.total_tool_calls
    if measure == "response_time":
        return run.metrics.average_agent_response_time
    return getattr(run.usage, measure, None)


def load_results(path: Path) -> Results:
    """The results in a folder of reports, or in a `results.json`."""
    file = path / "results.json" if path.is_dir() else path
    if path.is_dir() and not file.exists():
        raise InputError(f"{path}: contains no results.json. {_REMEDY}")
    data = parse_json(read_bytes(file), str(file))
    if not (isinstance(data, dict) and "summary" in data and "runs" in data):
        raise InputError(f"{file}: is not the result of a scoring. {_REMEDY}")
    try:
        return Results.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{file}: {describe_faults(error)[0]}") from None


def _is_unjudged(case: str, results: Results, allow_missing: bool) -> bool:
    """For a case without a pass or failure: whether it should have had one, and was not just taken out."""
    summary = results.summary
    if case in summary.by_case:
        return True
    # A case file that cannot be read is in no list of cases, only among the problems.
    return not allow_missing and (case in summary.cases_without_runs or bool(summary.problems))


def _judged_counts(results: Results) -> dict[str, Counts]:
    return {name: counts for name, counts in results.summary.by_case.items() if counts.passed or counts.failed}


def _pass_rate(counts: Counts) -> float:
    return counts.passed / (counts.passed + counts.failed)


def _classify_change(pair: Pair, cases: int) -> Change:
    before, after = map(_pass_rate, pair)
    if before == after and before in (0, 1):
        return "still_passing" if after else "still_failing"
    # Each of many flaky cases has its own chance to look changed, so one alone must pass a stricter test.
    if abs(after - before) == 1 or paired_test([pair]).p_value < NOISE_LEVEL / cases:
        return "newly_passing" if after > before else "newly_failing"
    return "flaky"


def _list_warnings(old: Results, new: Results, cases: list[CaseChange]) -> Iterator[str]:
    if edited := [case.case for case in cases if case.edited]:
        names = _join_names(edited)
        yield f"Scored against different versions of the case, so a change may not be the agent's: {names}."
    if old.dataset_version != new.dataset_version and None not in (old.dataset_version, new.dataset_version):
        yield f"The dataset is version {old.dataset_version} before and version {new.dataset_version} after."
    compared = {case.case for case in cases}
    for side, results, other in (("before", old, "after"), ("after", new, "before")):
        if alone := [name for name in _judged_counts(results) if name not in compared]:
            yield f"Not compared, for lack of a judged run {other}: {_join_names(alone)}."
        if results.summary.errors:
            yield f"Runs {side} that could not be judged and are left out: {results.summary.errors:,}."
        if results.summary.problems:
            yield f"Files or lines {side} that could not be read: {len(results.summary.problems):,}."


def _join_names(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


class Significance(NamedTuple):
    p_value: float
    """Two-sided: twice the smaller tail."""
    better: bool
    """There are more passes after than expected by chance."""


class _Hypergeometric(NamedTuple):
    """The number of passes among `drawn` runs, taken at random from a case's `passes` and `failures`."""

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
    def support(self) -> range:
        """The numbers of passes that can be drawn."""
        return range(max(0, self.drawn - self.failures), min(self.drawn, self.passes) + 1)

    def probability(self, passes: int) -> float:
        ways = _log_binomial(self.passes, passes) + _log_binomial(self.failures, self.drawn - passes)
        return exp(ways - _log_binomial(self.passes + self.failures, self.drawn))


def paired_test(pairs: Sequence[Pair]) -> Significance:
    """The exact Cochran-Mantel-Haenszel test. Each case must have a pass or a failure on each side.

    If nothing changed, each case's runs could as well have been split into "before" and "after" at random. The test
    asks how often that gives "after" as extreme a number of passes as the real one. Runs are shuffled only within their
    case, so a hard case adds no noise. With one run per case and side this is McNemar's test; with one case, Fisher's.
    """
    mixed = [(old, new) for old, new in pairs if old.passed + new.passed and old.failed + new.failed]
    draws = [
        _Hypergeometric(old.passed + new.passed, old.failed + new.failed, new.passed + new.failed) for old, new in mixed
    ]
    observed = sum(new.passed for _, new in mixed)
    excess, variance = observed - sum(draw.mean for draw in draws), sum(draw.variance for draw in draws)
    if variance > _EXACT_UP_TO:
        p_value = erfc((abs(excess) - 0.5) / sqrt(2 * variance))
    else:
        probabilities = _convolve(draws)
        index = observed - sum(draw.support.start for draw in draws)
        p_value = 2 * min(sum(probabilities[: index + 1]), sum(probabilities[index:]))
    return Significance(min(1.0, p_value), excess > 0)


def _convolve(draws: list[_Hypergeometric]) -> list[float]:
    """The chance of each total of passes drawn, from the least that is possible."""
    totals = [1.0]
    for draw in draws:
        grown = [0.0] * (len(totals) + len(draw.support) - 1)
        for step, chance in enumerate(map(draw.probability, draw.support)):
            for total, so_far in enumerate(totals):
                grown[total + step] += chance * so_far
        totals = grown
    return totals


def _log_binomial(among: int, chosen: int) -> float:
    return lgamma(among + 1) - lgamma(chosen + 1) - lgamma(among - chosen + 1)
