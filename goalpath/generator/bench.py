"""The tools at work on one story."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from goalpath.generator.misses import is_a_miss, is_not_done
from goalpath.generator.plan import Step, call_text
from goalpath.generator.vocabulary import among, content_words, name_words
from goalpath.schemas.tool import Tool
from goalpath.text.values import format_value, parse
from goalpath.tools.effects import known_effect
from goalpath.tools.failures import result_failed
from goalpath.tools.toolbox import Toolbox
from goalpath.tools.validation import argument_faults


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
        if known_effect(tool) == "read":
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
            return Step(tool.name, arguments, json.dumps(self._simulated_result(tool, arguments)), simulated=True)
        text, is_error = self._toolbox.call(tool.name, arguments)
        says_no = is_a_miss if known_effect(tool) == "read" else is_not_done
        if result_failed({"role": "tool", "content": text, "is_error": is_error}) or says_no(parse(text), arguments):
            return f"failed: {format_value(parse(text), 200)}"
        return Step(tool.name, arguments, text)

    def _simulated_result(self, tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
        """A result with a made-up value for each id that the tool seems to supply, and for each declared field."""
        about = [*name_words(tool.name), *content_words(tool.description)]
        ids = {
            key: schema
            for other in self.tools.values()
            for key, schema in other.properties.items()
            if key not in arguments and len(words := name_words(key)) > 1 and words[-1] == "id"
            if among(words[-2], about)
        }
        number = 900_000 + 100 * self.calls
        fields: dict[str, Any] = dict.fromkeys((tool.returns or {}).get("properties", ()), "simulated")
        return (
            {"simulated": True}
            | fields
            | {key: n if "integer" in str(ids[key]) else str(n) for n, key in enumerate(ids, number)}
        )


def without_repeats(steps: Iterable[Step], bench: Bench) -> tuple[Step, ...]:
    """A read that only gave again what it gave before is left out."""
    firsts: dict[object, Step] = {}
    for step in steps:
        firsts.setdefault((str(step), step.result) if known_effect(bench.tools[step.tool]) == "read" else step, step)
    return tuple(firsts.values())
