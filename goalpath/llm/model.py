"""What the rest of goalpath needs from a language model."""

from collections.abc import Sequence
from typing import Any, Protocol

from goalpath.schemas.run import Message
from goalpath.schemas.tool import Tool

EXAMPLE_MODEL = "openai/gpt-6-luna"
"""The model that help texts and error messages give as an example. A test keeps the docs in step with it."""


class ModelError(Exception):
    """The model could not be reached, or gave no usable reply. The message says which, and what to try."""


class UnusableReplyError(ModelError):
    """The model was reached, but failed at this one request. Other requests may still succeed."""


class BudgetError(ModelError):
    """The request was not sent, since the budget is spent or the model's price is unknown."""


class Model(Protocol):
    """A language model. Pass an object with these members wherever a model's name is taken.

    Calls block, may come from several threads at once, and raise `ModelError`.
    """

    @property
    def name(self) -> str: ...

    def ask(self, messages: Sequence[Message], schema: dict[str, Any], *, max_tokens: int = 512) -> dict[str, Any]:
        """A reply that fits `schema`, the JSON Schema of an object."""

    def chat(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Message:
        """A free reply, which may call `tools`."""
