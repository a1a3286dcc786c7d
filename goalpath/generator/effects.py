"""Whether a tool only reads. The search tries reads freely, so its description is heard as well as its name."""

import re

from goalpath.generator.vocabulary import alike, is_action, is_plural, name_words
from goalpath.schemas.tool import Effect, Tool
from goalpath.tools.effects import guess_effect, is_also_a_noun, words_of

_READING_VERBS = frozenset("forecast give identify measure predict price provide quote return tell trace track".split())
_INQUIRING = ("identify", "quote", "trace", "track")
_GIVES_AN_ID = re.compile(
    r"(?:resolve|translate|map|turn|convert)s? [^.]* (?:in)?to (?:[\w']+ ){1,3}id\b", re.IGNORECASE
)
_ONLY_SHOWS = re.compile(r"(?:what|which|who|where|shows?)\b", re.IGNORECASE)
_ORDER = re.compile(r"(?!(?:all|how|reports?|wh\w+)\b)\w+ (?:an?|the|this) (?!\w+ (?:has|is|was)\b)", re.IGNORECASE)
"""A verb with its object, as in "Take a donation"."""
_AFTER_A_NOUN = frozenset("by code id number".split())
_READ_NOUNS = frozenset("balance details forecast history info price rate status weather".split())


def effect_of(tool: Tool) -> Effect | None:
    """By the definition, the verb in the name, or the one that starts the description. None if none of them tells."""
    guess, name = guess_effect(tool.name), name_words(tool.name)
    verb = "".join(tool.description.lower().split()[:1]).removesuffix("s")
    # `open_positions`, described as "All the jobs on offer", opens nothing.
    if not tool.effect and name[:1] == ["open"] and is_plural(name[-1]) and verb and not is_action(verb):
        return "read"
    # Nor does `order_items`, described as "What is in an order", order anything.
    if not tool.effect and is_also_a_noun(guess.verb) and _ONLY_SHOWS.match(tool.description):
        return "read"
    if tool.effect or guess.basis == "verb":
        return tool.effect or guess.effect
    if _GIVES_AN_ID.match(tool.description):
        return "read"
    if (is_reading(verb) and [verb, *name[:1]] != ["return", "return"]) or _READ_NOUNS.intersection(name[-1:]):
        return "read"
    if is_action(verb):
        return "write"
    return "read" if verb and _describes_a_thing(tool, verb) else None


def _describes_a_thing(tool: Tool, first_word: str) -> bool:
    """As "Latest price of a stock" does. "Polish lens", for `polish_lens`, and "Take a donation" may be deeds."""
    leading = "".join(name_words(tool.name)[:1])
    if is_action(leading) or (_ORDER.match(tool.description) and leading not in _INQUIRING):
        return False
    starts_with_a_noun = is_plural(leading) or not _AFTER_A_NOUN.isdisjoint(words_of(tool.name)[1:2])
    return starts_with_a_noun or not alike(first_word, leading)


def is_reading(verb: str) -> bool:
    return verb in _READING_VERBS or guess_effect(verb)[:2] == ("read", "verb")
