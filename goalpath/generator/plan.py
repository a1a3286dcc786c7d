"""What a planner hands over."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from goalpath.text.values import parse

STRONGER = "generate needs a model that can call tools reliably: try a stronger one."


class Refusal(Exception):
    """A story, or one variant of it, gets no case. The message says why."""


@dataclass(frozen=True, eq=False)
class Step:
    """A call with its result."""

    tool: str
    arguments: dict[str, Any]
    result: str
    simulated: bool = False

    @cached_property
    def value(self) -> Any:
        return parse(self.result)

    def __str__(self) -> str:
        return call_text(self.tool, self.arguments)


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    answer: str
    keywords: tuple[str, ...]
    """What any right answer must state."""


def call_text(tool: str, arguments: dict[str, Any]) -> str:
    """The same text for the same call."""
    listed = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in sorted(arguments.items()))
    return f"{tool}({', '.join(listed)})"
