"""Settling on the calls for one request: the best chain that accounts for it, if the model agrees."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from goalpath.generator.chains import Search
from goalpath.generator.coverage import Reading, reading_of
from goalpath.generator.facts import Fact
from goalpath.generator.fits import Fit
from goalpath.generator.options import Option
from goalpath.generator.plan import Refusal, call_text
from goalpath.generator.questions import Questions
from goalpath.generator.senses import does, is_supported
from goalpath.generator.supplies import gist_of, objects_of
from goalpath.generator.vocabulary import among, content_words, name_words
from goalpath.schemas.tool import Tool

MAX_TARGETS = 10
_WORDED = ("text", "query", "prose")
STRONGER = "Reword the story in the tools' terms, or use a stronger model."


class Rank(NamedTuple):
    """The lowest is best. Where more is better, the count is negative."""

    left_over: int
    unused: int
    details: int
    look_ups: int
    doubt: int
    likeness: int
    strays: int
    """Words in the suppliers' names that the story does not have."""
    length: int
    """Of the texts taken from the story: "steel kettle" is better than "steel"."""


@dataclass
class Choice:
    search: Search
    questions: Questions
    used: list[Fact]
    """By the earlier requests."""

    def readings(self) -> list[Reading]:
        request = self.search.request
        tools = [tool for tool in self.search.bench.tools.values() if does(tool, request)]
        tools = sorted(tools, key=lambda tool: -self._likeness(tool))[:MAX_TARGETS]
        readings = self._read(tools)
        whole = [reading for reading in readings if not reading.left_over]
        if not whole and request.says("and") and (pair := _pair(readings)):
            chosen = [self._backed([reading]) for reading in pair]
        elif whole:
            chosen = [self._backed(whole)]
        else:
            raise Refusal(self._why_none(tools, readings))
        for option in (option for reading in chosen for option in reading.chain.options):
            # "I am an admin" may or may not ask for that role.
            if option.slot.kind == "choice" and not option.slot.required and not request.has(option.facts[0].start):
                word, name = option.facts[0].text, option.slot.path[-1]
                raise Refusal(f"{word!r} may be the {name}. If so, put it in the request.")
        self._seconded(chosen)
        return chosen

    def _likeness(self, tool: Tool) -> int:
        words = content_words(self.search.request.text)
        return sum(among(word, gist_of(tool)) + among(word, objects_of(tool)) for word in words)

    def _read(self, tools: list[Tool]) -> list[Reading]:
        search = self.search
        chains = [chain for tool in tools for chain in search.chains(tool)]
        readings = [reading_of(chain, search.request, search.facts) for chain in chains]
        return sorted((r for r in readings if r.evidence and is_supported(r.chain, search.request)), key=self._rank)

    def _rank(self, reading: Reading) -> Rank:
        chain, search = reading.chain, self.search
        options, used = chain.all_options, (*self.used, *reading.used)
        stated = [fact for fact in search.facts if fact.stated and fact.is_firm and fact.kind != "name"]
        sources = [(option.source, option.slot) for option in options if option.source]
        said = content_words(search.story)
        return Rank(
            left_over=len(reading.left_over),
            unused=sum(not any(map(fact.overlaps, used)) for fact in stated),
            details=-len({option.facts for option in options if _is_a_plain_detail(option)}),
            look_ups=sum(source.made[0] not in search.earlier for source, _ in sources),
            doubt=sum(Fit.SURE - option.fit for option in options),
            likeness=-len(reading.evidence) - self._likeness(chain.tool),
            strays=sum(not among(w, [*said, *slot.words]) for source, slot in sources for w in objects_of(source.tool)),
            length=-sum(len(str(o.values)) for o in options if not o.source and o.slot.kind in _WORDED),
        )

    def _backed(self, readings: list[Reading]) -> Reading:
        """The best reading whose doubtful values the model also reads from the story. It must have no equal."""
        doubt = ""
        ranks = list(dict.fromkeys(map(self._rank, readings)))
        # A reading that drops a detail is no substitute for one that has it.
        for rank in (rank for rank in ranks if rank[:3] == ranks[0][:3]):
            equals = list({_calls(r): r for r in reversed(readings) if self._rank(r) == rank}.values())
            backed = []
            for reading in equals:
                doubted = [o for o in reading.chain.all_options if _is_doubtful(o, among_equals=len(equals) > 1)]
                if unbacked := next((option for option in doubted if not self._model_reads(option)), None):
                    doubt = doubt or f"{'.'.join(unbacked.slot.path)} of {unbacked.slot.tool.name}"
                else:
                    backed.append(reading)
            if len(backed) > 1:
                raise Refusal(f"The story could mean {_calls(backed[0])} or {_calls(backed[1])}. Make it plainer.")
            if backed:
                return backed[0]
        raise Refusal(f"The story does not make plain what the {doubt} is. Name it, as in: the title is 'Dune'.")

    def _model_reads(self, option: Option) -> bool:
        read = content_words(self.questions.value_for(option.slot, self.search.story))
        told = [word for fact in option.facts for word in content_words(fact.text)]
        read = [word for word in read if word in told or word not in option.slot.words]
        return read == told or any(read == content_words(fact.text) for fact in option.facts)

    def _seconded(self, chosen: list[Reading]) -> None:
        request, tools = self.search.request.text, list(self.search.bench.tools.values())
        planned = {name for r in chosen for name in (r.chain.tool.name, *(step.tool for step in r.chain.steps))}
        likeliest = sorted(tools, key=lambda tool: (tool.name not in planned, -self._likeness(tool)))[:MAX_TARGETS]
        if not self.questions.agrees_to(planned, request, [tool for tool in tools if tool in likeliest]):
            raise Refusal(f"The words of {request!r} point to {chosen[0].chain.tool.name}, but the model disagrees.")

    def _could_be_called(self, tool: Tool) -> bool:
        return any(is_supported(chain, self.search.request) for chain in self.search.chains(tool))

    def _is_meant(self, tool: Tool, *, has_rivals: bool) -> bool:
        """The request "book a car" shares only its verb with `book_flight`."""
        request = self.search.request
        if not request.verb:
            return self._likeness(tool) > 1 + has_rivals
        others = [word for word in content_words(request.text) if word != request.verb]
        names_its_object = any(among(word, gist_of(tool)) for word in others)
        return among(request.verb, name_words(tool.name)) and (names_its_object or not request.says("a", "an"))

    def _why_none(self, tools: list[Tool], readings: list[Reading]) -> str:
        search = self.search
        if (
            tools
            and self._is_meant(tools[0], has_rivals=bool(readings))
            and tools[0].name in search.obstacles
            and not self._could_be_called(tools[0])
        ):
            return f"A fact is missing or wrong: {search.obstacles[tools[0].name]}."
        if readings:
            words = ", ".join(repr(search.story[word.start : word.end]) for word in readings[0].left_over)
            nearest = readings[0].chain.tool.name
            return f"No tool serves {search.request.text!r}: {nearest} does not account for {words}. {STRONGER}"
        return f"No tool serves {search.request.text!r}. {STRONGER}"


def _is_a_plain_detail(option: Option) -> bool:
    is_named = not option.slot.required and any(fact.kind == "name" and not fact.is_self for fact in option.facts)
    return is_named or option.slot.kind in ("choice", "flag", "date", "time", "number")


def _is_doubtful(option: Option, *, among_equals: bool) -> bool:
    return option.fit < Fit.SURE and not option.source and (among_equals or option.slot.kind == "text")


def _calls(reading: Reading) -> str:
    return " and ".join(call_text(reading.chain.tool.name, arguments) for arguments in reading.chain.calls)


def _pair(readings: list[Reading]) -> tuple[Reading, Reading] | None:
    """Two reads that serve a request between them: "my balance and my transactions"."""
    reads = [reading for reading in readings if reading.chain.made]
    for first, second in combinations(reads, 2):
        if first.chain.tool is not second.chain.tool and not set(first.left_over) & set(second.left_over):
            return first, second
    return None
