"""A run: one conversation as OpenAI chat messages.

Messages stay plain dictionaries, since that is what agents take and return.
"""

from datetime import date, datetime
from typing import Annotated, Any, Literal, NotRequired

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
    with_config,
)
from typing_extensions import TypedDict

from goalpath.schemas.base import FORMAT_VERSION, ExtraKeysModel, FormatVersion
from goalpath.schemas.usage import ModelUsage

_KEEP_UNKNOWN_KEYS = ConfigDict(extra="allow")


class Function(TypedDict):
    name: str
    arguments: str
    """JSON text, kept as the model wrote it even if it does not parse."""


@with_config(_KEEP_UNKNOWN_KEYS)
class ToolCall(TypedDict):
    id: str
    type: str
    function: Function
    arguments_unknown: NotRequired[bool]
    """The log left the arguments out."""


@with_config(_KEEP_UNKNOWN_KEYS)
class Message(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    content: str | None
    tool_calls: NotRequired[list[ToolCall]]
    tool_call_id: NotRequired[str]
    name: NotRequired[str]
    """On a result, the tool's name."""
    is_error: NotRequired[bool]
    """On a result: the protocol said that the call failed."""
    agent: NotRequired[str]
    """The sub-agent whose conversation this message belongs to."""
    internal: NotRequired[bool]
    """The text passed between agents: the user neither wrote nor saw it."""
    interaction: NotRequired[dict[str, Any]]
    """A widget shown to the user."""
    response_time: NotRequired[float]
    """Seconds that the user waited for this message."""


class ValidMessages(list[Message]):
    """Messages that are known to be valid, and that a `Run` takes as they are. Validating costs more than parsing."""


def _validate_messages(messages: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    return list(messages) if isinstance(messages, ValidMessages) else validate(messages)


def _format_date(value: object) -> object:
    return value.isoformat() if isinstance(value, date) else value


def _validate_date(text: str) -> str:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"invalid date {text!r}. Write it as 2025-01-05 or 2025-01-05T09:30:00+01:00") from None
    return text


def _is_own_usage(usage: Any) -> bool:
    fields = ModelUsage.model_fields.keys()
    return isinstance(usage, list | tuple) and all(
        isinstance(item, ModelUsage) or (isinstance(item, dict) and item.keys() <= fields) for item in usage
    )


class Run(ExtraKeysModel):
    """One conversation: messages, calls and results."""

    format_version: FormatVersion = FORMAT_VERSION
    id: str = "run"
    case: str | None = None
    started_at: Annotated[str, BeforeValidator(_format_date), AfterValidator(_validate_date)] | None = None
    """An ISO 8601 date or time, in the user's time zone. Words such as "tomorrow" count from its day."""
    trial: int | None = None
    """The run's number among those of its case, from 1."""
    error: str | None = None
    """Why the conversation ended early, if that was not the agent's fault. Such a run's verdict is `error`."""
    usage: tuple[ModelUsage, ...] | None = None
    """The agent's tokens and time, for each of its models."""
    messages: Annotated[list[Message], WrapValidator(_validate_messages)]

    @model_validator(mode="before")
    @classmethod
    def _keep_foreign_usage(cls, data: Any) -> Any:
        """A log may have a `usage` of its own. It is kept as `logged_usage`."""
        if isinstance(data, dict) and (usage := data.get("usage")) is not None and not _is_own_usage(usage):
            return data | {"usage": None, "logged_usage": usage}
        return data

    @property
    def day(self) -> date | None:
        return datetime.fromisoformat(self.started_at).date() if self.started_at else None


def dump_run(run: Run) -> dict[str, Any]:
    data = run.model_dump(mode="json")
    return {key: value for key, value in data.items() if value is not None or key not in Run.model_fields}
