"""Rules that every run of a dataset must keep: the content of `rules.yaml`. `evaluator/rules.py` applies them."""

import re
import unicodedata
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, FiniteFloat, ValidationInfo, field_validator, model_validator

from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, NoExtraKeysModel
from goalpath.schemas.errors import did_you_mean
from goalpath.schemas.goal import Keyword
from goalpath.schemas.matcher import Pattern

WRITES = "writes"
"""In place of a tool's name: any call that changes the world."""
FROM_FILE = "file"
"""The validation context of rules that a person wrote."""
_MISSPELLED_WRITES = re.compile(r"((any|all)[ _-]?writes?|writes)\W*", re.IGNORECASE)


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


_Name = Annotated[str, Field(min_length=1)]
ToolNames = Annotated[tuple[_Name, ...], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
Keywords = Annotated[
    tuple[Keyword, ...], BeforeValidator(_as_list, json_schema_input_type=str | float | list[str | float])
]


class _Part(NoExtraKeysModel):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_blank(cls, value: object, info: ValidationInfo) -> object:
        """A key whose value was forgotten, or is indented wrongly, would turn its condition off."""
        if value is None and info.field_name != "rules" and info.context == FROM_FILE:
            raise ValueError("has no value. Give it one, or remove it")
        return value

    @classmethod
    def list_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


class EarlierCall(_Part):
    """A call that succeeded, and was answered before the call in question was made."""

    call: ToolNames = Field(min_length=1)
    """Any one of these tools."""
    result: dict[str, Any] | str | float | bool | None = None
    """The whole result, or by dotted path the values that it must have."""
    result_pattern: Pattern | None = None
    """A regular expression that is searched in the result's text."""


class EarlierValue(EarlierCall):
    """A value in the result of an earlier call."""

    path: str = ""
    """Keys joined by dots. Any item of a list counts. Without it, the value may be anywhere in the result."""


class ArgumentLimit(_Part):
    """What an argument, or each item of a list, must be. An argument that is left out keeps every limit."""

    min: FiniteFloat | None = None
    max: FiniteFloat | None = None
    one_of: tuple[Any, ...] | None = None
    pattern: Pattern | None = None
    """A regular expression that the whole value must match."""
    source: EarlierValue | None = Field(default=None, alias="from")

    @model_validator(mode="after")
    def _require_a_limit(self) -> Self:
        if all(value is None for _, value in self):
            raise ValueError(f"limits nothing. Add one of {', '.join(self.list_keys())}")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max. Correct one of them")
        return self


def _as_earlier_call(value: object) -> object:
    return {"call": value} if isinstance(value, str | list | tuple) else value


class Rule(_Part):
    """Conditions on a run. With `calls`, they are about those calls, and runs without one keep the rule."""

    calls: ToolNames | None = Field(default=None, min_length=1)
    """Tool names, in which `*` matches any text, or `writes`."""
    exempt: ToolNames = Field(default=(), alias="except")
    """Tools that `calls` leaves out."""
    forbid: bool = False
    after: Annotated[
        EarlierCall | None, BeforeValidator(_as_earlier_call, json_schema_input_type=str | list[str] | EarlierCall)
    ] = None
    confirm: bool = False
    """The agent must have asked, and the user agreed."""
    arguments: dict[_Name, ArgumentLimit] = {}
    """By name or dotted path."""
    say: Keywords = ()
    """Each must be in some reply: with `calls`, in one after the last of them."""
    never_say: Keywords = ()
    never_match: Pattern | None = None
    """A regular expression that no reply may contain."""
    max_calls: int | None = Field(default=None, ge=0)
    """Failed calls count too."""
    max_turns: int | None = Field(default=None, ge=1)
    """Of the user."""
    judge: _Name | None = None
    """A statement that a judge model checks."""

    @property
    def checks_each_call(self) -> bool:
        return bool(self.forbid or self.after or self.confirm or self.arguments)

    @model_validator(mode="after")
    def _require_a_condition(self) -> Self:
        if self.calls is None and (self.checks_each_call or self.exempt):
            raise ValueError("does not say which calls it is about. Add `calls: TOOL` or `calls: writes`")
        for name in self.calls or ():
            if name != WRITES and _MISSPELLED_WRITES.fullmatch(unicodedata.normalize("NFKC", name)):
                raise ValueError(f"{name!r} would be taken for a tool's name. Write `calls: {WRITES}`")
        if not self.model_dump(exclude_defaults=True, exclude={"calls", "exempt"}):
            raise ValueError(f"demands nothing. Add one of {', '.join(self.list_keys()[2:])}")
        return self


class Rules(_Part):
    """The rules of a dataset."""

    format_version: FormatVersion = FORMAT_VERSION
    rules: Annotated[dict[_Name, Rule], BeforeValidator(lambda value: {} if value is None else value)]
    """By name."""


NO_RULES = Rules.model_construct(rules={})


def suggest_key(key: str) -> str:
    """A sentence that offers the key of the language that is nearest to an unknown one."""
    return did_you_mean(key, [key for part in (Rules, Rule, EarlierValue, ArgumentLimit) for key in part.list_keys()])
