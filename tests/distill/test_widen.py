import pytest

import goalpath
from goalpath.distill.case import distill
from goalpath.distill.widen import widen_case
from goalpath.files.cases import parse_case
from goalpath.schemas.errors import InputError
from tests.builders import call, case_data, goal, reply, run, text, user


def refund(*, customer="C-1", verified=True, amounts=(40,), method="card"):
    return run(
        user("I am C-1. Refund 40 on O-7731."),
        call("verify_customer", {"id": customer}, {"verified": verified}),
        *(call("refund_order", {"order_id": "O-7731", "amount": n, "method": method}, {"ok": True}) for n in amounts),
        reply("Done."),
    )


@pytest.mark.parametrize("wrong", [refund(verified=False), refund(customer="C-2"), refund(amounts=(40, 400))])
def test_another_outcome_another_customer_and_a_second_refund_are_contradictions(wrong):
    with pytest.raises(InputError, match="contradicts"):
        widen_case(distill(refund(), []), wrong, [refund()])


def test_a_check_with_any_tool_still_needs_its_outcome():
    check = goal("verify_customer", {"id": "C-1"}, check={"verified": True}, any_tool=True)
    case = parse_case(case_data(check, goal("refund_order")), "case", "case")
    assert [goalpath.score_run(case, refund(verified=ok)).verdict for ok in (True, False)] == ["pass", "fail"]


def test_a_weakness_that_the_case_had_before_does_not_stop_a_change():
    case = parse_case(case_data(goal("refund_order", {"method": "card"}), text("answer", "Done")), "case", "case")
    assert widen_case(case, refund(method="voucher")).changes == ['refund_order: method may also be "voucher"']
