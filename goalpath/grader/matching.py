"""Compare an output with the expected text, without a judge."""

import json
import unicodedata
from collections.abc import Sequence
from typing import Any

from rapidfuzz.distance import Prefix

from goalpath.files.reference import as_text
from goalpath.grader.grades import RowVerdict, apply_threshold, fail_verdict
from goalpath.grader.json_fields import compare_fields, find_json, parse_cell, same_field
from goalpath.llm.embeddings import CachedEmbedder
from goalpath.text.answer_check import explain_non_answer
from goalpath.text.fuzzy import MIN_SIMILARITY, compare_texts, find_changed_words, is_look_alike
from goalpath.text.terms import same_terms
from goalpath.text.values import to_text

SIMILARITY_THRESHOLD = 0.75
_SUBSTITUTION_SCORE = 0.7
"""The highest score of a text with another word, which a wide tolerance may still let through."""

_EXCERPT = 80
_MAX_WORDS_SHOWN = 6


def exact_match(expected: Any, output: Any) -> RowVerdict:
    wanted, given = _canonicalize(expected), _canonicalize(output)
    if wanted == given:
        return RowVerdict(score=1, verdict="pass", reason="The output is the expected one.")
    return fail_verdict(_describe_difference(wanted, given))


def fuzzy_match(expected: Any, output: Any, threshold: float = MIN_SIMILARITY, *, loose: bool = False) -> RowVerdict:
    """With `loose`, only the share of characters counts, whatever they mean."""
    wanted, given = _canonicalize(expected), _canonicalize(output)
    difference = _describe_difference(wanted, given)
    score, conflict, change = compare_texts(wanted, given)
    if loose:
        return apply_threshold(threshold, score, "The words are the same." if score == 1 else difference)
    if _is_json(expected):
        wrong = _find_wrong_fields(expected, output, threshold)
        return fail_verdict(wrong) if wrong else apply_threshold(threshold, score, "The fields are the same.")
    if (conflict or score < 1) and same_terms(wanted, given) and not wanted.isalpha():
        return RowVerdict(score=1, verdict="pass", reason="The value is the same.")
    if conflict:
        return fail_verdict(f"{conflict} {difference}")
    if score > _SUBSTITUTION_SCORE and (change := change or _describe_changed_words(wanted, given)):
        return apply_threshold(threshold, _SUBSTITUTION_SCORE, f"{change} {difference}")
    return apply_threshold(threshold, score, "The words are the same." if score == 1 else difference)


def answer_similarity(
    expected: Any, output: Any, vectors: CachedEmbedder, threshold: float = SIMILARITY_THRESHOLD
) -> RowVerdict:
    """The score is the cosine. A difference that embeddings hardly notice fails, whatever the score."""
    wanted, given = as_text(expected), as_text(output)
    first, second = vectors.of([wanted, given])
    score = round(max(0.0, min(1.0, float(first @ second))), 5)
    verdict = apply_threshold(threshold, score, f"The similarity to {_quote_excerpt(wanted, 0)} is {score:.2f}.")
    if verdict.verdict == "fail":
        return verdict
    if _is_json(expected):
        change = _find_wrong_fields(expected, output, MIN_SIMILARITY)
    else:
        change = _find_other_meaning(wanted, given)
    return verdict.model_copy(update={"verdict": "fail", "reason": f"{change} {verdict.reason}"}) if change else verdict


def contains_answer(expected: Any, output: Any, question: str = "", synonyms: Sequence[str] = ()) -> RowVerdict:
    wanted = as_text(expected)
    if _is_json(expected):
        reason = compare_fields(parse_cell(expected), output).describe()
    else:
        objection = explain_non_answer(as_text(output), wanted, question, synonyms)
        reason = f"The output {objection} {_quote_excerpt(wanted, 0)}." if objection else ""
    if reason:
        return fail_verdict(reason)
    return RowVerdict(score=1, verdict="pass", reason=f"The output states {_quote_excerpt(wanted, 0)}.")


def list_acceptable(expected: Any, output: Any) -> list[Any]:
    """The answers in `expected`. A JSON list has several, unless the output is a list too."""
    answers = parse_cell(expected)
    if not (isinstance(answers, list) and answers) or any(_is_list_like(value, answers) for value in find_json(output)):
        return [expected]
    return [answer if isinstance(answer, dict | list) else to_text(answer) for answer in answers]


def _is_list_like(value: Any, answers: list[Any]) -> bool:
    """A citation, as in "Paris [1]", does not make a list of the output."""
    return isinstance(value, list) and not (len(value) == 1 and type(value[0]) is int and type(answers[0]) is not int)


def _find_other_meaning(wanted: str, given: str) -> str | None:
    """Another number, date, negation or name, a word that only looks the same, or an item left out of a list."""
    if not explain_non_answer(given, wanted):
        return None
    # In "No, it can't be moved", the first word repeats the negation.
    opening, _, rest = given.partition(", ")
    _, conflict, substitution = compare_texts(wanted, rest if opening == "No" and wanted[:3] != "No," else given)
    missing, added = find_changed_words(wanted, given)
    is_cut_list = missing and not added and ("," in wanted or " and " in wanted)
    if is_cut_list or (len(missing) == len(added) == 1 and is_look_alike(*missing, *added)):
        return conflict or _describe_changed_words(wanted, given)
    return conflict or substitution


def _describe_changed_words(wanted: str, given: str) -> str | None:
    missing, added = (", ".join(words[:_MAX_WORDS_SHOWN]) for words in find_changed_words(wanted, given))
    if missing and added:
        return f"A word differs: {missing}, {added}."
    return f"A word is missing: {missing}." if missing else f"A word is added: {added}." if added else None


def _find_wrong_fields(expected: Any, output: Any, threshold: float) -> str | None:
    """Texts inside the JSON may have typos."""

    def same(wanted: Any, given: Any) -> bool:
        are_texts = type(wanted) is type(given) is str and not _is_json(wanted)
        return same_field(wanted, given) or (are_texts and fuzzy_match(wanted, given, threshold).verdict == "pass")

    result = compare_fields(parse_cell(expected), output, same)
    result.differences.extend(f"{field} is not expected." for field in result.extra)
    return result.describe()


def _is_json(cell: Any) -> bool:
    return isinstance(parse_cell(cell), dict | list)


def _canonicalize(value: Any) -> str:
    """Text in one Unicode form. A list or object, also one that is written in a cell, has one spelling."""
    return unicodedata.normalize("NFC", as_text(parse_cell(value)))


def _describe_difference(wanted: str, given: str) -> str:
    start = max(0, Prefix.similarity(wanted, given) - _EXCERPT // 2)
    return f"Expected {_quote_excerpt(wanted, start)}, got {_quote_excerpt(given, start)}."


def _quote_excerpt(text: str, start: int) -> str:
    end = start + _EXCERPT
    return json.dumps("…" * (start > 0) + text[start:end] + "…" * (end < len(text)), ensure_ascii=False)
