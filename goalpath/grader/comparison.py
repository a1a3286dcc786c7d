"""Comparing two gradings row by row, with the test that compares two scorings case by case."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from goalpath.evaluator.regressions import compare_results, load_results
from goalpath.files.disk import read_json
from goalpath.files.reference import as_text
from goalpath.grader.grades import Grade, Grades, shorten_key
from goalpath.schemas.comparison import Comparison
from goalpath.schemas.errors import InputError, describe_faults
from goalpath.schemas.verdict import Counts, Metrics, Results, Summary, Verdict

_MAX_NAMED = 10


class GradeComparison(Comparison):
    """What changed between two gradings. Its `cases` are rows, by id or else by input."""

    mean_scores: dict[str, tuple[float, float]]
    """Before and after, over all rows with a score, for each template that both sides used."""


class _Side(NamedTuple):
    name: str
    grades: Grades
    results: Results


def load_scores(path: Path) -> Results | Grades:
    """What `score`, `evaluate` or `grade` wrote into a folder, or its `results.json`."""
    file = path / "results.json" if path.is_dir() else path
    if not (file.is_file() and isinstance(data := read_json(file), dict) and "rows" in data and "summary" in data):
        return load_results(path)
    try:
        return Grades.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{file}: {describe_faults(error)[0]}") from None


def compare_scores(
    old: Results | Grades, new: Results | Grades, *, significant_only: bool, allow_missing: bool
) -> Comparison:
    """Earlier releases stored a grading as `Results`, with a case for each key, so the sides may differ in kind."""
    if isinstance(old, Grades) and isinstance(new, Grades):
        return _compare_gradings(old, new, significant_only=significant_only, allow_missing=allow_missing)
    sides = [_as_results(side, set()) if isinstance(side, Grades) else side for side in (old, new)]
    if type(old) is not type(new):
        sides = [side.model_copy(update={"case_hashes": {}}) for side in sides]
    return compare_results(*sides, significant_only=significant_only, allow_missing=allow_missing)


def _compare_gradings(old: Grades, new: Grades, *, significant_only: bool, allow_missing: bool) -> GradeComparison:
    shared_keys = _find_shared_keys(old) | _find_shared_keys(new)
    before, after = (
        _Side(name, side, _as_results(side, shared_keys)) for name, side in (("before", old), ("after", new))
    )
    if _list_judged(before).isdisjoint(_list_judged(after)):
        raise InputError("No row is graded both before and after. Rows are matched by id, or else by input.")
    comparison = compare_results(
        before.results, after.results, significant_only=significant_only, allow_missing=allow_missing
    )
    earlier, later = _list_mean_scores(old), _list_mean_scores(new)
    return GradeComparison(
        **dict(comparison) | {"warnings": tuple(_list_warnings(before, after, comparison))},
        mean_scores={name: (score, later[name]) for name, score in earlier.items() if name in later},
    )


def _find_shared_keys(grades: Grades) -> set[str]:
    """The keys of rows that ask different things. Rows that differ only in their output are trials of one row."""
    counts = Counter(key for key, _ in {(row.key, _hash_row(row)) for row in grades.rows})
    return {key for key, count in counts.items() if count > 1}


def _as_results(grades: Grades, shared_keys: set[str]) -> Results:
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    failures, hashes = [], {}
    for row in grades.rows:
        name = _name_key(row.key)
        if row.key in shared_keys:
            name += f" (expects {shorten_key(as_text(row.expected))}, {_hash_row(row)})"
        outcomes[name][row.verdict] += 1
        hashes[name] = _hash_row(row)
        if row.verdict == "fail":
            failures.append(Verdict(id=name, case=name, verdict="fail", reasons=(row.reason,), metrics=Metrics()))
    missing = {row.key for row in grades.summary.missing}
    summary = Summary(
        errors=grades.summary.errors,
        by_case={name: Counts.model_validate(counts) for name, counts in outcomes.items()},
        cases_without_runs=tuple(map(_name_key, missing)),
    )
    return Results(runs=tuple(failures), summary=summary, case_hashes=hashes, dataset_version=grades.dataset_version)


def _name_key(key: str) -> str:
    """Short, and different for different keys."""
    return key if shorten_key(key) == key else f"{shorten_key(key)} {_hash(key)}"


def _hash_row(row: Grade) -> str:
    return _hash(as_text([row.input, row.context, row.expected]))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def _list_judged(side: _Side) -> set[str]:
    return {name for name, counts in side.results.summary.by_case.items() if counts.passed or counts.failed}


def _list_mean_scores(grades: Grades) -> dict[str, float]:
    by_template = grades.summary.by_template or {grades.summary.template: grades.summary}
    return {name: figures.mean_score for name, figures in by_template.items() if figures.mean_score is not None}


def _list_warnings(before: _Side, after: _Side, comparison: Comparison) -> Iterator[str]:
    old, new = before.grades, after.grades
    if old.summary.template != new.summary.template:
        yield f"The templates differ: {old.summary.template} before, and {new.summary.template} after."
    if old.dataset_version != new.dataset_version and None not in (old.dataset_version, new.dataset_version):
        yield f"The reference is version {old.dataset_version} before and version {new.dataset_version} after."
    lists = {"The input, context or expected answer changed": {case.case for case in comparison.cases if case.edited}}
    for side, other in ((before, after), (after, before)):
        lists[f"Not compared, for lack of a verdict {other.name}"] = _list_judged(side) - _list_judged(other)
        if side.grades.summary.errors:
            yield f"Rows {side.name} that could not be graded and are left out: {side.grades.summary.errors:,}."
    for title, names in lists.items():
        if names:
            more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
            yield f"{title}: {', '.join(sorted(names)[:_MAX_NAMED])}{more}."
