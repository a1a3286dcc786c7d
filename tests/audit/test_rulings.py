import json

import pytest

from goalpath import (
    Case,
    InputError,
    Tool,
    audit_challenge,
    audit_log,
    audit_propose,
    audit_restore,
    audit_rule,
    load_runs,
    score,
)
from tests.audit.datasets import pay_case, paying
from tests.builders import call, case_data, reply, run, text, user, write


def passes(folder, **options):
    results = score(folder.cases, folder.runs, **options)
    return results.summary.passed, results.dataset_version


def test_a_challenge_alone_changes_nothing_and_is_recorded_once(folder):
    assert passes(folder) == (0, None) and not folder.ledger.parent.exists()
    first, entries = folder.challenges(), folder.ledger.read_text()
    assert folder.challenges() == first and folder.ledger.read_text() == entries
    assert folder.label() == pay_case(500) and passes(folder) == (0, 1)


def test_accepting_makes_the_next_version_and_shows_both_scores(folder):
    ruled = folder.rule(*folder.challenges())
    assert (ruled.scores.before.passed, ruled.scores.after.passed, ruled.version) == (0, 2, 2)
    assert folder.label() == pay_case(50)
    assert (passes(folder), passes(folder, dataset_version=1)) == ((2, 2), (0, 1))
    assert folder.challenges() == ()


def test_a_file_keeps_its_indent_and_foreign_keys(folder):
    text = json.dumps({"owner": "Zoë"} | pay_case(500), indent=4, ensure_ascii=False) + "\n"
    (folder.cases / "pay.json").write_text(text, encoding="utf-8")
    folder.rule(*folder.challenges())
    assert (folder.cases / "pay.json").read_text(encoding="utf-8") == text.replace("500", "50")


def test_the_log_has_who_when_why_before_and_after(folder):
    folder.rule(*folder.challenges())
    start, challenge, ruling = audit_log(folder.cases).events
    assert (start.version, challenge.status, ruling.version) == (1, "accepted", 2)
    assert (ruling.by, ruling.role, ruling.reason) == ("ana", "person", "I checked.") and ruling.at >= start.at
    assert [(change.before, change.after) for change in ruling.changes] == [(pay_case(500), pay_case(50))]


def test_a_rejected_challenge_returns_only_with_new_evidence(folder):
    [rejected] = folder.challenges()
    folder.rule(rejected, accept=False)
    assert folder.label() == pay_case(500) and folder.challenges() == ()
    write(folder.cases / "pay.json", pay_case(500) | {"tags": ["billing"]})
    (folder.runs / "pay-2.json").unlink()
    assert folder.challenges() == ()
    folder.add_run("pay", "pay-3", paying(50))
    [again] = folder.challenges()
    assert again.change == rejected.change and again.id != rejected.id


def test_a_challenge_is_decided_once(folder):
    [challenge] = folder.challenges()
    folder.rule(challenge, accept=False)
    with pytest.raises(InputError, match="rejected by ana"):
        folder.rule(challenge, by="bo")


def test_an_edit_by_hand_is_logged_and_makes_a_challenge_stale(folder):
    [challenge] = folder.challenges()
    write(folder.cases / "pay.json", pay_case(60))
    with pytest.raises(InputError, match="stale"):
        folder.rule(challenge)
    edit = audit_log(folder.cases).events[-1]
    assert (edit.event, edit.version, edit.changes[0].change) == ("edit", 2, ("pay: amount 500 → 60",))
    assert folder.label() == pay_case(60)
    assert folder.rule(*folder.challenges()).scores.before.version == 2


def test_scoring_notices_an_edit_but_not_new_spacing(folder):
    folder.challenges()
    (folder.cases / "pay.json").write_text(json.dumps(pay_case(500), indent=8, sort_keys=True), encoding="utf-16")
    assert passes(folder) == (0, 1)
    write(folder.cases / "pay.json", pay_case(50))
    assert passes(folder) == (2, 2)


def test_a_file_that_is_half_edited_is_not_written_over(folder):
    [challenge] = folder.challenges()
    (folder.cases / "pay.json").write_text('{"story": "Half')
    with pytest.raises(InputError, match="Fix that file first"):
        folder.rule(challenge)
    assert (folder.cases / "pay.json").read_text() == '{"story": "Half'


def test_an_error_that_comes_back_is_challenged_again(folder):
    folder.rule(*folder.challenges())
    write(folder.cases / "pay.json", pay_case(500))
    assert folder.rule(*folder.challenges()).version == 4


def test_a_challenge_can_be_accepted_in_another_form(folder):
    folder.rule(*folder.challenges(), values={"pay.amount": "55"})
    assert folder.label() == pay_case(55) and audit_log(folder.cases).events[-1].remark == "edited"


def test_restoring_is_a_new_version_that_can_itself_be_undone(folder):
    folder.rule(*folder.challenges())
    folder.add("new", pay_case(1))
    with pytest.raises(InputError, match=r"\(new\). Add --overwrite"):
        audit_restore(folder.cases, 1, by="ana", reason="Too hasty.")
    assert folder.label("new") == pay_case(1)
    assert audit_restore(folder.cases, 1, by="ana", reason="Too hasty.", overwrite=True) == 4
    assert folder.label() == pay_case(500) and not (folder.cases / "new.json").exists()
    audit_restore(folder.cases, 3, by="ana", reason="It was right.", overwrite=True)
    assert (folder.label(), folder.label("new")) == (pay_case(50), pay_case(1))
    with pytest.raises(InputError, match="from 1 to 5"):
        audit_restore(folder.cases, 9, by="ana", reason="A slip.")


def test_one_case_file_shares_the_ledger_of_its_folder(folder):
    folder.add_bills(1, wrong=True)
    [challenge] = audit_challenge(folder.cases / "pay.json", folder.runs / "pay-1.json").challenges
    folder.rule(challenge)
    assert score(folder.cases / "bad-0.json", folder.runs / "bad-0-1.json").dataset_version == 2


def test_a_ruling_is_saved_when_the_runs_are_gone(folder):
    [challenge] = folder.challenges()
    folder.runs.rename(folder.runs.with_name("moved"))
    assert folder.rule(challenge).scores is None and folder.label() == pay_case(50)


def test_a_person_needs_a_change_evidence_and_new_evidence_after_a_rejection(folder):
    def propose(evidence="The invoice says 70.", **values):
        found = audit_propose(folder.cases, "pay", values=values, evidence=[evidence], rationale="Typo.", by="bo")
        return found.challenges[0]

    for fault, attempt in {
        "leaves pay as it is": lambda: propose(**{"pay.amount": "500"}),
        "needs evidence": lambda: propose(" ", **{"pay.amount": "70"}),
        "Did you mean 'amount'": lambda: propose(**{"pay.amont": "70"}),
    }.items():
        with pytest.raises(InputError, match=fault):
            attempt()
    folder.rule(propose(**{"pay.amount": "70"}), accept=False)
    with pytest.raises(InputError, match="rejected on this evidence"):
        propose(**{"pay.amount": "70"})
    assert propose("So does the bank.", **{"pay.amount": "70", "pay.invoice": "007"}).after == pay_case(70, "007")


def test_one_keyword_may_be_set_without_brackets(folder):
    folder.add("tell", case_data(text("tell", "50")))
    found = audit_propose(folder.cases, "tell", values={"tell.keywords": "70"}, evidence=["x"], rationale="y", by="bo")
    assert found.challenges[0].after["goal_details"][0]["keywords"] == ["70"]


def test_cases_that_no_run_examines_are_named(folder):
    folder.add("alone", pay_case(1))
    assert audit_challenge(folder.cases, folder.runs).notes == (
        "Cases without a run that can be judged: 1 of 2, such as 'alone'.",
    )


def test_round_scores_name_the_runs_that_they_leave_out(cli, folder):
    [challenge] = folder.challenges()
    (folder.runs / "pay-2.json").write_text('{"messages": [')
    result = cli("audit", "rule", folder.cases, challenge.id, "--accept", "--by", "ana", "--reason", "Checked.")
    assert "1 of 1 pass" in result.stdout and "pay-2.json" in result.stderr


def test_runs_tools_and_a_replacement_may_be_objects(folder):
    runs, tools = load_runs(folder.runs), [Tool(name="pay", effect="write")]
    [challenge] = audit_challenge(folder.cases, runs, tools=tools).challenges
    ruled = folder.rule(challenge, replacement=Case.model_validate(pay_case(55)))
    assert (ruled.change, ruled.scores) == (("pay: amount 500 → 55",), None)
    with pytest.raises(InputError, match="labels: expected a path"):
        audit_log(Case.model_validate(pay_case(55)))


def test_secrets_in_runs_and_reasons_stay_out_of_the_ledger_and_the_case(folder):
    key = "sk-" + "proj-" + "Zq7Lw2Xc9Vb4Nm1Kj8Hg5Fd3Sa6Po0Iu2Yt4Re"
    steps = user(f"Pay 50 with the key {key}."), call("pay", {"invoice": "INV-7", "amount": 50, "api_key": key})
    runs = [run(*steps, reply("Paid."))] * 2
    folder.add("pay", case_data(text("summarize")) | {"story": "Pay INV-7."}, *runs)
    [challenge] = folder.challenges()
    ruled = audit_rule(folder.cases, challenge.id, accept=True, by="ana", reason=f"I tried {key}.")
    assert ruled.scores.after.passed == 2
    assert key not in folder.ledger.read_text() + (folder.cases / "pay.json").read_text()
