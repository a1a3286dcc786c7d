"""What scoring asks of a judge."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from goalpath.schemas.goal import Assertion
from goalpath.schemas.run import Message


class Opinion(NamedTuple):
    holds: bool
    reason: str
    note: str | None = None
    """What the verdict should record about how the opinion was reached."""


class Judge(Protocol):
    """A judge that cannot answer raises `ModelError`, which gives the verdict `error`."""

    def agrees(self, question: str, response: str, reply: str) -> Opinion:
        """Whether `reply`, which answers the user's `question`, says what `response` says."""

    def upholds(self, assertion: Assertion, messages: Sequence[Message]) -> Opinion: ...
