"""What scoring says about one run, and about many."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, NoExtraKeysModel
from goalpath.schemas.usage import AgentUsage, Usage

Outcome = Literal["pass", "fail", "error"]
Cause = Literal[
    "missing_call",
    "wrong_argument",
    "wrong_result",
    "wrong_order",
    "unexpected_write",
    "forbidden_call",
    "failed_call",
    "missing_keyword",
    "missing_reply",
    "wrong_answer",
    "skipped_check",
    "unconfirmed_write",
    "unsupported_claim",
    "forbidden_keyword",
    "loop",
    "broken_rule",
    "unknown_tool",
    "invalid_arguments",
]


class Difference(NoExtraKeysModel):
    """One place where a call differs from a goal."""

    path: str
    """Keys and list positions joined by dots."""
    kind: Literal["differs", "missing", "extra"] = "differs"
    expected: Any = None
    actual: Any = None
    rule: str | None = None
    """In words, the matcher that applied, if any."""


class Finding(NoExtraKeysModel):
    """One reason for a failure. Positions count from 0; the text of `reason` counts messages from 1."""

    cause: Cause
    reason: str
    goal: str | None = None
    tool: str | None = None
    message: int | None = None
    """The position in the run of the message at fault, or of the nearest miss."""
    call: int | None = None
    """The position of the call among that message's calls."""
    after: str | None = None
    """For `wrong_order`, the goal that should have come first."""
    differences: tuple[Difference, ...] = ()
    rule: str | None = None
    """For `broken_rule`, the rule's name."""


class GoalOutcome(NoExtraKeysModel):
    """Whether one goal was met, and by which message and call."""

    name: str
    status: Literal["met", "missed", "out_of_order", "skipped"]
    """`skipped` is an optional goal that was not met."""
    message: int | None = None
    call: int | None = None


class Metrics(NoExtraKeysModel):
    """Orchestrate's metrics, under its names."""

    total_steps: int = 0
    llm_steps: int = 0
    total_tool_calls: int = 0
    expected_tool_calls: int = 0
    correct_tool_calls: int = 0
    relevant_tool_calls: int = 0
    tool_calls_with_incorrect_parameter: int = 0
    missed_tool_calls: int = 0
    tool_call_recall: float = 0
    tool_call_precision: float = 0
    orchestrate_agent_routing_accuracy: float = 0
    text_match: bool = False
    journey_completion: float = 0
    is_success: bool = False
    is_error: bool = False
    average_agent_response_time: float | None = None


class Verdict(NoExtraKeysModel):
    """The judgement of one run."""

    id: str
    case: str | None
    verdict: Outcome
    reasons: tuple[str, ...] = ()
    """Why the run failed or could not be judged. On a pass, the guesses that it depends on."""
    notes: tuple[str, ...] = ()
    """What was not checked, and whether the run passed by another route."""
    metrics: Metrics
    findings: tuple[Finding, ...] = ()
    goals: tuple[GoalOutcome, ...] = ()
    trial: int | None = None
    unverified: bool = False
    """The case is based on simulated results."""
    reused: bool = False
    """The run was kept from an earlier evaluation by `--resume`, and not played now."""
    usage: AgentUsage | None = None
    """The agent's tokens, cost and time, if the run states them."""


class Counts(NoExtraKeysModel):
    """How many runs got each verdict. In JSON the keys are `pass`, `fail` and `error`."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    passed: int = Field(default=0, ge=0, alias="pass")
    failed: int = Field(default=0, ge=0, alias="fail")
    errors: int = Field(default=0, ge=0, alias="error")

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.errors


class Summary(Counts):
    """Figures over all runs. In every rate, an error counts as a run that did not pass."""

    pass_rate: float | None = None
    pass_rate_interval: tuple[float, float] | None = None
    """95%, on the effective sample size, clustered by case."""
    pass_hat_k: dict[str, float] = {}
    """By k, the chance that k runs of a case all pass, averaged over cases."""
    pass_at_k: dict[str, float] = {}
    """By k, the chance that one of k runs of a case passes, averaged over cases."""
    unverified: int = 0
    """Runs whose case is based on simulated results."""
    reused: int = 0
    """Runs that were kept from an earlier evaluation."""
    by_case: dict[str, Counts] = {}
    cases_without_runs: tuple[str, ...] = ()
    allow_missing: bool = False
    """Whether `cases_without_runs` is acceptable: the caller said so, or asked about a single run."""
    min_pass_rate: float | None = None
    """The share of runs that must pass, if the caller asked for less than all."""
    problems: tuple[str, ...] = ()
    """Files and lines that could not be read. Their runs are in none of the counts."""
    usage: AgentUsage | None = None
    """The agent's, over the runs that state theirs."""
    judge_usage: Usage | None = None
    user_usage: Usage | None = None
    """The simulated user's."""

    @property
    def missing(self) -> tuple[str, ...]:
        """The cases that should have had a run and did not."""
        return () if self.allow_missing else self.cases_without_runs

    @property
    def exit_status(self) -> int:
        """2 if anything is missing, unreadable or not judged; else 1 if too few runs passed; else 0."""
        if self.errors or self.problems or self.missing or not self.total:
            return 2
        if self.min_pass_rate is None:
            return int(self.failed > 0)
        return int(self.passed / self.total < self.min_pass_rate)


class Results(NoExtraKeysModel):
    """The verdicts of one scoring and their summary: the content of `results.json`."""

    format_version: FormatVersion = FORMAT_VERSION
    runs: tuple[Verdict, ...]
    summary: Summary
    case_hashes: dict[str, str] = {}
    dataset_version: int | None = None
    """The version of the audited dataset that was used, if it has a ledger."""

    @property
    def exit_status(self) -> int:
        """What the command would exit with: 0 for a pass, 1 for a failure, 2 if the result is incomplete."""
        return self.summary.exit_status
