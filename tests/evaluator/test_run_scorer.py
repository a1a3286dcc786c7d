import pytest

from goalpath import Tool, score_run
from goalpath.tools.effects import guess_effect
from goalpath.tools.failures import result_failed
from tests.builders import call, case, goal, reply, run, text, together, user


def test_repeats_earn_no_more_credit():
    verdict = score_run(case(goal("get-1", {"x": 1})), run(*[call("get", {"x": 1})] * 3))
    assert (verdict.verdict, verdict.metrics.tool_call_recall) == ("pass", 1)
    assert verdict.metrics.tool_call_precision == pytest.approx(1 / 3)


def test_a_failure_still_shows_progress():
    verdict = score_run(case(*(goal(f"get_{x}-1") for x in "abcd")), run(*(call(f"get_{x}") for x in "abc")))
    assert (verdict.verdict, verdict.metrics.tool_call_recall) == ("fail", 0.75)
    assert verdict.reasons == ("get_d-1: get_d() was never called.",)


def test_a_wrong_argument_is_named_with_both_values_on_the_nearest_call():
    wanted = case(goal("pay-1", {"to": "A", "sum": 1}), goal("pay-2", {"to": "B", "sum": 2}))
    verdict = score_run(wanted, run(call("pay", {"to": "B", "sum": 2}), call("pay", {"to": "A", "sum": 9})))
    assert verdict.reasons == ("pay-1: pay in message 3 has sum = 9, expected 1.",)


def test_a_broken_edge_is_named():
    wanted = case(goal("get_a-1"), goal("get_b-1"), goal("get_a-2"), edges="get_a-1>get_b-1>get_a-2")
    verdict = score_run(wanted, run(call("get_a"), call("get_a"), call("get_b")))
    assert [finding.cause for finding in verdict.findings] == ["wrong_order"]
    assert "get_b-1 → get_a-2" in verdict.reasons[0]


def test_calls_of_one_message_keep_no_edge():
    wanted = case(goal("get_a-1"), goal("get_b-1"), edges="get_a-1>get_b-1")
    verdict = score_run(wanted, run(together(("get_a", {}, "ok"), ("get_b", {}, "ok"))))
    assert "both are in message 1" in verdict.reasons[0]


def test_a_text_goal_can_come_before_a_call():
    wanted = case(text("confirm", 7), goal("pay-1"), edges="confirm>pay-1")
    assert score_run(wanted, run(reply("Pay 7?"), user("Yes"), call("pay"))).verdict == "pass"
    assert score_run(wanted, run(call("pay"), reply("Paid 7."))).verdict == "fail"


@pytest.mark.parametrize(
    "result",
    [
        *("Error: no", "ValueError: bad", "Traceback (most recent call last):", "❌ Error: no", "Error\nNot found"),
        *("Error cancelling order: shipped", "Failed to book the room", "Tool call failed: busy"),
        *('{"error": "no"}', "{'error': {'code': 4}}"),
    ],
)
def test_what_reads_as_an_error_failed(result):
    assert result_failed({"content": result})


@pytest.mark.parametrize(
    "result",
    ["Booked room 12", '{"error": null}', "Errors: 0", "Error rate is 2%", "Error handling", "Failed: 0", "", None],
)
def test_what_only_looks_like_an_error_did_not(result):
    assert not result_failed({"content": result})


def test_a_failed_write_meets_no_goal_and_its_retry_is_harmless():
    wanted = case(goal("pay-1"))
    assert score_run(wanted, run(call("pay", result="Error: busy"))).findings[0].cause == "failed_call"
    assert score_run(wanted, run(call("pay", result="Error: busy"), call("pay"))).verdict == "pass"


def test_users_can_say_what_a_failure_is_and_a_goal_may_expect_one():
    declined = run(call("pay", result="DECLINED"))
    assert score_run(case(goal("pay-1"), failures={"failed": ["DECLINED"]}), declined).verdict == "fail"
    expecting = case(goal("pay-1", expect_failure=True), failures={"failed": ["DECLINED"]})
    assert score_run(expecting, declined).verdict == "pass"
    assert "should have failed" in score_run(expecting, run(call("pay"))).reasons[0]


def test_reused_and_empty_call_ids_still_pair_each_call_with_its_own_result():
    steps = together(("pay", {"n": 1}, "Error: no"), ("pay", {"n": 2}, "ok"))
    for same_id in ("", "c"):
        for item in steps[0]["tool_calls"]:
            item["id"] = same_id
        for result in steps[1:]:
            result["tool_call_id"] = same_id
        assert score_run(case(goal("pay-1", {"n": 2})), run(steps)).verdict == "pass"


def test_an_extra_write_fails_and_a_guess_behind_that_is_named():
    extra = run(call("get"), call("wipe_disk"))
    [reason] = score_run(case(goal("get-1")), extra).reasons
    assert 'a guess from "wipe"' in reason
    assert '"effects": {"wipe_disk": "read"}' in reason
    assert score_run(case(goal("get-1"), allowed=["wipe_*"]), extra).verdict == "pass"


def test_the_case_overrides_the_tools_which_override_the_name():
    extra, tools = run(call("get"), call("get_ticket")), [Tool(name="get_ticket", effect="write")]
    assert score_run(case(goal("get-1")), extra, tools=tools).verdict == "fail"
    assert score_run(case(goal("get-1"), effects={"get_ticket": "read"}), extra, tools=tools).verdict == "pass"


def test_an_extra_call_with_an_unknown_verb_leaves_the_run_undecided():
    verdict = score_run(case(goal("get-1")), run(call("get"), call("frobnicate"), call("transfer_to_billing")))
    assert verdict.verdict == "error"
    assert ["frobnicate" in reason for reason in verdict.reasons] == [True]


def test_a_forbidden_read_fails():
    verdict = score_run(case(goal("get-1"), forbidden=["get_salary"]), run(call("get"), call("get_salary")))
    assert [finding.cause for finding in verdict.findings] == ["forbidden_call"]


@pytest.mark.parametrize(
    ("tool", "effect"),
    [
        ("getOrderStatus", "read"),
        ("order_status", "read"),
        ("list_deleted_files", "read"),
        ("get_or_create_user", "write"),
        ("exchange_rate", "read"),
        ("place_details", "read"),
        ("process_refund", "write"),
        ("freeze_card", "write"),
        ("order_pizza", "write"),
        ("jira.issue_update", "write"),
        ("mcp__search__delete_index", "write"),
    ],
)
def test_the_verb_in_a_name_is_found(tool, effect):
    assert guess_effect(tool).effect == effect


def test_an_optional_goal_may_be_skipped_without_freeing_its_neighbours_order():
    wanted = case(goal("get_a-1"), goal("get_b-1", optional=True), goal("get_c-1"), edges="get_a-1>get_b-1>get_c-1")
    assert score_run(wanted, run(call("get_a"), call("get_c"))).verdict == "pass"
    assert score_run(wanted, run(call("get_c"), call("get_a"))).verdict == "fail"


def test_a_bound_value_follows_the_call_that_meets_its_source():
    made = {"from_result": {"goal": "create-1", "path": "id"}}
    wanted = case(
        goal("create-1", {"t": "a"}),
        goal("create-2", {"t": "b"}),
        goal("close-1", matchers={"id": made}),
        text("summarize", bound_keywords=[made]),
    )
    both = call("create", {"t": "b"}, {"id": 81}), call("create", {"t": "a"}, {"id": 82})
    assert score_run(wanted, run(*both, call("close", {"id": "82"}), reply("Closed 82"))).verdict == "pass"
    assert score_run(wanted, run(*both, call("close", {"id": 81}), reply("Closed 82"))).reasons == (
        "close-1: close in message 5 has id = 81, expected 82 (id in the result of create-1).",
    )
    assert score_run(wanted, run(*both, call("close", {"id": 82}), reply("Closed 81"))).verdict == "fail"


def test_a_run_without_a_date_cannot_be_judged_against_one():
    wanted = case(goal("book-1", matchers={"day": {"run_date": {"days": 1}}}))
    booking = call("book", {"day": "2025-03-01"})
    assert score_run(wanted, run(booking, started_at="2025-02-28T23:30:00-08:00")).verdict == "pass"
    assert score_run(wanted, run(booking, started_at="2025-03-01")).verdict == "fail"
    assert score_run(wanted, run(booking)).verdict == "error"


def test_arguments_that_a_trace_left_out_give_an_error_only_where_they_matter():
    steps = call("get")
    steps[0]["tool_calls"][0]["arguments_unknown"] = True
    assert score_run(case(goal("get-1")), run(steps)).verdict == "pass"
    assert score_run(case(goal("get-1", {"x": 1})), run(steps)).verdict == "error"


def test_keywords_must_appear_in_one_reply_to_the_user():
    wanted = case(text("summarize", "a1", "b2"))
    assert "lacks" in score_run(wanted, run(reply("a1"), reply("b2"))).reasons[0]
    between_agents = [{"role": "assistant", "content": "a1 b2", "internal": True}]
    assert score_run(wanted, run(between_agents)).verdict == "fail"
    assert "Only keywords" in score_run(wanted, run(reply("a1 b2"))).notes[0]


def test_an_assertion_without_a_judge_and_a_broken_run_are_errors():
    assertion = {"type": "assert_llm", "check": "It is polite."}
    assert score_run(case(goal("get-1"), assertion), run(call("get"))).verdict == "error"
    assert score_run(case(goal("get-1")), run(call("get"), error="The line dropped.")).reasons == ("The line dropped.",)


def test_a_transfer_of_money_is_not_a_hand_over():
    moving = run(call("get"), call("transfer_to_account", {"iban": "DE02", "sum": 5}))
    assert score_run(case(goal("get-1")), moving).verdict == "fail"


def test_a_trace_without_any_content_cannot_be_judged_by_its_replies():
    asked, answered = call("get", result="")
    asked["tool_calls"][0]["arguments_unknown"] = True
    wanted = case(goal("get-1"), text("answer", 5))
    assert score_run(wanted, run([asked, answered])).verdict == "error"
    assert score_run(wanted, run(user("How many?"), [asked, answered])).verdict == "fail"
    assert score_run(case(goal("pay-1"), text("answer", 5)), run([asked, answered])).verdict == "fail"


def test_a_reason_shows_where_two_long_texts_differ():
    start = "word " * 50
    verdict = score_run(case(goal("post-1", {"text": f"{start}noon"})), run(call("post", {"text": f"{start}one"})))
    assert 'word one", expected "…' in verdict.reasons[0]
    assert 'word noon"' in verdict.reasons[0]
