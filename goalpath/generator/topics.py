"""Finding the field that holds what a request asks for, given the model's name for that."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from goalpath.generator.coverage import Reading
from goalpath.generator.requests import Clause
from goalpath.generator.supplies import Field, fields_of, objects_of
from goalpath.generator.vocabulary import FILLERS, IDENTIFIERS, STATES, VAGUE, among, content_words
from goalpath.text.keywords import holds
from goalpath.text.tokens import tokens_of
from goalpath.text.values import spelled

_WORDS_FOR_KINDS = {"date": ("date", "time"), "time": ("time",), "number": ("amount", "count", "value", "price")}
_KINDS_ASKED = {"when": {"date", "time"}, "much": {"number"}, "many": {"number"}}
_ROOT = 5
"""Letters, so that `renewal` names `renews_on`."""


def on_topic(reading: Reading, topic: list[str], request: Clause) -> Reading | None:
    """The reading, if each word of the topic stands for its tool or for one field of its result."""
    objects, said = objects_of(reading.chain.tool), content_words(request.text)
    given = [word for fact in reading.used for word in content_words(fact.text)]
    topic = [word for word in topic if word not in FILLERS | VAGUE and word not in given]
    fields = [f for record in reading.records for f in fields_of(record) if _may_answer(f, reading, request)]
    scores = {
        tuple(key): (sum(_names(word, key) for word in topic), sum(among(word, key) for word in said))
        for key, leaf in fields
        if _is_named((key, leaf), topic, objects)
    }
    best = [key for key, score in scores.items() if score == max(scores.values())]
    # That a result has one number does not make it the price, unless the request is about this tool.
    if len(best) == 1 and (
        any(scores[best[0]]) or _is_the_bill(best[0], topic) or any(among(w, objects) for w in said)
    ):
        return replace(reading, field=best[0])
    if topic and all(among(word, objects) for word in topic) and not request.says(*_KINDS_ASKED):
        keys = [word for key, _ in fields for word in key]
        return replace(reading, evidence=(*topic, *(word for word in said if among(word, keys))))
    return None


def _is_the_bill(key: tuple[str, ...], topic: list[str]) -> bool:
    return key == ("total",) and among("price", topic)


def _may_answer(field: Field, reading: Reading, request: Clause) -> bool:
    """It is no argument and no id that nobody asked for. It is a date for "when", and a number for "how much"."""
    key, leaf = field
    if leaf is None or (key and holds(reading.chain.calls, spelled(leaf))):
        return False
    if IDENTIFIERS.intersection(key[-1:]) and not request.says(*IDENTIFIERS):
        return False
    asked = next((_KINDS_ASKED[word.text] for word in request.words if word.text in _KINDS_ASKED), None)
    return not asked or bool(asked & _kinds(leaf))


def _is_named(field: Field, topic: list[str], objects: list[str]) -> bool:
    key, leaf = field
    own = [*(key or objects), *(word for kind in _kinds(leaf) for word in _WORDS_FOR_KINDS.get(kind, ()))]
    # `approval_status` may be "pending".
    aside = [*objects, "name", *(STATES if spelled(leaf).lower() in STATES else ())]
    return any(_names(word, own) for word in topic) and all(_names(word, [*own, *aside]) for word in topic)


def _names(word: str, others: Iterable[str]) -> bool:
    return any(word[:_ROOT] == other[:_ROOT] or among(word, [other]) for other in others)


def _kinds(leaf: Any) -> set[str]:
    return {token.kind for token in tokens_of(spelled(leaf)[:500])}
