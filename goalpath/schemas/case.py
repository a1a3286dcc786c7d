"""A case: Orchestrate's dataset file, with goalpath's additions under the key `goalpath`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from goalpath.schemas.base import CASE_FORMAT_VERSION, ExtraKeysModel, NoExtraKeysModel, readable_up_to
from goalpath.schemas.goal import Assertion, CallSpec, Goal, GoalDetail, Keyword, NullIsEmpty
from goalpath.schemas.graph import find_graph_faults
from goalpath.schemas.matcher import Pattern
from goalpath.schemas.tool import Effect


def _default_to_any_arguments(value: object) -> object:
    if isinstance(value, str):
        return {"tool_name": value, "args": {}}
    return {**value, "args": {}} if isinstance(value, dict) and "args" not in value else value


CallShorthand = Annotated[CallSpec, BeforeValidator(_default_to_any_arguments, json_schema_input_type=str | CallSpec)]


class FailurePatterns(NoExtraKeysModel):
    """Regular expressions that are searched in a call's result, ahead of the built-in signs of failure."""

    failed: tuple[Pattern, ...] = ()
    succeeded: tuple[Pattern, ...] = ()
    """Takes precedence over `failed`."""


class Origin(NoExtraKeysModel):
    """How a case was made."""

    kind: Literal["recorded", "imported", "generated", "merged"]
    runs: tuple[str, ...] = ()
    model: str | None = None
    unverified: bool = False
    """Some result behind this case was simulated, not returned by the real tool."""
    redacted: bool = False
    """The case contains placeholders for private values, which a live agent would not know."""
    notes: tuple[str, ...] = ()


class CaseSettings(NoExtraKeysModel):
    """The keys under `goalpath` at the top of a case."""

    format_version: Annotated[int, readable_up_to(CASE_FORMAT_VERSION)] = 1
    """1 for a case that uses only the keys of format 1."""
    effects: dict[str, Effect] = {}
    """By tool name. Takes precedence over the tools file and the verb in the name."""
    allowed: tuple[CallShorthand, ...] = ()
    """Writes that may be made, any number of times, without meeting a goal. `*` in a tool name matches any text."""
    forbidden: tuple[CallShorthand, ...] = ()
    """Calls that fail the run when they succeed."""
    failures: FailurePatterns = FailurePatterns()
    forbidden_keywords: tuple[Keyword, ...] = ()
    """Values that no reply may contain."""
    check_claims: bool = False
    """Fail a reply that invents an id or amount, or that calls a successful write a failure or the reverse."""
    known_claims: tuple[str, ...] = ()
    """Ids, amounts and sentences that `check_claims` accepts without a source in the run."""
    max_repeats: int | None = Field(default=None, ge=1)
    """More equal calls than this, with equal results and only reads between them, are a loop."""
    polling: tuple[str, ...] = ()
    """The tools to which `max_repeats` does not apply."""
    asked: dict[str, str] = {}
    """By user prompt, the end of what the agent had said before it. The scripted user matches questions with these."""
    spare_prompts: tuple[str, ...] = ()
    """Without a user model, what the user says after `user_prompts`, but only while the agent is still asking."""
    secrets: dict[str, str] = {}
    """For each placeholder that the user sends, the environment variable that has the real value."""
    origin: Origin | None = None


class Case(ExtraKeysModel):
    """A story, goals, and edges between goals."""

    name: str = Field(default="case", exclude=True, validation_alias="__name__")
    """Not stored: a case is named by its file stem."""
    agent: str | None = None
    goals: dict[str, Annotated[tuple[str, ...], NullIsEmpty]]
    """Each goal's name, with the goals that must come after it."""
    goal_details: tuple[GoalDetail, ...] = Field(min_length=1)
    story: str = Field(min_length=1)
    starting_sentence: str | None = None
    user_prompts: tuple[str, ...] | None = None
    """The user's turns after the first, for playing the case without a model."""
    dataset_name: str | None = None
    tags: Annotated[tuple[str, ...], NullIsEmpty] = ()
    max_user_turns: int | None = Field(default=None, ge=1)
    runtime_context: dict[str, Any] | None = None
    file_upload: dict[str, Any] | None = None
    goalpath: CaseSettings = CaseSettings()

    @model_validator(mode="after")
    def _validate_graph(self) -> Self:
        if faults := find_graph_faults(self.goals, self.named_goals):
            raise ValueError("\n".join(faults))
        return self

    @property
    def named_goals(self) -> list[Goal]:
        return [goal for goal in self.goal_details if not isinstance(goal, Assertion)]

    @property
    def assertions(self) -> list[Assertion]:
        return [goal for goal in self.goal_details if isinstance(goal, Assertion)]

    @property
    def edges(self) -> list[tuple[str, str]]:
        return [(first, later) for first, laters in self.goals.items() for later in laters]

    @property
    def unverified(self) -> bool:
        return bool(self.goalpath.origin and self.goalpath.origin.unverified)

    def named(self, name: str) -> Self:
        """A copy with another name."""
        return self.model_copy(update={"name": name})
