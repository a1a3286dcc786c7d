import json

import pytest

from tests.builders import case_data, goal, text, write

PAY = {
    "name": "pay",
    "parameters": {
        "type": "object",
        "properties": {"amount": {"type": "number"}, "to": {"type": "string"}, "day": {"type": "string"}},
        "required": ["amount", "to"],
    },
}


@pytest.fixture
def check_cases(cli, tmp_path):
    def check(**cases):
        for name, data in cases.items():
            write(tmp_path / "cases" / f"{name}.json", data)
        result = cli("check", tmp_path / "cases", "--tools", write(tmp_path / "tools.json", [PAY]), "--json")
        return result.exit_code, json.loads(result.stdout)

    return check


def test_every_fault_is_reported_in_one_go(check_cases):
    tangled = case_data(goal("pay-1"), goal("pay-1"), goal("pya-1"), edges="pay-1>pya-1>pay-1 pay-1>ghost")
    status, found = check_cases(
        a=tangled, b=case_data(goal("pay-1", {"amount": "much", "too": "x"}, {"tip": "ignore"}))
    )
    assert status == 1
    expected = [
        "a.json: goal_details has 2 goals named 'pay-1'",
        "a.json: goals names 'ghost'",
        "a.json: goals form a cycle",
        "which is not among the tools. Correct it. Did you mean 'pay'?",
        "b.json: goal 'pay-1' has arg_matching for 'tip'",
        "which pay does not take. Correct or remove it. Did you mean 'to'?",
        "amount: 'much' is not of type 'number'",
    ]
    assert all(part in fault for part, fault in zip(expected, found["faults"], strict=True))


def test_what_a_goal_leaves_open_breaks_no_schema(check_cases):
    loose = case_data(goal("pay-1", {"amount": "<IGNORE>", "to": 5}, {"to": "ignore"}), goal("pay-2", {"IGNORE": None}))
    assert check_cases(a=loose) == (0, {"cases": 1, "faults": [], "warnings": [], "unreadable": []})


def test_a_goal_that_no_valid_call_can_meet_is_a_fault(check_cases):
    _, found = check_cases(a=case_data(goal("pay-1", {"amount": 5}, extra_args="forbid")))
    assert "allows no 'to', which pay requires" in found["faults"][0]


def test_a_malformed_case_gives_status_2_and_its_other_faults_too(check_cases):
    status, found = check_cases(a=case_data(goal("pay-1"), edges="pay-1>pay-1") | {"story": ""})
    assert status == 2
    assert ("story" in found["unreadable"][0], "cycle" in found["faults"][0]) == (True, True)


def test_labels_that_disagree_or_demand_nothing_get_warnings(check_cases):
    status, found = check_cases(
        a=case_data(text("summarize")),
        b=case_data(goal("pay-1", {"day": "2025-06-13"})) | {"story": "Pay on 3 June."},
        c=case_data(text("summarize", 4) | {"response": "You have 14."}),
    )
    assert status == 0
    expected = ['"Hello"', 'but the story says "3 june"', "keyword 4, which its own response lacks"]
    assert all(part in warning for part, warning in zip(expected, found["warnings"], strict=True))


def test_the_public_datasets_have_no_faults(cli, data):
    assert cli("check", data / "orchestrate" / "cases").stdout == "12 cases: 0 faults, 0 warnings\n"
    assert cli("check", data / "tau-airline" / "cases", "-t", data / "tau-airline" / "tools.json").exit_code == 0
