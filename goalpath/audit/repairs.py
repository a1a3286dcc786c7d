"""Search for the smallest changes to a case under which a failing run would pass.

The search is depth-first: score the run, try each way to remove its first finding, and score it again.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from rapidfuzz import fuzz

from goalpath.audit.case_runs import CaseRuns
from goalpath.audit.value_support import find_sentence_asking_for, find_support, is_unfounded, sends_value
from goalpath.distill import case_edits as edits
from goalpath.distill.arguments import declared_arguments
from goalpath.distill.indexed_run import index_run
from goalpath.evaluator.arguments import expected_arguments, find_mismatches
from goalpath.evaluator.bindings import RunFacts
from goalpath.evaluator.prepared import PreparedCase
from goalpath.evaluator.run_scorer import score_prepared
from goalpath.schemas.errors import InputError
from goalpath.schemas.goal import Goal, TextGoal, ToolGoal
from goalpath.schemas.matcher import FromResult, Matcher
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Difference, Finding, Verdict
from goalpath.text.json_text import digest
from goalpath.text.keywords import mentions
from goalpath.text.tokens import tokenize
from goalpath.text.values import JsonPath, format_path, format_value, leaves, same_value, to_text
from goalpath.tools.argument_kinds import is_filler, is_generated_id, is_prose, is_query
from goalpath.trajectory import Call
from goalpath.versions.diffs import describe_case_change
from goalpath.versions.entries import Label

MAX_STEPS = 3
"""A run that needs more has done a different task."""
_MAX_READS_TRIED = 2
_MAX_KEYWORDS_TRIED = 3


class RepairStep(NamedTuple):
    kind: Literal["set_values", "set_tool", "add_goal", "remove_goal", "remove_edge"]
    label: Label
    """The case after this step."""
    finding: Finding
    """What the step is to get rid of."""
    goal: Goal | None = None
    values: tuple[Difference, ...] = ()
    loosens: bool = False
    """The case now accepts more than what the run did."""


@dataclass(frozen=True)
class Repair:
    """Steps after which `run` passes."""

    run: Run
    steps: tuple[RepairStep, ...]

    @property
    def label(self) -> Label:
        return self.steps[-1].label

    @property
    def size(self) -> int:
        """How many mistakes the case must have for the run to be right."""
        return sum(max(len(step.values), 1) if step.kind == "set_values" else 1 for step in self.steps)


def find_repairs(subject: CaseRuns, run: Run, steps: tuple[RepairStep, ...] = ()) -> Iterator[Repair]:
    """There are none for a run that passes, cannot be judged, or would pass only by leaving the task undone."""
    label = steps[-1].label if steps else subject.label
    try:
        plan = subject.compile(label)
    except InputError:
        return
    search = _SearchState(subject, run, label, plan, score_prepared(plan, run))
    if search.verdict.verdict == "pass":
        if steps and all(search.justifies_removal(step.goal) for step in steps if step.kind == "remove_goal"):
            yield Repair(run, steps)
    elif search.verdict.findings and len(steps) < MAX_STEPS:
        for step in search.list_steps(search.verdict.findings[0]):
            yield from find_repairs(subject, run, (*steps, step))


@dataclass(frozen=True)
class _SearchState:
    """A run, scored against the case as the steps so far have left it."""

    subject: CaseRuns
    run: Run
    label: Label
    plan: PreparedCase
    verdict: Verdict

    def justifies_removal(self, removed: Goal | None) -> bool:
        """An idle agent is no evidence: to speak against a goal, a run must have met one that counts as much.

        Any successful call is enough against a goal that nothing in the story or the runs leads to.
        """
        names = {goal.name for goal in self.verdict.goals if goal.status == "met"}
        met = [goal for goal in self.plan.goals if goal.name in names]
        calls = [goal for goal in met if isinstance(goal, ToolGoal)]
        wrote = any(map(self.subject.is_write, calls))
        answered = any(isinstance(goal, TextGoal) and (goal.keywords or goal.bindings) for goal in met)
        if not isinstance(removed, ToolGoal):
            return wrote or answered
        if self.subject.is_write(removed):
            did_enough = wrote or (answered and not find_sentence_asking_for(removed.tool_name, self.subject.case))
        else:
            did_enough = answered or bool(calls)
        return did_enough or (
            bool(self.subject.list_successful_calls(self.run)) and is_unfounded(removed, self.subject)
        )

    def list_steps(self, finding: Finding) -> Iterator[RepairStep]:
        """The ways to get rid of one finding, the strictest first."""
        goal = next((goal for goal in self.plan.goals if goal.name == finding.goal), None)
        matched = {(outcome.message, outcome.call) for outcome in self.verdict.goals}
        unmatched = [c for c in self.subject.list_successful_calls(self.run) if (c.message, c.position) not in matched]
        call = next((c for c in unmatched if (c.message, c.position) == (finding.message, finding.call)), None)
        is_write = isinstance(goal, ToolGoal) and self.subject.is_write(goal)
        if goal is None:
            if finding.cause == "unexpected_write" and call and call.arguments is not None:
                yield from self._add_goal(finding, call)
        elif finding.cause == "wrong_order":
            yield from self._remove_edge(finding, goal)
        elif isinstance(goal, ToolGoal) and (renamed := self._find_renamed_tool(goal, unmatched)):
            values = (Difference(path="tool", expected=goal.tool_name, actual=renamed),)
            yield RepairStep("set_tool", edits.set_tool(self.label, goal.name, renamed), finding, goal, values)
        elif is_write and call and finding.differences:
            yield from self._change_arguments(finding, goal, call, finding.differences)
        else:
            if isinstance(goal, ToolGoal) and finding.cause in ("wrong_argument", "failed_call"):
                yield from self._match_other_calls(finding, goal, unmatched)
            if isinstance(goal, TextGoal) and finding.cause == "missing_keyword":
                yield from self._change_keywords(finding, goal)
            # Without its goal a write fails the run, while a read or a reply may be anything.
            yield RepairStep(
                "remove_goal", edits.remove_goal(self.label, goal.name), finding, goal, loosens=not is_write
            )

    def _find_renamed_tool(self, goal: ToolGoal, unmatched: list[Call]) -> str | None:
        """Another tool that the run calls with the goal's arguments, if it never calls the goal's own."""
        if not goal.args or any(call.tool == goal.tool_name for call in self.subject.list_successful_calls(self.run)):
            return None
        expected, facts = expected_arguments(goal, None), RunFacts(self.run.day)
        # A bound value is unknown here. Scoring the changed case checks it.
        bound = {path for path, matcher in goal.goalpath.matchers.items() if matcher.from_result}
        for call in unmatched:
            if call.tool not in self.subject.tool_names and self.subject.is_write(call) == self.subject.is_write(goal):
                mismatches = find_mismatches(expected, call.arguments or {}, facts)
                if all(mismatch.to_difference(facts).path in bound for mismatch in mismatches):
                    return call.tool
        return None

    def _add_goal(self, finding: Finding, call: Call) -> Iterator[RepairStep]:
        arguments = declared_arguments(index_run(self.run, self.subject.tools), call)
        label, name = edits.add_goal(self.label, call.tool, arguments)
        values = tuple(Difference(path=key, kind="extra", actual=value) for key, value in arguments.items())
        yield RepairStep("add_goal", label, finding, values=values)
        if free := self._find_free_arguments(call):
            label = edits.relax_arguments(label, name, free)
            yield RepairStep("add_goal", label, finding, values=values, loosens=None in free.values())

    def _change_arguments(
        self, finding: Finding, goal: Goal, call: Call, differences: tuple[Difference, ...]
    ) -> Iterator[RepairStep]:
        label = edits.set_arguments(self.label, goal.name, differences)
        yield RepairStep("set_values", label, finding, goal, differences)
        differing = {difference.path for difference in differences if difference.kind == "differs"}
        free = {path: rule for path, rule in self._find_free_arguments(call).items() if format_path(path) in differing}
        if free:
            fixed = tuple(difference for difference in differences if difference.path not in map(format_path, free))
            label = edits.relax_arguments(edits.set_arguments(self.label, goal.name, fixed), goal.name, free)
            yield RepairStep("set_values", label, finding, goal, fixed, loosens=None in free.values())

    def _match_other_calls(self, finding: Finding, goal: ToolGoal, unmatched: list[Call]) -> Iterator[RepairStep]:
        """A run makes many reads, and the one that the goal meant need not be the one in the finding."""
        expected = expected_arguments(goal, self.plan.tools.get(goal.tool_name))
        facts = RunFacts(self.run.day)
        calls = (call for call in unmatched if call.tool == goal.tool_name and call.arguments is not None)
        pairs = [
            (
                call,
                tuple(found.to_difference(facts) for found in find_mismatches(expected, call.arguments or {}, facts)),
            )
            for call in calls
        ]
        other_goals = format_value(
            [other.args for other in self.plan.tool_goals.values() if other is not goal], 100_000
        )

        def measure_distance(pair: tuple[Call, tuple[Difference, ...]]) -> tuple[int, float]:
            texts = ((format_value(difference.expected), format_value(difference.actual)) for difference in pair[1])
            return len(pair[1]), -sum(fuzz.ratio(old, new) + 50 * (new in other_goals) for old, new in texts)

        for call, differences in sorted((pair for pair in pairs if pair[1]), key=measure_distance)[:_MAX_READS_TRIED]:
            yield from self._change_arguments(finding, goal, call, differences)

    def _change_keywords(self, finding: Finding, goal: TextGoal) -> Iterator[RepairStep]:
        reply = self.run.messages[finding.message or 0]["content"] or ""
        missing = [keyword for keyword in goal.keywords if not mentions(reply, keyword)]
        if len(missing) == 1:
            for value in _find_similar_values(missing[0], reply, goal):
                label = edits.replace_keyword(self.label, goal.name, missing[0], value)
                difference = Difference(path="keyword", expected=missing[0], actual=value)
                yield RepairStep("set_values", label, finding, goal, (difference,))
        if 0 < len(missing) < len(goal.keywords):
            label = edits.set_keywords(self.label, goal.name, (k for k in goal.keywords if k not in missing))
            values = tuple(Difference(path="keyword", kind="missing", expected=keyword) for keyword in missing)
            yield RepairStep("set_values", label, finding, goal, values, loosens=True)

    def _remove_edge(self, finding: Finding, goal: Goal) -> Iterator[RepairStep]:
        """The order may run through optional goals."""
        optional = {self.plan.goals[number].name for number in self.plan.optional}
        for first, later in self.plan.case.edges:
            if finding.after and later == goal.name and (first == finding.after or first in optional):
                # Removing the edge from an optional goal hands its order on to the goal before it.
                label = edits.remove_edge(edits.remove_edge(self.label, first, later), finding.after, later)
                yield RepairStep("remove_edge", label, finding, goal)

    def _find_free_arguments(self, call: Call) -> dict[JsonPath, Matcher | None]:
        """The arguments that another correct run need not repeat.

        A value that an earlier write generated is bound to its result. Prose and ids of the agent's own get None.
        """
        goal_names = {(goal.message, goal.call): goal.name for goal in self.verdict.goals}
        earlier = (other for other in self.subject.list_successful_calls(self.run) if other.message < call.message)
        writes = {
            goal_names[write.message, write.position]: write
            for write in earlier
            if (write.message, write.position) in goal_names and self.subject.is_write(write)
        }
        free: dict[JsonPath, Matcher | None] = {}
        for path, value in leaves(call.arguments or {}):
            is_composed = is_prose(path, value) or is_query(call.tool, path, value) or is_generated_id(path, value)
            if binding := self._bind_to_write(value, writes):
                free[path] = binding
            elif is_composed and not find_support(value, self.subject, self.run, call.message).level:
                free[path] = None
        return free

    def _bind_to_write(self, value: Any, writes: dict[str, Call]) -> Matcher | None:
        if is_filler(value):
            return None
        for goal, write in writes.items():
            path = next((path for path, leaf in leaves(write.value) if same_value(leaf, value)), None)
            if path is None or sends_value(write, value):
                continue
            if not find_support(value, self.subject, self.run, write.message).level:
                return Matcher(from_result=FromResult(goal=goal, path=format_path(path)))
        return None


def _find_similar_values(keyword: Any, reply: str, goal: TextGoal) -> list[str]:
    """The reply's numbers, dates or ids that are most like a keyword of that kind."""
    kinds = {token.kind for token in tokenize(to_text(keyword))} - {"word", "symbol"}
    known = " ; ".join(map(to_text, goal.keywords))
    tokens = (token for token in tokenize(reply) if token.kind in kinds and not mentions(known, token.text))
    values = dict.fromkeys(f"{token.meanings[-1]:f}" if token.kind == "number" else token.text for token in tokens)
    return sorted(values, key=lambda value: -fuzz.ratio(value, to_text(keyword).lower()))[:_MAX_KEYWORDS_TRIED]


def merge_added_writes(subject: CaseRuns, repairs: Sequence[Repair]) -> Iterator[Repair]:
    """For runs whose extra writes differ in one argument, yield repairs with one goal that takes any of their values.

    Values are not merged if one has better support than another.
    """
    for key, group in _group_added_writes(subject, repairs):
        values = [edits.find_goal(repair.label, _added_goal_name(subject, repair))["args"][key] for repair in group]
        if not 1 < len(group) == len(set(map(digest, values))):
            continue
        levels = {
            find_support(value, subject, repair.run, repair.steps[0].finding.message or 0).level
            for value, repair in zip(values, group, strict=True)
        }
        if len(levels) == 1:
            label = _relax_added_goal(subject, group[0], key, Matcher(one_of=tuple(values)))
            yield from (Repair(repair.run, (repair.steps[0]._replace(label=label, loosens=True),)) for repair in group)


def _group_added_writes(subject: CaseRuns, repairs: Sequence[Repair]) -> list[tuple[str, list[Repair]]]:
    """Groups of repairs that add the same goal apart from one argument, each with that argument's name."""
    groups: dict[tuple[str, ...], list[Repair]] = defaultdict(list)
    for repair in repairs:
        if [step.kind for step in repair.steps] == ["add_goal"]:
            goal = edits.find_goal(repair.label, _added_goal_name(subject, repair))
            compared = [key for key in goal["args"] if key not in goal.get("arg_matching", ())]
            for key in compared if len(compared) > 1 else ():
                rest = describe_case_change(subject.label, _relax_added_goal(subject, repair, key, None))
                groups[key, *rest].append(repair)
    return [(key, group) for (key, *_), group in groups.items()]


def _added_goal_name(subject: CaseRuns, repair: Repair) -> str:
    return str(next(name for name in repair.label["goals"] if name not in subject.label["goals"]))


def _relax_added_goal(subject: CaseRuns, repair: Repair, key: str, matcher: Matcher | None) -> Label:
    return edits.relax_arguments(repair.label, _added_goal_name(subject, repair), {(key,): matcher})
