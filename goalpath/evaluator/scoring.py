"""The verdict on one run."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from goalpath.evaluator.candidates import Candidates
from goalpath.evaluator.doubts import Doubts
from goalpath.evaluator.findings import findings_for, guesses_in
from goalpath.evaluator.judge import Judge, Opinion
from goalpath.evaluator.metrics import metrics_for
from goalpath.evaluator.plan import Plan, plan_for
from goalpath.evaluator.search import Assignment, Puzzle, closest, solve, with_optional_goals
from goalpath.llm.model import ModelError
from goalpath.schemas.case import Case
from goalpath.schemas.errors import CannotJudge
from goalpath.schemas.goal import TextGoal
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Finding, GoalOutcome, Metrics, Verdict
from goalpath.trajectory import Call

KEYWORDS_ONLY = "Only keywords were checked in replies. --judge MODEL also checks their meaning."

_UNMEASURED = Metrics(), ()
_goal_outcome = lru_cache(4096)(GoalOutcome)
"""They are frozen, and the runs of a case have few between them."""


def score_run(case: Case, run: Run, *, tools: Iterable[Tool] = ()) -> Verdict:
    """Judge one run against one case, without a model. `tools` tell which calls write, and their defaults."""
    return verdict_on(plan_for(case, tools), run)


def verdict_on(plan: Plan, run: Run, judge: Judge | None = None, *, measured: bool = True) -> Verdict:
    """Unless `measured`, the verdict has its reasons, but neither metrics nor an outcome for each goal."""
    if run.error:
        return error_verdict(run, plan.case.name, run.error, unverified=plan.case.unverified)
    try:
        doubts = Doubts()
        verdict = _Hearing(Candidates(plan, run, doubts), run, judge).verdict(measured=measured)
        if verdict.verdict == "pass" and doubts.reasons:
            harsh = Candidates(plan, run, Doubts(for_the_agent=False))
            if _Hearing(harsh, run, judge).verdict(measured=False).verdict != "pass":
                raise CannotJudge(*doubts.reasons)
        if verdict.findings and _lacks_only_its_content(run, verdict):
            raise CannotJudge("The run holds no text at all, so its replies are unknown. Have the tracing record them.")
        return verdict
    except CannotJudge as error:
        reasons = error.args
    except ModelError as error:
        reasons = (f"The judge could not answer: {error}",)
    return error_verdict(run, plan.case.name, *reasons, unverified=plan.case.unverified)


def _lacks_only_its_content(run: Run, verdict: Verdict) -> bool:
    """Whether the run is a trace that was recorded without content, and fails only for want of a reply."""
    if any(m["content"] for m in run.messages) or any(f.cause != "missing_reply" for f in verdict.findings):
        return False
    calls = [call for message in run.messages for call in message.get("tool_calls", ())]
    return bool(calls) and all(call.get("arguments_unknown") for call in calls)


def error_verdict(run: Run, case: str | None, *reasons: str, unverified: bool = False) -> Verdict:
    metrics = Metrics(total_steps=len(run.messages), is_error=True)
    return Verdict(
        id=run.id, case=case, verdict="error", reasons=reasons, metrics=metrics, trial=run.trial, unverified=unverified
    )


@dataclass(slots=True)
class _Hearing:
    candidates: Candidates
    run: Run
    judge: Judge | None
    opinions: dict[tuple[int, int], Opinion] = field(default_factory=dict)
    """By goal and event."""
    notes: list[str] = field(default_factory=list)

    def verdict(self, *, measured: bool) -> Verdict:
        candidates, plan = self.candidates, self.candidates.plan
        puzzle = candidates.puzzle()
        assignment = self._assign(puzzle)
        objections = {key: opinion.reason for key, opinion in self.opinions.items() if not opinion.holds}
        findings = findings_for(candidates, puzzle, assignment, objections) or self._broken_assertions()
        metrics, goals = self._measures(puzzle, assignment, passed=not findings) if measured else _UNMEASURED
        if self.judge is None and plan.texts:
            self.notes.append(KEYWORDS_ONLY)
        return Verdict(
            id=self.run.id,
            case=plan.case.name,
            verdict="fail" if findings else "pass",
            reasons=tuple([finding.reason for finding in findings] or guesses_in(candidates, assignment)),
            notes=tuple(dict.fromkeys(self.notes)),
            metrics=metrics,
            findings=tuple(findings),
            goals=goals,
            trial=self.run.trial,
            unverified=plan.case.unverified,
        )

    def _assign(self, puzzle: Puzzle) -> Assignment:
        """A solution, or else the closest thing to one. A judge is asked only about replies that would be used."""
        while True:
            assignment = solve(puzzle)
            if assignment is None:
                assignment = _without_broken_bindings(puzzle, closest(puzzle))
            assignment = with_optional_goals(puzzle, assignment)
            texts = sorted(puzzle.sharing & assignment.keys()) if self.judge else ()
            rejected = [goal for goal in texts if not self._judge_accepts(goal, assignment[goal])]
            if not rejected:
                return assignment
            for goal in rejected:
                self.candidates.options[goal] &= ~(1 << assignment[goal])

    def _judge_accepts(self, number: int, event: int) -> bool:
        goal, reply = self.candidates.plan.goals[number], self.candidates.replies[event]
        if not (self.judge and isinstance(goal, TextGoal) and goal.response):
            return True
        if (number, event) not in self.opinions:
            said = (m for m in self.run.messages[: reply.message] if m["role"] == "user" and not m.get("internal"))
            question = "\n".join(message["content"] or "" for message in said)
            self.opinions[number, event] = self._noted(self.judge.agrees(question, goal.response, reply.text))
        return self.opinions[number, event].holds

    def _broken_assertions(self) -> list[Finding]:
        plan = self.candidates.plan
        if not plan.has_assertions:
            return []
        if self.judge is None:
            raise CannotJudge("The case has an assert_llm goal, which needs a judge. Name one with --judge MODEL.")
        opinions = [(a, self._noted(self.judge.upholds(a, self.run.messages))) for a in plan.case.assertions]
        return [
            Finding(cause="wrong_answer", reason=f'The judge finds that "{assertion.check}" does not hold: {o.reason}')
            for assertion, o in opinions
            if not o.holds
        ]

    def _noted(self, opinion: Opinion) -> Opinion:
        if opinion.note:
            self.notes.append(opinion.note)
        return opinion

    def _measures(self, puzzle: Puzzle, assignment: Assignment, *, passed: bool) -> tuple[Metrics, list[GoalOutcome]]:
        late = {later for _, later in puzzle.broken_edges(assignment)}
        metrics = metrics_for(self.candidates, self.run.messages, assignment, late, passed=passed)
        return metrics, [self._outcome(goal, assignment, late) for goal in range(len(puzzle.options))]

    def _outcome(self, goal: int, assignment: Assignment, late: set[int]) -> GoalOutcome:
        plan = self.candidates.plan
        name = plan.goals[goal].name
        if goal not in assignment:
            return _goal_outcome(name=name, status="skipped" if goal in plan.optional else "missed")
        event = self.candidates.events[assignment[goal]]
        position = event.position if isinstance(event, Call) else None
        return _goal_outcome(
            name=name, status="out_of_order" if goal in late else "met", message=event.message, call=position
        )


def _without_broken_bindings(puzzle: Puzzle, assignment: Assignment) -> Assignment:
    kept = dict(assignment)
    for goal, sources in puzzle.sources.items():
        if goal in kept:
            orphan = goal in puzzle.optional and not all(source in kept for source in sources)
            if orphan or not puzzle.binding_holds(goal, kept[goal], kept):
                del kept[goal]
    return kept
