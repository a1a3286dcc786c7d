"""The ways to grade a row, the variables that each needs, and the options that they read."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from goalpath.evaluator.judge import SAME_MEANING, ModelJudge
from goalpath.files.disk import StrPath, read_text
from goalpath.files.reference import Reference, as_text
from goalpath.grader import matching, ranking
from goalpath.grader.claims import load_sources, verify_claim
from goalpath.grader.examples import DEFAULT_EXAMPLES, ExampleIndex, SimilarRows, connect_embedder
from goalpath.grader.grades import OutputRow, RowName, RowVerdict, error_verdict
from goalpath.llm.client import cached_model
from goalpath.llm.embeddings import CachedEmbedder, Progress, ignore_progress
from goalpath.llm.model import Model, UnusableReplyError
from goalpath.schemas.errors import InputError, did_you_mean

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


@dataclass(frozen=True, kw_only=True)
class GradeOptions:
    """The options of `goalpath.grade`. Each template reads those that concern it."""

    mapping: Mapping[str, str] = field(default_factory=dict)
    output_mapping: Mapping[str, str] = field(default_factory=dict)
    labels: str | None = None
    k: int | None = None
    threshold: float | None = None
    loose: bool = False
    judge: str | Model | None = None
    api_base: str | None = None
    examples: int = DEFAULT_EXAMPLES
    embedder: str | None = None
    embedder_api_base: str | None = None
    sources: StrPath | None = None
    jobs: int = 1
    min_pass_rate: float | None = None
    allow_missing: bool = False
    progress: Progress = ignore_progress

    def __post_init__(self) -> None:
        for name, count, minimum in (("k", self.k, 1), ("examples", self.examples, 0), ("jobs", self.jobs, 1)):
            if count is not None and count < minimum:
                raise InputError(f"{name} is {count}. Give a whole number of at least {minimum}.")
        for name, share in (("The threshold", self.threshold), ("The minimum pass rate", self.min_pass_rate)):
            if share is not None and not 0 <= share <= 1:
                raise InputError(f"{name} is {share}. Give a number from 0 to 1.")

    def threshold_or(self, default: float) -> float:
        return default if self.threshold is None else self.threshold

    def connect_judge(self) -> Model:
        if self.judge is None:
            raise InputError("This template needs a judge. Name one with --judge MODEL, such as openai/gpt-4o-mini.")
        return cached_model(self.judge, self.api_base)

    def connect_embedder(self) -> CachedEmbedder:
        judge = self.judge if isinstance(self.judge, str) else None
        return connect_embedder(self.embedder, self.embedder_api_base, judge, self.api_base, self.progress)


class GradingJob(NamedTuple):
    """What a template can prepare from, before it is given the rows one by one."""

    template: "Template"
    options: GradeOptions
    reference: Reference | None
    rows: Sequence[OutputRow]
    warn: Callable[[str], None]


RowGrader = Callable[[OutputRow], RowVerdict]


@dataclass(frozen=True)
class Template:
    """A way to grade a row. It needs a column for each of its `variables`, and also reads the `optional` ones."""

    name: str
    summary: str
    prepare: Callable[[GradingJob], RowGrader] = field(repr=False)
    variables: tuple[str, ...] = ("output", "expected")
    optional: tuple[str, ...] = ()
    uses_judge: bool = False

    @property
    def all_variables(self) -> tuple[str, ...]:
        """In the order in which a judge sees them: the output comes last, after all that it is judged by."""
        return tuple(sorted((*self.optional, *self.variables), key=lambda variable: variable == "output"))


def _compare_with(compare: Callable[..., RowVerdict], **options: object) -> RowGrader:
    return lambda row: compare(row.values["expected"], row.values["output"], **options)


def _prepare_fuzzy_match(job: GradingJob) -> RowGrader:
    threshold = job.options.threshold_or(matching.FUZZY_THRESHOLD)
    return _compare_with(matching.fuzzy_match, threshold=threshold, loose=job.options.loose)


def _prepare_similarity(job: GradingJob) -> RowGrader:
    vectors, threshold = job.options.connect_embedder(), job.options.threshold_or(matching.SIMILARITY_THRESHOLD)
    # Embed in batches now, so that each row finds its vectors in the cache.
    vectors.of([as_text(row.values[variable]) for row in job.rows for variable in ("expected", "output")])
    return _compare_with(matching.answer_similarity, vectors=vectors, threshold=threshold)


def _prepare_judge(instructions: str, job: GradingJob) -> RowGrader:
    judge = ModelJudge(job.options.connect_judge())
    index = None
    if job.reference and job.options.examples:
        index = ExampleIndex(job.reference, job.options.connect_embedder(), job.options.examples)

    def grade_row(row: OutputRow) -> RowVerdict:
        similar = index.find_similar(row.values, row.reference_rows) if index else SimilarRows()
        values = {variable: row.values[variable] for variable in job.template.all_variables if variable in row.values}
        try:
            passed, reason, _ = judge.decide(instructions, values, [example.values for example in similar.rows])
            verdict = _pass_or_fail(passed, reason)
        except UnusableReplyError as error:
            verdict = error_verdict(str(error))
        examples = tuple(RowName(row=example.number, key=example.key) for example in similar.rows)
        return verdict.model_copy(update={"examples": examples, "notes": (similar.error,) if similar.error else ()})

    return grade_row


def _prepare_claim_check(job: GradingJob) -> RowGrader:
    if job.options.sources is None:
        raise InputError("verify_claim needs documents to check against. Name their folder with --sources DIR.")
    model, sources = job.options.connect_judge(), load_sources(job.options.sources, job.options.connect_embedder())
    if job.reference:
        job.warn("verify_claim does not read the reference. To compare it with known verdicts, use --labels COLUMN.")
    if sources.skipped:
        job.warn(f"These sources are not plain text, and were not read: {shorten(', '.join(sources.skipped), 300)}")

    def grade_row(row: OutputRow) -> RowVerdict:
        context = "\n".join(as_text(row.values[v]) for v in job.template.optional if row.values.get(v))
        result = verify_claim(model, sources, as_text(row.values["output"]), context)
        quoted = "".join(f' {quotation.source}: "{quotation.text}"' for quotation in result.quotations)
        reason = f"{result.verdict.capitalize()}. {result.rationale}{quoted}"
        return _pass_or_fail(result.verdict == "supported", reason).model_copy(update={"quotations": result.quotations})

    return grade_row


def _pass_or_fail(passed: bool, reason: str) -> RowVerdict:
    return RowVerdict(score=float(passed), verdict="pass" if passed else "fail", reason=reason)


def _ranking_template(name: str, summary: str, measure: ranking.Measure) -> Template:
    grade = partial(ranking.grade_ranking, measure)
    return Template(name, summary, lambda job: _compare_with(grade, k=job.options.k, threshold=job.options.threshold))


_BUILT_IN = (
    Template("exact_match", "The same text, or the same JSON value.", lambda _: _compare_with(matching.exact_match)),
    Template("fuzzy_match", "Nearly the same words, with the same numbers and negations.", _prepare_fuzzy_match),
    Template("answer_similarity", "The cosine of the two texts' embeddings.", _prepare_similarity),
    Template(
        "ground_truth_match",
        "A judge finds that the meaning is the same.",
        partial(_prepare_judge, SAME_MEANING),
        optional=("input", "context"),
        uses_judge=True,
    ),
    Template(
        "verify_claim",
        "A judge finds the output supported by quotations from --sources.",
        _prepare_claim_check,
        variables=("output",),
        optional=("input", "context"),
        uses_judge=True,
    ),
    _ranking_template("recall_at_k", "The share of relevant items that are in the first k.", ranking.recall),
    _ranking_template("precision_at_k", "The share of the first k that are relevant.", ranking.precision),
    _ranking_template("ndcg_at_k", "Discounted gain, against that of the best order.", ranking.ndcg),
    _ranking_template("mean_average_precision", "The mean precision at each relevant item.", ranking.average_precision),
    _ranking_template("mrr", "1 over the rank of the first relevant item.", ranking.reciprocal_rank),
    _ranking_template("hit_rate", "Whether any relevant item was found.", ranking.hit),
)
TEMPLATES = {template.name: template for template in _BUILT_IN}


def load_template(name: StrPath) -> Template:
    """A built-in template, or the judge's instructions in a file, whose `{{placeholders}}` are its variables."""
    if name in TEMPLATES:
        return TEMPLATES[str(name)]
    path = Path(name)
    if not (path.suffix or path.is_file()):
        hint = did_you_mean(str(name), TEMPLATES) or " `goalpath grade --list` shows them."
        raise InputError(f"{str(name)!r} is neither a template nor a file.{hint}")
    text = read_text(path).strip()
    variables = tuple(dict.fromkeys(variable.lower() for variable in _PLACEHOLDER.findall(text)))
    if "output" not in variables:
        raise InputError(f"{path}: does not mention {{{{output}}}}. Say what must be true of {{{{output}}}} to pass.")
    # The instructions only name the variables. Their values reach the judge separately, as data.
    instructions = _PLACEHOLDER.sub(lambda placeholder: f"`{placeholder[1].lower()}`", text)
    summary = instructions.partition("\n")[0]
    return Template(path.stem, summary, partial(_prepare_judge, instructions), variables, uses_judge=True)
