"""The ways to fill one argument, each with where its value comes from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from goalpath.generator.facts import Fact
from goalpath.generator.fits import Fit, fitting
from goalpath.generator.picking import Pick, is_found, picked_by, picked_by_all
from goalpath.generator.plan import Step
from goalpath.generator.requests import Clause
from goalpath.generator.slots import Slot
from goalpath.generator.supplies import Field, Supply, fields_of, objects_of, records_of, supplies
from goalpath.generator.vocabulary import IDENTIFIERS, PEOPLE, alike, among, content_words, is_plural
from goalpath.schemas.tool import Tool
from goalpath.text.keywords import holds
from goalpath.text.values import same

MAX_BRANCHES = 25
_SWITCHES = dict.fromkeys(("activate", "enable", "on"), True) | dict.fromkeys(
    ("deactivate", "disable", "off", "stop"), False
)


@dataclass(frozen=True)
class Option:
    slot: Slot
    values: tuple[Any, ...]
    """Several fan out into a call each, unless the slot takes a list."""
    fit: Fit
    facts: tuple[Fact, ...] = ()
    """The pieces of the story that give the values, or that pick them from the source's result."""
    source: "Chain | None" = None
    key: tuple[str, ...] = ()
    """The words for the field of the source's result."""

    @property
    def is_verbatim(self) -> bool:
        return not self.source and self.values == tuple(fact.text for fact in self.facts)

    @property
    def is_listed(self) -> bool:
        """Whether the tool's definition spells the value out."""
        return self.values[0] in self.slot.listed

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.source.steps if self.source else ()

    @property
    def anchor(self) -> Fact | None:
        """The piece of the story that the value stands for."""
        inherited = (option.anchor for option in self.source.options) if self.source else iter(())
        return self.facts[0] if self.facts else next(inherited, None)

    def in_full(self, found: tuple[Step, ...], story: str) -> "Option":
        """A search for "Last Tram" may show that the story names "Last Tram to Vesna"."""
        if not self.is_verbatim or len(self.facts) != 1 or self.facts[0].kind != "name":
            return self
        fact = self.facts[0]
        for step in found:
            for _, text in fields_of(step.value):
                if isinstance(text, str) and len(text) > len(fact.text) and story.startswith(text, fact.start):
                    whole = replace(fact, text=text, value=text, end=fact.start + len(text))
                    return replace(self, values=(text,), facts=(whole,))
        return self

    def put(self, arguments: dict[str, Any], value: Any, level: int = 0) -> dict[str, Any]:
        key, *deeper = self.slot.path[level:]
        return arguments | {key: self.put(arguments.get(key, {}), value, level + 1) if deeper else value}


@dataclass(frozen=True)
class Chain:
    """Calls of one tool, with all that leads to their arguments."""

    tool: Tool
    options: tuple[Option, ...]
    made: tuple[Step, ...] = ()
    """Empty for a write, which is made only once it has been chosen."""

    @cached_property
    def calls(self) -> list[dict[str, Any]]:
        calls: list[dict[str, Any]] = [{}]
        for option in self.options:
            values = [option.slot.typed(value) for value in option.values]
            calls = [option.put(call, v) for call in calls for v in ([values] if option.slot.is_list else values)]
        return calls

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return tuple(dict.fromkeys([*(step for option in self.options for step in option.steps), *self.made]))

    @cached_property
    def records(self) -> list[Any]:
        return [record for step in self.made for record in records_of(step.value)]

    @cached_property
    def fields(self) -> list[Field]:
        return [field for step in self.made for field in fields_of(step.value)]

    @property
    def field_words(self) -> list[str]:
        """The words in the names of its results' fields."""
        return [word for key, _ in self.fields for word in key]

    @property
    def gives_a_list(self) -> bool:
        return any(records_of(step.value) != [step.value] for step in self.made)

    @cached_property
    def all_options(self) -> list[Option]:
        return [*self.options, *(inner for o in self.options if o.source for inner in o.source.all_options)]


def from_story(slot: Slot, facts: list[Fact], story: str) -> Iterator[Option]:
    if len(slot.choices) == 1 and slot.required:
        yield Option(slot, tuple(slot.choices), Fit.SURE)
    singles = [Option(slot, (found[0],), found[1], (fact,)) for fact in facts if (found := fitting(slot, fact))]
    yield from singles
    for option in singles:
        if slot.kind == "text" and option.facts[0].kind == "words" and re.search("[^s]s$", str(option.values[0])):
            yield Option(slot, (option.values[0][:-1],), Fit.GUESS, option.facts)
    # "Paris, Rome and Oslo" is one option with three values.
    for first in singles:
        listed = first
        for other in singles:
            last, fact = listed.facts[-1], other.facts[0]
            joined = re.fullmatch(r"""['"]?(?:,|,? and) ['"]?""", story[last.end : fact.start])
            if (
                joined
                and fact.kind == last.kind != "tail"
                and not (fact.direction and fact.direction != last.direction)
            ):
                listed = Option(slot, (*listed.values, *other.values), first.fit, (*listed.facts, fact))
        if listed is not first and " and " in story[first.facts[0].end : listed.facts[-1].start]:
            yield listed


def from_verb(slot: Slot, request: Clause) -> Iterator[Option]:
    """To "approve" something is to give it the status `approved`, and to "turn it off" makes `enabled` false."""
    if slot.kind == "flag":
        yield from _switched(slot, request)
    values = [value for value in slot.listed if alike(str(value).lower(), request.verb or "")]
    if len(values) == 1:
        word = next(word for word in request.words if word.text == request.verb)
        yield Option(slot, (values[0],), Fit.SURE, (Fact("words", word.text, word.text, word.start, word.end),))


def _switched(slot: Slot, request: Clause) -> Iterator[Option]:
    if not slot.required or "".join(slot.words) not in ("active", "enable", "enabled", "ison", "on"):
        return
    turns = request.verb in ("switch", "toggle", "turn")
    deciding = ("off" if request.says("off") else "on") if turns else request.verb
    for word in (word for word in request.words if word.text == deciding and deciding in _SWITCHES):
        fact = Fact("words", word.text, word.text, word.start, word.end)
        # In "switch the alerts on my card", `on` switches nothing.
        if word.text != "on" or request.before(word) == request.verb or request.after(word) in (None, "for"):
            yield Option(slot, (_SWITCHES[word.text],), Fit.SURE, (fact,))


def from_result(slot: Slot, source: Chain, request: Clause, facts: list[Fact]) -> Iterator[Option]:
    """A result's only value, all of them where the request asks for many, or those that the story picks out."""
    found = source.records
    if not all(is_found(option.facts, found) for option in source.options if option.slot.kind == "query"):
        return
    quotes = [fact for fact in facts if fact.kind == "quote"]
    said = [word.text for word in request.words if not any(quote.covers(word.start, word.end) for quote in quotes)]
    columns: dict[tuple[str, ...], list[Supply]] = {}
    for step in source.made:
        for supply in supplies(slot, step, source.tool):
            columns.setdefault(supply.key, []).append(supply)
    for key, column in columns.items():
        fit = min(supply.fit for supply in column)
        records = [record for supply in column for record in supply.records]
        values = [value for supply in column for value in supply.values]
        is_echo = any(holds(step.arguments, value) for step in source.made for value in values)
        is_again = "manager" in key and any(option.key == key for option in source.all_options)
        if is_echo or is_again or not _is_meant(slot, source.tool, key, fit, said):
            continue
        is_list = any(step.value not in records for step in source.made)
        many = request.wants_every or _says_plural(said, source.tool) or (len(source.made) > 1 and not is_list)
        pickers = [fact for fact in facts if is_list and _may_pick(fact, facts, slot, values)]
        picks = [Pick((fact,), picked_by(fact, records)) for fact in pickers]
        if (joint := picked_by_all(pickers, records)) and len(joint.facts) > 1:
            picks.append(joint)
        for picking, places in [((), list(range(len(values)))), *picks]:
            option = Option(slot, tuple(dict.fromkeys(values[n] for n in places)), fit, picking, source, key)
            against = slot.direction and option.anchor and option.anchor.direction not in (None, slot.direction)
            is_told = slot.kind == "text" and all(any(same(f.text, value) for f in facts) for value in option.values)
            is_a_circle = all(any(holds(step.arguments, value) for step in source.steps) for value in option.values)
            if 1 <= len(option.values) <= (MAX_BRANCHES if many else 1) and not (against or is_told or is_a_circle):
                yield option


def _is_meant(slot: Slot, source: Tool, key: tuple[str, ...], fit: Fit, said: list[str]) -> bool:
    """A field such as `manager_id`, or a result that only might fit, must be named in the request."""
    objects = objects_of(source)
    own = [*objects, *(word for word in slot.words if word != "manager")]
    qualifiers = [word for word in key if word not in IDENTIFIERS | PEOPLE and not among(word, own)]
    if qualifiers and key not in (("result",), ("value",), ("data",)):
        return all(among(word, said) for word in qualifiers)
    converts = not key and bool(IDENTIFIERS.intersection(objects[-1:])) and slot.kind == "text"
    is_own_object = not key or any(among(word, objects) for word in key)
    return fit > Fit.GUESS or converts or (is_own_object and any(among(word, said) for word in objects))


def _may_pick(fact: Fact, facts: list[Fact], slot: Slot, values: list[Any]) -> bool:
    if fact.is_part_of_a_name(facts):
        return False
    # "The interview feedback on each application" is not only about those at the interview stage.
    is_generic = all(among(word, [*slot.subject, *objects_of(slot.tool)]) for word in content_words(fact.text))
    return not is_generic and not any(same(fact.text, value) for value in values)


def _says_plural(said: list[str], source: Tool) -> bool:
    plurals = (word for word in said if word == "team" or is_plural(word))
    # `enrolment_list` may be described as "Return the workshops that somebody is in".
    listed = [*objects_of(source), *filter(is_plural, content_words(source.description)[1:2])]
    return any(among(word, listed) for word in plurals)
