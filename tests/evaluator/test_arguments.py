import pytest

from goalpath import Tool, score_run
from tests.builders import call, case, goal, run


def accepts(wanted, given, strategy=None, matcher=None):
    rules = {"matchers": {"x": matcher}} if matcher else {}
    detail = goal("get-1", {"x": wanted}, strategy and {"x": strategy}, **rules)
    return score_run(case(detail), run(call("get", {"x": given}))).verdict == "pass"


@pytest.mark.parametrize(
    ("wanted", "given"),
    [
        ("Oslo", "OSLO"),
        (5, "5.0"),
        ("5", 5.0),
        ("caf\u00e9", "cafe\u0301"),
        ([1, 2], [2, 1]),
        ([{"a": 1}, {"a": 1, "b": 2}], [{"a": 1, "b": 2}, {"a": 1}]),
        ({"a": 1}, {"a": 1, "b": 2}),
        ("<IGNORE>", [1]),
    ],
)
def test_one_value_in_two_spellings_is_equal(wanted, given):
    assert accepts(wanted, given)


@pytest.mark.parametrize(
    ("wanted", "given"),
    [
        ("00501", "501"),
        ("00501", 501),
        ("1.10", "1.1"),
        ("12345678901234567890", "12345678901234567891"),
        (12345678901234567890, 12345678901234567891),
        (True, 1),
        (0, False),
        (None, "None"),
        ([1, 1, 2], [1, 2, 2]),
        ([1], [1, 2]),
        ("10²", "102"),
        ({}, []),
    ],
)
def test_different_values_are_never_equal(wanted, given):
    assert not accepts(wanted, given)


@pytest.mark.parametrize(
    ("wanted", "given", "expected"),
    [
        ("reset my password please", "Please reset my password.", True),
        ("2025-01-05", "January 5, 2025", True),
        (1.0, 1.0005, True),
        ("2025-01-05", "2025-01-06", False),
        ("refund of 100 dollars for the order", "refund of 900 dollars for the order", False),
        ("the request was approved", "the request was not approved", False),
        ("00501", "501", False),
        ("book three seats on the morning flight", "book four seats on the morning flight", False),
        ("meet on Monday with the sales team", "meet on Tuesday with the sales team", False),
        ("转账五百元给张三的银行账户", "转账六百元给张三的银行账户", False),
        ("$5", "€5", False),
        ("2025-01-05T10:00:00+01:00", "2025-01-05T10:00:00-01:00", False),
        ("enable alerts for all users", "disable alerts for all users", False),
        ("09:30", "9:30", True),
    ],
)
def test_fuzzy_lets_wording_through_and_no_other_fact(wanted, given, expected):
    assert accepts(wanted, given, "fuzzy") == expected


@pytest.mark.parametrize(
    ("wanted", "matcher", "good", "bad"),
    [
        ([1, 2], {"exact": True}, [1, 2], [2, 1]),
        ("Oslo", {"exact": True}, "Oslo", "oslo"),
        ("T-1", {"pattern": r"T-\d+"}, "T-77", "xT-77"),
        (10, {"tolerance": 0.5}, 10.5, 10.6),
        ("a", {"one_of": ["a", "b"]}, "B", "c"),
    ],
)
def test_a_matcher_tightens_or_loosens_one_argument(wanted, matcher, good, bad):
    assert accepts(wanted, good, matcher=matcher)
    assert not accepts(wanted, bad, matcher=matcher)


def test_an_optional_argument_may_be_absent_but_not_different():
    wanted = case(goal("get-1", {"x": 1}, {"x": "optional"}))
    assert [score_run(wanted, run(call("get", args))).verdict for args in ({}, {"x": 2})] == ["pass", "fail"]


def test_a_path_without_a_strategy_takes_its_parents():
    wanted = case(goal("get-1", {"a": {"b": 1, "c": 2}}, {"a": "ignore", "a.c": "strict"}))
    verdicts = [score_run(wanted, run(call("get", {"a": a}))).verdict for a in ({"b": 9, "c": 2}, {"b": 1, "c": 9})]
    assert verdicts == ["pass", "fail"]


@pytest.mark.parametrize(
    ("extra", "verdict"), [({"page": 1}, "pass"), ({"page": 2}, "fail"), ({"purge": True}, "fail")]
)
def test_forbidding_extra_arguments_spares_the_defaults(extra, verdict):
    tool = Tool(name="ls", parameters={"properties": {"d": {}, "page": {"default": 1}}})
    wanted = case(goal("ls-1", {"d": "x"}, extra_args="forbid"))
    assert score_run(wanted, run(call("ls", {"d": "x"} | extra)), tools=[tool]).verdict == verdict


def test_null_arguments_demand_a_call_without_any():
    wanted = case(goal("now-1") | {"args": None})
    assert [score_run(wanted, run(call("now", args))).verdict for args in ({}, {"tz": "CET"})] == ["pass", "fail"]


def test_a_pattern_that_runs_away_gives_an_error_and_no_hang():
    wanted = case(goal("get-1", matchers={"x": {"pattern": r"(a|aa)+(a|aa)+\1\2b"}}))
    verdict = score_run(wanted, run(call("get", {"x": "a" * 300 + "cb"})))
    assert verdict.verdict == "error"
    assert "Rewrite it" in verdict.reasons[0]


def test_the_one_fitting_call_is_found_among_many():
    calls = [call("get", {"id": str(n), "tags": ["B", n]}) for n in range(50)]
    assert score_run(case(goal("get-1", {"id": 31, "tags": ["31", "b"]})), run(*calls)).verdict == "pass"


def test_a_reason_gives_the_positions_that_items_have_in_the_call():
    wanted = [{"id": "a", "amount": 1}, {"id": "b", "amount": 2}]
    given = [{"id": "b", "amount": 3}, {"id": "a", "amount": 1}]
    verdict = score_run(case(goal("pay", {"methods": wanted})), run(call("pay", {"methods": given})))
    assert "has methods.0.amount = 3, expected 2" in verdict.reasons[0]
