"""What every step needs to know about the story at hand, and how a step gives up."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

from goalpath.files.stories import Story
from goalpath.llm.model import Model
from goalpath.llm.prompts import DATA_ONLY, build_prompt
from goalpath.schemas.tool import Tool

STRONGER = "generate needs a model that can follow a story and call tools reliably: try a stronger one."

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class StoryRejected(Exception):
    """A story, or one variant of it, gets no case. The message says why."""


@dataclass(frozen=True)
class StoryContext:
    story: Story
    policy: str
    tools: Sequence[Tool]
    model: Model
    today: date

    def ask(self, instructions: str, data: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
        """Ask the model in a role that knows the tools, the policy and the story."""
        tools = json.dumps({tool.name: tool.description for tool in self.tools}, ensure_ascii=False)
        system = f"{instructions}\n{DATA_ONLY}\n\nThe agent's tools: {tools}\n\nIts policy: {self.policy or 'none'}"
        return self.model.ask(build_prompt(system, {"story": self.story.text} | data), schema, max_tokens=2000)


def map_concurrently(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """`map` in two threads. They are daemons, so an interrupt need not wait for a model's reply."""
    with ThreadPool(2) as pool:
        return pool.map(function, items, chunksize=1)
