"""What a search must find, whatever its query: the documents that were drawn on."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from goalpath.distill.kinds import content_words, facts_in, is_filler, is_id_key, is_small, key_words
from goalpath.text.keywords import contains_value
from goalpath.text.values import leaves, to_text

LABELS = ("url", "uri", "source", "path", "file", "filename", "title", "name")
_QUOTED_WORDS = 8


def marks_of_used(result: Any, used_in: str, asked: str) -> list[str]:
    """One value for each document of a search's result that the text `used_in` draws on, by which to know it again."""
    documents = _documents(result)
    words = [set(content_words(_text(document))) for document in documents]
    new = set(content_words(used_in)) - set(content_words(asked))
    scores = []
    for index, own in enumerate(words):
        telling = (own & new).difference(*words[:index], *words[index + 1 :])
        scores.append(len(telling) + 2 * len(facts_in(" ; ".join(telling))))
    if set(content_words(f"{asked}\n{used_in}")).isdisjoint(chain(*words)):
        return []
    best = max(range(len(scores)), key=lambda index: (scores[index], len(words[index] & new)))
    used = [index for index, score in enumerate(scores) if index == best or score >= max(3, scores[best] / 3)]
    marks = (_mark(documents[index], [*documents[:index], *documents[index + 1 :]], new) for index in used)
    return list(dict.fromkeys(mark for mark in marks if mark and contains_value(result, mark)))


def _documents(result: Any) -> list[Any]:
    if isinstance(result, str):
        parts = re.split(r"\n\s*\n" if re.search(r"\n\s*\n", result.strip()) else r"\n", result)
        return [part for part in parts if content_words(part)]
    if isinstance(result, dict):
        lists = [inner for inner in result.values() if isinstance(inner, list | dict)]
        largest = max(lists, key=lambda inner: len(to_text(inner)), default=None)
        if largest == [] or (largest and len(to_text(largest)) * 2 > len(to_text(result))):
            return _documents(largest)
    return [item for item in (result if isinstance(result, list) else [result]) if item or item == 0]


def _text(document: Any) -> str:
    return "\n".join(to_text(leaf) for _, leaf in leaves(document) if isinstance(leaf, str | int))


def _mark(document: Any, others: Sequence[Any], used_words: set[str]) -> str | None:
    candidates = list(_candidates(document, used_words))
    return next(
        (mark for mark in candidates if not contains_value(list(others), mark)), candidates[0] if candidates else None
    )


def _candidates(document: Any, used_words: set[str]) -> Iterator[str]:
    """Its id, its address or title, or else the start of the sentence that was used most."""
    fields = [(path, leaf) for path, leaf in leaves(document) if not is_filler(leaf) and not isinstance(leaf, float)]
    named = [(path, to_text(leaf)) for path, leaf in fields if not is_small(leaf)]
    yield from (text for path, text in named if is_id_key(path))
    yield from (text for label in LABELS for path, text in named if key_words(path)[-1:] == [label])
    sentences = [sentence for _, leaf in fields for sentence in re.split(r"(?<=[.!?。])\s|\n", to_text(leaf))]
    for sentence in sorted(sentences, key=lambda sentence: -len(used_words.intersection(content_words(sentence))))[:3]:
        words = sentence.split()
        starts = (" ".join(words[:count]) for count in range(_QUOTED_WORDS, _QUOTED_WORDS + 3))
        yield from (start for start in starts if content_words(start) and contains_value(document, start))
