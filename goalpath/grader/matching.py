"""Comparing an output with the expected text, without a judge."""

import json
import re
import unicodedata
from contextlib import suppress
from typing import Any

from rapidfuzz import fuzz
from rapidfuzz.distance import Prefix

from goalpath.grader.grades import Mark, failed_mark, mark_against
from goalpath.grader.mapping import as_text
from goalpath.grader.reference import plain
from goalpath.grader.wording import other_wording
from goalpath.llm.vectors import Vectors
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import parse_json
from goalpath.text.fuzzy import SIMILAR, facts_of, likeness, negation_differs

FUZZY_THRESHOLD = SIMILAR / 100
SIMILARITY_THRESHOLD = 0.75
_REWORDED = 0.7
"""The highest score of a text with another word, which a wide tolerance may still let through."""

_NUMBER_WORDS = {
    word: first + step * position
    for first, step, words in (
        (0, 1, "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"),
        (16, 1, "sixteen seventeen eighteen nineteen"),
        (20, 10, "twenty thirty forty fifty sixty seventy eighty ninety hundred"),
    )
    for position, word in enumerate(words.split())
} | {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(_NUMBER_WORDS)})\b")
_CONTRACTION = re.compile(r"\b(is|are|was|were|do|does|did|has|have|had|could|should|would|ca|wo)n'?t\b")
_STEMS = {"ca": "can", "wo": "will"}
_EXCERPT = 80


def exact_match(expected: Any, output: Any) -> Mark:
    wanted, given = _canonical(expected), _canonical(output)
    if wanted == given:
        return Mark(score=1, verdict="pass", reason="The output is the expected one.")
    return failed_mark(_contrast(wanted, given))


def fuzzy_match(expected: Any, output: Any, threshold: float = FUZZY_THRESHOLD, *, loose: bool = False) -> Mark:
    """With `loose`, only the share of characters counts, whatever they mean."""
    wanted, given = _canonical(expected), _canonical(output)
    contrast = _contrast(wanted, given)
    if not loose and (clash := _clash(wanted, given)):
        return failed_mark(f"{clash} {contrast}")
    wanted, given = _spelled_out(wanted), _spelled_out(given)
    score = _likeness(wanted, given)
    if not loose and score > _REWORDED and (difference := other_wording(wanted, given)):
        return mark_against(threshold, _REWORDED, f"{difference} {contrast}")
    return mark_against(threshold, score, "The words are the same." if score == 1 else contrast)


def answer_similarity(expected: Any, output: Any, vectors: Vectors, threshold: float = SIMILARITY_THRESHOLD) -> Mark:
    wanted, given = as_text(expected), as_text(output)
    first, second = vectors.of([wanted, given])
    score = round(max(0.0, min(1.0, float(first @ second))), 5)
    mark = mark_against(threshold, score, f"The similarity to {_excerpt(wanted, 0)} is {score:.2f}.")
    if mark.verdict == "pass" and (clash := _clash(wanted, given)):
        return mark.model_copy(update={"notes": (f"{clash} Embeddings hardly notice that; ground_truth_match does.",)})
    return mark


def _clash(wanted: str, given: str) -> str | None:
    wanted, given = _spelled_out(wanted), _spelled_out(given)
    if facts_of(wanted) != facts_of(given):
        return "A number, date or id differs."
    signs = [{character for character in text if unicodedata.category(character) == "Sc"} for text in (wanted, given)]
    if all(signs) and signs[0] != signs[1]:
        return "The currency sign differs."
    if negation_differs(wanted, given):
        return "One text negates what the other does not."
    return None


def _spelled_out(text: str) -> str:
    """In lower case, with English number words as digits, and "don't" and "dont" as "do not"."""
    text = _CONTRACTION.sub(lambda match: f"{_STEMS.get(match[1], match[1])} not", plain(text))
    return _NUMBER_WORD.sub(lambda word: str(_NUMBER_WORDS[word[0]]), text)


def _likeness(wanted: str, given: str) -> float:
    """Of the characters in their order, or of the words in any order if that is higher."""
    if not (_bare(wanted) and _bare(given)):
        return float(wanted == given)
    # `likeness` passes over numbers, so it says nothing of texts whose numbers differ.
    of_words = likeness(wanted, given) if facts_of(wanted) == facts_of(given) else 0
    return max(fuzz.ratio(_bare(wanted), _bare(given)), of_words) / 100


def _bare(text: str) -> str:
    """Without punctuation and spaces, so that "e-mail" is "email"."""
    return "".join(character for character in text if unicodedata.category(character)[0] in "LMN")


def _canonical(value: Any) -> str:
    """Text in one Unicode form. A list or object, also one that is written in a cell, has one spelling."""
    text = as_text(value)
    if text.startswith(("[", "{")):
        with suppress(InputError):
            text = as_text(parse_json(text, "cell"))
    return unicodedata.normalize("NFC", text)


def _contrast(wanted: str, given: str) -> str:
    start = max(0, Prefix.similarity(wanted, given) - _EXCERPT // 2)
    return f"Expected {_excerpt(wanted, start)}, got {_excerpt(given, start)}."


def _excerpt(text: str, start: int) -> str:
    end = start + _EXCERPT
    return json.dumps("…" * (start > 0) + text[start:end] + "…" * (end < len(text)), ensure_ascii=False)
