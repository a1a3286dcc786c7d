"""Working back from a tool to the story, through the tools that supply its arguments.

Reads are really made on the way, so a chain that a tool refuses ends there. Writes are only prepared.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, islice, product
from typing import Any

from goalpath.generator.bench import Bench, CallFailed
from goalpath.generator.effects import effect_of
from goalpath.generator.facts import Fact
from goalpath.generator.fits import Fit, fitting
from goalpath.generator.misses import is_empty
from goalpath.generator.options import Chain, Option, from_result, from_story, from_verb
from goalpath.generator.plan import Refusal, Step
from goalpath.generator.requests import Clause
from goalpath.generator.slots import Slot, slots_of
from goalpath.generator.supplies import gist_of, objects_of
from goalpath.generator.vocabulary import IDENTIFIERS, among, content_words, is_action, name_words
from goalpath.schemas.tool import Tool

MAX_DEPTH = 4
MAX_READS = 300
"""For one story."""
MAX_TRIES = 60
"""Sets of arguments for one tool at one depth."""
MAX_SUPPLIERS = 12


@dataclass
class Search:
    """The chains that could serve one request."""

    bench: Bench
    story: str
    request: Clause
    facts: list[Fact]
    earlier: list[Step]
    """The calls for the story's earlier requests."""
    obstacles: dict[str, str] = field(default_factory=dict)
    """By tool, the first thing that stood in its way."""
    _found: dict[tuple[str, int], list[Chain]] = field(default_factory=dict)

    def chains(self, tool: Tool, depth: int = MAX_DEPTH) -> list[Chain]:
        if (tool.name, depth) not in self._found:
            self._found[tool.name, depth] = list(self._chains(tool, depth))
        return self._found[tool.name, depth]

    def _chains(self, tool: Tool, depth: int) -> Iterator[Chain]:
        choices: list[list[Option | None]] = []
        for slot in slots_of(tool):
            options = _worth_trying(self._options(slot, depth))
            if not slot.required:
                choices.append([*filter(self._may_be_added, options), None])
                continue
            choices.append([*options])
            if depth == MAX_DEPTH and all(option.fit is Fit.GUESS for option in options):
                self.obstacles.setdefault(tool.name, self._lack(slot))
            if not options:
                return
        picks = (tuple(filter(None, pick)) for pick in islice(product(*choices), 100 * MAX_TRIES))
        for options_ in islice(filter(_go_together, picks), MAX_TRIES):
            chain = Chain(tool, options_)
            if effect_of(tool) != "read":
                yield chain
                continue
            if self.bench.calls > MAX_READS:
                # Going on with what was found so far could miss a better chain.
                raise Refusal(
                    f"No chain was settled on within {MAX_READS} reads. Give fewer tools, or split the story."
                )
            try:
                yield self._made(chain)
            except CallFailed as error:
                if all(map(_is_plausible, options_)):
                    self.obstacles.setdefault(tool.name, str(error))

    def _options(self, slot: Slot, depth: int) -> Iterator[Option]:
        told = map(self._looked_up, from_story(slot, self.facts, self.story))
        yield from (option for option in told if option.fit > Fit.GUESS or self._is_worth_a_try(option))
        yield from self._listed_elsewhere(slot)
        if is_action(self.request.verb or "") and effect_of(slot.tool) != "read":
            yield from from_verb(slot, self.request)
        if slot.kind not in ("id", "text", "email") or not depth:
            return
        for step in self.earlier:
            yield from from_result(slot, Chain(self.bench.tools[step.tool], (), (step,)), self.request, self.facts)
        for supplier in self._suppliers(slot, depth):
            for chain in self.chains(supplier, depth - 1):
                if slot.required or slot.kind == "id":
                    yield from from_result(slot, chain, self.request, self.facts)
            if supplier.name in self.obstacles and any(among(word, objects_of(supplier)) for word in slot.subject):
                self.obstacles.setdefault(f"{slot.tool.name} {slot.path}", self.obstacles[supplier.name])

    def _may_be_added(self, option: Option) -> bool:
        """For an optional argument. A guess must come from the request, or the "night out" before it would filter."""
        slot, is_quoted = option.slot, any(fact.kind == "quote" for fact in option.facts)
        if slot.examples and option.fit < Fit.SURE and not is_quoted and effect_of(slot.tool) != "read":
            return False
        is_asked = all(fact.is_firm or self.request.has(fact.start) for fact in option.facts)
        return option.fit > Fit.GUESS or (not option.steps and is_asked)

    def _listed_elsewhere(self, slot: Slot) -> Iterator[Option]:
        """Another tool's description may spell out the values of an argument of this name."""
        for other in self._sole_arguments:
            if other.path == slot.path and other.tool is not slot.tool and slot.kind == "text":
                options = from_story(other, self.facts, self.story)
                yield from (replace(option, slot=slot) for option in options if option.values[0] in other.examples)

    def _looked_up(self, option: Option) -> Option:
        """A write cannot be tried. But a read that takes the same argument may know a code, or refuse it."""
        slot = option.slot
        is_a_code = option.facts and (option.facts[0].kind == "code" or option.facts[0].text.isupper())
        if effect_of(slot.tool) == "read" or not is_a_code:
            return option
        # "My number" does not say which number it is.
        is_bare = bool(labels := option.facts[0].labels) and IDENTIFIERS.issuperset(labels)
        if option.fit is Fit.SURE and not is_bare:
            return option
        unsure = replace(option, fit=min(option.fit, Fit.LIKELY))
        if same := [other for other in self._sole_arguments if other.path == slot.path]:
            return replace(option, fit=max(self._fit_in(unsure, other) for other in same))
        # A code that is known as a phone number is no booking reference.
        known_as = [other for other in self._sole_arguments if self._fit_in(unsure, other) is Fit.SURE]
        is_another = known_as and not any(among(word, slot.subject) for other in known_as for word in other.subject)
        return replace(option, fit=Fit.GUESS) if is_another and slot.kind == "id" else option

    @cached_property
    def _sole_arguments(self) -> list[Slot]:
        """Of the reads that need just one."""
        reads = (tool for tool in self.bench.tools.values() if effect_of(tool) == "read")
        needs = ([slot for slot in slots_of(tool) if slot.required] for tool in reads)
        return [needed[0] for needed in needs if len(needed) == 1]

    def _fit_in(self, option: Option, slot: Slot) -> Fit:
        try:
            return self._made(Chain(slot.tool, (replace(option, slot=slot),))).options[0].fit
        except CallFailed:
            return Fit.GUESS

    def _is_worth_a_try(self, option: Option) -> bool:
        """Not a part of a name, and not one of the tools' own words."""
        fact = option.facts[0]
        if fact.kind != "words" or fact.stated:
            return True
        is_jargon = all(among(word, self._jargon) for word in content_words(fact.text))
        return not fact.is_part_of_a_name(self.facts) and not is_jargon

    @cached_property
    def _jargon(self) -> set[str]:
        tools = self.bench.tools.values()
        return {word for tool in tools for name in (tool.name, *tool.properties) for word in name_words(name)}

    def _suppliers(self, slot: Slot, depth: int) -> list[Tool]:
        """Far from the last tool, only look-ups and those that share a word with the argument or the request."""
        wanted = [*slot.subject, *slot.subject, *(word.text for word in self.request.words)]
        reads = [tool for tool in self.bench.tools.values() if effect_of(tool) == "read"]
        likeness = {tool.name: sum(among(word, gist_of(tool)) for word in wanted) for tool in reads}
        likely = [tool for tool in reads if likeness[tool.name] or depth == MAX_DEPTH or self._is_a_look_up(tool)]
        return sorted(likely, key=lambda tool: -likeness[tool.name])[:MAX_SUPPLIERS]

    def _is_a_look_up(self, tool: Tool) -> bool:
        gives_an_id = bool(IDENTIFIERS.intersection(objects_of(tool)))
        about_the_user = [
            fact for fact in self.facts if fact.is_self or (fact.is_exact and not self.request.has(fact.start))
        ]
        return gives_an_id or any(fitting(slot, fact) for slot in slots_of(tool) for fact in about_the_user)

    def _lack(self, slot: Slot) -> str:
        if vague := [fact.text for fact in self.facts if fact.value is None and slot.kind == "date"]:
            return f"{vague[0]!r} could mean several days. Write it with its year, such as 2027-03-05"
        cause = self.obstacles.get(f"{slot.tool.name} {slot.path}")
        lack = f"{slot.tool.name} needs {'.'.join(slot.path)}, which neither the story nor a result gives"
        return f"{lack} ({cause})" if cause and " failed: " in cause else lack

    def _made(self, chain: Chain) -> Chain:
        steps = tuple(self.bench.call(chain.tool, arguments) for arguments in chain.calls)
        in_full = tuple(option.in_full(steps, self.story) for option in chain.options)
        if in_full != chain.options and _go_together(in_full):
            with suppress(CallFailed):
                fuller = self._made(Chain(chain.tool, in_full))
                if not any(is_empty(step.value) for step in fuller.made):
                    return fuller
        options = tuple(replace(o, fit=Fit.SURE) if self._confirms(steps, o) else o for o in chain.options)
        return Chain(chain.tool, options, steps)

    def _confirms(self, steps: tuple[Step, ...], option: Option) -> bool:
        """Whether the tool knows this value: it finds something for it, and nothing for a made-up one."""
        slot = option.slot
        found = [step for step in steps if not is_empty(step.value) and not step.simulated]
        if option.fit is Fit.SURE or slot.kind not in ("id", "text") or not found:
            return False
        made_up: Any = 987654321 if slot.has_type("integer") else "zqxjv"
        try:
            control = self.bench.call(slot.tool, option.put(found[0].arguments, [made_up] if slot.is_list else made_up))
        except CallFailed as error:
            return " failed: " in str(error)
        return is_empty(control.value)


def _worth_trying(options: Iterable[Option]) -> list[Option]:
    """The best first. Not a longer way to the same values, and no guess beside what the story plainly says."""
    firsts: dict[object, Option] = {}
    for option in sorted(options, key=lambda option: (-option.fit, len(option.steps))):
        inner = option.source.all_options if option.source else []
        firsts.setdefault(
            (option.values, option.key, frozenset(fact for o in (option, *inner) for fact in o.facts)), option
        )
    is_plain = any(option.fit is Fit.SURE and option.values[0] in option.slot.examples for option in firsts.values())
    return [option for option in firsts.values() if option.fit > Fit.GUESS or not is_plain]


def _is_plausible(option: Option) -> bool:
    """Whether a failure with this value is worth reporting."""
    is_user = any(fact.is_self for fact in option.facts)
    return option.fit is Fit.SURE or (option.fit is Fit.LIKELY and not is_user)


def _are_twins(first: Option, second: Option) -> bool:
    return first.values == second.values or first.slot.subject == second.slot.subject


def _go_together(options: tuple[Option, ...]) -> bool:
    """One piece of the story does not fill two arguments, and a period does not end before it starts."""
    if sum(len(option.values) > 1 and not option.slot.is_list for option in options) > 1:
        return False
    for first, second in combinations(options, 2):
        one, other = first.anchor, second.anchor
        if one and other and one.kind == other.kind == "date":
            start, end = (other, one) if first.slot.direction == "to" else (one, other)
            is_period = {first.slot.direction, second.slot.direction} == {"from", "to"}
            is_stay = "checkin" in (*first.slot.words, *second.slot.words)
            if (start.value > end.value or (is_stay and one is other)) if is_period else one.overlaps(other):
                return False
        elif {first.slot.name_part, second.slot.name_part} == {0, -1}:
            if first.facts != second.facts and " " in "".join(fact.text for fact in (*first.facts, *second.facts)):
                return False
            if first.values == second.values:
                return False
        elif any(
            option.slot.kind == "prose" and not option.facts[0].lead for option in (first, second) if option.facts
        ):
            continue  # A whole sentence that tells what happened may hold its date as well.
        elif (not first.source and not second.source) or "prose" in (first.slot.kind, second.slot.kind):
            if any(mine.overlaps(theirs) for mine, theirs in product(first.facts, second.facts)):
                return False
        elif one and other and one.overlaps(other) and _are_twins(first, second):
            return False
    return True
