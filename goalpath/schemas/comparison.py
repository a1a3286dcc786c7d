"""What comparing two scorings says."""

from typing import Literal

from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, NoExtraKeysModel
from goalpath.schemas.verdict import Counts

Change = Literal["newly_failing", "newly_passing", "flaky", "still_failing", "still_passing"]
Trend = Literal["better", "worse", "noise"]

Measure = Literal["tool_calls", "requests", "input_tokens", "output_tokens", "cost", "seconds", "response_time"]

_MEASURE_NAMES: dict[Measure, str] = {
    "tool_calls": "Tool calls",
    "requests": "Model requests",
    "input_tokens": "Input tokens",
    "output_tokens": "Output tokens",
    "cost": "Cost",
    "seconds": "Seconds of model time",
    "response_time": "Seconds to a reply",
}


class UsageChange(NoExtraKeysModel):
    """One figure for a run, averaged over the judged runs of a case and then over cases. None is unknown."""

    measure: Measure
    before: float | None
    after: float | None

    def describe(self) -> tuple[str, str, str, str]:
        """The name, both values and the change, for people: `("Cost", "$0.0010", "$0.0030", "+200%")`."""
        pattern = "${:,.4f}" if self.measure == "cost" else "{:,.0f}" if "tokens" in self.measure else "{:,.1f}"
        before, after = ("unknown" if value is None else pattern.format(value) for value in (self.before, self.after))
        change = f"{self.after / self.before - 1:+.0%}" if self.before and self.after is not None else ""
        return _MEASURE_NAMES[self.measure], before, after, change


class CaseChange(NoExtraKeysModel):
    """How one case fared before and after."""

    case: str
    change: Change
    """`newly_*` is a turn from all runs to none or back, or a change of this case alone that is more than noise."""
    before: Counts
    after: Counts
    edited: bool
    """The two sides were scored against different versions of the case."""
    reason: str | None
    """The first reason for a failure after."""


class Comparison(NoExtraKeysModel):
    """What changed between two scorings, in the cases that have a judged run on both sides."""

    format_version: FormatVersion = FORMAT_VERSION
    regression: bool
    pass_rate_before: float
    """The share of a case's judged runs that pass, averaged over cases."""
    pass_rate_after: float
    p_value: float
    """The chance of a change this large, either way, if the agent were the same."""
    trend: Trend
    """`noise` unless `p_value` is below 0.05."""
    cases: tuple[CaseChange, ...]
    """The largest drop first."""
    not_judged: tuple[str, ...]
    """Cases that were judged before and have only errors, or no runs, after. They may hide a regression."""
    warnings: tuple[str, ...]
    usage: tuple[UsageChange, ...] = ()
    """Calls, tokens, cost and time, where either side has them. They have no part in `regression`."""

    @property
    def exit_status(self) -> int:
        """What the command exits with: 2 if a case is in `not_judged`, else 1 for a regression, else 0."""
        return 2 if self.not_judged else int(self.regression)
