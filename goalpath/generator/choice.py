"""Settling on the calls for one request: the best chain that accounts for it, if the model agrees."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from goalpath.generator.chains import Search
from goalpath.generator.coverage import Reading, reading_of
from goalpath.generator.effects import effect_of, is_reading
from goalpath.generator.facts import Fact
from goalpath.generator.fits import Fit
from goalpath.generator.options import Option
from goalpath.generator.paraphrase import Paraphrase
from goalpath.generator.plan import STRONGER, Refusal, call_text
from goalpath.generator.questions import Questions
from goalpath.generator.ranking import Rank, likeness_of, rank_of
from goalpath.generator.requests import Clause
from goalpath.generator.senses import does, is_supported
from goalpath.generator.supplies import gist_of
from goalpath.generator.vocabulary import among, content_words, is_action, name_words
from goalpath.schemas.tool import Tool

MAX_TARGETS = 10


class Motive(NamedTuple):
    """A wish that only says why the user asks for something else, and needs no calls of its own."""

    write: str | None
    """The write that the model takes it to ask for. A later request must make it."""
    otherwise: Refusal


@dataclass
class Choice:
    search: Search
    questions: Questions
    used: list[Fact]
    """By the earlier requests."""
    context: str
    """The story without its other requests."""

    def readings(self, *, may_be_a_motive: bool) -> list[Reading] | Motive:
        try:
            chosen = self._literal()
            self._seconded(chosen)
        except Refusal as refusal:
            paraphrase = Paraphrase(self.search, self.questions, self._likeliest(), self.context)
            may_be_a_motive = may_be_a_motive and not self._is_a_deed_of_their_field()
            if may_be_a_motive and not paraphrase.named_write:
                return Motive(None, refusal)
            if not (readings := paraphrase.readings()):
                if may_be_a_motive:
                    return Motive(paraphrase.named_write, refusal)
                raise
            chosen = [self._backed(sorted(readings, key=self._rank))]
        for option in (option for reading in chosen for option in reading.chain.options):
            # "I am an admin" may or may not ask for that role.
            slot = option.slot
            if slot.kind == "choice" and not slot.required and not self.search.request.has(option.facts[0].start):
                raise Refusal(f"{option.facts[0].text!r} may be the {slot.path[-1]}. If so, put it in the request.")
        return chosen

    def _literal(self) -> list[Reading]:
        """Those that account for each word of the request."""
        request = self.search.request
        tools = [tool for tool in self.search.bench.tools.values() if does(tool, request)]
        # To "rent a berth" is no question about its rent, where a tool does that.
        deeds = [tool for tool in tools if effect_of(tool) != "read"]
        tools = deeds if deeds and not is_reading(request.verb or "") else tools
        tools = sorted(tools, key=lambda tool: -self._likeness(tool))[:MAX_TARGETS]
        readings = self._read(tools)
        if whole := [reading for reading in readings if not reading.left_over]:
            return [self._backed(whole)]
        if request.says("and") and (pair := _pair(readings)):
            return [self._backed([reading]) for reading in pair]
        raise Refusal(self._why_none(tools, readings))

    def _is_a_deed_of_their_field(self) -> bool:
        """To a bank's tools, "I want to open an account" is a request, and "I need to post a parcel" is none."""
        return is_action(self.search.request.verb or "") and any(map(self._likeness, self.search.bench.tools.values()))

    def _likeness(self, tool: Tool) -> int:
        return likeness_of(tool, self.search.request)

    def _read(self, tools: list[Tool]) -> list[Reading]:
        search = self.search
        chains = [chain for tool in tools for chain in search.chains(tool)]
        readings = [reading_of(chain, search.request, search.facts) for chain in chains]
        if search.request.points_back:
            # "And when is it due?" is about the record that was picked before.
            readings = [reading.narrowed_by(self.used) or reading for reading in readings]
        # "We are thinking of the IMAX screening. What does it cost?"
        told = [fact for fact in search.facts if fact.kind in ("name", "date") and not fact.is_self]
        readings = [reading.narrowed_by(told) or reading for reading in readings]
        return sorted((r for r in readings if r.evidence and is_supported(r.chain, search.request)), key=self._rank)

    def _rank(self, reading: Reading) -> Rank:
        return rank_of(reading, self.search, self.used)

    def _backed(self, readings: list[Reading]) -> Reading:
        """The best reading whose doubtful values the model also reads from the story. It must have no equal."""
        doubt = ""
        ranks = list(dict.fromkeys(map(self._rank, readings)))
        # A reading that drops a detail is no substitute for one that has it.
        for rank in (rank for rank in ranks if (rank.unused, rank.details) == (ranks[0].unused, ranks[0].details)):
            equals = list({_calls(r): r for r in reversed(readings) if self._rank(r) == rank}.values())
            backed = []
            for reading in equals:
                doubted = [
                    o
                    for o in reading.chain.all_options
                    if _is_doubtful(o, self.search.request, among_equals=len(equals) > 1)
                ]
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
        texts = [*(fact.text for fact in option.facts), *map(str, option.values)]
        return read == told or any(read == content_words(text) for text in texts)

    def _seconded(self, chosen: list[Reading]) -> None:
        request = self.search.request.text
        planned = {name for r in chosen for name in (r.chain.tool.name, *(step.tool for step in r.chain.steps))}
        if not self.questions.agrees_to(planned, request, self._likeliest(planned)):
            raise Refusal(f"The words of {request!r} point to {chosen[0].chain.tool.name}, but the model disagrees.")

    def _likeliest(self, planned: Collection[str] = ()) -> list[Tool]:
        """In their own order, so that prompts start alike."""
        tools = self.search.bench.tools.values()
        likeliest = sorted(tools, key=lambda tool: (tool.name not in planned, -self._likeness(tool)))[:MAX_TARGETS]
        return [tool for tool in tools if tool in likeliest]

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


def _is_doubtful(option: Option, request: Clause, *, among_equals: bool) -> bool:
    if option.fit is Fit.SURE or option.source:
        return False
    is_an_aside = option.slot.kind == "number" and not request.has(option.facts[0].start)
    return among_equals or is_an_aside or option.slot.kind == "text" or option.fit is Fit.GUESS


def _calls(reading: Reading) -> str:
    return " and ".join(call_text(reading.chain.tool.name, arguments) for arguments in reading.chain.calls)


def _pair(readings: list[Reading]) -> tuple[Reading, Reading] | None:
    """Two reads that serve a request between them: "my balance and my transactions"."""
    reads = [reading for reading in readings if reading.chain.made]
    for first, second in combinations(reads, 2):
        if first.chain.tool is not second.chain.tool and not set(first.left_over) & set(second.left_over):
            return first, second
    return None
