import pytest

import goalpath
from goalpath import InputError, Tool
from goalpath.api.scoring import score_run
from goalpath.evaluator.judge import Opinion
from goalpath.schemas.run import dump_run
from tests.builders import call, case, case_data, goal, reply, run, text, write

PAY = case(goal("pay-1", {"amount": 5})).named("pay")
ANSWER = case(text("answer") | {"response": "Four days."}).named("answer")
GOOD, BAD = (run(call("pay", {"amount": amount}), case="pay") for amount in (5, 7))


class ExactJudge:
    def check_reply(self, question, expected, reply):
        return Opinion(reply == expected, "The words differ.")

    def check_assertion(self, assertion, messages):
        return Opinion(True, "It is so.")


class RefusingModel:
    name = "refusing"

    def ask(self, messages, schema, *, max_tokens=512):
        return {"reason": "Not convinced.", "verdict": "fail"}


def test_cases_runs_and_tools_may_be_objects():
    extra = run(call("pay", {"amount": 5}), call("get_ticket"))
    results = goalpath.score(PAY, [GOOD, extra], tools=[Tool(name="get_ticket", effect="write")])
    assert [verdict.verdict for verdict in results.runs] == ["pass", "fail"]
    assert "not among the tools" in goalpath.check([PAY], tools=[Tool(name="get_ticket")]).faults[0]


def test_score_run_takes_paths(tmp_path):
    file = write(tmp_path / "pay.json", case_data(goal("pay-1", {"amount": 5})))
    assert score_run(file, write(tmp_path / "run.json", dump_run(BAD))).verdict == "fail"
    with pytest.raises(InputError, match="contains 2 runs"):
        score_run(file, write(tmp_path / "two.json", [dump_run(BAD), dump_run(GOOD)]))


def test_the_results_give_the_exit_status():
    assert goalpath.score(PAY, [GOOD, BAD]).exit_status == 1
    assert goalpath.score(PAY, [GOOD, BAD], min_pass_rate=0.5).exit_status == 0
    incomplete = goalpath.score([PAY, ANSWER], [GOOD, GOOD], min_pass_rate=0.5)
    assert (incomplete.exit_status, incomplete.summary.missing) == (2, ("answer",))
    assert goalpath.score([PAY, ANSWER], [GOOD, GOOD], allow_missing=True).exit_status == 0
    assert goalpath.score([PAY, ANSWER], GOOD).exit_status == 0


def test_verdicts_are_streamed_as_the_runs_are_read():
    seen = []

    def runs():
        yield GOOD
        assert len(seen) == 1
        yield BAD

    results = goalpath.score(PAY, runs(), on_verdict=seen.append, keep_verdicts=False)
    assert ([verdict.verdict for verdict in seen], results.runs, results.summary.total) == (["pass", "fail"], (), 2)


def test_the_judge_may_be_a_users_own_judge_or_model():
    results = goalpath.score(ANSWER, [run(reply("Four days.")), run(reply("Bananas."))], judge=ExactJudge())
    assert [verdict.verdict for verdict in results.runs] == ["pass", "fail"]
    assert "Not convinced." in score_run(ANSWER, run(reply("Four days.")), judge=RefusingModel()).reasons[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judge": object()}, "check_reply and check_assertion"),
        ({"min_pass_rate": 90}, "from 0 to 1"),
        ({"jobs": 0}, "at least 1"),
        ({"jobs": 2}, "Pass paths"),
        ({"reference": "table.csv"}, "Add --judge"),
    ],
)
def test_an_unusable_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        goalpath.score(PAY, [GOOD], **options)


def test_a_judge_that_cannot_reach_other_processes_is_refused(tmp_path):
    judge = ExactJudge()
    judge.hook = lambda: None
    with pytest.raises(InputError, match="picklable"):
        goalpath.score(PAY, write(tmp_path / "run.json", dump_run(GOOD)), judge=judge, jobs=2)
