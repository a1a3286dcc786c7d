"""Grading a table of outputs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

from goalpath.grader.agreement import agreement, labels_in
from goalpath.grader.examples import EXAMPLES
from goalpath.grader.grades import Grade, Grades, GradeSummary, Mark, UngradableError, error_mark, failed_mark
from goalpath.grader.join import Pair
from goalpath.grader.mapping import check_variables
from goalpath.grader.outputs import read_outputs
from goalpath.grader.reference import Reference, load_reference
from goalpath.grader.settings import Settings
from goalpath.grader.templates import Marker, Task, Template, template_named
from goalpath.grader.versions import audited
from goalpath.llm.model import ModelError
from goalpath.llm.replies import UnusableReplyError
from goalpath.schemas.files import StrPath

OUTAGES = 3
"""After so many rows in a row without a connection, the judge is asked no more."""


def grade(
    outputs: StrPath,
    template: StrPath,
    *,
    reference: StrPath | None = None,
    mapping: Mapping[str, str] | None = None,
    output_mapping: Mapping[str, str] | None = None,
    dataset_version: int | None = None,
    labels: str | None = None,
    k: int | None = None,
    threshold: float | None = None,
    loose: bool = False,
    judge: str | None = None,
    api_base: str | None = None,
    examples: int = EXAMPLES,
    embedder: str | None = None,
    embedder_api_base: str | None = None,
    sources: StrPath | None = None,
    jobs: int = 1,
) -> Grades:
    """Grade each row of a table with a template, given by name or as a file.

    `mapping` gives the reference's column for each variable, and `output_mapping` that of the outputs. The other
    options are those of `goalpath grade`. A table that cannot be used raises `InputError`.
    """
    settings = Settings(
        mapping=mapping or {},
        output_mapping=output_mapping or {},
        dataset_version=dataset_version,
        labels=labels,
        k=k,
        threshold=threshold,
        loose=loose,
        judge=judge,
        api_base=api_base,
        examples=examples,
        embedder=embedder,
        embedder_api_base=embedder_api_base,
        sources=sources,
        jobs=jobs,
    )
    chosen = template_named(template)
    return grade_against(reference_for(chosen, reference, settings) if reference else None, outputs, chosen, settings)


def reference_for(template: Template | None, path: StrPath, settings: Settings) -> Reference:
    """`--map output=` may mean a column of the outputs, since most references have none."""
    variables = template.variables if template else ()
    check_variables(settings.mapping, variables)
    table = load_reference(path, settings.mapping, variables=variables, optional=["output"] if template else [])
    return audited(table, settings.dataset_version)


def grade_against(reference: Reference | None, outputs: StrPath, template: Template, settings: Settings) -> Grades:
    table, joined = read_outputs(outputs, template, reference, settings)
    labels = labels_in(table, settings.labels) if settings.labels else None
    notes: list[str] = []
    sound = [pair for pair in joined.pairs if not pair.fault]
    marker = _Guarded(template.prepare(Task(template, settings, reference, sound, notes.append)))
    marks = _in_parallel(marker, joined.pairs, settings) if template.asks_a_judge else map(marker, joined.pairs)
    rows = tuple(map(_grade, joined.pairs, marks))
    verdicts = [row.verdict for row in rows]
    counts, scores = Counter(verdicts), [row.score for row in rows if row.score is not None]
    summary = GradeSummary(
        passed=counts["pass"],
        failed=counts["fail"],
        errors=counts["error"],
        template=template.name,
        pass_rate=counts["pass"] / len(rows),
        mean_score=fmean(scores) if scores else None,
        missing=joined.missing,
        unmatched=joined.unmatched,
        doubled=joined.doubled,
        agreement=agreement(labels, verdicts) if labels else None,
        notes=tuple(notes),
    )
    return Grades(rows=rows, summary=summary, dataset_version=reference.version if reference else None)


class _Guarded:
    """A marker for which what goes wrong in one row is that row's `error`."""

    def __init__(self, marker: Marker) -> None:
        self._marker = marker
        self._outages: list[ModelError] = []

    def __call__(self, pair: Pair) -> Mark:
        if pair.fault:
            return error_mark(pair.fault)
        if pair.values["output"] == "":
            return failed_mark("The output is empty.")
        if len(outages := self._outages) >= OUTAGES:
            return error_mark(f"Not tried, after {OUTAGES} failures in a row: {outages[-1]}")
        try:
            mark = self._marker(pair)
        except (UngradableError, UnusableReplyError) as error:
            mark = error_mark(str(error))
        except ModelError as error:
            self._outages.append(error)
            return error_mark(str(error))
        self._outages = []
        return mark


def _in_parallel(marker: Marker, pairs: Sequence[Pair], settings: Settings) -> list[Mark]:
    pool = ThreadPoolExecutor(settings.jobs)
    marks = []
    try:
        for mark in (pool.map if settings.jobs > 1 else map)(marker, pairs):
            marks.append(mark)
            settings.progress("Judging", len(marks), len(pairs))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return marks


def _grade(pair: Pair, mark: Mark) -> Grade:
    shown = {variable: pair.values.get(variable) for variable in ("input", "output", "expected")}
    return Grade(**(vars(pair.name) | vars(mark) | shown | {"notes": (*pair.notes, *mark.notes)}))
