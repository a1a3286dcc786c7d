"""What the rest of goalpath needs from a language model."""

from collections.abc import Sequence
from typing import Any, Protocol

from goalpath.schemas.run import Message
from goalpath.schemas.tool import Tool


class ModelError(Exception):
    """The model could not be reached, or gave no usable reply. The message says which, and what to try."""


class Model(Protocol):
    """Calls block, may come from several threads at once, and raise `ModelError`."""

    @property
    def name(self) -> str: ...

    def ask(self, messages: Sequence[Message], schema: dict[str, Any], *, max_tokens: int = 512) -> dict[str, Any]:
        """A reply that fits `schema`, the JSON Schema of an object."""

    def chat(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Message:
        """A free reply, which may call `tools`."""
