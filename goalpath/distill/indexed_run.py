"""A run, sorted into the user's turns, the successful calls with their results, and the agent's replies."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, wraps
from itertools import groupby, pairwise
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

from goalpath.distill.refusals import find_refusal
from goalpath.schemas.run import Message, Run
from goalpath.schemas.tool import Tool
from goalpath.text.negation import YesOrNo, find_yes_or_no
from goalpath.text.provenance import Location, ValueIndex
from goalpath.tools.effects import (
    ToolEffect,
    declared_effects,
    effect_of,
    hand_over_target,
    is_calculation,
    runs_code,
    split_name,
)
from goalpath.tools.failures import call_failed
from goalpath.trajectory import Call, Event, Reply, timeline

_THINKING_TOOLS = (["think"], ["final", "answer"])

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class UserTurn(NamedTuple):
    message: int
    text: str


@dataclass
class RequestedFacts:
    """What a reply has to state."""

    values: list[str] = field(default_factory=list)
    """Taken from results, or computed from them."""
    alternatives: dict[str, list[str]] = field(default_factory=dict)
    counts: dict[str, str] = field(default_factory=dict)
    """The values that count something, each with the word that follows it."""
    answer: YesOrNo | None = None
    topic: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class IndexedRun:
    """A run with the indexes that keep distilling it linear. Every `message` is a position in the run's messages."""

    turns: list[UserTurn]
    instructions: str
    """The system messages."""
    calls: dict[Call, ToolEffect]
    """The calls that did not fail, in order, with their effect. Reads that follow a refusal are left out."""
    refusal: Call | None
    """A call that rightly failed. It is in `calls` too, where it counts as neither a write nor a source of data."""
    messages: Sequence[Message]
    events: list[Event]
    replies: list[Reply]
    tools: Mapping[str, Tool]
    day: date | None
    model_facts: Mapping[int, RequestedFacts] | None = None
    """By message, what a model found that a reply has to state. None if no model read the run."""
    free_arguments: Mapping[Call, Collection[str]] = field(default_factory=dict)
    """The arguments that a model found the agent was free to choose."""
    cache: dict[Hashable, Any] = field(default_factory=dict)
    """See `cached_per_run`."""

    @cached_property
    def writes(self) -> list[Call]:
        return [call for call in self.calls if self.is_write(call)]

    def is_write(self, call: Call) -> bool:
        effect = self.calls[call].effect or ("write" if call.tool in self._confirmed_tools else None)
        return effect == "write" and call is not self.refusal

    @cached_property
    def _confirmed_tools(self) -> set[str]:
        """The tools of unknown effect that are taken for writes: each call follows the user's yes, and ends a turn."""
        following = dict(pairwise(self.events))
        confirmed: dict[str, bool] = {}
        for call in (call for call, known in self.calls.items() if known.effect is None and not runs_code(call.tool)):
            turn = bisect_left(self.turns, call.message, key=lambda turn: turn.message) - 1
            follows_yes = turn > 0 and find_yes_or_no(self.turns[turn].text) == "yes"
            is_last = isinstance(following.get(call), Reply)
            confirmed[call.tool] = confirmed.get(call.tool, True) and follows_yes and is_last
        return {tool for tool in confirmed if confirmed[tool]}

    def is_hand_over(self, call: Call) -> bool:
        return not self.is_write(call) and hand_over_target(call) is not None

    def returns_data(self, call: Call) -> bool:
        """Whether a call's result is data from outside the agent, and not a model's own words or arithmetic."""
        is_scratch_work = split_name(call.tool) in _THINKING_TOOLS or (bool(self.writes) and is_calculation(call))
        return not (is_scratch_work or call.is_delegation or call is self.refusal or self.is_hand_over(call))

    def said_before(self, message: int) -> list[str]:
        return self._turn_texts[: bisect_left(self.turns, message, key=lambda turn: turn.message)]

    def replies_between(self, after: int, before: int) -> list[Reply]:
        start = bisect_right(self.replies, after, key=lambda reply: reply.message)
        return self.replies[start : bisect_left(self.replies, before, key=lambda reply: reply.message)]

    @cached_property
    def _turn_texts(self) -> list[str]:
        return [turn.text for turn in self.turns]

    @cached_property
    def turn_index(self) -> ValueIndex[int]:
        """The user's turns, by message."""
        return ValueIndex(self.turns)

    @cached_property
    def result_index(self) -> ValueIndex[Call]:
        """The results that are data, the earliest first."""
        answered = [call for call in self.calls if call.result_message is not None and self.returns_data(call)]
        return ValueIndex(
            (call, call.value if self.is_write(call) else call.data)
            for call in sorted(answered, key=lambda call: call.answered_at)
        )

    @cached_property
    def results(self) -> dict[Call, list[Location[Call]]]:
        """The locations of `result_index`, by call."""
        return {call: list(found) for call, found in groupby(self.result_index.locations, lambda found: found.owner)}

    @cached_property
    def first_equal_call(self) -> dict[Call, Call]:
        """For each call, the first one with the same tool and arguments."""
        firsts: dict[tuple[str, str], Call] = {}
        return {c: firsts.setdefault((c.tool, json.dumps(c.arguments, sort_keys=True)), c) for c in self.calls}


def cached_per_run(
    function: Callable[Concatenate[IndexedRun, Parameters], Result],
) -> Callable[Concatenate[IndexedRun, Parameters], Result]:
    """Like `functools.cache`, but the results are freed with the run, which is the first argument."""

    @wraps(function)
    def cached(run: IndexedRun, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        key = (function, *args, *kwargs.items())
        if key not in run.cache:
            run.cache[key] = function(run, *args, **kwargs)
        return cast(Result, run.cache[key])

    return cached


def index_run(run: Run, tools: Iterable[Tool]) -> IndexedRun:
    by_name = {tool.name: tool for tool in tools}
    declared = declared_effects(by_name.values())
    events = timeline(run.messages)
    calls = [event for event in events if isinstance(event, Call)]
    failed = {call for call in calls if call_failed(call, declared)}
    turns = [
        UserTurn(index, text)
        for index, message in enumerate(run.messages)
        if message["role"] == "user" and not message.get("internal") and (text := message["content"] or "").strip()
    ]
    replies = [event for event in events if isinstance(event, Reply) and event.text.strip()]
    if refusal := find_refusal(calls, failed, declared, turns, replies):
        calls = [call for call in calls if call.message <= refusal.message or hand_over_target(call)]
    return IndexedRun(
        turns=turns,
        instructions="\n".join(message["content"] or "" for message in run.messages if message["role"] == "system"),
        calls={call: effect_of(call, declared) for call in calls if call not in failed or call is refusal},
        refusal=refusal,
        messages=run.messages,
        events=events,
        replies=replies,
        tools=by_name,
        day=run.day,
    )
