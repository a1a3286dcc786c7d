"""What a search must find, whatever its query: the documents that were drawn on."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from goalpath.text.keywords import contains_value, extract_keys, relevant_passages, shorten
from goalpath.text.tokens import split_sentences, tokenize
from goalpath.text.values import leaves, to_text
from goalpath.tools.argument_kinds import (
    content_words,
    is_filler,
    is_id_key,
    list_facts,
    may_match_by_chance,
    split_last_key,
)

LABELS = ("url", "uri", "source", "path", "file", "filename", "title", "name")
_QUOTED_WORDS = 8
_MAX_DOCUMENTS = 50


def identify_used_documents(result: Any, used_in: str, asked: str) -> list[str]:
    """Return one identifying value for each document of a search result that the text `used_in` draws on."""
    new = set(content_words(used_in)) - set(content_words(asked))
    documents = _shortlist(_split_documents(result), used_in)
    words = [set(content_words(_join_text(document))) for document in documents]
    counts = Counter(chain(*words))
    unique = [[word for word in own & new if counts[word] == 1] for own in words]
    scores = [len(own) + 2 * len(list_facts(" ; ".join(own))) for own in unique]
    if set(content_words(f"{asked}\n{used_in}")).isdisjoint(chain(*words)):
        return []
    best = max(range(len(scores)), key=lambda index: (scores[index], len(words[index] & new)))
    used = [index for index, score in enumerate(scores) if index == best or score >= max(3, scores[best] / 3)]
    identifiers = (
        _choose_identifier(documents[index], [*documents[:index], *documents[index + 1 :]], new) for index in used
    )
    return list(
        dict.fromkeys(identifier for identifier in identifiers if identifier and contains_value(documents, identifier))
    )


def _shortlist(documents: list[Any], used_in: str) -> list[Any]:
    """Reduce a large result to what has most in common with `used_in`, so that only this is tokenised."""
    if len(documents) > _MAX_DOCUMENTS:
        wanted = extract_keys(used_in)
        shared = [wanted & extract_keys(_join_text(document)) for document in documents]
        counts = Counter(chain(*shared))
        ranking = sorted(range(len(documents)), key=lambda at: -sum(1 / counts[key] for key in sorted(shared[at])))
        documents = [documents[at] for at in sorted(ranking[:_MAX_DOCUMENTS])]
    tokens = tokenize(used_in)

    def excerpt(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: excerpt(item) for key, item in value.items()}
        if isinstance(value, str):
            return "\n".join(relevant_passages(value, tokens)) or shorten(value)
        return [excerpt(item) for item in value] if isinstance(value, list) else value

    return [excerpt(document) for document in documents]


def _split_documents(result: Any) -> list[Any]:
    if isinstance(result, str):
        parts = re.split(r"\n\s*\n" if re.search(r"\n\s*\n", result.strip()) else r"\n", result)
        return [part for part in parts if any(map(str.isalnum, part))]
    if isinstance(result, dict):
        lists = [inner for inner in result.values() if isinstance(inner, list | dict)]
        largest = max(lists, key=lambda inner: len(to_text(inner)), default=None)
        if largest == [] or (largest and len(to_text(largest)) * 2 > len(to_text(result))):
            return _split_documents(largest)
    return [item for item in (result if isinstance(result, list) else [result]) if item or item == 0]


def _join_text(document: Any) -> str:
    return "\n".join(to_text(leaf) for _, leaf in leaves(document) if isinstance(leaf, str | int))


def _choose_identifier(document: Any, others: Sequence[Any], used_words: set[str]) -> str | None:
    candidates = list(_list_identifiers(document, used_words))
    return next(
        (identifier for identifier in candidates if not contains_value(list(others), identifier)),
        candidates[0] if candidates else None,
    )


def _list_identifiers(document: Any, used_words: set[str]) -> Iterator[str]:
    """Its id, its address or title, or else the start of the sentence that was used most."""
    fields = [(path, leaf) for path, leaf in leaves(document) if not is_filler(leaf) and not isinstance(leaf, float)]
    named = [(path, to_text(leaf)) for path, leaf in fields if not may_match_by_chance(leaf)]
    yield from (text for path, text in named if is_id_key(path))
    yield from (text for label in LABELS for path, text in named if split_last_key(path)[-1:] == [label])
    sentences = [sentence for _, leaf in fields for sentence in split_sentences(to_text(leaf))]
    for sentence in sorted(sentences, key=lambda sentence: -len(used_words.intersection(content_words(sentence))))[:3]:
        words = sentence.split()
        starts = (" ".join(words[:count]) for count in range(_QUOTED_WORDS, _QUOTED_WORDS + 3))
        yield from (start for start in starts if content_words(start) and contains_value(document, start))
