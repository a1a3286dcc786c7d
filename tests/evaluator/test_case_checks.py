import goalpath
from tests.builders import case_data, goal, write


def check_case(folder, data):
    tools = write(folder / "tools.json", [{"name": name, "parameters": {}} for name in ("pay", "delete_user")])
    return goalpath.check(write(folder / "case.json", data), tools=tools)


def test_a_mistyped_tool_in_a_rule_gets_a_warning(tmp_path):
    (warning,) = check_case(tmp_path, case_data(goal("pay-1"), forbidden=["delete_*", "delete_usr"])).warnings
    assert "forbidden names 'delete_usr'" in warning
    assert "'delete_user'" in warning


def test_a_hand_over_needs_no_definition(tmp_path):
    assert check_case(tmp_path, case_data(goal("transfer_to_billing-1"))).faults == ()


def test_a_line_break_in_a_name_does_not_split_a_fault(tmp_path):
    found = check_case(tmp_path, case_data(goal("pay-a\nb"), goal("pay-c\nd")) | {"goals": {"pay-a\nb": ["pay-a\nb"]}})
    assert (len(found.faults), found.unreadable) == (2, ())
