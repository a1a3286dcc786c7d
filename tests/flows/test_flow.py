import pytest

from goalpath import load_runs, load_tools
from goalpath.distill.case import distill
from goalpath.distill.indexed_run import index_run
from goalpath.flows.flow import find_case_flow, find_run_flow
from tests.builders import case, goal
from tests.flows.shop import CANCEL, HAND_OVER, LOOK, POLICY, REFUND, REFUSED, traffic

THINK = "think", {}, ""


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([LOOK, REFUND, CANCEL, CANCEL], "cancel_order + refund_order"),
        ([CANCEL, POLICY, REFUND], "cancel_order + refund_order"),
        ([REFUSED, CANCEL, HAND_OVER], "cancel_order"),
        ([REFUSED, REFUND], "refund_order"),
        ([LOOK, REFUSED], "refund_order fails"),
        ([LOOK, REFUSED, HAND_OVER], "transfer_to_human"),
        ([POLICY, LOOK, THINK], "answer from get_order"),
        ([("transfer_to_billing", {}, "ok"), LOOK], "answer from get_order"),
        ([("frobnicate", {}, "ok"), CANCEL], "cancel_order + frobnicate"),
        ([], "answer without a look-up"),
    ],
)
def test_a_run_and_its_case_have_one_flow(steps, expected):
    [run] = traffic((1, *steps))
    assert find_run_flow(index_run(run, [])).describe() == expected
    assert find_case_flow(distill(run), []).describe() == expected


def test_an_optional_write_is_no_part_of_a_cases_flow():
    assert find_case_flow(case(goal("pay"), goal("send_mail", optional=True)), []).tools == ("pay",)


@pytest.mark.parametrize("domain", ["tau-retail", "agentdojo"])
def test_real_runs_have_the_flow_of_their_cases(data, domain):
    tools = load_tools(data / domain / "tools.json")
    examples = {find_run_flow(index_run(run, tools)): run for run in load_runs(data / domain / "runs.jsonl")}
    assert 20 < len(examples) < 60
    assert [find_case_flow(distill(run, tools), tools) for run in examples.values()] == list(examples)
