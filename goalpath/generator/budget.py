"""The model as the generator uses it: within a budget, and with failures sorted by what they should end."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from goalpath.generator.story_context import StoryRejected
from goalpath.llm.model import BudgetError, Model, ModelError, UnusableReplyError
from goalpath.schemas.run import Message
from goalpath.schemas.tool import Tool

MAX_REQUESTS_PER_VARIANT = 200
"""A long story takes about a third of this."""


class StoryBudgetSpent(Exception):
    """No more requests may be made for this story."""


class JobError(Exception):
    """Carries an error that ends the whole job past the simulator and `distill`, which would swallow it."""

    def __init__(self, error: ModelError) -> None:
        self.error = error


@dataclass
class BudgetedModel:
    """One story's access to the model."""

    model: Model
    max_requests: int
    requests: int = 0

    @property
    def name(self) -> str:
        return self.model.name

    def ask(self, messages: Sequence[Message], schema: dict[str, Any], *, max_tokens: int = 512) -> dict[str, Any]:
        with self._spend():
            return self.model.ask(messages, schema, max_tokens=max_tokens)

    def chat(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Message:
        with self._spend():
            return self.model.chat(messages, tools)

    @contextmanager
    def _spend(self) -> Iterator[None]:
        self.requests += 1
        if self.requests > self.max_requests:
            raise StoryBudgetSpent(
                f"It took over {self.max_requests} requests. Split the story, or try a stronger model."
            )
        try:
            yield
        except BudgetError as error:
            raise StoryBudgetSpent(str(error)) from None
        except UnusableReplyError as error:
            raise StoryRejected(str(error)) from None
        except ModelError as error:
            raise JobError(error) from None
