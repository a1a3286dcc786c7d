"""What changed between two scorings of one dataset."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from pydantic import ValidationError

from goalpath.evaluator.significance import Pair, paired_test
from goalpath.schemas.comparison import CaseChange, Change, Comparison, Trend
from goalpath.schemas.errors import InputError, faults_of
from goalpath.schemas.files import StrPath, parse_json, read_bytes
from goalpath.schemas.verdict import Counts, Results

NOISE_LEVEL = 0.05

_NAMES_SHOWN = 10
_REMEDY = "Name a folder that `goalpath score -o` or `goalpath evaluate -o` wrote, or its results.json."


def compare(before: StrPath | Results, after: StrPath | Results, *, significant_only: bool = False) -> Comparison:
    """Compare two scorings case by case. Each is a `Results`, a folder of reports, or a `results.json`.

    A regression is a drop that is more than noise or, unless `significant_only`, any newly failing case.
    Runs that could not be judged blame nobody, so they are left out, with a warning.
    """
    old, new = (side if isinstance(side, Results) else _load(Path(side)) for side in (before, after))
    earlier, later = _judged(old), _judged(new)
    pairs = {name: (counts, later[name]) for name, counts in earlier.items() if name in later}
    if not pairs:
        raise InputError("No case has a judged run both before and after. Compare two scorings of the same dataset.")
    reasons = {run.case: run.reasons[0] for run in reversed(new.runs) if run.verdict == "fail" and run.reasons}
    cases = [
        CaseChange(
            case=name,
            change=_change(pair, len(pairs)),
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
        pass_rate_before=fmean(_rate(case.before) for case in cases),
        pass_rate_after=fmean(_rate(case.after) for case in cases),
        p_value=test.p_value,
        trend=trend,
        cases=tuple(sorted(cases, key=lambda case: _rate(case.after) - _rate(case.before))),
        not_judged=tuple(name for name in earlier if name in new.summary.by_case and name not in later),
        warnings=tuple(_warnings(old, new, cases)),
    )


def _load(path: Path) -> Results:
    file = path / "results.json" if path.is_dir() else path
    if path.is_dir() and not file.exists():
        raise InputError(f"{path}: holds no results.json. {_REMEDY}")
    data = parse_json(read_bytes(file), str(file))
    if not (isinstance(data, dict) and "summary" in data and "runs" in data):
        raise InputError(f"{file}: is not the result of a scoring. {_REMEDY}")
    try:
        return Results.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{file}: {faults_of(error)[0]}") from None


def _judged(results: Results) -> dict[str, Counts]:
    return {name: counts for name, counts in results.summary.by_case.items() if counts.passed or counts.failed}


def _rate(counts: Counts) -> float:
    return counts.passed / (counts.passed + counts.failed)


def _change(pair: Pair, cases: int) -> Change:
    before, after = map(_rate, pair)
    if before == after and before in (0, 1):
        return "still_passing" if after else "still_failing"
    # Each of many flaky cases has its own chance to look changed, so one alone must pass a stricter test.
    if abs(after - before) == 1 or paired_test([pair]).p_value < NOISE_LEVEL / cases:
        return "newly_passing" if after > before else "newly_failing"
    return "flaky"


def _warnings(old: Results, new: Results, cases: list[CaseChange]) -> Iterator[str]:
    if edited := [case.case for case in cases if case.edited]:
        yield f"Scored against different versions of the case, so a change may not be the agent's: {_listed(edited)}."
    if old.dataset_version != new.dataset_version and None not in (old.dataset_version, new.dataset_version):
        yield f"The dataset is version {old.dataset_version} before and version {new.dataset_version} after."
    compared = {case.case for case in cases}
    for side, results, other in (("before", old, "after"), ("after", new, "before")):
        if alone := [name for name in _judged(results) if name not in compared]:
            yield f"Not compared, for lack of a judged run {other}: {_listed(alone)}."
        if results.summary.errors:
            yield f"Runs {side} that could not be judged and are left out: {results.summary.errors:,}."
        if results.summary.problems:
            yield f"Files or lines {side} that could not be read: {len(results.summary.problems):,}."


def _listed(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
