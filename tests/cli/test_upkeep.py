import getpass
import json
import os

import pytest

import goalpath
from tests.builders import call, case_data, goal, reply, run, text, user, write


def refund(*, amount=40, tool="refund_order", asks=True, before=(), after=(), closing="Done.", **extra):
    return run(
        user("Refund 40 on order O-7731."),
        *before,
        *([reply("Shall I refund 40 on O-7731?"), user("Yes")] if asks else []),
        call(tool, {"order_id": "O-7731", "amount": amount, "method": "card"} | extra, {"status": "refunded"}),
        *after,
        reply(closing),
        id="first",
        case="first",
    )


@pytest.fixture
def cases(tmp_path):
    goalpath.import_runs(refund(), tmp_path / "data")
    return tmp_path / "data" / "cases"


def verdict(cases, one):
    return goalpath.score(cases, one).runs[0].verdict


def saved(tmp_path, one):
    goalpath.save_run(one.model_copy(update={"id": "new"}), tmp_path / "new.json")
    return tmp_path / "new.json"


@pytest.mark.parametrize(
    ("correct", "change"),
    [
        (refund(asks=False), "refund_order-1: the user need not be asked first"),
        (refund(method="voucher"), 'refund_order-1: method may also be "voucher"'),
        (refund(notify=True), "refund_order-1: notify = true may be added"),
        (refund(after=[call("send_receipt", {"to": "O-7731"})]), 'a run may also call send_receipt(to="O-7731")'),
        (refund(after=[call("frobnicate", {"n": 1})]), "a run may also call frobnicate(n=1)"),
        (refund(closing="Done. Questions go to desk HD-4471."), 'a reply may state "HD-4471"'),
    ],
)
def test_accept_makes_the_least_change_and_says_it(cases, cli, tmp_path, correct, change):
    assert verdict(cases, correct) != "pass"
    done = cli("accept", cases, saved(tmp_path, correct))
    assert (done.exit_code, done.stdout.splitlines()[1:3]) == (
        0,
        [f"  {change}", "1 run accepted, 0 refused, 0 passed already."],
    )
    assert [verdict(cases, one) for one in (correct, refund(), refund(amount=45), refund(method="cash"))] == [
        "pass",
        "pass",
        "fail",
        "fail",
    ]


@pytest.mark.parametrize(
    "wrong",
    [
        refund(amount=45),
        refund(order_id="O-7732"),
        refund(after=[call("refund_order", {"order_id": "O-7731", "amount": 40, "method": "card"})]),
        run(user("Refund 40 on order O-7731."), reply("Done."), case="first"),
    ],
)
def test_a_contradiction_is_refused_and_can_replace_the_case(cases, cli, tmp_path, wrong):
    file = cases / "first.json"
    before = write(file, json.loads(file.read_text()) | {"tags": ["money"]}).read_bytes()
    done = cli("accept", cases, saved(tmp_path, wrong))
    assert (done.exit_code, file.read_bytes()) == (1, before)
    assert "--replace" in done.stderr
    assert cli("accept", cases, tmp_path / "new.json", "--replace").exit_code == 0
    assert (verdict(cases, wrong), verdict(cases, refund()), goalpath.load_case(file).tags) == (
        "pass",
        "fail",
        ("money",),
    )


def test_a_change_is_a_version_under_the_login_name_and_can_be_undone(cases):
    before = json.loads((cases / "first.json").read_text())
    assert goalpath.accept(cases, refund(asks=False), dry_run=True).accepted[0].version is None
    assert not (cases / ".audit").exists()
    assert goalpath.accept(cases, refund(asks=False)).accepted[0].version == 2
    assert goalpath.audit_log(cases).events[-1].by == getpass.getuser()
    goalpath.audit_restore(cases, 1, by="tester", reason="A mistake")
    assert json.loads((cases / "first.json").read_text()) == before


def test_only_the_chosen_run_is_accepted(cases):
    runs = [refund(asks=False).model_copy(update={"id": "a"}), refund(notify=True).model_copy(update={"id": "b"})]
    done = goalpath.accept(cases, runs, run_ids=["b", "c"])
    assert ([one.run for one in done.accepted], done.exit_status) == (["b"], 2)
    assert verdict(cases, runs[0]) == "fail"


def test_a_dropped_edge_leaves_the_rest_of_the_order(tmp_path):
    names = ["set_a", "set_b", "set_c", "set_d"]
    write(tmp_path / "order.json", case_data(*map(goal, names), edges=">".join(names)))

    def ordered(letters):
        return run(*(call(f"set_{letter}") for letter in letters))

    goalpath.accept(tmp_path, ordered("acbd"))
    passing = [order for order in ("abcd", "acbd", "cabd", "acdb") if verdict(tmp_path, ordered(order)) == "pass"]
    assert passing == ["abcd", "acbd"]


def test_an_answer_may_leave_out_a_fact_but_not_change_one(tmp_path):
    write(tmp_path / "q.json", case_data(goal("get_order"), text("answer", "shipped", "2025-03-04")))

    def answering(words):
        order = {"status": "shipped", "due": "2025-03-04", "placed": "2025-02-01"}
        return run(user("When is it due?"), call("get_order", {}, order), reply(words))

    assert goalpath.accept(tmp_path, answering("Shipped, due 2025-02-01.")).refused
    assert goalpath.accept(tmp_path, answering("It is due on 2025-03-04.")).accepted
    assert goalpath.accept(tmp_path, answering("Soon.")).refused


def test_a_finding_names_the_renamed_tool_and_rename_follows_it(cases, cli):
    renamed = refund(tool="issue_refund")
    assert "`goalpath rename CASES refund_order issue_refund`" in goalpath.score(cases, renamed).runs[0].reasons[0]
    before = (cases / "first.json").read_text()
    assert cli("rename", cases, "refund_order", "issue_refund").exit_code == 0
    assert (cases / "first.json").read_text() == before.replace("refund_order", "issue_refund")
    assert verdict(cases, renamed) == "pass"


def test_rename_follows_bindings_and_rules_and_keeps_comments(tmp_path):
    bound = {"ticket.id": {"from_result": {"goal": "open-1"}}}
    assign = goal("assign-1", {"ticket": {"id": 1}, "to": "desk"}, {"ticket.id": "ignore"}, matchers=bound)
    write(tmp_path / "t.json", case_data(goal("open-1"), assign, edges="open-1>assign-1", forbidden=["open"]))
    rules = (
        "rules:\n  # open first\n  order:\n    calls: assign\n    after: [open]\n    arguments: {ticket: {min: 1}}\n"
    )
    (tmp_path / "rules.yaml").write_text(rules)
    goalpath.rename(tmp_path, "open", "create")
    assert goalpath.rename(tmp_path, "assign.ticket", "issue").rules == ("order",)
    bound = {"issue.id": {"from_result": {"goal": "create-1"}}}
    assign = goal("assign-1", {"issue": {"id": 1}, "to": "desk"}, {"issue.id": "ignore"}, matchers=bound)
    expected = case_data(goal("create-1"), assign, edges="create-1>assign-1", forbidden=["create"])
    assert json.loads((tmp_path / "t.json").read_text()) == expected
    assert (tmp_path / "rules.yaml").read_text() == rules.replace("[open]", "[create]").replace("ticket", "issue")


def test_an_unknown_name_changes_nothing(cases, cli):
    done = cli("rename", cases, "refund_ordr", "pay_back")
    assert (done.exit_code, (cases / ".audit").exists()) == (2, False)
    assert "refund_order" in done.stderr


def test_show_lists_what_each_case_of_a_folder_demands(cases, cli):
    assert 'must ask the user, and then call refund_order(order_id="O-7731", amount=40' in cli("show", cases).stdout


def test_accept_keeps_all_else_in_a_handwritten_case_and_stores_no_new_secret(tmp_path):
    pay = goal("refund_order", {"method": "card", "password": "hunter" + "2Xyz9"}) | {"x_ticket": 7}
    data = case_data(pay) | {"x_owner": {"team": "é"}}
    file = tmp_path / "first.json"
    file.write_text(json.dumps(data, indent=3), encoding="utf-8-sig", newline="\r\n")
    key = "sk-" + "proj-" + "Ab3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hI6kL9n"
    correct = refund(password="hunter" + "2Xyz9", after=[call("send_mail", {"api_key": key})])
    assert goalpath.accept(file, correct, reason=f"It may use {key}").accepted
    after = json.loads(file.read_bytes())
    assert {name: after[name] for name in data if name != "goalpath"} == {n: data[n] for n in data if n != "goalpath"}
    assert verdict(file, correct) == "pass"
    assert not [path for path in tmp_path.rglob("*.json*") if key.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("refund_order", "pay", "a: {calls: &w refund_order, max_calls: 9}\n  b: {calls: *w, forbid: true}"),
        ("refund_order", "pay", "a:\n    calls: refund_*\n    forbid: true"),
        ("refund_order", "pay", "a: {calls: [drop, 'refund_*'], forbid: true}"),
        ("refund_order", "pay", "a:\n    calls:\n      - refund_*  # any\n      - drop\n    forbid: true"),
        ("refund_order.amount", "total", "a: {calls: writes, arguments: {amount: {max: 5}}}"),
        ("refund_order.amount", "total", "a:\n    calls: '*'\n    arguments:\n      amount:\n        max: 5"),
    ],
)
def test_a_rule_still_catches_the_call_after_a_renaming(cases, old, new, rules):
    (cases / "rules.yaml").write_text(f"rules:\n  {rules}\n", encoding="utf-8-sig", newline="\r\n")
    assert goalpath.rename(cases, old, new).rules
    renamed = goalpath.Run.model_validate_json(refund().model_dump_json().replace(old.rpartition(".")[2], new))
    assert [finding.cause for finding in goalpath.score(cases, renamed).runs[0].findings] == ["broken_rule"]


@pytest.mark.parametrize(("old", "new"), [("drop_table", "remove_table"), ("drop_table.name", "title")])
def test_a_cases_pattern_still_forbids_the_call_after_a_renaming(tmp_path, old, new):
    ban = {"tool_name": "drop_*", "args": {"name": "users"}}
    write(tmp_path / "t.json", case_data(goal("get_a"), forbidden=[ban], effects={"drop_table": "write"}))
    goalpath.rename(tmp_path, old, new)
    made = call("drop_table", {new: "users"}) if "." in old else call(new, {"name": "users"})
    assert goalpath.score(tmp_path, run(call("get_a"), made)).runs[0].findings[0].cause == "forbidden_call"


SHARED = "a: &a {calls: refund_order, arguments: {amount: {max: 5}}}\n  b: {<<: *a, calls: tip}"


@pytest.mark.parametrize(
    ("file", "old", "new", "error"),
    [
        ("first.json", "refund_order", "pay", "for all cases"),
        ("", "refund_order.amount", "total", "YAML alias"),
        ("", "refund_order", "writes", "cannot rename"),
        ("", "refund_order", "pay*", "cannot rename"),
    ],
)
def test_a_renaming_that_would_turn_a_rule_off_changes_nothing(cases, file, old, new, error):
    (cases / "rules.yaml").write_text(f"rules:\n  {SHARED}\n")
    before = {path: path.read_bytes() for path in cases.iterdir()}
    with pytest.raises(goalpath.InputError, match=error):
        goalpath.rename(cases / file, old, new)
    assert {path: path.read_bytes() for path in cases.iterdir()} == before


def test_a_read_only_folder_is_refused_before_the_ledger_is_touched(cases, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: path != cases or mode != os.W_OK)  # Root may write anywhere.
    for done in cli("rename", cases, "refund_order", "pay"), cli("accept", cases, saved(tmp_path, refund(asks=False))):
        assert (done.exit_code, "cannot be written" in done.stderr, (cases / ".audit").exists()) == (2, True, False)


def test_restore_undoes_a_renaming_in_the_rules_too_or_not_at_all(cases):
    rules, file = cases / "rules.yaml", cases / "first.json"
    rules.write_text("rules:\n  none: {calls: refund_order, forbid: true}\n")
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    before = rules.read_bytes(), file.read_bytes()
    goalpath.rename(cases, "refund_order", "pay")
    renamed = rules.read_bytes(), file.read_bytes()
    for version, expected in (1, before), (2, renamed), (1, before), (2, renamed):
        goalpath.audit_restore(cases, version, by="tester", reason="A mistake")
        assert (rules.read_bytes(), file.read_bytes()) == expected
    rules.write_bytes(renamed[0] + b"  short: {max_turns: 9}\n")
    with pytest.raises(goalpath.InputError, match="goalpath rename"):
        goalpath.audit_restore(cases, 1, by="tester", reason="A mistake")
    assert file.read_bytes() == renamed[1]
    goalpath.audit_restore(cases, 1, by="tester", reason="A mistake", overwrite=True)
    assert (file.read_bytes(), "short" in rules.read_text()) == (before[1], True)


def test_a_reply_that_denies_the_write_cannot_be_accepted(cases):
    assert goalpath.accept(cases, refund(closing="The refund failed.")).refused


def test_ten_times_the_amount_is_an_unsupported_claim(cases):
    assert verdict(cases, refund(closing="I refunded $400.")) == "fail"
