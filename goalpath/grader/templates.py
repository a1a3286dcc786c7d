"""The ways to grade a row, and the variables that each needs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from goalpath.grader import matching, ranking
from goalpath.grader.claims import verify_claim
from goalpath.grader.grades import Mark, RowName, error_mark
from goalpath.grader.join import Pair
from goalpath.grader.judges import SAME_MEANING, ModelJudge
from goalpath.grader.mapping import as_text
from goalpath.grader.reference import Reference
from goalpath.grader.settings import Settings
from goalpath.grader.sources import load_sources
from goalpath.llm.replies import UnusableReplyError
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.schemas.files import StrPath, read_text

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class Task(NamedTuple):
    """What a template may prepare from, before it is given the rows one by one."""

    template: "Template"
    settings: Settings
    reference: Reference | None
    pairs: Sequence[Pair]
    warn: Callable[[str], None]


Marker = Callable[[Pair], Mark]


@dataclass(frozen=True)
class Template:
    name: str
    summary: str
    prepare: Callable[[Task], Marker]
    variables: tuple[str, ...] = ("output", "expected")
    optional: tuple[str, ...] = ()
    asks_a_judge: bool = False

    @property
    def reads(self) -> tuple[str, ...]:
        """The output stands last, after all that it is judged by."""
        return tuple(sorted((*self.optional, *self.variables), key=lambda variable: variable == "output"))


def _comparing(compare: Callable[..., Mark], **options: object) -> Marker:
    return lambda pair: compare(pair.values["expected"], pair.values["output"], **options)


def _fuzzy(task: Task) -> Marker:
    threshold = task.settings.threshold_or(matching.FUZZY_THRESHOLD)
    return _comparing(matching.fuzzy_match, threshold=threshold, loose=task.settings.loose)


def _similarity(task: Task) -> Marker:
    vectors, threshold = task.settings.vectors(), task.settings.threshold_or(matching.SIMILARITY_THRESHOLD)
    # In batches, so that each row finds its vectors in the cache.
    vectors.of([as_text(pair.values[variable]) for pair in task.pairs for variable in ("expected", "output")])
    return _comparing(matching.answer_similarity, vectors=vectors, threshold=threshold)


def _ranking(measure: ranking.Measure, task: Task) -> Marker:
    return _comparing(partial(ranking.rank, measure), k=task.settings.k, threshold=task.settings.threshold)


def _judging(instructions: str, task: Task) -> Marker:
    judge = ModelJudge(task.settings.model(), task.settings.grounding(task.reference))

    def mark(pair: Pair) -> Mark:
        shown = judge.examples_for(pair.values, pair.own)
        row = {variable: pair.values[variable] for variable in task.template.reads if variable in pair.values}
        try:
            holds, reason = judge.decide(instructions, row, shown.rows)
            result = Mark(score=float(holds), verdict="pass" if holds else "fail", reason=reason)
        except UnusableReplyError as error:
            result = error_mark(str(error))
        names = tuple(RowName(row=example.number, key=example.key) for example in shown.rows)
        return result.model_copy(update={"examples": names, "notes": (shown.fault,) if shown.fault else ()})

    return mark


def _verifying(task: Task) -> Marker:
    if task.settings.sources is None:
        raise InputError("verify_claim needs documents to check against. Name their folder with --sources DIR.")
    model, sources = task.settings.model(), load_sources(task.settings.sources, task.settings.vectors())
    if task.reference:
        task.warn("verify_claim does not read the reference. To compare it with known verdicts, use --labels COLUMN.")
    if sources.skipped:
        task.warn(f"These sources are not plain text, and were not read: {shorten(', '.join(sources.skipped), 300)}")

    def mark(pair: Pair) -> Mark:
        context = "\n".join(as_text(pair.values[v]) for v in task.template.optional if pair.values.get(v))
        found = verify_claim(model, sources, as_text(pair.values["output"]), context)
        holds = found.verdict == "supported"
        quoted = "".join(f' {quotation.source}: "{quotation.text}"' for quotation in found.quotations)
        reason = f"{found.verdict.capitalize()}. {found.rationale}{quoted}"
        return Mark(score=float(holds), verdict="pass" if holds else "fail", reason=reason, quotations=found.quotations)

    return mark


_BUILT_IN = (
    Template("exact_match", "The same text, or the same JSON value.", lambda _: _comparing(matching.exact_match)),
    Template("fuzzy_match", "Much the same words, with the same numbers and negations.", _fuzzy),
    Template("answer_similarity", "The cosine of the two texts' embeddings.", _similarity),
    Template(
        "ground_truth_match",
        "A judge finds that the meaning is the same.",
        partial(_judging, SAME_MEANING),
        optional=("input", "context"),
        asks_a_judge=True,
    ),
    Template(
        "verify_claim",
        "A judge finds the output supported by quotations from --sources.",
        _verifying,
        variables=("output",),
        optional=("input", "context"),
        asks_a_judge=True,
    ),
    Template("recall_at_k", "The share of relevant items that are in the first k.", partial(_ranking, ranking.recall)),
    Template("precision_at_k", "The share of the first k that are relevant.", partial(_ranking, ranking.precision)),
    Template("ndcg_at_k", "Discounted gain, against that of the best order.", partial(_ranking, ranking.ndcg)),
    Template(
        "mean_average_precision",
        "The mean of the precision at each relevant item.",
        partial(_ranking, ranking.average_precision),
    ),
    Template("mrr", "1 over the rank of the first relevant item.", partial(_ranking, ranking.reciprocal_rank)),
    Template("hit_rate", "Whether any relevant item was found.", partial(_ranking, ranking.hit)),
)
TEMPLATES = {template.name: template for template in _BUILT_IN}


def template_named(name: StrPath) -> Template:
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
    # The instructions only name the variables. Their values go to the judge apart, as data.
    instructions = _PLACEHOLDER.sub(lambda placeholder: f"`{placeholder[1].lower()}`", text)
    summary = instructions.partition("\n")[0]
    return Template(path.stem, summary, partial(_judging, instructions), variables, asks_a_judge=True)
