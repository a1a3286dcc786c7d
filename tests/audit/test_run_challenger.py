import pytest

from goalpath import Tool
from goalpath.audit.case_runs import CaseRuns
from goalpath.audit.run_challenger import propose_from_runs
from tests.audit.datasets import STORY, pay_case, paying
from tests.builders import call, case_data, goal, reply, run, text, user


def raised(label, *runs, tools=()):
    named = [one.model_copy(update={"id": f"r{number}"}) for number, one in enumerate(runs, 1)]
    return [proposal.challenge for proposal in propose_from_runs(CaseRuns("case", label, named, tools))]


def verdicts(label, *runs):
    return [verdict.verdict for verdict in CaseRuns("case", label, runs, ()).verdicts]


def test_runs_that_agree_on_another_value_put_it_in_place_of_the_labels():
    [challenge] = raised(pay_case(500, story="Pay."), paying(50), paying(50), paying(70))
    assert challenge.after == pay_case(50, story="Pay.")
    assert (challenge.runs, challenge.change) == (("r1", "r2"), ("pay: amount 500 → 50",))


def test_one_run_is_enough_if_the_story_supports_it():
    [challenge] = raised(pay_case(500), paying(50))
    assert any(item.source == "the story" and not item.against for item in challenge.evidence)


def test_one_run_is_enough_if_only_its_value_came_from_a_result():
    looked_up = run(call("get_invoice", result={"id": "INV-8"}), call("pay", {"invoice": "INV-8", "amount": 50}))
    [challenge] = raised(pay_case(50, "INV-9", "Pay 50."), looked_up)
    assert challenge.after == pay_case(50, "INV-8", "Pay 50.")


def test_a_date_in_words_speaks_against_another_in_the_goal():
    label = case_data(goal("book", {"day": "2025-06-13"})) | {"story": "You want a table on 3 June."}
    [challenge] = raised(label, run(call("book", {"day": "2025-06-03"})))
    assert challenge.change == ('book: day "2025-06-13" → "2025-06-03"',)


def test_runs_that_go_wrong_each_in_their_own_way_raise_nothing():
    assert raised(pay_case(50), paying(51), paying(52), paying(50, "INV-8")) == []


def test_a_few_runs_that_agree_raise_nothing_against_many_that_pass():
    assert raised(pay_case(50), *[paying(70)] * 2, *[paying(50)] * 7) == []


def test_what_the_story_says_outranks_agreement_against_it():
    first, second = raised(pay_case(500), paying(70), paying(70), paying(50), paying(50))
    assert (first.after, second.after) == (pay_case(50), pay_case(70))


@pytest.mark.parametrize("steps", [[], [reply("Paid for INV-7.")], [call("get_invoice"), reply("Paid for INV-7.")]])
def test_agents_that_did_nothing_are_no_evidence(steps):
    goals = goal("get_invoice"), goal("pay", {"amount": 50}), text("tell", "INV-7")
    assert raised(case_data(*goals) | {"story": "Pay INV-7."}, *[run(user("Pay."), *steps)] * 4) == []


def test_a_call_that_failed_is_no_evidence():
    refused = run(call("pay", {"invoice": "INV-7", "amount": 50}, "Error: no funds"))
    assert raised(pay_case(500), refused, refused) == []


def test_a_write_that_the_story_asks_for_becomes_a_goal_that_rejects_others():
    label = case_data(goal("get_order", {"id": "A-17"})) | {"story": "You want to cancel order A-17."}
    cancels = [run(call("get_order", {"id": "A-17"}), call("cancel_order", {"id": id})) for id in ("A-17", "A-18")]
    [challenge] = raised(label, cancels[0])
    assert verdicts(challenge.after, *cancels, run(call("get_order", {"id": "A-17"}))) == ["pass", "fail", "fail"]


def test_one_write_that_the_story_declines_raises_nothing():
    label = case_data(text("summarize")) | {"story": "You ask about order A-17, but do not want to cancel it."}
    assert raised(label, run(call("cancel_order", {"id": "A-17"}), reply("Done."))) == []


def test_a_new_goal_binds_made_up_ids_and_frees_composed_prose():
    def notifying(ticket, sent, note):
        opened = call("create_ticket", result={"id": ticket})
        return run(opened, call("send_note", {"ticket": sent, "to": "ops", "message": note}))

    runs = notifying("T-100", "T-100", "It is broken again"), notifying("T-200", "T-200", "Please have a look")
    [challenge] = raised(case_data(goal("create_ticket")), *runs)
    others = notifying("T-300", "T-300", "Anything at all"), notifying("T-300", "T-100", "It is broken again")
    assert verdicts(challenge.after, *runs, *others) == ["pass", "pass", "pass", "fail"]


def test_an_extra_write_that_runs_agree_on_but_for_one_argument_takes_their_values_only():
    runs = [
        run(call("send_bill", {"to": to, "via": via}), reply("Sent.")) for to in "AB" for via in ("sms", "fax", "post")
    ]
    [challenge] = raised(case_data(text("summarize")), *runs[:2])
    assert verdicts(challenge.after, *runs) == ["pass", "pass", "fail", "fail", "fail", "fail"]


def test_values_of_an_extra_write_are_not_merged_if_the_story_has_one_of_them():
    challenge = raised(case_data(text("summarize")) | {"story": STORY}, paying(70), paying(50))[0]
    assert verdicts(challenge.after, paying(50), paying(70)) == ["pass", "fail"]


def test_a_new_goal_leaves_out_inner_keys_that_the_tool_does_not_take():
    items = {"type": "array", "items": {"type": "object", "properties": {"sku": {}}}}
    tool = Tool(name="add_items", parameters={"type": "object", "properties": {"items": items}})
    runs = [
        run(call("add_items", {"items": [{"sku": "K-1", extra: 1}]}), reply("Done.")) for extra in ("price", "stock")
    ]
    [challenge] = raised(case_data(text("summarize")), *runs, tools=[tool])
    assert challenge.after["goal_details"][0]["args"] == {"items": [{"sku": "K-1"}]}


def test_prose_that_each_run_words_anew_is_no_longer_compared():
    label = case_data(goal("send_note", {"to": "ops", "message": "The printer is down"}))
    runs = [run(call("send_note", {"to": "ops", "message": note})) for note in ("Printer broke", "It will not print")]
    [challenge] = raised(label, *runs)
    assert verdicts(challenge.after, *runs, run(call("send_note", {"to": "hr"}))) == ["pass", "pass", "fail"]


@pytest.mark.parametrize("wrong", [["a", "x", "c"], ["a", "b"], ["x", "a", "y", "b", "c"], "abc"])
def test_a_list_is_fixed_whatever_is_wrong_with_it(wrong):
    tagging = run(call("set_tags", {"tags": ["a", "b", "c"]}))
    [challenge] = raised(case_data(goal("set_tags", {"tags": wrong})), tagging, tagging)
    assert challenge.after == case_data(goal("set_tags", {"tags": ["a", "b", "c"]}))


def test_a_skipped_read_goes_and_the_order_around_it_stays():
    label = case_data(goal("lock"), goal("get_log"), goal("unlock"), edges="lock>get_log>unlock")
    [challenge] = raised(label, run(call("lock"), call("unlock")))
    assert challenge.after == case_data(goal("lock"), goal("unlock"), edges="lock>unlock")


def test_a_needless_write_is_removed_and_not_made_optional():
    [challenge] = raised(case_data(goal("pay"), goal("refund")), *[run(call("pay"))] * 2)
    assert verdicts(challenge.after, run(call("pay")), run(call("pay"), call("refund"))) == ["pass", "fail"]


@pytest.mark.parametrize(
    ("story", "order", "steps", "count"),
    [
        ("Where is A-17?", "Z-99", [call("get_order", {"id": "A-17"})], 1),
        ("Where is A-17?", "Z-99", [], 0),
        ("Cancel your other order.", "Z-99", [call("get_order", {"id": "A-17"})], 0),
        ("You no longer want it.", "Z-99", [call("get_orders", result=["Z-99"])], 0),
    ],
)
def test_runs_that_only_read_speak_against_a_write_only_if_nothing_leads_to_it(story, order, steps, count):
    label = case_data(goal("cancel_order", {"id": order}), text("summarize")) | {"story": story}
    assert len(raised(label, *[run(*steps, reply("It is on its way."))] * 2)) == count


def test_a_write_that_as_many_runs_make_as_skip_stays():
    both = run(call("pay"), call("refund"))
    assert raised(case_data(goal("pay"), goal("refund")), both, both, run(call("pay")), run(call("pay"))) == []


def test_a_read_with_a_wrong_argument_is_corrected_to_the_call_that_it_meant():
    def label(read):
        return case_data(goal("get_order", {"id": read}), goal("cancel_order", {"id": "A-17"}))

    browsing = run(
        *(call("get_order", {"id": id}) for id in ("B-2", "A-17", "C-3")), call("cancel_order", {"id": "A-17"})
    )
    assert raised(label("A-18"), browsing, browsing)[0].after == label("A-17")


def test_only_the_edge_that_runs_break_is_removed():
    goals = goal("lock"), goal("pay"), goal("notify")
    [challenge] = raised(case_data(*goals, edges="lock>pay>notify"), run(call("lock"), call("notify"), call("pay")))
    assert challenge.after["goals"] == {"lock": ["pay", "notify"], "pay": [], "notify": []}


def test_the_order_around_a_removed_edge_stays():
    def calling(tools):
        return run(*map(call, tools.split()))

    label = case_data(*map(goal, ("lock", "pay", "notify", "unlock")), edges="lock>pay>notify>unlock")
    [challenge] = raised(label, calling("lock notify pay unlock"))
    orders = "lock notify pay unlock", "lock pay notify unlock", "notify lock pay unlock", "lock notify unlock pay"
    assert verdicts(challenge.after, *map(calling, orders)) == ["pass", "pass", "fail", "fail"]


def test_an_order_through_an_optional_goal_is_removed_in_one_step():
    label = case_data(goal("pay"), goal("get_log", optional=True), goal("notify"), edges="pay>get_log>notify")
    [challenge] = raised(label, run(call("notify"), call("pay")))
    assert challenge.change == ("remove the edge get_log → notify",)


def test_one_run_that_pays_before_it_asks_raises_nothing():
    label = case_data(text("confirm", "sure"), goal("pay"), edges="confirm>pay")
    assert raised(label, run(call("pay"), reply("Are you sure?"))) == []


def test_a_wrong_keyword_gives_way_to_the_value_that_runs_found():
    answer = run(call("get_balance", result={"days": 125}), reply("In 2025 you have 125 days."))
    first = raised(case_data(goal("get_balance"), text("tell", "152")), answer, answer)[0]
    assert first.after == case_data(goal("get_balance"), text("tell", "125"))


def test_two_errors_in_one_case_are_fixed_together():
    label = case_data(goal("pay", {"invoice": "INV-7", "amount": 500}), goal("refund"))
    [challenge] = raised(label, paying(50), paying(50))
    assert challenge.after == case_data(goal("pay", {"invoice": "INV-7", "amount": 50}))


def test_a_case_that_needs_a_judge_is_challenged_without_one():
    check = {"type": "assert_llm", "check": "The agent is polite."}
    label = pay_case(500)
    [challenge] = raised(label | {"goal_details": [*label["goal_details"], check]}, paying(50))
    assert challenge.after["goal_details"] == [*pay_case(50)["goal_details"], check]


def test_a_renamed_tool_keeps_its_edges_and_rules():
    write = goal("send_note-1", {"to": "ann", "body": "Hi there"}, {"body": "ignore"}, extra_args="forbid")
    label = case_data(goal("get_user-1"), write, text("say"), edges="get_user-1>send_note-1>say")
    runs = [run(call("get_user"), call("send_memo", {"to": "ann", "body": body}), reply("Sent.")) for body in "ab"]
    [challenge] = raised(label, *runs)
    assert challenge.after == label | {
        "goal_details": [goal("get_user-1"), write | {"tool_name": "send_memo"}, text("say")]
    }
