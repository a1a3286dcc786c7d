"""Which of several readings of a request is the best."""

from typing import NamedTuple

from goalpath.generator.chains import Search
from goalpath.generator.coverage import Reading
from goalpath.generator.facts import Fact
from goalpath.generator.fits import Fit
from goalpath.generator.options import Option
from goalpath.generator.requests import Clause
from goalpath.generator.supplies import fields_of, gist_of, objects_of
from goalpath.generator.vocabulary import among, content_words
from goalpath.schemas.tool import Tool
from goalpath.text.values import same

_WORDED = ("text", "query", "prose")


class Rank(NamedTuple):
    """The lowest is best. Where more is better, the count is negative."""

    left_over: int
    unused: int
    details: int
    look_ups: int
    doubt: int
    asides: int
    """Listed values from outside the request."""
    likeness: int
    strays: int
    """Words in the suppliers' names that the story does not have."""
    length: int
    """Of the texts taken from the story: "steel kettle" is better than "steel"."""


def rank_of(reading: Reading, search: Search, earlier: list[Fact]) -> Rank:
    """`earlier` are the pieces of the story that its earlier requests used."""
    chain = reading.chain
    options, used = chain.all_options, (*earlier, *reading.used)
    stated = [
        fact for fact in search.facts if (fact.stated and fact.is_firm and fact.kind != "name") or fact.kind == "date"
    ]
    sources = [(option.source, option.slot) for option in options if option.source]
    said = content_words(search.story)
    return Rank(
        left_over=len(reading.left_over),
        unused=sum(not any(map(fact.overlaps, used)) for fact in stated),
        details=-len({option.facts for option in options if _is_a_plain_detail(option)}),
        look_ups=sum(source.made[0] not in search.earlier for source, _ in sources),
        doubt=sum(Fit.SURE - option.fit + _is_a_loose_query(option, reading) for option in options),
        asides=sum(not search.request.has(fact.start) for o in options if o.is_listed for fact in o.facts),
        likeness=-len(reading.evidence) - likeness_of(chain.tool, search.request),
        strays=sum(not among(w, [*said, *slot.words]) for source, slot in sources for w in objects_of(source.tool)),
        length=-sum(len(str(o.values)) for o in options if not o.source and o.slot.kind in _WORDED),
    )


def likeness_of(tool: Tool, request: Clause) -> int:
    return sum(among(word, gist_of(tool)) + among(word, objects_of(tool)) for word in content_words(request.text))


def _is_a_loose_query(option: Option, reading: Reading) -> bool:
    """The name of what is found is a better query than a phrase around it."""
    values = (leaf for record in reading.records for _, leaf in fields_of(record))
    return option.slot.kind == "query" and not any(same(option.values[0], value) for value in values)


def _is_a_plain_detail(option: Option) -> bool:
    is_named = not option.slot.required and any(fact.kind == "name" and not fact.is_self for fact in option.facts)
    return is_named or option.is_listed or option.slot.kind in ("flag", "date", "time", "number")
