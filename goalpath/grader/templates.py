"""The ways to grade a row, the variables that each needs, and the options that they read."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from goalpath.evaluator.judge import SAME_MEANING, ModelJudge
from goalpath.files.disk import StrPath, read_text
from goalpath.files.reference import Reference, as_text
from goalpath.grader import matching, ranking
from goalpath.grader.classification import Classes
from goalpath.grader.examples import DEFAULT_EXAMPLES, ExampleIndex, SimilarRows, connect_embedder
from goalpath.grader.fact_check import load_sources, verify_claim
from goalpath.grader.grades import OutputRow, RowName, RowVerdict, error_verdict
from goalpath.grader.json_fields import json_fields, parse_cell
from goalpath.llm.client import cached_model
from goalpath.llm.embeddings import CachedEmbedder, Progress, ignore_progress
from goalpath.llm.model import EXAMPLE_MODEL, Model, UnusableReplyError
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.text.fuzzy import MIN_SIMILARITY

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_ANY_ANSWER = " `expected` lists the acceptable answers. Agreeing with one of them is enough."
_SHORT_ANSWER_WORDS = 5


@dataclass(frozen=True, kw_only=True)
class GradeOptions:
    """The options of `goalpath.grade`. Each template reads those that concern it."""

    mapping: Mapping[str, str] = field(default_factory=dict)
    output_mapping: Mapping[str, str] = field(default_factory=dict)
    labels: str | None = None
    by: Sequence[str] = ()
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
            raise InputError(f"This template needs a judge. Name one with --judge MODEL, such as {EXAMPLE_MODEL}.")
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
    ranks: bool = field(default=False, repr=False)
    """It measures a ranked list."""
    grades_empty: bool = field(default=False, repr=False)
    """It is given empty outputs too, which count in its figures. Under other templates they just fail."""

    @property
    def all_variables(self) -> tuple[str, ...]:
        """In the order in which a judge sees them: the output comes last, after all that it is judged by."""
        return tuple(sorted((*self.optional, *self.variables), key=lambda variable: variable == "output"))


def _list_answers(row: OutputRow) -> list[Any]:
    return matching.list_acceptable(row.values["expected"], row.values["output"])


def _pick_best(verdicts: Iterator[RowVerdict]) -> RowVerdict:
    return max(verdicts, key=lambda verdict: (verdict.verdict == "pass", verdict.score))


def _compare_with(compare: Callable[..., RowVerdict], **options: object) -> RowGrader:
    """A row gets the best verdict that any of its acceptable answers gives."""
    return lambda row: _pick_best(compare(answer, row.values["output"], **options) for answer in _list_answers(row))


def _grade_contained_answer(row: OutputRow) -> RowVerdict:
    answers, question = _list_answers(row), as_text(row.values.get("input", ""))
    synonyms = [as_text(answer) for answer in answers]
    return _pick_best(matching.contains_answer(answer, row.values["output"], question, synonyms) for answer in answers)


def _prepare_json_fields(job: GradingJob) -> RowGrader:
    grade = partial(json_fields, threshold=job.options.threshold_or(1))

    def grade_row(row: OutputRow) -> RowVerdict:
        answers = _list_answers(row)
        # A list of plain values cannot be a choice of JSON answers.
        if not all(isinstance(answer, dict) for answer in answers):
            answers = [row.values["expected"]]
        return _pick_best(grade(answer, row.values["output"]) for answer in answers)

    return grade_row


def _prepare_classification(job: GradingJob) -> RowGrader:
    cells = [row.values["expected"] for row in job.rows]
    cells += [row.values["expected"] for row in job.reference.rows] if job.reference else []
    classes = Classes(label for cell in cells for label in matching.list_acceptable(cell, ""))
    return _compare_with(classes.grade)


def _prepare_fuzzy_match(job: GradingJob) -> RowGrader:
    threshold = job.options.threshold_or(MIN_SIMILARITY)
    return _compare_with(matching.fuzzy_match, threshold=threshold, loose=job.options.loose)


def _prepare_similarity(job: GradingJob) -> RowGrader:
    vectors, threshold = job.options.connect_embedder(), job.options.threshold_or(matching.SIMILARITY_THRESHOLD)
    # Embed in batches now, so that each row finds its vectors in the cache.
    vectors.of([as_text(text) for row in job.rows for text in (*_list_answers(row), row.values["output"])])
    return _compare_with(matching.answer_similarity, vectors=vectors, threshold=threshold)


def _prepare_judge(instructions: str, job: GradingJob) -> RowGrader:
    judge = ModelJudge(job.options.connect_judge())
    index = None
    if job.reference and job.options.examples:
        index = ExampleIndex(job.reference, job.options.connect_embedder(), job.options.examples)

    def grade_row(row: OutputRow) -> RowVerdict:
        similar = index.find_similar(row.values, row.reference_rows) if index else SimilarRows()
        values = {variable: row.values[variable] for variable in job.template.all_variables if variable in row.values}
        has_choice = instructions == SAME_MEANING and len(_list_answers(row)) > 1
        try:
            passed, reason, _ = judge.decide(
                instructions + _ANY_ANSWER * has_choice, values, [example.values for example in similar.rows]
            )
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
    def prepare(job: GradingJob) -> RowGrader:
        grade = partial(ranking.grade_ranking, measure, k=job.options.k, threshold=job.options.threshold)
        return lambda row: grade(row.values["expected"], row.values["output"])

    return Template(name, summary, prepare, ranks=True)


_BUILT_IN = (
    Template("exact_match", "The same text, or the same JSON value.", lambda _: _compare_with(matching.exact_match)),
    Template("fuzzy_match", "Nearly the same words, with the same numbers and negations.", _prepare_fuzzy_match),
    Template(
        "contains_answer",
        "The output states the expected value, in any spelling, and neither negates it nor offers another.",
        lambda _: _grade_contained_answer,
        optional=("input",),
    ),
    Template(
        "json_fields",
        "The same JSON, field by field, with each field's accuracy.",
        _prepare_json_fields,
        grades_empty=True,
    ),
    Template(
        "classification",
        "The expected class, with precision, recall, F1 and a confusion matrix.",
        _prepare_classification,
        grades_empty=True,
    ),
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


def suggest_templates(rows: Sequence[OutputRow]) -> dict[str, str]:
    """The templates that fit these rows, the best first, each with the reason."""
    pairs = [(parse_cell(row.values["expected"]), row.values["output"]) for row in rows if "expected" in row.values]
    if not pairs:
        return {"verify_claim": "There is no `expected` column. It needs --judge and --sources."}
    objects = [expected for expected, _ in pairs if isinstance(expected, dict)]
    lists = [
        expected for expected, output in pairs if isinstance(parse_cell(output), list) and not isinstance(expected, str)
    ]
    texts = [
        as_text(matching.list_acceptable(e, o)[0])
        for e, o in pairs
        if not isinstance(e, dict) and not isinstance(parse_cell(o), list)
    ]
    short = [text for text in texts if len(text.split()) <= _SHORT_ANSWER_WORDS]
    classes = len({text.casefold() for text in short})
    fits = {
        "classification": (len(short) * (1 < classes <= len(short) / 2), f"one of {classes:,} labels"),
        "recall_at_k": (len(lists), "items of a ranked list"),
        "ndcg_at_k": (len(lists), "items of a ranked list, whose order counts"),
        "json_fields": (len(objects), "a JSON object"),
        "contains_answer": (len(short), "a short answer"),
        "ground_truth_match": (len(texts) - len(short), "a sentence or more. It needs --judge"),
        "answer_similarity": (len(texts) - len(short), "a sentence or more. It needs no judge, and errs more often"),
    }
    ranked = sorted(fits.items(), key=lambda fit: -fit[1][0])
    return {name: f"{count:,} of {len(pairs):,} rows expect {what}." for name, (count, what) in ranked if count}


def combine_templates(templates: Sequence[Template]) -> Template:
    """The first template, with the variables of all, by which the table is read once for all of them."""
    variables = tuple(dict.fromkeys(variable for template in templates for variable in template.variables))
    optional = {variable for template in templates for variable in template.optional} - set(variables)
    return replace(templates[0], variables=variables, optional=tuple(sorted(optional)))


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
