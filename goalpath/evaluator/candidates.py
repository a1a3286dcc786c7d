"""Which calls and replies of a run could meet which goals, leaving order aside."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from typing import Any

from goalpath.evaluator.agent_context import AgentContext
from goalpath.evaluator.arguments import ExpectedArguments, arguments_match, expected_arguments
from goalpath.evaluator.assignment import Assignment, AssignmentProblem
from goalpath.evaluator.bindings import MissingDataPolicy, RunFacts
from goalpath.evaluator.bipartite import to_bits
from goalpath.evaluator.call_index import CallIndex
from goalpath.evaluator.extra_arguments import is_harmless_extra
from goalpath.evaluator.lookups import gives_answer, has_outcome, is_same_lookup, replaces_lookup_chain
from goalpath.evaluator.prepared import PreparedCase
from goalpath.evaluator.replies import Stance, find_competing_value, find_missing_keywords, read_stances
from goalpath.schemas.goal import CallSpec, InteractionGoal, TextGoal, ToolGoal
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Effect
from goalpath.text.keywords import contains_value
from goalpath.text.values import same_value
from goalpath.tools.effects import ToolEffect, effect_of
from goalpath.tools.failures import call_failed, found_no_record, found_nothing
from goalpath.trajectory import Call, Reply, timeline

_COLLABORATOR = "chat_with_collaborator_"
_INDEX_ABOVE = 8


class Candidates:
    """The events of one run that could meet each goal of one case.

    An event is a call or a reply, identified by its position in `events`.
    """

    def __init__(
        self, prepared: PreparedCase, run: Run, missing_data: MissingDataPolicy, *, has_judge: bool = False
    ) -> None:
        self.prepared = prepared
        self.missing_data = missing_data
        self._has_judge = has_judge
        self._run_facts = RunFacts(run.day, missing_data)
        self.messages = run.messages
        self.events = timeline(run.messages)
        self.calls: dict[int, Call] = {}
        self.replies: dict[int, Reply] = {}
        self.by_tool: dict[str, list[tuple[int, Call]]] = {}
        self.with_right_arguments: set[int] = set()
        """The calls that have the arguments of some goal."""
        self.effects: dict[int, ToolEffect] = {}
        for event, item in enumerate(self.events):
            if isinstance(item, Reply):
                self.replies[event] = item
                continue
            self.calls[event] = item
            self.by_tool.setdefault(item.tool, []).append((event, item))
            self.effects[event] = effect_of(item, prepared.effects)
        self._failed: dict[int, bool] = {}
        self._indexes: dict[str, CallIndex] = {}
        self._bound_results: dict[tuple[object, ...], bool] = {}
        self.options: list[int] = []
        """For each goal, as bits, the events that could meet it."""
        for goal, first in enumerate(prepared.first_duplicate):
            self.options.append(self._find_options(goal) if first == goal else self.options[first])

    @cached_property
    def context(self) -> AgentContext:
        return AgentContext(self.messages, self.calls.values())

    def has_failed(self, event: int) -> bool:
        """Worked out on demand, since it makes no difference for most reads."""
        if event not in self._failed:
            self._failed[event] = call_failed(self.calls[event], self.prepared.effects, self.prepared.failures)
        return self._failed[event]

    def list_successful(self, effect: Effect | None) -> list[int]:
        """The calls with an effect that did not fail. None stands for an unknown effect."""
        return [event for event, known in self.effects.items() if known.effect == effect and not self.has_failed(event)]

    def build_problem(self) -> AssignmentProblem:
        prepared, writes = self.prepared, self.list_successful("write")
        must_use = to_bits([e for e in writes if not self.is_allowed(self.calls[e])] if prepared.allowed else writes)
        return AssignmentProblem(
            options=self.options,
            times=[event.message for event in self.events],
            edges=prepared.edges,
            optional=prepared.optional | prepared.replaceable,
            shared=prepared.text_goals | prepared.any_tool,
            must_use=must_use,
            sources=prepared.sources,
            meets_bound_goal=self._meets_bound_goal,
        )

    def calls_to(self, tool: str) -> list[tuple[int, Call]]:
        """A goal may name a collaborator, which Orchestrate calls under a longer name."""
        return self.by_tool.get(tool) or self.by_tool.get(_COLLABORATOR + tool, [])

    def facts_for(self, goal: int, assignment: Mapping[int, int]) -> RunFacts:
        if goal not in self.prepared.sources:
            return self._run_facts
        met = (source for source in self.prepared.sources[goal] if source in assignment)
        sources = {self.prepared.goals[source].name: self.calls[assignment[source]] for source in met}
        return RunFacts(self._run_facts.day, self.missing_data, sources)

    def is_allowed(self, call: Call) -> bool:
        return any(self._matches_spec(spec, call, if_lenient=True) for spec in self.prepared.allowed)

    def find_forbidden_calls(self) -> list[int]:
        if not (specs := self.prepared.forbidden):
            return []
        events = (event for event in self.calls if not self.has_failed(event))
        return [e for e in events if any(self._matches_spec(p, self.calls[e], if_lenient=False) for p in specs)]

    def missing_keywords(self, goal: TextGoal, text: str, facts: RunFacts) -> list[str]:
        return list(find_missing_keywords(goal, text, facts, self.context))

    def read_stances(self, goal: TextGoal) -> dict[int, Stance]:
        """What each reply says, if the goal demands a yes, a no or a refusal. Talk before any result is no answer."""
        if not (goal.goalpath.answer or goal.goalpath.declines):
            return {}
        start = min((call.answered_at for call in self.calls.values()), default=0)
        replies = {event: reply for event, reply in self.replies.items() if reply.message > start}
        last = max(self.calls, default=None)
        is_read = last is not None and self.effects[last].effect != "write"
        is_empty = last is not None and is_read and (self.has_failed(last) or found_no_record(self.calls[last]))
        tools = {*self.prepared.tools, *self.prepared.tool_names}
        return read_stances(goal, replies, tools, found_nothing=is_empty and not self._has_judge)

    def missing_from_result(self, spec: CallSpec, call: Call) -> list[Any]:
        wanted = spec.goalpath.result_contains
        if wanted and call.result is None:
            reason = f"The case looks at the result of {call.tool}, which is not in the run. Log results."
            return [] if self.missing_data.assume(reason) else list(wanted)
        return [value for value in wanted if not contains_value(call.value, value)]

    def _find_options(self, number: int) -> int:
        goal = self.prepared.goals[number]
        if isinstance(goal, ToolGoal):
            expected = self.prepared.arguments[number]
            others = self._find_other_lookups(number, goal) if goal.goalpath.any_tool else 0
            return self._find_calls(goal, expected) | others
        if isinstance(goal, InteractionGoal):
            return to_bits(event for event, reply in self.replies.items() if _shows_widget(reply, goal))
        # Where nothing has to follow, no reply serves better than the last one that fits.
        needs_all = self._has_judge or number not in self.prepared.final_goals
        return to_bits(islice(self._find_replies(goal), None if needs_all else 1))

    def _find_replies(self, goal: TextGoal) -> Iterator[int]:
        """The replies that meet a text goal, the latest first."""
        stances = self.read_stances(goal)
        first = min(self.calls, default=len(self.events)) if goal.type == "conversational_search" else 0
        for event, reply in reversed(self.replies.items()):
            if (
                reply.text
                and event >= first
                and not any(find_missing_keywords(goal, reply.text, self._run_facts, self.context))
                and not find_competing_value(goal, reply.text, self.context)
                and (not stances or self._has_stance(goal, stances, event))
            ):
                yield event

    def _has_stance(self, goal: TextGoal, stances: Mapping[int, Stance], event: int) -> bool:
        """A reply that does not clearly say is left to its keywords or the judge, unless another says it wrongly."""
        if event not in stances or stances[event].is_right is not None:
            return event in stances and bool(stances[event].is_right)
        said = {stance.is_right for stance in stances.values()}
        if False in said and True not in said:
            return False
        if self._has_judge or goal.required_keywords or goal.goalpath.bound_keywords or self.prepared.makes_writes:
            return True
        wanted = f"says {goal.goalpath.answer}" if goal.goalpath.answer else "declines"
        return self.missing_data.assume(
            f"{goal.name}: it is not clear whether the reply {wanted}. Score with --judge, or add a keyword."
        )

    def _find_calls(self, goal: ToolGoal, expected: ExpectedArguments) -> int:
        if not (calls := self.calls_to(goal.tool_name)):
            return 0
        if len(calls) <= _INDEX_ABOVE:
            matching = [event for event, call in calls if self._has_arguments(expected, call, self._run_facts)]
        else:
            matching = self._search_index(goal.tool_name, expected)
        self.with_right_arguments.update(matching)
        return to_bits([event for event in matching if self._has_result(goal, event)])

    def _search_index(self, tool: str, expected: ExpectedArguments) -> list[int]:
        if tool not in self._indexes:
            self._indexes[tool] = CallIndex(self.calls_to(tool))
        groups = self._indexes[tool].find_candidates(expected)
        return [e for call, events in groups if self._has_arguments(expected, call, self._run_facts) for e in events]

    def _has_result(self, goal: ToolGoal, event: int) -> bool:
        call, settings = self.calls[event], goal.goalpath
        if settings.expect_failure:
            is_as_expected = self.has_failed(event) or (self.effects[event].effect != "write" and found_nothing(call))
        else:
            is_as_expected = not self.has_failed(event)
        return is_as_expected and not self.missing_from_result(goal, call) and self.has_outcome(goal, call)

    def has_outcome(self, goal: ToolGoal, call: Call) -> bool:
        if goal.goalpath.check and call.result is None:
            return self.missing_data.assume(f"The case looks at the result of {call.tool}, which is not in the run.")
        return has_outcome(goal, call)

    def _find_other_lookups(self, number: int, goal: ToolGoal) -> int:
        """The reads of any tool that meet a goal with `any_tool`."""
        prepared = self.prepared
        reads = (event for event, known in self.effects.items() if known.effect != "write")
        usable = (event for event in reads if goal.goalpath.expect_failure or not self.has_failed(event))
        earlier = [prepared.arguments[before] for before in prepared.leading_to[number]]
        return to_bits(
            event
            for event in usable
            if is_same_lookup(goal, prepared.arguments[number], call := self.calls[event])
            or (call.tool not in prepared.tool_names and replaces_lookup_chain(goal, earlier, call))
            or gives_answer(goal, prepared.answered_by[number], call)
        )

    def _has_arguments(
        self, expected: ExpectedArguments, call: Call, facts: RunFacts, *, if_lenient: bool = True
    ) -> bool:
        """`if_lenient` is the answer that favours the agent, in case the call's arguments are unknown."""
        if call.arguments_unknown and not expected.accepts_anything:
            reason = f"The run lacks the arguments of {call.tool}. Have the agent's tracing record them."
            return self.missing_data.assume(reason) == if_lenient
        return arguments_match(expected, self.relevant_arguments(expected, call), facts)

    def relevant_arguments(self, expected: ExpectedArguments, call: Call) -> dict[str, Any] | None:
        """A call's arguments, without the extra ones that its goal accepts as harmless."""
        if not (expected.harmless_extras and call.arguments):
            return call.arguments
        tool = self.prepared.tools.get(call.tool)
        return {
            key: value
            for key, value in call.arguments.items()
            if expected.gives(key) or not is_harmless_extra(call, key, tool, self.context)
        }

    def _matches_spec(self, spec: CallSpec, call: Call, *, if_lenient: bool) -> bool:
        if call.tool != spec.tool_name and not fnmatchcase(call.tool, spec.tool_name):
            return False
        expected = expected_arguments(spec, self.prepared.tools.get(call.tool))
        matches = self._has_arguments(expected, call, self._run_facts, if_lenient=if_lenient)
        return matches and not self.missing_from_result(spec, call)

    def _meets_bound_goal(self, number: int, event: int, sources: Assignment) -> bool:
        key = number, event, *sources.items()
        if key not in self._bound_results:
            goal, facts = self.prepared.goals[number], self.facts_for(number, sources)
            if isinstance(goal, TextGoal):
                self._bound_results[key] = not self.missing_keywords(goal, self.replies[event].text, facts)
            else:
                self._bound_results[key] = self._has_arguments(
                    self.prepared.arguments[number], self.calls[event], facts
                )
        return self._bound_results[key]


def _shows_widget(reply: Reply, goal: InteractionGoal) -> bool:
    widget = reply.interaction or {}
    payload = widget["payload"] if isinstance(widget.get("payload"), dict) else widget
    return goal.identifier.key in payload and same_value(goal.identifier.value, payload[goal.identifier.key])
