"""The tools as one story's plays see them: run for real where that is possible and allowed, and else simulated."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from goalpath.generator.story_context import STRONGER, StoryContext, StoryRejected
from goalpath.llm.model import Model
from goalpath.llm.prompts import DATA_ONLY, TEXT_SCHEMA, build_prompt, enum_schema, object_schema
from goalpath.schemas.tool import Tool
from goalpath.text.provenance import find_unsupported, is_supported
from goalpath.text.tokens import tokenize
from goalpath.text.values import JsonPath, format_arguments, format_path, leaves, parse, to_text
from goalpath.tools.argument_kinds import is_generated_id, is_prose, may_match_by_chance, schema_at, split_last_key
from goalpath.tools.effects import guess_effect
from goalpath.tools.runner import Runner, ToolResult, failure
from goalpath.tools.toolbox import Toolbox
from goalpath.tools.validation import argument_faults

MAX_REJECTIONS = 4
"""Calls in one play that are sent back without being run."""
MAX_EQUAL_CALLS = 5

_EFFECTS = f"""Say for each tool whether a call to it only reads, or changes something. Say "depends" if its \
arguments decide, or if you cannot tell. {DATA_ONLY}"""
_SIMULATE = """A tool cannot be run, so write the result that it would return for this call: short, in the tool's \
format or else as JSON, and consistent with the story and the earlier calls. It succeeds unless the story says not."""


def infer_effects(tools: list[Tool], model: Model) -> list[Tool]:
    """The tools, with the model's reading of those whose effect is neither declared nor plain from the name.

    That decides what a case demands. It never lets a call through to a server.
    """
    unknown = {tool.name: tool for tool in tools if not (tool.effect or guess_effect(tool.name).effect)}
    if not unknown:
        return tools
    data = {name: tool.model_dump(include={"description", "parameters"}) for name, tool in unknown.items()}
    schema = object_schema(**dict.fromkeys(unknown, enum_schema("depends", "read", "write")))
    said = model.ask(build_prompt(_EFFECTS, data), schema, max_tokens=500 + 30 * len(unknown))
    settled = {name: effect for name, effect in said.items() if effect != "depends"}
    return [tool.model_copy(update={"effect": settled.get(tool.name, tool.effect)}) for tool in tools]


@dataclass
class ToolEnvironment:
    """What the plays of one story share, where tools cannot be run afresh for each.

    A server cannot be reset, so only one play of a story may write to it. The others get the recorded result of each
    call that was made before at the same point, and a simulated one for any other write.
    """

    allow_writes: bool
    recorded: dict[tuple[str, ...], ToolResult] = field(default_factory=dict)
    """By the writes that came before, and the call."""
    simulated: set[tuple[str, ...]] = field(default_factory=set)
    writer: object = None
    """The play that wrote to the server."""


class PlayToolbox(Toolbox):
    """The tools for one play. A call that breaks its schema or invents an id is sent back before it can do harm."""

    def __init__(self, runner: Runner, environment: ToolEnvironment, context: StoryContext, brief: str) -> None:
        super().__init__(runner, allow_writes=environment.allow_writes)
        self.rejected: list[str] = []
        """The results of the calls that were sent back."""
        self.simulated: list[tuple[str, str]] = []
        """The tool and the result of each call that was not run."""
        self._is_server = runner.is_server
        self._environment = environment
        self._context = context
        self._known = [brief, context.policy]
        self._history: list[dict[str, Any]] = []
        self._writes: list[str] = []
        self._sent: set[tuple[str, ...]] = set()
        self._counts: Counter[tuple[str, ...]] = Counter()

    def can_run(self, name: str) -> bool:
        return True

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        tool = next((tool for tool in self._context.tools if tool.name == name), None)
        if tool is None:
            return self._reject(name, "there is no such tool")
        if faults := argument_faults(tool, arguments) or list(self._find_invented_ids(tool, arguments)):
            return self._reject(name, "; ".join(faults))
        is_read = (tool.effect or guess_effect(name).effect) == "read"
        # Two plays word a note differently, and still make the same write.
        values = [(path, value) for path, value in leaves(arguments) if is_read or not is_prose(path, value)]
        key = (*self._writes, json.dumps([name, sorted(values, key=str)]))
        self._counts[key[-1:]] += 1
        if self._counts[key[-1:]] > MAX_EQUAL_CALLS and (not is_read or self._history[-1]["tool"] == name):
            raise StoryRejected(f"The model keeps calling {name}({format_arguments(arguments)}). {STRONGER}")
        result = self._find_result(tool, arguments, key)
        if key in self._environment.simulated:
            self.simulated.append((name, result.text))
        if not is_read and not result.is_error:
            self._writes.append(key[-1])
        self._known.append(result.text)
        self._history.append({"tool": name, "arguments": arguments, "result": result.text})
        return result

    def _find_result(self, tool: Tool, arguments: dict[str, Any], key: tuple[str, ...]) -> ToolResult:
        environment, is_runnable = self._environment, super().can_run(tool.name)
        if is_runnable and not self._is_server:
            return super().call(tool.name, arguments)
        if key in environment.simulated or (key in environment.recorded and key not in self._sent):
            return environment.recorded[key]
        is_declared_read = any(own.name == tool.name and own.effect == "read" for own in self.tools)
        if is_runnable and (is_declared_read or environment.writer in (None, self)):
            environment.writer = environment.writer if is_declared_read else self
            self._sent.add(key)
            environment.recorded[key] = super().call(tool.name, arguments)
        else:
            data = {"earlier_calls": self._history, "tool": tool.model_dump(exclude_none=True), "arguments": arguments}
            environment.recorded[key] = ToolResult(
                self._context.ask(_SIMULATE, data, object_schema(result=TEXT_SCHEMA))["result"]
            )
            environment.simulated.add(key)
        return environment.recorded[key]

    def _find_invented_ids(self, tool: Tool, arguments: dict[str, Any]) -> Iterator[str]:
        """Other values, such as `NY` for New York, may be inferred, and are left to the review."""
        for path, value in leaves(arguments):
            schema = schema_at(tool, path)
            offered = [schema.get(key) for key in ("enum", "const", "default")]
            # A description may explain a small code, but a long id in it is only an example.
            offered += [schema.get("description"), tool.description] if may_match_by_chance(value) else []
            if _is_id(path, value) and not is_supported(value, [offered, *map(parse, self._known)]):
                is_regrouped = any(map(str.isdigit, to_text(value))) and not find_unsupported(
                    to_text(value), self._known
                )
                if not is_regrouped:
                    yield f"{format_path(path)} is {value!r}, which neither the user nor a result gave"

    def _reject(self, name: str, fault: str) -> ToolResult:
        if len(self.rejected) == MAX_REJECTIONS:
            raise StoryRejected(
                f"The model's calls were still wrong after {MAX_REJECTIONS} tries. {name}: {fault}. {STRONGER}"
            )
        result = failure(f"{name} was not run: {fault}. Correct the call, look the value up, or ask the user.")
        self.rejected.append(result.text)
        return result


def _is_id(path: JsonPath, value: Any) -> bool:
    if type(value) not in (str, int) or value == "" or is_generated_id(path, ""):
        return False
    text = to_text(value)
    has_the_form = len(text) > 4 and [token.kind for token in tokenize(text)] == ["id"]
    return has_the_form or split_last_key(path)[-1:] in (["id"], ["ids"], ["uuid"])
