"""The records of a list that a story points to."""

import calendar
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from goalpath.distill.relative_dates import date_in
from goalpath.generator.facts import Fact
from goalpath.generator.supplies import fields_of
from goalpath.generator.vocabulary import IDENTIFIERS, STATES, VAGUE, among, content_words, stem
from goalpath.text.keywords import holds
from goalpath.text.values import as_number, leaves, same, spelled

_MONTHS = [name.lower() for name in calendar.month_name]
_MONTH_OF_A_YEAR = re.compile(r"\d{4}-(\d\d)")
_TIME = re.compile(r"\b\d\d:\d\d\b")
_EXTREMES = {
    "cheapest": (min, "price"),
    "most expensive": (max, "price"),
    "biggest": (max, "amount"),
    "largest": (max, "amount"),
    "smallest": (min, "amount"),
    "latest": (max, "when"),
    "most recent": (max, "when"),
    "newest": (max, "when"),
    "oldest": (min, "when"),
    "earliest": (min, "when"),
}
_OF_ONE = frozenset(("next", "upcoming", "last", "recent"))
"""These depend on the day, so they pick only a sole record."""
_OF_A_DAY = {"first": "earliest", "last": "latest"}


class Pick(NamedTuple):
    facts: tuple[Fact, ...]
    places: list[int]


def picked_by(fact: Fact, records: list[Any]) -> list[int]:
    """The places of the records that hold a piece of the story, or of the one that a word like "cheapest" points to."""
    if fact.kind == "tail" or not all(isinstance(record, dict) or " " in str(record) for record in records):
        return []
    said = " ".join(content_words(fact.text))
    if said in _OF_A_DAY and _are_of_one_day(records):
        said = _OF_A_DAY[said]
    if said in _OF_ONE:
        return [0] if len(records) == 1 and _measured(records[0], "when") else []
    if said in _EXTREMES:
        extreme, measure = _EXTREMES[said]
        values = [_measured(record, measure) for record in records]
        is_plain = values and None not in values and values.count(extreme(values)) == 1
        return [values.index(extreme(values))] if is_plain else []
    if fact.kind == "date" or (fact.kind == "name" and fact.text.lower() in _MONTHS):
        return _dated(fact, records)
    # "Dune" is that very title, although another has the word too.
    exact = [n for n, record in enumerate(records) if any(same(fact.text, leaf) for _, leaf in leaves(record))]
    return exact or [place for place, record in enumerate(records) if _has(record, fact)]


def picked_by_all(facts: Iterable[Fact], records: list[Any]) -> Pick | None:
    """What the pieces of the story leave between them. None if they point to different records."""
    pick = Pick((), list(range(len(records))))
    # "The cheapest" is meant among those that the other words leave.
    for fact in sorted(facts, key=lambda fact: (_is_relative(fact), -len(fact.text))):
        if any(map(fact.overlaps, pick.facts)):
            continue
        if _is_relative(fact):
            places = [pick.places[n] for n in picked_by(fact, [records[place] for place in pick.places])]
        else:
            places = picked_by(fact, records)
        if places:
            pick = Pick((*pick.facts, fact), [place for place in pick.places if place in places])
    return pick if pick.places else None


def is_found(query: tuple[Fact, ...], records: list[Any]) -> bool:
    """A search gives something for nearly any query, so one record must have all its words."""
    wanted = [word for fact in query for word in content_words(fact.text) if word not in VAGUE]
    texts = (set(content_words(spelled(record)[:20_000])) for record in records)
    is_simulated = any(isinstance(record, dict) and record.get("simulated") is True for record in records)
    return is_simulated or any(all(among(word, text) for word in wanted) for text in texts)


def _is_relative(fact: Fact) -> bool:
    return " ".join(content_words(fact.text)) in _OF_ONE.union(_EXTREMES, _OF_A_DAY)


def _are_of_one_day(records: list[Any]) -> bool:
    moments = [_measured(record, "when") for record in records]
    return all(moment and moment[1] and moment[0] == moments[0][0] for moment in moments)


def _dated(fact: Fact, records: list[Any]) -> list[int]:
    """No record where two fields point to different ones. But "my May bill" is the one for that period."""
    by_field: dict[tuple[str, ...], set[int]] = {}
    periods = []
    for place, record in enumerate(records):
        for key, leaf in fields_of(record):
            if _falls_on(leaf, fact):
                by_field.setdefault(tuple(key), set()).add(place)
                periods += [place] if _MONTH_OF_A_YEAR.fullmatch(str(leaf)) else []
    if periods and fact.lead in ("for", "my", "our", "the", "your"):
        return periods
    picks = {frozenset(places) for places in by_field.values()}
    return sorted(*picks) if len(picks) == 1 else []


def _falls_on(leaf: Any, fact: Fact) -> bool:
    if holds([leaf], fact.text):
        return True
    if fact.kind == "name":
        return _MONTHS.index(fact.text.lower()) == _month_of(leaf)
    return bool(fact.value and re.fullmatch(r"[A-Za-z]+ \d{4}", fact.text)) and leaf == f"{fact.value:%Y-%m}"


def _has(record: Any, fact: Fact) -> bool:
    values = [leaf for _, leaf in fields_of(record)]
    if holds(values, fact.text):
        return True
    said = content_words(fact.text)
    if said in (["morning"], ["afternoon"]) and (times := _TIME.findall(" ".join(map(str, values)))):
        return int(times[0][:2]) in (range(12) if said == ["morning"] else range(12, 18))
    if fact.is_exact or not said:
        return False
    if not fact.is_denied and any(leaf is True and _is_flag(key, said) for key, leaf in fields_of(record)):
        return True
    words = [word for value in values if isinstance(value, str) for word in content_words(value[:500])]
    if len(said) == 1 and among(said[0], STATES.intersection(words)):
        return True
    return set(map(stem, said)) <= set(map(stem, words))


def _is_flag(key: list[str], said: list[str]) -> bool:
    """As `is_pet_friendly` is for "pet-friendly"."""
    return [stem(word) for word in content_words(" ".join(key))] == [stem(word) for word in said]


def _month_of(value: Any) -> int | None:
    if dated := date_in(value):
        return dated[0].month
    match = _MONTH_OF_A_YEAR.fullmatch(str(value))
    return int(match[1]) if match else None


def _measured(record: Any, measure: str) -> Any:
    """The record's one price, amount or moment."""
    fields = fields_of(record)
    if measure == "when":
        days = [dated[0] for _, leaf in fields if (dated := date_in(leaf))]
        days = days or [leaf for _, leaf in fields if _MONTH_OF_A_YEAR.fullmatch(str(leaf))]
        times = [time for _, leaf in fields for time in _TIME.findall(str(leaf))]
        return (days[:1], times[:1]) if days or times else None
    numbers = [(key, as_number(leaf)) for key, leaf in fields if not IDENTIFIERS.intersection(key[-1:])]
    sizes = [number for key, number in numbers if number is not None and measure == "amount" and among("size", key)]
    prices = [number for key, number in numbers if number is not None and (among("price", key) or among("amount", key))]
    found = sizes or prices
    return found[0] if len(found) == 1 else None
