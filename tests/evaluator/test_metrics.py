import random

import pytest

from goalpath import Verdict
from goalpath.evaluator.metrics import VerdictCounter, pass_rate_interval
from goalpath.schemas.verdict import Counts, Metrics


def summary_of(**outcomes):
    tally = VerdictCounter()
    for name, verdicts in outcomes.items():
        for verdict in verdicts.split():
            tally.add(Verdict(id="r", case=name, verdict=verdict, metrics=Metrics()))
    return tally.summary()


def test_pass_hat_k_and_pass_at_k_keep_errors_in_the_denominator():
    summary = summary_of(a="pass pass pass", b="pass pass error", c="fail fail pass")
    assert summary.pass_hat_k == pytest.approx({"1": 2 / 3, "2": 4 / 9, "3": 1 / 3})
    assert summary.pass_at_k == pytest.approx({"1": 2 / 3, "2": 8 / 9, "3": 1})
    assert (summary.passed, summary.failed, summary.errors) == (6, 2, 1)


def test_repeating_runs_that_always_agree_does_not_narrow_the_interval():
    once = summary_of(a="pass", b="fail", c="pass", d="fail")
    often = summary_of(a="pass " * 9, b="fail " * 9, c="pass " * 9, d="fail " * 9)
    assert often.pass_rate_interval == pytest.approx(once.pass_rate_interval)


def test_the_interval_covers_the_true_rate_when_runs_of_a_case_are_alike():
    rng = random.Random(4)
    covered = 0
    for _ in range(400):
        passes = [
            sum(rng.random() < chance for _ in range(5)) for chance in (rng.betavariate(0.7, 0.3) for _ in range(25))
        ]
        low, high = pass_rate_interval([Counts(passed=count, failed=5 - count) for count in passes])
        covered += low <= 0.7 <= high
    assert covered >= 0.92 * 400
