"""Judging runs that have no case: by the tools' definitions, the dataset's rules, and what no correct run does."""

from collections.abc import Iterator
from pathlib import Path

from goalpath.evaluator.bindings import MissingDataPolicy
from goalpath.evaluator.candidates import Candidates
from goalpath.evaluator.dataset_scorer import DatasetScorer
from goalpath.evaluator.findings import describe_call, locate, make_finding
from goalpath.evaluator.judge import Judge
from goalpath.evaluator.metrics import pass_rate_interval
from goalpath.evaluator.prepared import prepare_case
from goalpath.evaluator.rules import RuleChecker
from goalpath.evaluator.run_checks import check_whole_run
from goalpath.evaluator.run_scorer import score_safely
from goalpath.files.cases import Dataset
from goalpath.masking.case_secrets import CaseSecrets
from goalpath.schemas.case import Case, CaseSettings
from goalpath.schemas.errors import CannotJudge, did_you_mean
from goalpath.schemas.rules import NO_RULES, Rules
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Counts, Finding, Metrics, Summary, Verdict
from goalpath.tools.effects import hand_over_target
from goalpath.trajectory import Call

MAX_REPEATS = 9
NO_TOOLS = "Calls were not compared with the tools' definitions. --tools SOURCE finds unknown tools and bad arguments."

_STALE_DEFINITION = " The call succeeded, so check the definition too."
_CASE_WITHOUT_GOALS = Case.model_construct(
    goals={}, goal_details=(), story="", goalpath=CaseSettings(check_claims=True, max_repeats=MAX_REPEATS)
)


class Scanner(DatasetScorer):
    """Scores runs against no case, whichever they name, and keeps count."""

    def __init__(
        self,
        tools: list[Tool],
        rules: Rules = NO_RULES,
        judge: Judge | None = None,
        *,
        min_pass_rate: float | None = None,
    ) -> None:
        super().__init__(Dataset({}, {}), tools, judge, rules=rules, min_pass_rate=min_pass_rate)
        self._empty = prepare_case(_CASE_WITHOUT_GOALS, tools, self._masker)
        self._secrets = CaseSecrets(None, self._masker)

    def read_run(self, run: Run) -> Candidates:
        """The run's calls and replies, with what failed and what writes."""
        return Candidates(self._empty, run, MissingDataPolicy(lenient=True))

    def has_faults(self, run: Run) -> bool:
        """Whether the run fails or ended in an error. Quicker than `score`: it counts nothing and asks no judge."""
        try:
            candidates = self.read_run(run)
            return bool(run.error or next(self._find_faults(candidates, RuleChecker(candidates)), None))
        except CannotJudge:
            return True

    def summary(self) -> Summary:
        """Without cases, runs count as independent."""
        summary = super().summary()
        runs = [Counts(passed=1)] * summary.passed + [Counts(failed=1)] * (summary.total - summary.passed)
        return summary.model_copy(update={"pass_rate_interval": pass_rate_interval(runs) if runs else None})

    def _reach_verdict(self, run: Run, file: Path | None) -> Verdict:
        return self._secrets.mask_verdict(score_safely(lambda: self._scan(run), run, None), run)

    def _scan(self, run: Run) -> Verdict:
        candidates = self.read_run(run)
        if not candidates.events:
            raise CannotJudge("The run has no call and no reply. Check how it was logged.")
        checker = RuleChecker(candidates)
        findings = list(self._find_faults(candidates, checker)) or checker.conclude(self.rules, self._judge)
        if not findings and candidates.missing_data.reasons:
            raise CannotJudge(*candidates.missing_data.reasons)
        return Verdict(
            id=run.id,
            case=None,
            verdict="fail" if findings else "pass",
            reasons=tuple(finding.reason for finding in findings),
            notes=() if self._tools else (NO_TOOLS,),
            metrics=Metrics(
                total_steps=len(run.messages),
                llm_steps=len(candidates.events),
                total_tool_calls=len(candidates.calls),
                is_success=not findings,
            ),
            findings=tuple(findings),
            trial=run.trial,
        )

    def _find_faults(self, candidates: Candidates, checker: RuleChecker) -> Iterator[Finding]:
        yield from checker.check(self.rules)
        yield from check_whole_run(candidates, {})
        tools = self._empty.tools
        distinct: dict[tuple[str, str], Call] = {}
        for event, call in candidates.calls.items():
            if distinct.setdefault((call.tool, call.raw_arguments), call) is not call:
                continue
            if call.arguments is None and not call.arguments_unknown:
                reason = f"The arguments of {call.tool} in {locate(call)} are not a JSON object."
                yield make_finding("invalid_arguments", None, reason, call)
            elif call.tool in tools:
                if not call.arguments_unknown and (fault := _find_schema_fault(tools[call.tool], call)):
                    hint = _STALE_DEFINITION if call.result and not candidates.has_failed(event) else ""
                    yield make_finding("invalid_arguments", None, f"{describe_call(call)} {fault}{hint}", call)
            # A platform makes its own tools for hand-overs, so they appear in no tools file.
            elif tools and not (hand_over_target(call) or call.is_delegation):
                reason = f"{describe_call(call)} is not among the tools.{did_you_mean(call.tool, tools)}"
                yield make_finding("unknown_tool", None, reason, call)


def _find_schema_fault(tool: Tool, call: Call) -> str | None:
    from goalpath.tools.validation import argument_faults  # jsonschema takes a while to import

    schema = tool.parameters
    # Models that must send every argument send null for those that they leave out.
    required = schema.get("required") or ()
    arguments = {key: value for key, value in (call.arguments or {}).items() if value is not None or key in required}
    is_open = any(map(schema.get, ("additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref")))
    if "properties" in schema and not is_open and schema.get("additionalProperties") != {}:
        for key in sorted(arguments.keys() - tool.properties.keys()):
            return f"has the argument {key!r}, which the tool does not take.{did_you_mean(key, tool.properties)}"
    faults = argument_faults(tool, arguments)
    if faults and faults[0].startswith(("the schema of", "a pattern in the schema of")):
        raise CannotJudge(f"The tools have a fault: {faults[0]}")
    return f"breaks the tool's schema: {'; '.join(faults[:3]).rstrip('.')}." if faults else None
