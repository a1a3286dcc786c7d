import random
from itertools import combinations, product

import pytest

from goalpath.evaluator import regressions
from goalpath.evaluator.regressions import paired_test
from goalpath.schemas.verdict import Counts


def pair(before, after):
    """From outcomes such as "110"."""
    return tuple(Counts(passed=side.count("1"), failed=side.count("0")) for side in (before, after))


def test_with_one_run_a_side_it_is_mcnemars_exact_test():
    evidence = paired_test([pair("1", "0")] * 8 + [pair("0", "1")] + [pair("1", "1"), pair("0", "0")] * 50)
    assert evidence.p_value == pytest.approx(2 * (1 + 9) / 2**9)
    assert not evidence.better


def test_no_change_is_no_evidence():
    assert paired_test([pair("11", "11")]).p_value == 1
    assert paired_test([pair("10", "01")] * 5000).p_value == 1


@pytest.mark.parametrize("seed", range(15))
def test_it_agrees_with_splitting_the_runs_in_every_way(seed):
    rng = random.Random(seed)
    cases = [["".join(rng.choices("01", k=rng.randint(1, 3))) for _ in "ab"] for _ in range(3)]
    deals = product(*(combinations(before + after, len(after)) for before, after in cases))
    totals = [sum(hand.count("1") for hand in deal) for deal in deals]
    seen = sum(after.count("1") for _, after in cases)
    tail = min(sum(total <= seen for total in totals), sum(total >= seen for total in totals)) / len(totals)
    assert paired_test([pair(*sides) for sides in cases]).p_value == pytest.approx(min(1, 2 * tail))


def test_the_normal_curve_takes_over_without_a_jump(monkeypatch):
    pairs = [pair("1", "0")] * 180 + [pair("0", "1")] * 222
    approximate = paired_test(pairs).p_value
    monkeypatch.setattr(regressions, "_EXACT_UP_TO", 1000)
    assert approximate != paired_test(pairs).p_value == pytest.approx(approximate, rel=0.005)


def test_an_unchanged_flaky_agent_is_seldom_called_changed():
    rng = random.Random(1)
    rates = [rng.random() for _ in range(20)]

    def trials(rate):
        return "".join(str(int(rng.random() < rate)) for _ in range(4))

    alarms = sum(paired_test([pair(trials(rate), trials(rate)) for rate in rates]).p_value < 0.05 for _ in range(300))
    assert 0 < alarms <= 15
