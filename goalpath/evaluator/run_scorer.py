"""The verdict on one run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from goalpath.evaluator.assignment import Assignment, AssignmentProblem, add_optional_goals, find_best
from goalpath.evaluator.bindings import MissingDataPolicy
from goalpath.evaluator.candidates import Candidates
from goalpath.evaluator.findings import explain_failure, list_unknown_effects
from goalpath.evaluator.judge import Judge, Opinion
from goalpath.evaluator.metrics import measure_run
from goalpath.evaluator.prepared import PreparedCase, prepare_case
from goalpath.evaluator.rules import RuleChecker
from goalpath.evaluator.run_checks import check_whole_run
from goalpath.llm.model import ModelError
from goalpath.schemas.case import Case
from goalpath.schemas.errors import CannotJudge
from goalpath.schemas.goal import TextGoal
from goalpath.schemas.rules import NO_RULES, Rules
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Finding, GoalOutcome, Metrics, Verdict
from goalpath.trajectory import Call

KEYWORDS_ONLY = "Only keywords were checked in replies. --judge MODEL also checks their meaning."

# Outcomes are frozen, and the runs of one case have few different ones.
_shared_outcome = lru_cache(4096)(GoalOutcome)


def score_run(
    case: Case, run: Run, *, tools: Iterable[Tool] = (), judge: Judge | None = None, rules: Rules = NO_RULES
) -> Verdict:
    """Score one run against one case and its dataset's `rules`. `tools` tell which calls write, and their defaults."""
    return score_prepared(prepare_case(case, tools), run, judge, rules)


def score_prepared(prepared: PreparedCase, run: Run, judge: Judge | None = None, rules: Rules = NO_RULES) -> Verdict:
    """`score_run` for a case that is used for many runs. Secrets in the verdict are masked."""
    verdict = score_safely(
        lambda: _score_or_raise(prepared, prepared.secrets.align(run), judge, rules), run, prepared.case
    )
    return prepared.secrets.mask_verdict(verdict, run)


def score_safely(score: Callable[[], Verdict], run: Run, case: Case | None) -> Verdict:
    """What `score` returns, or the verdict `error` if the run cannot be judged."""
    try:
        if run.error:
            raise CannotJudge(run.error)
        return score()
    except CannotJudge as error:
        reasons = error.args
    except ModelError as error:
        reasons = (f"The judge could not answer: {error}",)
    return error_verdict(run, case.name if case else None, *reasons, unverified=bool(case and case.unverified))


def error_verdict(run: Run, case: str | None, *reasons: str, unverified: bool = False) -> Verdict:
    metrics = Metrics(total_steps=len(run.messages), is_error=True)
    return Verdict(
        id=run.id, case=case, verdict="error", reasons=reasons, metrics=metrics, trial=run.trial, unverified=unverified
    )


def _score_or_raise(prepared: PreparedCase, run: Run, judge: Judge | None, rules: Rules) -> Verdict:
    if prepared.faults:
        raise CannotJudge(*(f"Its case has a fault: {fault}" for fault in prepared.faults))
    missing_data = MissingDataPolicy(lenient=True)
    verdict = _RunScorer(Candidates(prepared, run, missing_data, has_judge=bool(judge)), run, judge, rules).score()
    if verdict.verdict == "pass" and missing_data.reasons:
        strict = Candidates(prepared, run, MissingDataPolicy(lenient=False), has_judge=bool(judge))
        if _RunScorer(strict, run, judge, NO_RULES).score().verdict != "pass":
            raise CannotJudge(*missing_data.reasons)
    if verdict.findings and _fails_only_for_lack_of_text(run, verdict):
        raise CannotJudge("The run contains no text at all, so its replies are unknown. Have the tracing record them.")
    return verdict


def _fails_only_for_lack_of_text(run: Run, verdict: Verdict) -> bool:
    """Whether the run is a trace that was recorded without content, and fails only on missing replies."""
    if any(m["content"] for m in run.messages) or any(f.cause != "missing_reply" for f in verdict.findings):
        return False
    calls = [call for message in run.messages for call in message.get("tool_calls", ())]
    return bool(calls) and all(call.get("arguments_unknown") for call in calls)


@dataclass(slots=True)
class _RunScorer:
    """Scores one run under one `MissingDataPolicy`, and remembers what the judge said."""

    candidates: Candidates
    run: Run
    judge: Judge | None
    rules: Rules
    opinions: dict[tuple[int, int], Opinion] = field(default_factory=dict)
    """By goal and event."""
    notes: list[str] = field(default_factory=list)

    def score(self) -> Verdict:
        candidates, prepared = self.candidates, self.candidates.prepared
        problem = candidates.build_problem()
        assignment = self._assign(problem)
        rejections = {key: opinion.reason for key, opinion in self.opinions.items() if not opinion.passed}
        findings = explain_failure(candidates, problem, assignment, rejections) + check_whole_run(
            candidates, assignment
        )
        checker = RuleChecker(candidates) if self.rules.rules else None
        findings += checker.check(self.rules) if checker else ()
        findings = findings or self._check_assertions()
        findings = findings or (checker.conclude(self.rules, self.judge) if checker else [])
        if not findings and (unknown := list_unknown_effects(candidates, assignment)):
            raise CannotJudge(*unknown)
        late = {later for _, later in problem.broken_edges(assignment)}
        if self.judge is None and prepared.text_goals:
            self.notes.append(KEYWORDS_ONLY)
        if not findings and (replaced := self._list_replaced_reads(assignment)):
            self.notes.append(f"Passed by another route, without {', '.join(replaced)}.")
        return Verdict(
            id=self.run.id,
            case=prepared.case.name,
            verdict="fail" if findings else "pass",
            reasons=tuple(finding.reason for finding in findings),
            notes=tuple(dict.fromkeys(self.notes)),
            metrics=measure_run(candidates, self.run.messages, assignment, late, passed=not findings),
            findings=tuple(findings),
            goals=tuple(self._goal_outcome(goal, assignment, late) for goal in range(len(prepared.goals))),
            trial=self.run.trial,
            unverified=prepared.case.unverified,
        )

    def _list_replaced_reads(self, assignment: Assignment) -> list[str]:
        prepared, as_written = self.candidates.prepared, self.candidates.with_right_arguments
        goals = sorted(prepared.replaceable | prepared.any_tool)
        return [prepared.goals[goal].name for goal in goals if assignment.get(goal) not in as_written]

    def _assign(self, problem: AssignmentProblem) -> Assignment:
        """A solution, or else the closest assignment. The judge is asked only about replies that would be used."""
        while True:
            assignment = add_optional_goals(problem, find_best(problem))
            texts = sorted(self.candidates.prepared.text_goals & assignment.keys()) if self.judge else ()
            rejected = [goal for goal in texts if not self._judge_accepts(goal, assignment[goal])]
            if not rejected:
                return assignment
            for goal in rejected:
                self.candidates.options[goal] &= ~(1 << assignment[goal])

    def _judge_accepts(self, number: int, event: int) -> bool:
        goal, reply = self.candidates.prepared.goals[number], self.candidates.replies[event]
        if not (self.judge and isinstance(goal, TextGoal) and goal.reference_answer):
            return True
        if (number, event) not in self.opinions:
            asked = (m for m in self.run.messages[: reply.message] if m["role"] == "user" and not m.get("internal"))
            question = "\n".join(message["content"] or "" for message in asked)
            opinion = self.judge.check_reply(question, goal.reference_answer, reply.text)
            self.opinions[number, event] = opinion
            self._keep_note(opinion)
        return self.opinions[number, event].passed

    def _check_assertions(self) -> list[Finding]:
        findings = []
        for assertion in self.candidates.prepared.assertions:
            if self.judge is None:
                raise CannotJudge("The case has an assert_llm goal, which needs a judge. Name one with --judge MODEL.")
            opinion = self.judge.check_assertion(assertion, self.run.messages)
            self._keep_note(opinion)
            if not opinion.passed:
                reason = f'The judge finds that "{assertion.check}" does not hold: {opinion.reason}'
                findings.append(Finding(cause="wrong_answer", reason=reason))
        return findings

    def _keep_note(self, opinion: Opinion) -> None:
        if opinion.note:
            self.notes.append(opinion.note)

    def _goal_outcome(self, goal: int, assignment: Assignment, late: set[int]) -> GoalOutcome:
        prepared = self.candidates.prepared
        name = prepared.goals[goal].name
        if goal not in assignment:
            return _shared_outcome(
                name=name, status="skipped" if goal in prepared.optional or goal in prepared.replaceable else "missed"
            )
        event = self.candidates.events[assignment[goal]]
        position = event.position if isinstance(event, Call) else None
        return _shared_outcome(
            name=name, status="out_of_order" if goal in late else "met", message=event.message, call=position
        )
