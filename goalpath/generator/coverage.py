"""Whether a chain of calls answers a request.

A weak model cannot tell, so the test is on words: the request must name what the last tool gives or does, and each of
its other words must be an argument, or stand in the tools' definitions or results. A word that is left over may be
the very point ("warranty", "not", "if"), so the chain is turned down.
"""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from goalpath.generator.deeds import acts_on_what_is_named, replaced_values
from goalpath.generator.facts import Fact
from goalpath.generator.fits import Fit
from goalpath.generator.options import Chain
from goalpath.generator.picking import is_found, picked_by, picked_by_all
from goalpath.generator.requests import Clause
from goalpath.generator.senses import PERSONS, PLACES, doer, gives_what_is_asked, tells
from goalpath.generator.slots import Slot
from goalpath.generator.supplies import fields_of, gist_of, objects_of
from goalpath.generator.vocabulary import (
    FILLERS,
    IDENTIFIERS,
    PEOPLE,
    STATES,
    VAGUE,
    Word,
    among,
    content_words,
    is_action,
    name_words,
    stem,
)
from goalpath.text.tokens import tokens_of
from goalpath.text.values import spelled

_STAGES = ("confirmed", "delayed", "delivered", "late", "shipped")
_WHO_IS = re.compile(r"\bwho(?:(?: is|['’]s) .*(?<! of)(?<! to)(?<! for)(?<!\?)| .* is)\??$", re.IGNORECASE)
_ON_MY = re.compile(r"\b(?:on|for) (?:my|our|your|the) $")
_FIELD_QUESTION = re.compile(r"\b(?:which|what) (?:\w+ )?(\w+) (?:do|does|is|am|are) ", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """One way to take a request."""

    chain: Chain
    used: tuple[Fact, ...]
    records: tuple[Any, ...]
    """The parts of the last results that the request is about."""
    evidence: tuple[str, ...]
    """The request's words for what the last tool gives or does. Without any, the reading is none."""
    left_over: tuple[Word, ...]
    field: tuple[str, ...] | None = None
    """The words for the field that answers the request, where they are not the request's own."""

    def narrowed_by(self, facts: Iterable[Fact]) -> "Reading | None":
        """With the records that these further pieces of the story pick. None if they contradict each other."""
        unused = [fact for fact in facts if not any(map(fact.overlaps, self.used))]
        if not self.records:
            return self
        if not (pick := picked_by_all(unused, list(self.records))):
            return None
        return replace(
            self,
            used=(*self.used, *pick.facts),
            records=tuple(self.records[place] for place in pick.places),
            left_over=tuple(w for w in self.left_over if not any(f.covers(w.start, w.end) for f in pick.facts)),
        )


def reading_of(chain: Chain, request: Clause, facts: list[Fact]) -> Reading:
    used = [fact for option in chain.all_options for fact in option.facts]
    records = chain.records
    keys = chain.field_words
    gives = list(dict.fromkeys([*gist_of(chain.tool), *keys]))
    known = [*gives, *name_words(chain.tool.name), *_words_on_the_way(chain)]
    known += [word for step in chain.made if isinstance(step.value, str) for word in content_words(step.value[:500])]
    known += [word.text for word in request.words if word.text in PEOPLE and request.is_subject(word)]
    known += _labels_of_codes(chain)
    known += ["people"] if any(among(word, PERSONS) for word in objects_of(chain.tool)) else []
    if not chain.made:
        known += [request.verb or "", *_fields_that_place(chain, request)]
        used += replaced_values(chain, request, facts)

    is_list = chain.gives_a_list
    states = _states_to_pick(chain, request, records) if is_list else []
    known = [word for word in known if not among(word, states)]
    # "The price of the lamp" picks a record from a list of all products.
    for fact in sorted(facts, key=lambda fact: -len(fact.text)) if is_list else ():
        is_open = any(fact.covers(w.start, w.end) and not among(w.text, known) for w in _open_words(request, used))
        if is_open and (places := picked_by(fact, records)):
            records, used = [records[place] for place in places], [*used, fact]

    words = [word for word in _open_words(request, used) if not _names_the_day(word, request, used, keys)]
    if request.is_yes_or_no and not is_list and among("status", keys):
        gives, known = [*gives, *STATES, *_STAGES], [*known, *STATES, *_STAGES]
    # "On call" is `oncall`, and "who prescribed" the `prescriber`.
    field = doer(chain, request)
    spelled_apart = [w.text for w in words if f"{request.before(w)}{w.text}" in gives]
    also = [
        *spelled_apart,
        *_kinds_of_field(chain, request),
        *(w.text for w in words if field and request.before(w) == "who"),
    ]
    gives, known = [*gives, *also], [*known, *also]
    spent = VAGUE.union(word for o in chain.options for word in o.key if not among(word, o.slot.words))
    evidence = [word.text for word in words if among(word.text, gives) and word.text not in spent]
    filters = _unapplied_filters(chain, facts)
    left_over = [
        word
        for word in words
        if any(fact.is_exact and fact.covers(word.start, word.end) for fact in facts)
        or not (among(word.text, known) or word.text in VAGUE)
        or any(fact.covers(word.start, word.end) for fact in filters)
        or (word.text in STATES and word.text not in (*known, request.verb) and chain.made and is_list)
    ]
    asked = PLACES if request.says("where") else ("price", "balance") if request.says("much") else ()
    queries = [option.facts for option in chain.options if option.slot.kind == "query"]
    if not chain.made:
        evidence = [*evidence, request.verb or ""] if acts_on_what_is_named(chain, request, words, facts) else []
    elif not all(is_found(query, records) or (records and request.says("search")) for query in queries):
        evidence = []
    elif not is_list and (name := _name_in_a_role(chain, request, words)):
        evidence, field = ["who"], name
    elif queries and not words:
        evidence = [*content_words(request.text), *(word for word in asked if among(word, keys))]
    else:
        evidence += [word for word in asked if among(word, gives)]
        evidence += ["where"] if request.says("where") and tells(chain.tool, "where") else []
        if is_list and request.says("what", "which") and not evidence:
            # "What is in progress?" names the list by its filter.
            evidence = [o.facts[0].text for o in chain.options if o.is_listed and o.facts]
        evidence = evidence if gives_what_is_asked(chain, request, words, evidence) else []
        if len(records) == 1 and len(left_over) == 1 and _is_only_the_verb(left_over[0], request, keys):
            left_over = []
        left_over += _unserved_parts(request, words, evidence, used)
    return Reading(chain, tuple(used), tuple(records), tuple(evidence), tuple(dict.fromkeys(left_over)), field)


def _states_to_pick(chain: Chain, request: Clause, records: list[Any]) -> list[str]:
    """In "the open incidents", `open` picks some, although the tool tells of those "open and resolved"."""
    states = {spelled(leaf).lower() for record in records for _, leaf in fields_of(record)} & STATES
    if not states:
        return []
    if len(described := STATES.intersection(content_words(chain.tool.description))) > 1:
        states |= described
    return [state for state in states if request.says(state)]


def _name_in_a_role(chain: Chain, request: Clause, open_words: list[Word]) -> tuple[str, ...] | None:
    """The field that answers "Who is my manager?", where the last tool is given a `manager_id`."""
    if not _WHO_IS.search(request.text):
        return None
    roles = [word for option in chain.options if option.source for word in option.key if word not in IDENTIFIERS]
    passed = [word for option in chain.all_options if option.source for word in objects_of(option.source.tool)]
    said = [word.text for word in open_words]
    is_named = any(among(word, set(roles) - set(objects_of(chain.tool))) for word in said)
    keys = (tuple(key) for key, _ in chain.fields)
    name = next((key for key in keys if key in (("name",), ("full", "name"))), None)
    is_one_step = len(set(said)) == len(said)  # Unlike "my manager's manager".
    return name if is_named and is_one_step and all(among(word, [*roles, *passed]) for word in said) else None


def _kinds_of_field(chain: Chain, request: Clause) -> Iterator[str]:
    """The field `departs` is the "departure time" if it holds a time."""
    fields = chain.fields
    for word in request.words:
        if (kind := stem(word.text)) in map(stem, ("date", "time")):
            values = (spelled(leaf) for key, leaf in fields if among(request.before(word) or "", key))
            if any(stem(token.kind) == kind for value in values for token in tokens_of(value[:100])):
                yield word.text


def _fields_that_place(chain: Chain, request: Clause) -> list[str]:
    """In "end the lease on my unit in Deal", the lease that "Deal" picks has a `unit_no`."""
    sources = [option.source for option in chain.options if option.source and option.facts]
    keys = [word for source in sources for word in source.field_words]
    placing = [word.text for word in request.words if _ON_MY.search(request.text_before(word))]
    return [word for word in placing if among(word, keys) and not among(word, PERSONS)]


def _labels_of_codes(chain: Chain) -> list[str]:
    """Once the tools know the code in "booking WP8N3D", it does not matter that they call it a `pnr`."""
    codes = (fact for o in chain.all_options if o.fit is Fit.SURE for fact in o.facts if fact.kind == "code")
    return [fact.lead for fact in codes if fact.lead in fact.labels and not is_action(fact.lead)]


def _open_words(request: Clause, used: list[Fact]) -> list[Word]:
    words = (word for word in request.words if word.text not in FILLERS)
    return [word for word in words if not any(fact.covers(word.start, word.end) for fact in used)]


def _names_the_day(word: Word, request: Clause, used: list[Fact], keys: list[str]) -> bool:
    """In "the total of the order placed on 5 May", `placed` only says which day that is."""
    is_followed = any(fact.kind == "date" and fact.start == word.end + len(" on ") for fact in used)
    return is_followed and word.text.endswith("ed") and request.after(word) == "on" and word.text in keys


def _unapplied_filters(chain: Chain, facts: list[Fact]) -> list[Fact]:
    """In "submit every report that is a draft", `draft` would pick some of those that the chain fans out over."""
    fans = (
        option.source for option in chain.all_options if option.source and len(option.values) > 1 and not option.facts
    )
    lists = [source.records for source in fans]
    return [fact for records in lists for fact in facts if 0 < len(picked_by(fact, records)) < len(records)]


def _words_on_the_way(chain: Chain) -> Iterator[str]:
    """Not the fields of a result that were passed over: "my manager's days off" are not one's own."""
    for option in chain.all_options:
        slot = option.slot
        if not option.source:
            yield from slot.words
            yield from (word for fact in option.facts for word in fact.labels if fact.is_self or word in PEOPLE)
            yield from content_words(slot.description) if _is_told_by_its_description(slot) else ()
            continue
        yield from (*slot.subject[-1:], *IDENTIFIERS.intersection(slot.words), *option.key)
        yield from name_words(option.source.tool.name)
        others = set(option.source.field_words)
        yield from (
            word for word in gist_of(option.source.tool) if not among(word, others) and not among(word, ["create"])
        )


def _is_told_by_its_description(slot: Slot) -> bool:
    """Other descriptions may name values that were not taken."""
    return slot.kind in ("number", "date") or (slot.kind == "text" and len(slot.description.split()) <= 4)


def _unserved_parts(request: Clause, words: list[Word], evidence: list[str], used: list[Fact]) -> list[Word]:
    """Each side of an "and" asks for something: "my salary and my manager" is not the manager's salary."""
    joints = [w.start for w in request.words if w.text == "and" and not any(f.start == w.end + 1 for f in used)]
    joints = [place for place in joints if not any(fact.covers(place, place) for fact in used)]
    parts = [list(part) for _, part in groupby(words, lambda word: bisect(joints, word.start))]
    return [word for part in parts if joints and all(w.text not in evidence for w in part) for word in part]


def _is_only_the_verb(word: Word, request: Clause, keys: list[str]) -> bool:
    """In "Which department does Bo work in?", the field says it all."""
    match = _FIELD_QUESTION.search(request.text)
    is_last = word.text == content_words(request.text)[-1]
    return bool(match and match[1].lower() in set(keys) - PEOPLE and is_last and word.text.isalpha()) and not (
        is_action(word.text) or word.text.endswith(("ed", "est")) or word.text in ("not", "next", "last", "first")
    )
