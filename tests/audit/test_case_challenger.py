import json

import pytest

from goalpath import Tool, audit_challenge, audit_review
from goalpath.audit.evidence import fit_transcripts
from tests.audit.datasets import pay_case, paying
from tests.builders import call, case_data, goal, reply, run, text, user
from tests.scripted_model import ScriptedModel

POLICY = "Never pay an invoice that is **disputed**."
SYSTEM = [{"role": "system", "content": POLICY}]
INVOICE = {"id": "INV-7", "lines": "x" * 5000, "state": "disputed"}
REMOVE = {"action": "remove_goal", "goal": "pay"}


class Scripted:
    """A scripted model that gives its replies in turn, and keeps the data of each prompt."""

    name = "scripted"

    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def ask(self, messages, schema, **options):
        self.prompts.append(json.loads(messages[-1]["content"]))
        return self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]


def answer(*edits, quotation="Never pay an invoice that is disputed", assessment=None):
    proposal = {"quotations": [quotation], "rationale": "It is disputed.", "edits": edits, "confidence": "certain"}
    assessments = [{"challenge": "challenge-1", "reason": "500 is owed.", "change": assessment}] if assessment else []
    return {"analysis": "", "assessments": assessments, "proposals": [proposal] if edits else []}


@pytest.fixture
def disputed(folder):
    """The case and both its runs pay an invoice that the policy forbids paying."""
    steps = SYSTEM, user("Pay."), call("get_invoice", {}, INVOICE), call("pay", {"invoice": "INV-7", "amount": 50})
    folder.add("pay", pay_case(50), run(*steps, reply("Paid.")), run(*steps, reply("Done.")))
    return folder


def test_a_model_sees_policy_tools_and_whole_results_and_may_remove_a_goal_that_no_run_disputes(disputed):
    tools = [Tool(name="pay", description="Pays at once.")]
    with ScriptedModel(answer(REMOVE)) as server:
        [challenge] = disputed.challenges(model="openai/scripted", api_base=server.url, tools=tools)
    prompt = json.dumps(server.requests)
    assert all(part in prompt for part in (POLICY, "Pays at once.")) and prompt.count("x" * 5000) == 1
    assert challenge.evidence[0].source == "the policy"
    disputed.rule(challenge)
    assert [detail["type"] for detail in disputed.label()["goal_details"]] == ["text"]


def test_a_policy_file_is_enough_to_challenge_cases_without_runs(folder, tmp_path):
    (tmp_path / "policy.md").write_text(POLICY)
    [challenge] = audit_challenge(
        folder.cases, model=Scripted(answer(REMOVE)), policy=tmp_path / "policy.md"
    ).challenges
    assert challenge.change[0].startswith("remove the goal pay")


def test_several_edits_make_one_challenge(disputed):
    goals = goal("pay", {"amount": 50, "memo": "a", "tip": 1}), text("say", 50)
    disputed.add("pay", case_data(*goals, edges="pay>say"))
    edits = [
        {"action": "set_argument", "goal": "pay", "path": "amount", "value_json": "5"},
        {"action": "ignore_argument", "goal": "pay", "path": "memo"},
        {"action": "remove_argument", "goal": "pay", "path": "tip"},
        {"action": "add_call", "tool": "flag", "arguments_json": '{"id": "INV-7"}'},
        {"action": "add_edge", "goal": "flag-1", "later_goal": "pay"},
        {"action": "remove_edge", "goal": "pay", "later_goal": "say"},
        {"action": "set_keywords", "goal": "say", "keywords_json": "[5]"},
    ]
    after = disputed.challenges(model=Scripted(answer(*edits, assessment="unclear")))[0].after
    pay, flag, say = after["goal_details"]
    assert (pay["args"], pay["arg_matching"]) == ({"amount": 5, "memo": "a"}, {"memo": "ignore"})
    assert (flag["args"], say["keywords"]) == ({"id": "INV-7"}, [5])
    assert after["goals"] == {"pay": [], "say": [], "flag-1": ["pay", "say"]}


@pytest.mark.parametrize(
    ("malformed", "fault"),
    [
        (answer(REMOVE, quotation="Always pay"), "does not appear"),
        (answer(REMOVE | {"goal": "refund"}), "no goal 'refund'"),
        (answer({"action": "add_call", "tool": "flag", "arguments_json": "[]"}), "must be a JSON object"),
        (answer({"action": "add_edge", "goal": "pay", "later_goal": "pay"}), "cycle"),
        (answer({"action": "remove_edge", "goal": "pay", "later_goal": "pay"}), "change nothing"),
        (answer({"action": "remove_argument", "goal": "pay", "path": "tip"}), "no such argument"),
    ],
)
def test_a_malformed_proposal_goes_back_and_is_discarded_only_if_it_stays_so(disputed, malformed, fault):
    model = Scripted(malformed, answer(REMOVE))
    assert len(disputed.challenges(model=model)) == 1
    assert fault in model.prompts[1]["faults"][0]
    found = audit_challenge(disputed.cases, disputed.runs, model=Scripted(malformed))
    assert found.challenges == () and fault in found.notes[0]


def test_a_model_that_finds_the_case_right_raises_nothing(disputed):
    found = audit_challenge(disputed.cases, disputed.runs, model=Scripted(answer()))
    assert not (found.challenges or found.notes or found.problems)


def test_dissent_is_shown_and_ranks_a_challenge_below_the_models_own(folder):
    model = Scripted(answer(REMOVE, quotation="pay 50", assessment="wrong"))
    own, from_runs = folder.challenges(model=model)
    assert (own.challenger, from_runs.dissent) == ("model scripted", "500 is owed.")
    assert audit_review(folder.cases, probes=0).items[1].dissent == "500 is owed."


def test_agreement_alone_ranks_last_and_is_not_called_evidence(folder):
    folder.add("many", pay_case(70, story="Pay what is due."), *[paying(90)] * 6)
    sourced, agreed = folder.challenges()
    assert (sourced.case, agreed.case) == ("pay", "many")
    assert {one.side for one in agreed.evidence if one.text.startswith("fails only")} == {"Agreement only"}


def test_a_model_auditor_sees_the_policy_the_transcripts_and_the_labels_basis(disputed):
    disputed.challenges(model=Scripted(answer(REMOVE)))
    seen = []

    def locate(session):
        [item] = session.list_items()
        seen.extend(item.basis)

    audit_review(disputed.cases, probes=0, interact=locate)
    assert [(one.source, one.text) for one in seen] == [("the story", 'pay.invoice = "INV-7", pay.amount = 50')]
    auditor = Scripted({"decision": "accept", "reason": "Disputed."})
    audit_review(disputed.cases, probes=0, sample=0, auditor=auditor)
    [prompt] = auditor.prompts
    assert prompt["policy"] == POLICY and prompt["basis"] and prompt["flips"]
    assert json.loads(prompt["messages"]["pay-1, message 4 (tool)"]) == INVOICE


def test_a_message_that_does_not_fit_is_left_out_and_never_cut():
    long, short = run(user("Hi"), reply("x" * 900), id="a"), run(user("Hello"), id="b")
    assert list(fit_transcripts([long, short], 100).values()) == ["Hi", "[Left out: 900 characters.]", "Hello"]


def test_evidence_leads_to_its_message(disputed):
    disputed.challenges(model=Scripted(answer(REMOVE, quotation='"state": "disputed"')))
    found = []

    def locate(session):
        [item] = session.list_items()
        found.append(session.context(item).locate(item.evidence[0]))

    audit_review(disputed.cases, probes=0, interact=locate)
    [(where, index)] = found
    assert json.loads(where.messages[index]["content"]) == INVOICE


def test_a_model_that_upholds_a_row_dissents_from_its_outputs(tmp_path):
    (tmp_path / "key.csv").write_text("input,expected\nCapital of Australia?,Canberra\n")
    outputs = [{"input": "Capital of Australia?", "output": "Sydney"}] * 2
    verdict = {"quotation": "Canberra", "rationale": "Sydney is only larger.", "expected_is_right": True, "answer": ""}
    [challenge] = audit_challenge(tmp_path / "key.csv", outputs, model=Scripted(verdict)).challenges
    assert (challenge.dissent, challenge.strength < 0) == ("Sydney is only larger.", True)
