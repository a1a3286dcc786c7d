"""Matchers and bindings, which tighten, loosen or bind one value. `evaluator/matchers.py` applies them."""

from typing import Annotated, Any, Literal, Self

import regex
from pydantic import AfterValidator, Field, model_validator

from goalpath.schemas.base import NoExtraKeysModel

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


def _validate_pattern(pattern: str) -> str:
    # The regex library unrolls counted repeats as it compiles, where no time limit applies.
    repeats = 1
    for least in regex.findall(r"(?<=\))\{(\d+)", pattern):
        repeats *= max(int(least), 1)
    if repeats * max(map(int, regex.findall(r"\{(\d+)", pattern)), default=1) > 1_000_000:
        raise ValueError(f"the repeat counts of {pattern!r} are too large. Use + or smaller counts")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"invalid regular expression {pattern!r} ({error}). Correct it") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_validate_pattern)]


class FromResult(NoExtraKeysModel):
    """A value that the run being scored got from an earlier goal's call."""

    goal: str
    path: str = ""
    """Keys and list positions joined by dots, such as `tickets.0.id`. Empty for the whole result."""
    pattern: Pattern | None = None
    """Picks the value out of the text at `path`: the first group of the first match."""


class RunDate(NoExtraKeysModel):
    """A date counted from the day of the run: first `months`, then `days`, then on to `weekday`."""

    months: int = Field(default=0, ge=-1200, le=1200)
    days: int = Field(default=0, ge=-36500, le=36500)
    weekday: Weekday | None = None
    within: str | None = Field(default=None, pattern=r"\{date\}")
    """The text around the date in an argument, such as `{date}T09:00:00`. Without it, any text is accepted."""


class Binding(NoExtraKeysModel):
    """A value that differs from run to run. Exactly one key is set."""

    from_result: FromResult | None = None
    run_date: RunDate | None = None

    @model_validator(mode="after")
    def _require_one_key(self) -> Self:
        keys = type(self).model_fields
        if sum(getattr(self, key) is not None for key in keys) != 1:
            raise ValueError(f"needs exactly one of {', '.join(keys)}")
        return self


class Matcher(Binding):
    """How one argument is compared, in place of its `arg_matching` strategy. Exactly one key is set."""

    exact: Literal[True] | None = None
    """The same type, letter case, list order and keys as in `args`."""
    pattern: Pattern | None = None
    """A regular expression that the whole value must match."""
    tolerance: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """How far a number may lie from the one in `args`."""
    one_of: tuple[Any, ...] | None = None

    @property
    def reads_args(self) -> bool:
        """Whether it compares with the value in `args`. For the other matchers, that value is only an example."""
        return bool(self.exact) or self.tolerance is not None
