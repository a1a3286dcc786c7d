"""Which calls and replies of a run could meet which goals, leaving order aside."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from goalpath.evaluator.arguments import ExpectedArguments, ExpectedValue, arguments_match, expected_arguments
from goalpath.evaluator.assignment import Assignment, AssignmentProblem
from goalpath.evaluator.bindings import ANYTHING, NOTHING, BindingScope, MissingDataPolicy, describe_binding
from goalpath.evaluator.bipartite import to_bits
from goalpath.evaluator.prepared import PreparedCase
from goalpath.schemas.goal import CallPattern, InteractionGoal, TextGoal, ToolGoal
from goalpath.schemas.run import Run
from goalpath.text.keywords import contains_value, mentions
from goalpath.text.tokens import fold
from goalpath.text.values import as_number, format_value, leaves, same_value, to_text
from goalpath.tools.effects import Known, effect_of
from goalpath.tools.failures import failed
from goalpath.trajectory import Call, Reply, timeline

_COLLABORATOR = "chat_with_collaborator_"
_INDEX_ABOVE = 8


class Candidates:
    """The events of one run that could meet each goal of one case.

    An event is a call or a reply, identified by its position in `events`.
    """

    def __init__(self, prepared: PreparedCase, run: Run, missing_data: MissingDataPolicy) -> None:
        self.prepared = prepared
        self.missing_data = missing_data
        self._run_scope = BindingScope(run.day, missing_data)
        self.events = timeline(run.messages)
        self.calls: dict[int, Call] = {}
        self.replies: dict[int, Reply] = {}
        self.by_tool: dict[str, list[tuple[int, Call]]] = {}
        self.failed: set[int] = set()
        self.right_arguments: set[int] = set()
        """The calls that have the arguments of some goal."""
        self.effects: dict[int, Known] = {}
        """For each call that did not fail."""
        failure_rules, declared = prepared.case.goalpath.failures, prepared.effects
        for event, item in enumerate(self.events):
            if isinstance(item, Reply):
                self.replies[event] = item
                continue
            self.calls[event] = item
            self.by_tool.setdefault(item.tool, []).append((event, item))
            if failed(item.result, is_error=item.is_error, rules=failure_rules):
                self.failed.add(event)
            else:
                self.effects[event] = effect_of(item, declared)
        self._indexes: dict[str, _CallIndex] = {}
        self._bound_results: dict[tuple[object, ...], bool] = {}
        self.options: list[int] = []
        """For each goal, as bits, the events that could meet it."""
        for goal, first in enumerate(prepared.first_duplicate):
            self.options.append(self._find_options(goal) if first == goal else self.options[first])

    def build_problem(self) -> AssignmentProblem:
        prepared = self.prepared
        allowed = prepared.case.goalpath.allowed
        writes = [event for event, known in self.effects.items() if known.effect == "write"]
        must_use = to_bits(event for event in writes if not (allowed and self.is_allowed(self.calls[event])))
        return AssignmentProblem(
            options=self.options,
            times=[event.message for event in self.events],
            edges=prepared.edges,
            optional=prepared.optional,
            shared=prepared.text_goals,
            must_use=must_use,
            sources=prepared.sources,
            meets_bound_goal=self._meets_bound_goal,
        )

    def calls_to(self, tool: str) -> list[tuple[int, Call]]:
        """A goal may name a collaborator, which Orchestrate calls under a longer name."""
        return self.by_tool.get(tool) or self.by_tool.get(_COLLABORATOR + tool, [])

    def binding_scope(self, goal: int, assignment: Mapping[int, int]) -> BindingScope:
        if goal not in self.prepared.sources:
            return self._run_scope
        met = (source for source in self.prepared.sources[goal] if source in assignment)
        sources = {self.prepared.goals[source].name: self.calls[assignment[source]] for source in met}
        return BindingScope(self._run_scope.day, self.missing_data, sources)

    def is_allowed(self, call: Call) -> bool:
        return any(
            self._matches_pattern(pattern, call, if_lenient=True) for pattern in self.prepared.case.goalpath.allowed
        )

    def find_forbidden_calls(self) -> list[int]:
        patterns = self.prepared.case.goalpath.forbidden
        events = self.effects if patterns else ()
        return [e for e in events if any(self._matches_pattern(p, self.calls[e], if_lenient=False) for p in patterns)]

    def missing_keywords(self, goal: TextGoal, text: str, scope: BindingScope) -> list[str]:
        """The keywords that `text` lacks, each worded for a message."""
        missing = [format_value(keyword) for keyword in goal.keywords if not mentions(text, keyword)]
        for binding in goal.goalpath.bound_keywords:
            value = scope.resolve(binding)
            if value is NOTHING:
                missing.append(f"{describe_binding(binding)} (which is not in this run)")
            elif value is not ANYTHING:
                wanted = [value.isoformat()] if binding.run_date else [to_text(leaf) for _, leaf in leaves(value)]
                missing += [
                    f"{format_value(word)} ({describe_binding(binding)})" for word in wanted if not mentions(text, word)
                ]
        return missing

    def missing_from_result(self, pattern: CallPattern, call: Call) -> list[Any]:
        wanted = pattern.goalpath.result_contains
        if wanted and call.result is None:
            reason = f"The case looks at the result of {call.tool}, which is not in the run. Log results."
            return [] if self.missing_data.assume(reason) else list(wanted)
        return [value for value in wanted if not contains_value(call.value, value)]

    def _find_options(self, number: int) -> int:
        goal = self.prepared.goals[number]
        if isinstance(goal, ToolGoal):
            return self._find_calls(goal, self.prepared.arguments[number])
        if isinstance(goal, InteractionGoal):
            return to_bits(event for event, reply in self.replies.items() if _shows_widget(reply, goal))
        texts = ((event, reply.text) for event, reply in self.replies.items() if reply.text)
        if goal.keywords or goal.goalpath.bound_keywords:
            return to_bits(event for event, text in texts if not self.missing_keywords(goal, text, self._run_scope))
        return to_bits(event for event, _ in texts)

    def _find_calls(self, goal: ToolGoal, expected: ExpectedArguments) -> int:
        if not (calls := self.calls_to(goal.tool_name)):
            return 0
        if goal.tool_name not in self._indexes:
            self._indexes[goal.tool_name] = _CallIndex(calls)
        matching = [
            event
            for call, events in self._indexes[goal.tool_name].find_candidates(expected)
            if self._has_arguments(expected, call, self._run_scope)
            for event in events
        ]
        self.right_arguments.update(matching)
        return to_bits(
            event
            for event in matching
            if (event in self.failed) == goal.goalpath.expect_failure
            and not self.missing_from_result(goal, self.calls[event])
        )

    def _has_arguments(
        self, expected: ExpectedArguments, call: Call, scope: BindingScope, *, if_lenient: bool = True
    ) -> bool:
        """`if_lenient` is the answer that favours the agent, in case the call's arguments are unknown."""
        if call.arguments_unknown and not expected.accepts_anything:
            reason = f"The run lacks the arguments of {call.tool}. Have the agent's tracing record them."
            return self.missing_data.assume(reason) == if_lenient
        return arguments_match(expected, call.arguments, scope)

    def _matches_pattern(self, pattern: CallPattern, call: Call, *, if_lenient: bool) -> bool:
        if call.tool != pattern.tool_name and not fnmatchcase(call.tool, pattern.tool_name):
            return False
        expected = expected_arguments(pattern, self.prepared.tools.get(call.tool))
        matches = self._has_arguments(expected, call, self._run_scope, if_lenient=if_lenient)
        return matches and not self.missing_from_result(pattern, call)

    def _meets_bound_goal(self, number: int, event: int, sources: Assignment) -> bool:
        key = number, event, *sources.items()
        if key not in self._bound_results:
            goal, scope = self.prepared.goals[number], self.binding_scope(number, sources)
            if isinstance(goal, TextGoal):
                self._bound_results[key] = not self.missing_keywords(goal, self.replies[event].text, scope)
            else:
                self._bound_results[key] = self._has_arguments(
                    self.prepared.arguments[number], self.calls[event], scope
                )
        return self._bound_results[key]


def _shows_widget(reply: Reply, goal: InteractionGoal) -> bool:
    widget = reply.interaction or {}
    payload = widget["payload"] if isinstance(widget.get("payload"), dict) else widget
    return goal.identifier.key in payload and same_value(goal.identifier.value, payload[goal.identifier.key])


class _CallIndex:
    """One tool's calls, grouped by their arguments and, if there are many groups, indexed by their values.

    It spares comparing every goal with every call.
    """

    def __init__(self, calls: Sequence[tuple[int, Call]]) -> None:
        groups: dict[str | None, tuple[Call, list[int]]] = {}
        for event, call in calls:
            key = None if call.arguments_unknown else call.raw_arguments
            groups.setdefault(key, (call, []))[1].append(event)
        self._groups = list(groups.values())
        self._unknown = [groups[None]] if None in groups else []
        self._by_value: dict[Hashable, set[int]] = defaultdict(set)
        if len(groups) > _INDEX_ABOVE:
            for number, (call, _) in enumerate(self._groups):
                for path, leaf in leaves({} if call.arguments_unknown else call.arguments or {}):
                    self._by_value[path[0], _index_key(leaf)].add(number)

    def find_candidates(self, expected: ExpectedArguments) -> list[tuple[Call, list[int]]]:
        """One call from each group that may match, with the group's events."""
        if len(self._groups) <= _INDEX_ABOVE:
            return self._groups
        having_value = [
            self._by_value[key, _index_key(leaf)]
            for key, node in expected.keys.items()
            if key not in expected.defaults
            for leaf in _strict_leaves(node)
        ]
        if not having_value:
            return self._groups
        having_all = set.intersection(*sorted(having_value, key=len))
        return [self._groups[number] for number in sorted(having_all)] + self._unknown


def _strict_leaves(node: ExpectedValue) -> Iterator[Any]:
    """The values that any matching call must contain."""
    if node.ignored or node.matcher or node.strategy != "strict":
        return
    if node.keys is None and node.items is None:
        yield node.value
    for child in node.children:
        yield from _strict_leaves(child)


def _index_key(leaf: Any) -> Hashable:
    """Equal for any two values that match."""
    folded = fold(leaf) if isinstance(leaf, str) else leaf
    number = as_number(folded)
    return folded if number is None else number
