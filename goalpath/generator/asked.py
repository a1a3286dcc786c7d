"""The fields of a record that a request asks for."""

import re
from collections.abc import Callable
from typing import Any

from goalpath.generator.coverage import Reading
from goalpath.generator.plan import Refusal
from goalpath.generator.requests import Clause
from goalpath.generator.senses import PERSONS
from goalpath.generator.supplies import Field, fields_of, objects_of
from goalpath.generator.vocabulary import (
    IDENTIFIERS,
    VAGUE,
    among,
    content_words,
    is_plural,
    stem,
)
from goalpath.text.keywords import holds
from goalpath.text.tokens import tokens_of
from goalpath.text.values import as_number, spelled

ANSWERED_BY = {"much": {"number"}, "when": {"date", "time"}, "where": {"number", "id"}, "who": {"id"}}
"""The kinds of token in a sentence that can answer each question."""
_WHAT_DAY = re.compile(r"\bwhat (?:day|date)\b", re.IGNORECASE)


def values_asked(record: Any, reading: Reading, request: Clause) -> list[Any]:
    """The fields that the model or the request names, or else the one that tells the record from others."""
    objects = objects_of(reading.chain.tool)
    if reading.field is not None:
        return [leaf for key, leaf in fields_of(record) if tuple(key) == reading.field and leaf is not None]
    fields = _fitting_fields(record, reading, request)
    particular = [word for word in reading.evidence if not among(word, objects)]
    # In "What interest am I paying?", a field for payments is no answer.
    lacks_the_head = not request.says("and") and any(_is_lacking(w, particular, fields) for w in request.chosen_among)
    # "The departures of the trains" are not the trains.
    before_of = [word for word in particular if word in content_words(request.text.partition(" of ")[0])]
    heads = [] if request.says("and") else before_of
    for wanted in () if lacks_the_head else (heads, particular, [*reading.evidence]):
        if named := [
            field for field in fields if any(_is_named_by(word, field[0], objects, request) for word in wanted)
        ]:
            if request.says("and"):
                return [leaf for word in wanted for _, leaf in _named_by(word, named)]
            return [leaf for _, leaf in _best_named(named, wanted, reading, request)]
    measured = [leaf for key, leaf in fields if key == ["value"]]
    if measured and not request.says("when", "where", "which", "who") and not _has_titles(reading):
        return measured
    qualifiers = [word.text for word in request.words if among(request.after(word) or "", objects)]
    if request.says("which") and not _has_titles(reading) and (mark := _mark_of_a_pick(record, reading)):
        return mark
    return _telling_value(record, fields, [word for word in particular if word not in qualifiers], request)


def _is_named_by(word: str, key: list[str], objects: list[str], request: Clause) -> bool:
    """A meter's "reading" is not the day that it was `read_on`."""
    is_its_day = key[-1:] in (["on"], ["at"]) and among(word, objects) and not request.says("when", "date", "time")
    return among(word, key) and not is_its_day


def _mark_of_a_pick(record: Any, reading: Reading) -> list[Any]:
    """ "Which servers are down?" is answered by their ids, and "Which requests are pending?" by their days."""
    if len(reading.records) == len(reading.chain.records):
        return []
    fields = fields_of(record)
    own_id = [leaf for key, leaf in fields[:1] if IDENTIFIERS.intersection(key[-1:]) and isinstance(leaf, str)]
    is_told = any(fact.kind == "date" for fact in reading.used)
    days = [leaf for _, leaf in fields if _has_a(leaf, "date")]
    return [] if days and is_told else days[:1] or own_id


def _telling_value(record: Any, fields: list[Field], particular: list[str], request: Clause) -> list[Any]:
    """Where no field is named. `particular` are the request's words that stand only in the tool's description."""
    titles = [leaf for key, leaf in fields if key[-1:] in (["name"], ["title"], ["label"])]
    asks_for_a_field = request.says("many") or not (titles or request.is_yes_or_no or any(map(is_plural, particular)))
    is_ambiguous = request.says("much", "when", "where") or (particular and asks_for_a_field)
    if is_ambiguous and len({tuple(key) for key, _ in fields}) > 1:
        names = ", ".join(dict.fromkeys(" ".join(key) for key, _ in fields))
        raise Refusal(f"{request.text!r} could mean any of: {names}. Name the one that is meant.")
    if not titles and request.says("cheapest", "expensive"):
        titles = [leaf for key, leaf in fields if among("price", key)]
    if (
        request.says("which", "biggest", "largest", "smallest")
        and not titles
        and fields
        and not isinstance(fields[0][1], str)
    ):
        titles = [leaf for key, leaf in fields_of(record) if IDENTIFIERS.intersection(key[-1:])]
    # A fair answer may leave out who wrote or handled a record.
    fields.sort(key=lambda field: _is_a_person(*field) and not request.says("who"))
    return (titles or [leaf for _, leaf in fields])[:1]


def _is_lacking(word: str, particular: list[str], fields: list[Field]) -> bool:
    """Whether neither this word nor the next one names a field."""
    keys = [part for key, _ in fields for part in key]
    return word in particular and not any(among(other, keys) for other in particular[particular.index(word) :][:2])


def _fitting_fields(record: Any, reading: Reading, request: Clause) -> list[Field]:
    """Each test narrows them, unless it would leave none."""
    fields = [
        (key, leaf)
        for key, leaf in fields_of(record)
        if leaf is not None and (not key or isinstance(leaf, bool) or not holds(reading.chain.calls, leaf))
    ]
    asks_one_thing = not request.says("and") or request.is_yes_or_no
    tests: list[tuple[bool, Callable[[list[str], Any], bool]]] = [
        (True, lambda key, leaf: not _is_a_wrapping(key, leaf)),
        (request.says("much") and asks_one_thing, lambda _, leaf: _has_a(leaf, *ANSWERED_BY["much"])),
        (request.says("many") and asks_one_thing, _is_a_count),
        (request.says("when"), lambda _, leaf: _has_a(leaf, *ANSWERED_BY["when"])),
        (request.says("when") and asks_one_thing, lambda _, leaf: _has_a(leaf, _day_or_hour(reading, request))),
        (request.says("where") and asks_one_thing, lambda _, leaf: not _has_a(leaf, "date")),
        (request.says("who") and asks_one_thing, _is_a_person),
        (not request.says(*IDENTIFIERS), lambda key, _: not _is_an_unasked_id(key, reading, request)),
    ]
    for test in (test for applies, test in tests if applies):
        fields = [field for field in fields if test(*field)] or fields
    return fields


def _day_or_hour(reading: Reading, request: Clause) -> str:
    """Whoever names the day asks for the hour."""
    knows_the_day = any(fact.kind == "date" for fact in reading.used) and not _WHAT_DAY.search(request.text)
    return "time" if knows_the_day or "what time" in request.text.lower() else "date"


def _named_by(word: str, fields: list[Field]) -> list[Field]:
    """`name` means the title only where there is no name."""
    exactly = [(key, leaf) for key, leaf in fields if stem(word) in map(stem, key)]
    return exactly or [(key, leaf) for key, leaf in fields if among(word, key)]


def _best_named(fields: list[Field], wanted: list[str], reading: Reading, request: Clause) -> list[Field]:
    # In "Which carrier delivers it?", the first word is the one asked for.
    said = [word for word in content_words(request.text) if word in wanted or word in VAGUE]
    first = next(word for word in (*said, *wanted) if any(among(word, key) for key, _ in fields))
    scores = [
        (
            sum(stem(word) in map(stem, key) for word in wanted),
            sum(among(word, key) for word in wanted),
            among(first, key),
            sum(among(word, key) for word in reading.evidence),
        )
        for key, _ in fields
    ]
    return [field for field, score in zip(fields, scores, strict=True) if score == max(scores)]


def _is_a_person(key: list[str], leaf: Any) -> bool:
    return isinstance(leaf, str) and any(among(word, PERSONS) or word.endswith(("er", "or", "ee")) for word in key[-1:])


def _is_an_unasked_id(key: list[str], reading: Reading, request: Clause) -> bool:
    """ "Which flight is my booking for?" asks for the `flight_no`, where nothing else tells of the flight."""
    if not IDENTIFIERS.intersection(key[-1:]):
        return False
    if key[-1] == "number" and among("".join(key[-2:-1]), request.chosen_among) and not _has_titles(reading):
        return False
    others = [word for record in reading.records for other, _ in fields_of(record) if other != key for word in other]
    told = [*others, *objects_of(reading.chain.tool)]
    is_its_own = any(key == first for record in reading.records for first, _ in fields_of(record)[:1])
    if is_its_own and _has_titles(reading):
        return True
    return not any(among(word, key[:-1]) and not among(word, told) for word in request.chosen_among)


def _has_titles(reading: Reading) -> bool:
    return any({"name", "title"}.intersection(key) for record in reading.records for key, _ in fields_of(record))


def _is_a_count(key: list[str], leaf: Any) -> bool:
    return as_number(leaf) is not None and not IDENTIFIERS.intersection(key[-1:])


def _is_a_wrapping(key: list[str], leaf: Any) -> bool:
    """It only says that the call went well."""
    return key in (["success"], ["ok"]) or (key == ["status"] and spelled(leaf).lower() in ("ok", "success", "200"))


def _has_a(leaf: Any, *kinds: str) -> bool:
    return any(token.kind in kinds for token in tokens_of(spelled(leaf)))
