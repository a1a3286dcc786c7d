"""The ways to fill one argument, each with where its value comes from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from goalpath.evaluator.keywords import holds
from goalpath.evaluator.values import same
from goalpath.generator.facts import Fact
from goalpath.generator.plan import Step
from goalpath.generator.requests import Clause
from goalpath.generator.slots import Fit, Slot, fitting
from goalpath.generator.supplies import objects_of, supplies
from goalpath.generator.vocabulary import among, content_words, stem
from goalpath.schemas.tool import Tool

MAX_BRANCHES = 25


@dataclass(frozen=True)
class Option:
    slot: Slot
    values: tuple[Any, ...]
    """Several fan out into a call each, unless the slot takes a list."""
    fit: Fit
    facts: tuple[Fact, ...] = ()
    """The pieces of the story that give the values, or that pick them from the source's result."""
    source: "Chain | None" = None

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.source.steps if self.source else ()

    @property
    def anchor(self) -> Fact | None:
        """The piece of the story that the value stands for."""
        inherited = (option.anchor for option in self.source.options) if self.source else iter(())
        return self.facts[0] if self.facts else next(inherited, None)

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
    def all_options(self) -> list[Option]:
        return [*self.options, *(inner for o in self.options if o.source for inner in o.source.all_options)]


def from_story(slot: Slot, facts: list[Fact], story: str) -> Iterator[Option]:
    if len(slot.choices) == 1 and slot.required:
        yield Option(slot, tuple(slot.choices), Fit.SURE)
    singles = [Option(slot, (found[0],), found[1], (fact,)) for fact in facts if (found := fitting(slot, fact))]
    yield from singles
    # "Paris, Rome and Oslo" is one option with three values.
    for first in singles:
        listed = first
        for other in singles:
            last, fact = listed.facts[-1], other.facts[0]
            joined = re.fullmatch(r"""['"]?(?:,|,? and) ['"]?""", story[last.end : fact.start])
            if joined and fact.kind == last.kind and not (fact.direction and fact.direction != last.direction):
                listed = Option(slot, (*listed.values, *other.values), first.fit, (*listed.facts, fact))
        if listed is not first and " and " in story[first.facts[0].end : listed.facts[-1].start]:
            yield listed


def from_result(slot: Slot, source: Chain, request: Clause, facts: list[Fact]) -> Iterator[Option]:
    """A result's only value, all of them where the request asks for many, or those that the story picks out."""
    said = [word.text for word in request.words]
    is_named = any(among(word, said) for word in objects_of(source.tool))
    found = [list(supplies(slot, step, source.tool)) for step in source.made]
    if len({len(fields) for fields in found if fields}) > 1:
        return
    for field in zip(*filter(None, found), strict=True):
        fit = min(supply.fit for supply in field)
        rows = [row for supply in field for row in zip(supply.records, supply.values, strict=True)]
        if (fit is Fit.GUESS and not is_named) or any(holds(s.arguments, v) for s in source.made for _, v in rows):
            continue
        many = request.wants_every or _says_plural(said, source.tool) or len(source.made) == len(rows)
        for picked_by, picked in [((), rows), *_picks(rows, facts, slot)]:
            values = tuple(dict.fromkeys(value for _, value in picked))
            option = Option(slot, values, fit, picked_by, source)
            against = option.anchor and option.anchor.direction not in (None, slot.direction) and slot.direction
            if (len(values) == 1 or (many and len(values) <= MAX_BRANCHES)) and not against:
                yield option


def _picks(
    rows: list[tuple[Any, Any]], facts: list[Fact], slot: Slot
) -> Iterator[tuple[tuple[Fact, ...], list[tuple[Any, Any]]]]:
    for fact in facts:
        if fact.kind != "tail" and not all(among(word, slot.subject) for word in content_words(fact.text)):
            picked = [(record, value) for record, value in rows if holds(record, fact.text)]
            if picked and not any(same(fact.text, value) for _, value in picked):
                yield (fact,), picked


def _says_plural(said: list[str], source: Tool) -> bool:
    return any(word.endswith("s") and stem(word) != word and among(word, objects_of(source)) for word in said)
