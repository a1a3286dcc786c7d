"""The flow of a run or a case: how it ended, and through which tools.

A flow has only what a case demands too, so that a case has the flow of the run that it was made from. The order and
number of writes, the reads on the way and the calls that were retried are no part of it.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Literal

from goalpath.distill.indexed_run import IndexedRun
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.case import Case
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.run import Function
from goalpath.schemas.tool import Tool
from goalpath.tools.effects import declared_effects, effect_of, guess_effect, hand_over_target
from goalpath.trajectory import Call

_THINKING = ("think", "answer")
"""The verbs of tools that only take the model's own words."""


class Flow(NoExtraKeysModel):
    """How a run ended, and through which tools."""

    outcome: Literal["write", "hand_over", "failure", "answer"]
    """The first of these that applies."""
    tools: tuple[str, ...]
    """All that wrote, in alphabetical order. Else the one that handed over, failed, or was read last."""

    def describe(self) -> str:
        names = " + ".join(self.tools)
        match self.outcome:
            case "failure":
                return f"{names} fails"
            case "answer":
                return f"answer from {names}" if names else "answer without a look-up"
        return names


def find_run_flow(run: IndexedRun) -> Flow:
    calls = [call for call in run.calls if call is not run.refusal and not call.is_delegation]
    return _classify(calls, [call for call in calls if run.calls[call].effect != "read"], run.refusal)


def find_case_flow(case: Case, tools: Iterable[Tool]) -> Flow:
    """The flow of a run that makes the case's calls in the order of its file, without the optional ones."""
    declared = declared_effects(tools, case.goalpath.effects)
    goals = list_required_calls(case)
    calls = [_make_call(goal) for goal in goals if not goal.goalpath.expect_failure]
    failure = next((_make_call(goal) for goal in reversed(goals) if goal.goalpath.expect_failure), None)
    return _classify(calls, [call for call in calls if effect_of(call, declared).effect != "read"], failure)


def list_required_calls(case: Case) -> list[ToolGoal]:
    return [goal for goal in case.named_goals if isinstance(goal, ToolGoal) and not goal.goalpath.optional]


def _classify(calls: Sequence[Call], writes: Sequence[Call], failure: Call | None) -> Flow:
    """A call whose effect is not known is among `writes`, since a case demands it as it does a write."""
    if writes:
        return Flow(outcome="write", tools=tuple(sorted({call.tool for call in writes})))
    if calls and hand_over_target(calls[-1]) and "back" not in calls[-1].tool.lower().split("_"):
        return Flow(outcome="hand_over", tools=(calls[-1].tool,))
    if failure:
        return Flow(outcome="failure", tools=(failure.tool,))
    reads = [call.tool for call in calls if not (hand_over_target(call) or guess_effect(call.tool).verb in _THINKING)]
    return Flow(outcome="answer", tools=tuple(reads[-1:]))


def _make_call(goal: ToolGoal) -> Call:
    function: Function = {"name": goal.tool_name, "arguments": json.dumps(goal.args or {})}
    return Call(goal.tool_name, 0, 0, {"id": "", "type": "function", "function": function})
