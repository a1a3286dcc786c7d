"""Which events of a run could meet which goals, leaving order aside."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from goalpath.evaluator.arguments import arguments_match
from goalpath.evaluator.bindings import ANYTHING, NOTHING, Scope, described
from goalpath.evaluator.call_index import CallIndex
from goalpath.evaluator.doubts import Doubts
from goalpath.evaluator.expected import ExpectedArguments, expected_arguments
from goalpath.evaluator.matching import members
from goalpath.evaluator.plan import Plan
from goalpath.evaluator.search import Assignment, Puzzle
from goalpath.schemas.goal import CallPattern, InteractionGoal, TextGoal, ToolGoal
from goalpath.schemas.run import Run
from goalpath.text.keywords import holds, mentions
from goalpath.text.values import leaves, same, shown, spelled
from goalpath.tools.effects import Known, effect_of
from goalpath.tools.failures import failed
from goalpath.trajectory import Call, Reply, timeline

_COLLABORATOR = "chat_with_collaborator_"


class Candidates:
    """One run held against one case. Events are known by their position in `events`, and sets of them are bits."""

    def __init__(self, plan: Plan, run: Run, doubts: Doubts) -> None:
        self.plan = plan
        self.doubts = doubts
        self.unbound = Scope(run.day, doubts, {})
        self.events = timeline(run.messages)
        self.calls: dict[int, Call] = {}
        self.replies: dict[int, Reply] = {}
        self.by_tool: dict[str, list[tuple[int, Call]]] = {}
        self.failed = 0
        self.well_formed = 0
        """Calls that have the arguments of some goal."""
        self.effects: dict[int, Known] = {}
        """For each call that did not fail."""
        failure_rules, declared = plan.case.goalpath.failures, plan.effects
        for event, item in enumerate(self.events):
            if isinstance(item, Reply):
                self.replies[event] = item
                continue
            self.calls[event] = item
            self.by_tool.setdefault(item.tool, []).append((event, item))
            if failed(item.result, is_error=item.is_error, rules=failure_rules):
                self.failed |= 1 << event
            else:
                self.effects[event] = effect_of(item, declared)
        self._indexes: dict[str, CallIndex] = {}
        self._agreed: dict[tuple[object, ...], bool] = {}
        self.options: list[int] = []
        for goal, first in enumerate(plan.first_alike):
            self.options.append(self._options(goal) if first == goal else self.options[first])

    def puzzle(self) -> Puzzle:
        plan = self.plan
        allowed = plan.case.goalpath.allowed
        writes = [event for event, known in self.effects.items() if known.effect == "write"]
        must_use = sum(1 << event for event in writes if not (allowed and self.is_allowed(self.calls[event])))
        times = [event.message for event in self.events]
        return Puzzle(self.options, times, plan.edges, plan.optional, plan.texts, must_use, plan.sources, self._agrees)

    def calls_to(self, tool: str) -> list[tuple[int, Call]]:
        """A goal may name a collaborator, which Orchestrate calls under a longer name."""
        return self.by_tool.get(tool) or self.by_tool.get(_COLLABORATOR + tool, [])

    def scope(self, goal: int, assignment: Mapping[int, int]) -> Scope:
        if goal not in self.plan.sources:
            return self.unbound
        met = (source for source in self.plan.sources[goal] if source in assignment)
        sources = {self.plan.goals[source].name: self.calls[assignment[source]] for source in met}
        return Scope(self.unbound.day, self.doubts, sources)

    def is_allowed(self, call: Call) -> bool:
        return any(self._describes(pattern, call, in_doubt=True) for pattern in self.plan.case.goalpath.allowed)

    def forbidden(self) -> list[int]:
        patterns = self.plan.case.goalpath.forbidden
        events = self.effects if patterns else ()
        return [e for e in events if any(self._describes(p, self.calls[e], in_doubt=False) for p in patterns)]

    def absent_keywords(self, goal: TextGoal, text: str, scope: Scope) -> list[str]:
        """Each in words, for a message."""
        absent = [shown(keyword) for keyword in goal.keywords if not mentions(text, keyword)]
        for binding in goal.goalpath.bound_keywords:
            value = scope.value_of(binding)
            if value is NOTHING:
                absent.append(f"{described(binding)} (which this run does not hold)")
            elif value is not ANYTHING:
                wanted = [value.isoformat()] if binding.run_date else [spelled(leaf) for _, leaf in leaves(value)]
                absent += [f"{shown(word)} ({described(binding)})" for word in wanted if not mentions(text, word)]
        return absent

    def absent_from_result(self, pattern: CallPattern, call: Call) -> list[Any]:
        wanted = pattern.goalpath.result_contains
        if wanted and call.result is None:
            reason = f"The case looks at the result of {call.tool}, which the run does not hold. Log results."
            return [] if self.doubts.benefit(reason) else list(wanted)
        return [value for value in wanted if not holds(call.value, value)]

    def _options(self, number: int) -> int:
        goal = self.plan.goals[number]
        if isinstance(goal, ToolGoal):
            return self._calls_for(goal, self.plan.arguments[number])
        if isinstance(goal, InteractionGoal):
            return sum(1 << event for event, reply in self.replies.items() if _shows(reply, goal))
        texts = ((event, reply.text) for event, reply in self.replies.items() if reply.text)
        if goal.keywords or goal.goalpath.bound_keywords:
            return sum(1 << event for event, text in texts if not self.absent_keywords(goal, text, self.unbound))
        return sum(1 << event for event, _ in texts)

    def _calls_for(self, goal: ToolGoal, expected: ExpectedArguments) -> int:
        if not (calls := self.calls_to(goal.tool_name)):
            return 0
        if goal.tool_name not in self._indexes:
            self._indexes[goal.tool_name] = CallIndex(calls)
        options = 0
        for call, events in self._indexes[goal.tool_name].worth_comparing(expected):
            if self._has_arguments(expected, call, self.unbound):
                options |= events
        self.well_formed |= options
        options &= self.failed if goal.goalpath.expect_failure else ~self.failed
        if goal.goalpath.result_contains:
            return sum(1 << event for event in members(options) if not self.absent_from_result(goal, self.calls[event]))
        return options

    def _has_arguments(self, expected: ExpectedArguments, call: Call, scope: Scope, *, in_doubt: bool = True) -> bool:
        """`in_doubt` is the answer that favours the agent."""
        if call.arguments_unknown and not expected.accepts_anything:
            reason = f"The run does not hold the arguments of {call.tool}. Have the agent's tracing record them."
            return self.doubts.benefit(reason) == in_doubt
        return arguments_match(expected, call.arguments, scope)

    def _describes(self, pattern: CallPattern, call: Call, *, in_doubt: bool) -> bool:
        if call.tool != pattern.tool_name and not fnmatchcase(call.tool, pattern.tool_name):
            return False
        expected = expected_arguments(pattern, self.plan.tools.get(call.tool))
        matches = self._has_arguments(expected, call, self.unbound, in_doubt=in_doubt)
        return matches and not self.absent_from_result(pattern, call)

    def _agrees(self, number: int, event: int, sources: Assignment) -> bool:
        key = number, event, *sources.items()
        if key not in self._agreed:
            goal, scope = self.plan.goals[number], self.scope(number, sources)
            if isinstance(goal, TextGoal):
                self._agreed[key] = not self.absent_keywords(goal, self.replies[event].text, scope)
            else:
                self._agreed[key] = self._has_arguments(self.plan.arguments[number], self.calls[event], scope)
        return self._agreed[key]


def _shows(reply: Reply, goal: InteractionGoal) -> bool:
    widget = reply.interaction or {}
    payload = widget["payload"] if isinstance(widget.get("payload"), dict) else widget
    return goal.identifier.key in payload and same(goal.identifier.value, payload[goal.identifier.key])
