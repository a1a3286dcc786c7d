import json

import pytest

from goalpath import InputError, Tool, coverage, import_runs
from tests.builders import case, goal, write
from tests.flows.shop import CANCEL, HAND_OVER, LOOK, REFUND, REFUSED, TOOLS, traffic, write_log


@pytest.fixture
def cases(tmp_path):
    import_runs(traffic((1, CANCEL), (1, LOOK)), tmp_path, tools=TOOLS)
    return tmp_path / "cases"


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.jsonl", traffic((4, LOOK, CANCEL), (3, LOOK), (1, HAND_OVER), (2, REFUSED)))


@pytest.fixture
def tools(tmp_path):
    return write(tmp_path / "tools.json", [{"name": tool.name, "parameters": tool.parameters} for tool in TOOLS])


def test_the_report_names_each_kind_of_gap(cli, cases, log, tools):
    result = cli("coverage", cases, "--tools", tools, "--runs", log)
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "Tools: 2 of 5 are called by a case",
        "  not called: get_policy, refund_order, transfer_to_human",
        "Fixed choices: 1 of 2 values are demanded by a case",
        '  cancel_order.reason lacks "too late"',
        "Failure paths: 0 of 5 tools fail in a case",
        "  failed in the runs: refund_order (2 runs)",
        "  only succeed in the cases: cancel_order, get_order",
        "Traffic: 70% of 10 runs have the flow of a case (2 of 4 flows)",
        "    20%  no case for refund_order fails, such as r8",
        "    10%  no case for transfer_to_human, such as r7",
    ]


def test_the_minimum_applies_to_traffic_or_else_to_tools(cli, cases, log, tools):
    assert [cli("coverage", cases, "--runs", log, "--min", share).exit_code for share in (0.7, 0.71)] == [0, 1]
    assert [cli("coverage", cases, "--tools", tools, "--min", share).exit_code for share in (0.4, 0.41)] == [0, 1]


def test_json_has_every_flow_and_without_definitions_the_tools_of_the_runs(cli, cases, log):
    found = json.loads(cli("coverage", cases, "--runs", log, "--json").stdout)
    assert (found["traffic_share"], found["uncovered_tools"]) == (0.7, ["refund_order", "transfer_to_human"])
    assert [(flow["runs"], flow["cases"]) for flow in found["flows"]] == [(4, ["r0"]), (3, ["r1"]), (2, []), (1, [])]


def test_a_failure_does_not_cover_the_success(tmp_path):
    import_runs(traffic((1, REFUSED)), tmp_path)
    found = coverage(tmp_path / "cases", runs=traffic((3, REFUND), (1, REFUSED)))
    assert (found.traffic_share, found.uncovered_failures, found.gaps[0].example) == (0.25, (), "r0")


def test_effects_that_a_case_declares_apply_to_the_runs():
    quoting = case(goal("quote"), effects={"quote": "read"})
    assert coverage(quoting, runs=traffic((1, ("quote", {}, "5")))).traffic_share == 1


@pytest.mark.parametrize(
    ("demand", "covered"),
    [
        (goal("book", {"legs": [{"cabin": "Economy"}], "meal": "fish"}), [("economy",), ("fish",)]),
        (goal("book", {"meal": "fish"}, {"meal": "ignore"}), [(), ()]),
        (goal("book", matchers={"meal": {"one_of": ["fish", "none"]}}), [(), ()]),
        (goal("book", extra_args="forbid"), [(), ("none",)]),
        (goal("book", {"meal": "fish"}, optional=True), [(), ()]),
    ],
)
def test_a_choice_is_covered_only_by_a_goal_that_demands_it(demand, covered):
    leg = {"$ref": "#/$defs/Leg"}
    meal = {"anyOf": [{"const": "fish"}, {"const": "none"}, {"type": "null"}], "default": "none"}
    parameters = {
        "properties": {"legs": {"items": leg}, "meal": meal},
        "$defs": {"Leg": {"properties": {"cabin": {"enum": ["economy", "first"]}}}},
    }
    found = coverage(case(demand), tools=[Tool(name="book", parameters=parameters)])
    assert [choice.argument for choice in found.choices] == ["legs.cabin", "meal"]
    assert [choice.covered for choice in found.choices] == covered


def test_unreadable_input_never_passes_the_gate(cli, cases, log):
    assert coverage(cases, runs=[], min_coverage=0).exit_status == 2
    log.write_text(log.read_text() + "\n{broken")
    result = cli("coverage", cases, "--runs", log, "--min", 0.1)
    assert (result.exit_code, "line 11" in result.stderr, "meets" in result.stdout) == (2, True, False)
    (cases / "r0.json").write_text("{")
    assert coverage(cases, tools=TOOLS).exit_status == 2


def test_it_needs_tools_or_runs(cases):
    with pytest.raises(InputError, match="--tools"):
        coverage(cases)
