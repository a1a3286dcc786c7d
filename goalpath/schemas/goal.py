"""The kinds of goal: Orchestrate's fields, with goalpath's own under the key `goalpath`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, PlainValidator, Tag

from goalpath.schemas.base import ExtraKeysModel, NoExtraKeysModel
from goalpath.schemas.matcher import Binding, Matcher

Strategy = Literal["strict", "optional", "fuzzy", "ignore"]
Name = Annotated[str, Field(min_length=1)]


def _validate_keyword(value: object) -> str | int | float:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("a keyword must be a text or a number")
    return value


Keyword = Annotated[str | int | float, PlainValidator(_validate_keyword, json_schema_input_type=str | float)]
NullIsEmpty = BeforeValidator(lambda value: () if value is None else value)


class GoalSettings(NoExtraKeysModel):
    """The keys under `goalpath` in any goal."""

    optional: bool = False
    """The goal need not be met. If it is, its edges apply."""
    note: str | None = None
    """Why the goal is as it is, for whoever reads the case."""


class CallSettings(GoalSettings):
    """The keys under `goalpath` in a tool_call goal."""

    matchers: dict[str, Matcher] = {}
    """By argument name or dotted path."""
    extra_args: Literal["allow", "forbid"] = "allow"
    """`forbid` refuses top-level arguments that the goal does not name, unless they are null or the default."""
    defaults: dict[str, Any] = {}
    """The tool's default arguments, for scoring without a tools file."""
    result_contains: tuple[Keyword, ...] = ()
    """Values that must appear in the call's result."""
    expect_failure: bool = False
    """Only a call that fails meets this goal, or a read that finds nothing."""
    harmless_extras: bool = False
    """With `extra_args: forbid`, still accept added prose, empty values, and fields restated as a result gave them."""
    ordered: tuple[str, ...] = ()
    """The dotted paths of the lists whose order counts."""
    paired: tuple[tuple[str, ...], ...] = ()
    """Groups of list arguments that may only be reordered together."""
    provides: tuple[Keyword, ...] | None = None
    """What this read is for. It need not be made, but a run that uses one of these values must have obtained it."""
    any_tool: bool = False
    """Any read meets this goal that is given the same values, or that returns `result_contains` or `check`."""
    check: dict[str, Any] | None = None
    """This read permits what follows. By dotted path, the values that its result must have; "" is the whole result."""
    confirm: bool = False
    """The agent must ask the user before this write."""


class TextSettings(GoalSettings):
    """The keys under `goalpath` in a text goal."""

    bound_keywords: tuple[Binding, ...] = ()
    """Keywords whose values differ from run to run."""
    optional_keywords: tuple[Keyword, ...] = ()
    """Those of `keywords` that a reply may leave out."""
    alternatives: dict[str, tuple[Keyword, ...]] = {}
    """By keyword, what a reply may say in its place."""
    counts: dict[str, str] = {}
    """By keyword, the word that it counts. A reply with only other numbers before that word is wrong."""
    answer: Literal["yes", "no"] | None = None
    """The answer to a yes-or-no question."""
    topic: tuple[str, ...] = ()
    """A reply without a yes or no gives `answer` in a clause that has most of these words, negated or not."""
    declines: bool = False
    """The reply must say that it cannot be done, or that there is no such thing."""


class CallSpec(ExtraKeysModel):
    """A tool name and arguments, which a call may match."""

    tool_name: Name
    args: dict[str, Any] | None = None
    """Only these keys are looked at. Null demands a call without arguments."""
    arg_matching: dict[str, Strategy] | None = None
    goalpath: CallSettings = CallSettings()


class ToolGoal(CallSpec):
    """A tool call that the agent must make."""

    type: Literal["tool_call", "conversational_search"]
    name: Name

    @property
    def bindings(self) -> list[Binding]:
        return [matcher for matcher in self.goalpath.matchers.values() if matcher.from_result or matcher.run_date]


class TextGoal(ExtraKeysModel):
    """Something that the agent must say."""

    type: Literal["text", "conversational_search"]
    """The second is an answer from a knowledge base, which has to follow a call."""
    name: Name
    response: str | None = None
    """What the reply should say. Only a judge model checks it."""
    summary: str | None = None
    """Orchestrate's other name for `response`, used where that is empty."""
    keywords: Annotated[tuple[Keyword, ...], NullIsEmpty] = ()
    """Values that must all appear in one reply."""
    goalpath: TextSettings = TextSettings()

    @property
    def required_keywords(self) -> list[str | int | float]:
        return [keyword for keyword in self.keywords if keyword not in self.goalpath.optional_keywords]

    @property
    def reference_answer(self) -> str | None:
        """What a judge compares the reply with."""
        return self.response or self.summary

    @property
    def bindings(self) -> list[Binding]:
        return list(self.goalpath.bound_keywords)


class Identifier(ExtraKeysModel):
    """A key and value by which a widget is recognised."""

    key: str
    value: Any


class InteractionGoal(ExtraKeysModel):
    """A widget that the agent must show."""

    type: Literal["interaction"]
    name: Name
    identifier: Identifier
    goalpath: GoalSettings = GoalSettings()

    @property
    def bindings(self) -> list[Binding]:
        return []


class Assertion(NoExtraKeysModel):
    """A statement about the run for a judge model. It has no name and is not part of the graph."""

    type: Literal["assert_llm"]
    kind: Literal["observed", "policy"] = "observed"
    check: Name
    scope: Literal["conversation", "response"] = "conversation"


def _goal_tag(goal: object) -> str:
    kind = goal.get("type") if isinstance(goal, dict) else getattr(goal, "type", None)
    if kind != "conversational_search":
        return f"<{kind}>"
    names_a_tool = goal.get("tool_name") if isinstance(goal, dict) else isinstance(goal, ToolGoal)
    return "<tool_call>" if names_a_tool else "<text>"


Goal = ToolGoal | TextGoal | InteractionGoal
GoalDetail = Annotated[
    Annotated[ToolGoal, Tag("<tool_call>")]
    | Annotated[TextGoal, Tag("<text>")]
    | Annotated[InteractionGoal, Tag("<interaction>")]
    | Annotated[Assertion, Tag("<assert_llm>")],
    Discriminator(
        _goal_tag,
        custom_error_type="goal_type",
        custom_error_message='must be an object whose "type" is tool_call, text, interaction or assert_llm',
    ),
]
