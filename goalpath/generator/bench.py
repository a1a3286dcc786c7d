"""The tools at work on one story."""

import json
import re
from collections.abc import Collection, Iterable
from typing import Any

from goalpath.evaluator.effects import guess_effect, is_also_a_noun, words_of
from goalpath.evaluator.failures import failed
from goalpath.evaluator.values import parse, shown
from goalpath.generator.misses import is_a_miss, is_not_done
from goalpath.generator.plan import Step, call_text
from goalpath.generator.slots import slots_of
from goalpath.generator.vocabulary import among, content_words, is_action, is_plural, name_words
from goalpath.schemas.tool import Effect, Tool
from goalpath.tools.toolbox import Toolbox
from goalpath.tools.validation import argument_faults

_READING_VERBS = frozenset("divide forecast give measure multiply predict provide return subtract tell track".split())
_GIVES_AN_ID = re.compile(r"(?:resolve|translate|map)s? [^.]* (?:in)?to (?:[\w']+ ){1,3}id\b", re.IGNORECASE)
_ONLY_SHOWS = re.compile(r"(?:what|which|who|where|when|how|whether|lists?|shows?)\b", re.IGNORECASE)
_READ_NOUNS = frozenset("balance details forecast history info price rate status weather".split())


class CallFailed(Exception):
    """The call broke its schema, or its result is a failure."""


class Bench:
    def __init__(self, toolbox: Toolbox, *, without: Collection[str] = ()) -> None:
        toolbox.reset()
        self.tools = {tool.name: tool for tool in toolbox.tools if tool.name not in without}
        self.calls = 0
        self._toolbox = toolbox
        self._reads: dict[str, Step | str] = {}

    def call(self, tool: Tool, arguments: dict[str, Any]) -> Step:
        """A read is made only once between two writes."""
        text = call_text(tool.name, arguments)
        outcome = self._reads.get(text) or self._made(tool, arguments)
        if effect_of(tool) == "read":
            self._reads[text] = outcome
        else:
            self._reads.clear()
        if isinstance(outcome, str):
            raise CallFailed(f"{text} {outcome}")
        return outcome

    def _made(self, tool: Tool, arguments: dict[str, Any]) -> Step | str:
        if faults := argument_faults(tool, arguments):
            return f"breaks the schema: {'; '.join(faults)}"
        self.calls += 1
        if not self._toolbox.can_run(tool.name):
            return Step(tool.name, arguments, json.dumps(self._stand_in(tool, arguments)), simulated=True)
        text, is_error = self._toolbox.call(tool.name, arguments)
        says_no = is_a_miss if effect_of(tool) == "read" else is_not_done
        if failed(text, is_error=is_error) or says_no(parse(text), arguments):
            return f"failed: {shown(parse(text), 200)}"
        return Step(tool.name, arguments, text)

    def _stand_in(self, tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
        """A result with a made-up value for each id that the tool seems to supply, and for each declared field."""
        about = [*name_words(tool.name), *content_words(tool.description)]
        slots = [slot for other in self.tools.values() for slot in slots_of(other) if slot.kind == "id"]
        ids = {s.path[-1]: s for s in slots if s.path[0] not in arguments and among(s.subject[-1], about)}
        number = 900_000 + 100 * self.calls
        fields: dict[str, Any] = dict.fromkeys((tool.returns or {}).get("properties", ()), "simulated")
        return {"simulated": True} | fields | {key: s.typed(number + n) for n, (key, s) in enumerate(ids.items())}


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
    # "Latest price of a stock" describes a thing. "Polish a lens", for `polish_lens`, may be a deed.
    starts_with_a_noun = "by" in words_of(tool.name)[1:2] or any(map(is_plural, name[:1]))
    may_be_a_deed = among(verb, name[:1]) and not starts_with_a_noun
    return None if not verb or may_be_a_deed or any(map(is_action, name[:1])) else "read"


def is_reading(verb: str) -> bool:
    return verb in _READING_VERBS or guess_effect(verb)[:2] == ("read", "verb")


def without_repeats(steps: Iterable[Step], bench: Bench) -> tuple[Step, ...]:
    """A read that only gave again what it gave before is left out."""
    firsts: dict[object, Step] = {}
    for step in steps:
        firsts.setdefault((str(step), step.result) if effect_of(bench.tools[step.tool]) == "read" else step, step)
    return tuple(firsts.values())
