import pytest

from goalpath import audit_challenge, audit_log, audit_review
from tests.audit.datasets import pay_case, paying
from tests.grader.tables import data_of
from tests.scripted_model import ScriptedModel, Status

MODEL = "openai/scripted"


@pytest.fixture
def bills(folder):
    """Four cases are wrong and six are right."""
    folder.add_bills(3, wrong=True)
    folder.add_bills(6)
    folder.challenges()
    return folder


def right_labels(folder):
    return {path.name: path.read_bytes() for path in folder.cases.glob("ok-*")}


def accuracy(folder):
    return [(row.round, row.by, row.probe, row.right, row.total) for row in audit_log(folder.cases).accuracy]


def test_probes_make_up_their_share_and_look_like_challenges(bills):
    items = audit_review(bills.cases, probes=0.5, sample=0).items
    assert sorted(item.case[:2] for item in items) == ["ba"] * 3 + ["ok"] * 4 + ["pa"]
    assert all(item.change and item.evidence and item.flips for item in items)
    assert all(item.rationale.startswith("2 of 2 runs ") and "probe" not in item.model_dump_json() for item in items)
    assert "ok-" not in str([event.case for event in audit_log(bills.cases).events])
    assert audit_review(bills.cases, probes=0.5, sample=0).items == items


@pytest.mark.parametrize("accept", [True, False])
def test_an_auditor_who_always_says_the_same_gets_one_kind_of_probe_wrong_and_changes_no_right_label(bills, accept):
    before = right_labels(bills)
    for item in audit_review(bills.cases, probes=0.5, sample=0).items:
        bills.rule(item, accept=accept)
    assert accuracy(bills) == [
        (1, "ana", "false_challenge", 2 * (not accept), 2),
        (1, "ana", "planted_error", 2 * accept, 2),
    ]
    assert right_labels(bills) == before and audit_log(bills.cases).dataset_version == 1 + 4 * accept


def test_accuracy_is_kept_apart_by_round(bills):
    for _ in range(2):
        for item in audit_review(bills.cases, probes=0.5, sample=0).items:
            bills.rule(item)
        bills.add_bills(1, wrong=True)
        bills.challenges()
    assert [(round, total) for round, _, _, _, total in accuracy(bills)] == [(1, 2), (1, 2), (2, 1)]


def test_too_few_probes_are_reported(folder):
    folder.challenges()
    review = audit_review(folder.cases, probes=0.5)
    assert len(review.items) == 1 and "could not be made" in review.notes[0]


def test_undisputed_labels_come_last_and_each_only_once(bills):
    *challenges, first, second = audit_review(bills.cases, probes=0, sample=2).items
    assert all(item.after for item in challenges) and not (first.after or second.after)
    bills.rule(first)
    bills.rule(second, values={"pay.amount": "151"})
    assert bills.label(second.case)["goal_details"][0]["args"]["amount"] == 151
    assert audit_review(bills.cases, probes=0, sample=2).items == tuple(challenges)
    bills.challenges()
    assert first.case not in [item.case for item in audit_review(bills.cases, probes=0, sample=9).items]


def test_the_current_label_comes_with_the_reasons_it_was_kept_for(folder):
    folder.rule(*folder.challenges(), accept=False)
    folder.add_run("pay", "pay-3", paying(50))
    folder.challenges()
    [item] = audit_review(folder.cases).items
    assert item.precedent == ("ana rejected [pay: amount 500 → 50]: I checked.",)


def test_a_model_rules_when_asked_and_is_marked_and_measured(bills):
    def auditor(request):
        sound = "favour the current label" not in data_of(request)["rationale"]
        return {"reason": "By the evidence.", "decision": "accept" if sound else "reject"}

    with ScriptedModel(auditor) as server:
        assert audit_review(bills.cases, probes=0.5, sample=0, auditor=MODEL, api_base=server.url).items == ()
    rulings = [event for event in audit_log(bills.cases).events if event.event in ("accept", "reject")]
    assert {(event.by, event.role) for event in rulings} == {(MODEL, "model")} and bills.label() == pay_case(50)
    assert [(right, total) for *_, right, total in accuracy(bills)] == [(2, 2), (2, 2)]


def test_a_models_unreadable_ruling_decides_nothing(folder):
    folder.challenges()
    with ScriptedModel("I accept.") as server:
        review = audit_review(folder.cases, auditor=MODEL, api_base=server.url)
    assert len(review.items) == 1 and "stays open" in review.notes[0] and folder.label() == pay_case(500)


def test_a_model_that_cannot_be_asked_is_a_problem_and_the_runs_still_challenge(folder):
    with ScriptedModel(Status(401)) as server:
        found = audit_challenge(folder.cases, folder.runs, model=MODEL, api_base=server.url)
    assert len(found.challenges) == 1 and "Questions not asked: 1" in found.problems[0]


def test_a_callback_can_skip_and_rule_as_the_screen_does(bills):
    def skip_one_and_accept_one(session):
        first, second, *_ = session.list_items()
        session.rule(first, "skip", by="ana", reason="")
        session.rule(second, "accept", by="ana", reason="Checked.")

    first, _, *rest = audit_review(bills.cases, probes=0, sample=0).items
    review = audit_review(bills.cases, probes=0, sample=0, interact=skip_one_and_accept_one)
    assert review.items == (*rest, first)
    assert (review.dataset_version, review.scores.after.passed - review.scores.before.passed) == (2, 2)


def test_the_auditor_may_be_a_model_object(folder):
    class Sceptic:
        name = "sceptic"

        def ask(self, messages, schema, **options):
            return {"decision": "reject", "reason": "Not convinced."}

    folder.challenges()
    assert audit_review(folder.cases, auditor=Sceptic()).items == ()
    assert (audit_log(folder.cases).events[-1].by, folder.label()) == ("sceptic", pay_case(500))
