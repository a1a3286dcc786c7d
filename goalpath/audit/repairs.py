"""The few smallest changes to a case under which one failing run would pass."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from rapidfuzz import fuzz

from goalpath.audit import case_edits as edits
from goalpath.audit.free_values import free_values
from goalpath.audit.hearing import Hearing
from goalpath.audit.witnesses import is_baseless, request_for
from goalpath.distill.arguments import declared_arguments
from goalpath.distill.conversation import conversation_of
from goalpath.evaluator.bindings import Scope
from goalpath.evaluator.differences import departures
from goalpath.evaluator.doubts import Doubts
from goalpath.evaluator.expected import expected_arguments
from goalpath.evaluator.plan import Plan
from goalpath.evaluator.scoring import verdict_on
from goalpath.schemas.errors import InputError
from goalpath.schemas.goal import Goal, TextGoal, ToolGoal
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Difference, Finding, Verdict
from goalpath.text.keywords import mentions
from goalpath.text.tokens import tokens_of
from goalpath.text.values import dotted, shown, spelled
from goalpath.trajectory import Call
from goalpath.versions.entries import Label

MOST_STEPS = 3
"""A run that needs more has done another task."""
_READS_TRIED = 2
_VALUES_TRIED = 3


class Step(NamedTuple):
    kind: Literal["set", "add", "drop", "unorder"]
    label: Label
    """The case after this step."""
    finding: Finding
    goal: Goal | None = None
    values: tuple[Difference, ...] = ()
    loosens: bool = False
    """The case now accepts more than what the run did."""


@dataclass(frozen=True)
class Repair:
    run: Run
    steps: tuple[Step, ...]

    @property
    def label(self) -> Label:
        return self.steps[-1].label

    @property
    def size(self) -> int:
        """How many mistakes the case must have for the run to be right."""
        return sum(max(len(step.values), 1) if step.kind == "set" else 1 for step in self.steps)


def repairs_for(hearing: Hearing, run: Run) -> list[Repair]:
    """None for a run that passes, cannot be judged, or would pass only by leaving the task undone."""
    return list(_repairs(hearing, run, ()))


def _repairs(hearing: Hearing, run: Run, steps: tuple[Step, ...]) -> Iterator[Repair]:
    label = steps[-1].label if steps else hearing.label
    try:
        plan = hearing.plan(label)
    except InputError:
        return
    verdict = verdict_on(plan, run)
    if verdict.verdict == "pass":
        if steps and all(_earned(hearing, run, plan, verdict, step) for step in steps):
            yield Repair(run, steps)
    elif verdict.findings and len(steps) < MOST_STEPS:
        for step in _Trial(hearing, run, label, plan, verdict).steps(verdict.findings[0]):
            yield from _repairs(hearing, run, (*steps, step))


def _earned(hearing: Hearing, run: Run, plan: Plan, verdict: Verdict, step: Step) -> bool:
    """An agent that did nothing shows nothing: to speak against a goal, it must have met one that counts as much.

    Any call will do against a goal that nothing in the story or the runs leads to.
    """
    if step.kind != "drop":
        return True
    names = {goal.name for goal in verdict.goals if goal.status == "met"}
    met = [goal for goal in plan.goals if goal.name in names]
    calls = [goal for goal in met if isinstance(goal, ToolGoal)]
    wrote = any(map(hearing.writes, calls))
    answered = any(isinstance(goal, TextGoal) and (goal.keywords or goal.bindings) for goal in met)
    if not isinstance(step.goal, ToolGoal):
        return wrote or answered
    if hearing.writes(step.goal):
        earned = wrote or (answered and not request_for(step.goal.tool_name, hearing.case))
    else:
        earned = answered or bool(calls)
    return earned or (bool(hearing.successful_calls(run)) and is_baseless(step.goal, hearing))


@dataclass(frozen=True)
class _Trial:
    hearing: Hearing
    run: Run
    label: Label
    plan: Plan
    verdict: Verdict

    def steps(self, finding: Finding) -> Iterator[Step]:
        """The ways to be rid of one finding, the tightest first."""
        goal = next((goal for goal in self.plan.goals if goal.name == finding.goal), None)
        taken = {(outcome.message, outcome.call) for outcome in self.verdict.goals}
        spare = [c for c in self.hearing.successful_calls(self.run) if (c.message, c.position) not in taken]
        call = next((c for c in spare if (c.message, c.position) == (finding.message, finding.call)), None)
        if goal is None:
            if finding.cause == "unexpected_write" and call and call.arguments is not None:
                yield from self._new_goal(finding, call)
        elif finding.cause == "wrong_order":
            yield from self._without_order(finding, goal)
        elif isinstance(goal, ToolGoal) and call and finding.differences and self.hearing.writes(goal):
            yield from self._other_arguments(finding, goal, call, finding.differences)
        else:
            if isinstance(goal, ToolGoal) and finding.cause in ("wrong_argument", "failed_call"):
                yield from self._other_calls(finding, goal, spare)
            if isinstance(goal, TextGoal) and finding.cause == "missing_keyword":
                yield from self._other_keywords(finding, goal)
            # Without its goal a write fails the run, while a read or a reply may be anything.
            loosens = not (isinstance(goal, ToolGoal) and self.hearing.writes(goal))
            yield Step("drop", edits.without_goal(self.label, goal.name), finding, goal, loosens=loosens)

    def _new_goal(self, finding: Finding, call: Call) -> Iterator[Step]:
        arguments = declared_arguments(conversation_of(self.run, self.hearing.tools), call)
        label, name = edits.with_goal(self.label, call.tool, arguments)
        values = tuple(Difference(path=key, kind="extra", actual=value) for key, value in arguments.items())
        yield Step("add", label, finding, values=values)
        if free := free_values(self.hearing, self.run, self.verdict, call):
            loosens = None in free.values()
            yield Step("add", edits.with_free_arguments(label, name, free), finding, values=values, loosens=loosens)

    def _other_arguments(
        self, finding: Finding, goal: ToolGoal, call: Call, differences: tuple[Difference, ...]
    ) -> Iterator[Step]:
        yield Step("set", edits.with_arguments(self.label, goal.name, differences), finding, goal, differences)
        paths = {difference.path for difference in differences if difference.kind == "differs"}
        free = free_values(self.hearing, self.run, self.verdict, call)
        free = {path: rule for path, rule in free.items() if dotted(path) in paths}
        if free:
            fixed = tuple(d for d in differences if d.path not in map(dotted, free))
            label = edits.with_free_arguments(edits.with_arguments(self.label, goal.name, fixed), goal.name, free)
            yield Step("set", label, finding, goal, fixed, loosens=None in free.values())

    def _other_calls(self, finding: Finding, goal: ToolGoal, spare: list[Call]) -> Iterator[Step]:
        """A run makes many reads, and the one that the goal meant need not be the finding's."""
        expected = expected_arguments(goal, self.plan.tools.get(goal.tool_name))
        scope = Scope(self.run.day, Doubts(), {})
        calls = (call for call in spare if call.tool == goal.tool_name and call.arguments is not None)
        departed = ((call, departures(expected, call.arguments or {}, scope)) for call in calls)
        pairs = [(call, tuple(departure.worded(scope) for departure in found)) for call, found in departed]
        used = shown([other.args for other in self.plan.tool_goals.values() if other is not goal], 100_000)

        def distance(pair: tuple[Call, tuple[Difference, ...]]) -> tuple[int, float]:
            alike = (fuzz.ratio(shown(d.expected), shown(d.actual)) + 50 * (shown(d.actual) in used) for d in pair[1])
            return len(pair[1]), -sum(alike)

        for call, differences in sorted((pair for pair in pairs if pair[1]), key=distance)[:_READS_TRIED]:
            yield from self._other_arguments(finding, goal, call, differences)

    def _other_keywords(self, finding: Finding, goal: TextGoal) -> Iterator[Step]:
        reply = self.run.messages[finding.message or 0]["content"] or ""
        absent = [keyword for keyword in goal.keywords if not mentions(reply, keyword)]
        if len(absent) == 1:
            for value in self._stand_ins(absent[0], reply, goal):
                label = edits.with_keyword_replaced(self.label, goal.name, absent[0], value)
                yield Step("set", label, finding, goal, (Difference(path="keyword", expected=absent[0], actual=value),))
        if 0 < len(absent) < len(goal.keywords):
            label = edits.with_keywords(self.label, goal.name, (k for k in goal.keywords if k not in absent))
            values = tuple(Difference(path="keyword", kind="missing", expected=keyword) for keyword in absent)
            yield Step("set", label, finding, goal, values, loosens=True)

    def _stand_ins(self, keyword: Any, reply: str, goal: TextGoal) -> list[str]:
        """The reply's numbers, dates or ids that are most like a keyword of that kind."""
        kinds = {token.kind for token in tokens_of(spelled(keyword))} - {"word", "symbol"}
        known = " ; ".join(map(spelled, goal.keywords))
        alike = (token for token in tokens_of(reply) if token.kind in kinds and not mentions(known, token.text))
        values = dict.fromkeys(f"{t.meanings[-1]:f}" if t.kind == "number" else t.text for t in alike)
        return sorted(values, key=lambda value: -fuzz.ratio(value, spelled(keyword).lower()))[:_VALUES_TRIED]

    def _without_order(self, finding: Finding, goal: Goal) -> Iterator[Step]:
        """The order may run through optional goals."""
        optional = {self.plan.goals[number].name for number in self.plan.optional}
        for first, later in self.plan.case.edges:
            if finding.after and later == goal.name and (first == finding.after or first in optional):
                yield Step("unorder", edits.without_edge(self.label, first, later), finding, goal)
