"""The quick way for the commonest log: OpenAI messages that are already spelled as a run holds them."""

from functools import cache
from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, StringConstraints, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

_EXACTLY = ConfigDict(extra="forbid", strict=True)


@with_config(_EXACTLY)
class _Function(TypedDict):
    name: str
    arguments: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


@with_config(_EXACTLY)
class _Call(TypedDict):
    id: str
    type: Literal["function"]
    function: _Function


@with_config(_EXACTLY)
class _Message(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    content: str | None
    tool_calls: NotRequired[list[_Call]]
    tool_call_id: NotRequired[str]
    name: NotRequired[str]


@with_config(ConfigDict(extra="allow", cache_strings="keys"))
class _Run(TypedDict):
    messages: list[_Message]


@cache
def _adapter() -> TypeAdapter[Any]:
    return TypeAdapter(_Run)


def plain_run(text: str | bytes) -> dict[str, Any] | None:
    """The JSON object in `text`, parsed and checked in one pass, if its messages need no conversion."""
    try:
        run: dict[str, Any] = _adapter().validate_json(text)
    except ValidationError:
        return None
    return run
