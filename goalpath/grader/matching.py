"""Compare an output with the expected text, without a judge."""

import json
import unicodedata
from contextlib import suppress
from typing import Any

from rapidfuzz.distance import Prefix

from goalpath.files.reference import as_text
from goalpath.grader.grades import RowVerdict, apply_threshold, fail_verdict
from goalpath.llm.embeddings import CachedEmbedder
from goalpath.schemas.errors import InputError
from goalpath.text.fuzzy import MIN_SIMILARITY, compare_texts
from goalpath.text.json_text import parse_json

FUZZY_THRESHOLD = MIN_SIMILARITY
SIMILARITY_THRESHOLD = 0.75
_SUBSTITUTION_SCORE = 0.7
"""The highest score of a text with another word, which a wide tolerance may still let through."""

_EXCERPT = 80


def exact_match(expected: Any, output: Any) -> RowVerdict:
    wanted, given = _canonicalize(expected), _canonicalize(output)
    if wanted == given:
        return RowVerdict(score=1, verdict="pass", reason="The output is the expected one.")
    return fail_verdict(_describe_difference(wanted, given))


def fuzzy_match(expected: Any, output: Any, threshold: float = FUZZY_THRESHOLD, *, loose: bool = False) -> RowVerdict:
    """With `loose`, only the share of characters counts, whatever they mean."""
    wanted, given = _canonicalize(expected), _canonicalize(output)
    difference = _describe_difference(wanted, given)
    score, conflict, substitution, rewording = compare_texts(wanted, given)
    if conflict and not loose:
        return fail_verdict(f"{conflict} {difference}")
    if (change := substitution or rewording) and not loose and score > _SUBSTITUTION_SCORE:
        return apply_threshold(threshold, _SUBSTITUTION_SCORE, f"{change} {difference}")
    return apply_threshold(threshold, score, "The words are the same." if score == 1 else difference)


def answer_similarity(
    expected: Any, output: Any, vectors: CachedEmbedder, threshold: float = SIMILARITY_THRESHOLD
) -> RowVerdict:
    wanted, given = as_text(expected), as_text(output)
    first, second = vectors.of([wanted, given])
    score = round(max(0.0, min(1.0, float(first @ second))), 5)
    mark = apply_threshold(threshold, score, f"The similarity to {_quote_excerpt(wanted, 0)} is {score:.2f}.")
    if mark.verdict == "pass" and (conflict := compare_texts(wanted, given).conflict):
        return mark.model_copy(
            update={"notes": (f"{conflict} Embeddings hardly notice that; ground_truth_match does.",)}
        )
    return mark


def _canonicalize(value: Any) -> str:
    """Text in one Unicode form. A list or object, also one that is written in a cell, has one spelling."""
    text = as_text(value)
    if text.startswith(("[", "{")):
        with suppress(InputError):
            text = as_text(parse_json(text, "cell"))
    return unicodedata.normalize("NFC", text)


def _describe_difference(wanted: str, given: str) -> str:
    start = max(0, Prefix.similarity(wanted, given) - _EXCERPT // 2)
    return f"Expected {_quote_excerpt(wanted, start)}, got {_quote_excerpt(given, start)}."


def _quote_excerpt(text: str, start: int) -> str:
    end = start + _EXCERPT
    return json.dumps("…" * (start > 0) + text[start:end] + "…" * (end < len(text)), ensure_ascii=False)
