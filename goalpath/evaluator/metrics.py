"""Figures about one run, and about many."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from math import comb, sqrt
from statistics import fmean

from goalpath.evaluator.assignment import Assignment
from goalpath.evaluator.candidates import Candidates
from goalpath.schemas.run import Message
from goalpath.schemas.usage import AgentUsage
from goalpath.schemas.verdict import Counts, Metrics, Outcome, Summary, Verdict
from goalpath.tools.effects import agent_named_by, hand_over_target

LARGEST_K = 20
_Z = 1.959964


def measure_run(
    candidates: Candidates, messages: Sequence[Message], assignment: Assignment, late: set[int], *, passed: bool
) -> Metrics:
    """Orchestrate's metrics. `late` are the goals met out of order. An optional goal counts only if it was met."""
    prepared, right = candidates.prepared, candidates.with_right_arguments
    left_out = prepared.optional.difference(assignment)
    counted = len(prepared.goals) - len(left_out)
    expected = prepared.tool_goals.keys() - left_out
    correct = len([goal for goal in expected if assignment.get(goal) in right])
    relevant = {event for tool in prepared.tool_names for event, _ in candidates.calls_to(tool)}
    expected_tools = {prepared.tool_goals[goal].tool_name for goal in expected} if left_out else prepared.tool_names
    times = [message["response_time"] for message in messages if "response_time" in message]
    return Metrics(
        total_steps=len(messages),
        llm_steps=len(candidates.events),
        total_tool_calls=len(candidates.calls),
        expected_tool_calls=len(expected),
        correct_tool_calls=correct,
        relevant_tool_calls=len(relevant),
        tool_calls_with_incorrect_parameter=len(relevant - right),
        missed_tool_calls=len([tool for tool in expected_tools if not candidates.calls_to(tool)]),
        tool_call_recall=correct / len(expected) if expected else 1.0,
        tool_call_precision=correct / len(candidates.calls) if candidates.calls else float(not expected),
        orchestrate_agent_routing_accuracy=_routing_accuracy(candidates, expected_tools),
        text_match=prepared.text_goals - left_out <= assignment.keys(),
        journey_completion=(len(assignment) - len(late)) / counted if counted else 1.0,
        is_success=passed,
        average_agent_response_time=sum(times) / len(times) if times else None,
    )


def _routing_accuracy(candidates: Candidates, expected_tools: Set[str]) -> float:
    """The F1 score of the agents handed over to."""
    actual, expected = set(), set()
    for tool in filter(agent_named_by, candidates.by_tool):
        actual.add(hand_over_target(candidates.by_tool[tool][0][1]))
    for tool in expected_tools if actual else filter(agent_named_by, expected_tools):
        expected.add(hand_over_target(calls[0][1]) if (calls := candidates.calls_to(tool)) else agent_named_by(tool))
    actual.discard(None)
    expected.discard(None)
    return 2 * len(actual & expected) / (len(actual) + len(expected)) if actual or expected else 1.0


class VerdictCounter:
    """Counts verdicts as they come, so that they need not be kept."""

    def __init__(self) -> None:
        self._outcomes: dict[str | None, Counter[Outcome]] = defaultdict(Counter)
        self._unverified = 0
        self._reused = 0
        self._usage: AgentUsage | None = None

    def add(self, verdict: Verdict) -> None:
        self._outcomes[verdict.case][verdict.verdict] += 1
        self._unverified += verdict.unverified
        self._reused += verdict.reused
        if verdict.usage:
            self._usage = self._usage + verdict.usage if self._usage else verdict.usage

    def summary(self, cases: Iterable[str] = (), problems: Iterable[str] = ()) -> Summary:
        """`cases` names all that should have a run, and `problems` is the input that could not be read."""
        groups = {case: Counts.model_validate(outcomes) for case, outcomes in self._outcomes.items()}
        by_case = {case: groups[case] for case in sorted(case for case in groups if case is not None)}
        total = Counts.model_validate(sum(self._outcomes.values(), Counter()))
        trials = by_case.values()
        # Only up to the fewest runs that any case has, so that every k covers the same cases.
        ks = range(1, min(LARGEST_K, min((counts.total for counts in trials), default=0)) + 1)
        return Summary(
            **total.model_dump(),
            pass_rate=total.passed / total.total if total.total else None,
            pass_rate_interval=pass_rate_interval(list(groups.values())) if groups else None,
            pass_hat_k={str(k): fmean(comb(c.passed, k) / comb(c.total, k) for c in trials) for k in ks},
            pass_at_k={str(k): fmean(1 - comb(c.total - c.passed, k) / comb(c.total, k) for c in trials) for k in ks},
            unverified=self._unverified,
            reused=self._reused,
            usage=self._usage,
            by_case=by_case,
            cases_without_runs=tuple(case for case in cases if case not in by_case),
            problems=tuple(problems),
        )


def pass_rate_interval(cases: Sequence[Counts]) -> tuple[float, float]:
    """Wilson's 95% interval, on the effective sample size, clustered by case.

    That size comes from the variance between cases. Where there is none to measure, each case counts as one run.
    """
    runs = sum(case.total for case in cases)
    rate = sum(case.passed for case in cases) / runs
    size = smallest = runs**2 / sum(case.total**2 for case in cases)
    if len(cases) > 1 and 0 < rate < 1:
        variance = (
            sum((case.passed - rate * case.total) ** 2 for case in cases) / runs**2 * len(cases) / (len(cases) - 1)
        )
        size = max(smallest, min(runs, rate * (1 - rate) / variance)) if variance else runs
    centre = (rate + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    half = _Z * sqrt(rate * (1 - rate) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
    return max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))
