import json
import threading
from datetime import date
from pathlib import Path

import pytest

from goalpath import Case, InputError, Tool, evaluate
from goalpath.evaluator.judge import Opinion
from tests.builders import call, reply, write
from tests.simulator.shop import CANCEL, STATUS, clerk

STATEFUL = """
from tests.builders import call, reply
orders = {"A17"}
def reset():
    orders.add("A17")
def agent(messages):
    if len(messages) == 1:
        return reply("Which order?")
    result = "ok" if orders else "Error: already cancelled"
    orders.clear()
    return call("cancel_order", {"id": "A17"}, result) + reply("Done.")
"""


def outcomes(verdicts):
    return [verdict.verdict for verdict in verdicts.values()]


class OverlapCounter:
    """An agent that waits for `expected` conversations to overlap, and notes the most that did."""

    def __init__(self, expected):
        self.most = self._inside = 0
        self._lock, self._barrier = threading.Lock(), threading.Barrier(expected)

    def __call__(self, messages):
        with self._lock:
            self._inside += 1
            self.most = max(self.most, self._inside)
        self._barrier.wait(30)
        threading.Event().wait(0.01)
        with self._lock:
            self._inside -= 1
        return clerk(messages)


def test_a_run_says_when_which_trial_and_how_long(play, saved):
    before = date.today()
    verdicts = play(clerk, {"status": STATUS}, runs=2)
    run = saved("status.run2")
    assert (run["case"], run["trial"]) == ("status", 2)
    assert before.isoformat() <= run["started_at"][:10] <= date.today().isoformat()
    assert verdicts["status.run2"].metrics.average_agent_response_time == run["messages"][-1]["response_time"]


def test_a_setup_resets_the_agents_own_world(play):
    Path("bot.py").write_text(STATEFUL)
    with pytest.warns(UserWarning, match="repeated without --setup.*cancel"):
        assert outcomes(play("python:bot.py:agent", {"cancel": CANCEL}, runs=2)) == ["pass", "fail"]
    assert outcomes(play("python:bot.py:agent", {}, runs=2, setup="bot.py:reset")) == ["pass", "pass"]


def test_calls_that_do_not_overlap_stay_on_the_thread_that_imported_the_agent(play):
    database = "import asyncio, sqlite3\nasyncio.get_event_loop()\ndb = sqlite3.connect(':memory:')\n"
    Path("bot.py").write_text(database + STATEFUL.replace("):\n    ", "):\n    db.execute('SELECT 1')\n    ", 2))
    assert outcomes(play("python:bot.py:agent", {"cancel": CANCEL}, runs=2, setup="bot.py:reset")) == ["pass", "pass"]


def test_a_failed_setup_is_an_error_of_that_trial_alone(play):
    async def setup(case):
        if case.name == "b":
            raise ConnectionError("no database")

    verdicts = play(clerk, {"a": STATUS, "b": STATUS, "c": STATUS}, setup=setup)
    assert outcomes(verdicts) == ["pass", "error", "pass"]
    assert verdicts["b.run1"].reasons[0].startswith("The setup failed: ConnectionError: no database")


@pytest.mark.filterwarnings("ignore:Cases with writes")
@pytest.mark.parametrize(
    ("case", "options", "most"),
    [
        (STATUS, {}, 3),
        (CANCEL, {}, 1),
        (CANCEL, {"parallel_writes": True}, 3),
        (STATUS, {"setup": lambda: None}, 1),
        (STATUS | {"goalpath": {"effects": {"get_order": "write"}}}, {}, 1),
    ],
)
def test_trials_overlap_only_as_far_as_is_safe(play, case, options, most):
    agent = OverlapCounter(most)
    assert outcomes(play(agent, {"one": case}, runs=6, jobs=3, **options)) == ["pass"] * 6
    assert agent.most == most


def test_reads_are_over_before_a_write_starts(play):
    openings = []
    play(lambda messages: openings.append(messages[0]["content"]) or clerk(messages), {"a": CANCEL, "b": STATUS})
    assert openings == ["Where is A17?", "Cancel my order", "Cancel my order"]


def test_tags_select_cases(play):
    cases = {"a": STATUS | {"tags": ["fast"]}, "b": STATUS | {"tags": ["slow"]}, "c": STATUS}
    assert list(play(clerk, cases, tags="fast")) == ["a.run1"]
    with pytest.raises(InputError, match=r"no case has the tag 'fats'\. Choose from fast, slow"):
        play(clerk, cases, tags=["fats"])


def test_a_redacted_case_is_warned_of(verdict):
    with pytest.warns(UserWarning, match="placeholders.*one"):
        verdict(clerk, STATUS | {"goalpath": {"origin": {"kind": "recorded", "redacted": True}}})


def test_a_finished_evaluation_is_played_anew_and_its_runs_are_archived(play):
    answers = [clerk]
    agent = lambda messages: answers[-1](messages)  # noqa: E731
    assert outcomes(play(agent, {"a": STATUS}, runs=2)) == ["pass", "pass"]
    answers.append(lambda messages: reply("No."))
    assert outcomes(play(agent, {})) == ["fail"]
    assert [path.name for path in Path("out/runs").iterdir()] == ["a.run1.json"]
    assert len(list(Path("out/earlier/1").iterdir())) == 2


def test_resuming_plays_only_errors_changed_cases_and_damaged_runs(play):
    cases = {name: STATUS | {"starting_sentence": f"{name} A17"} for name in ("kept", "crashed", "changed", "torn")}
    play(lambda messages: 1 / 0 if "crashed" in messages[0]["content"] else clerk(messages), cases)
    Path("out/runs/torn.run1.json").write_text("{")
    played = []

    def agent(messages):
        played.append(messages[0]["content"].split()[0])
        return call("get_order", {"id": "A17"}) + reply("shipped")

    assert outcomes(play(agent, {"changed": cases["changed"] | {"story": "New."}}, resume=True)) == ["pass"] * 4
    assert sorted(played) == ["changed", "crashed", "torn"]


def test_after_an_interruption_runs_are_reused_only_on_request_and_then_marked(play):
    class Interrupt(Exception):
        pass

    def interrupt(run):
        raise Interrupt

    answers, cases = [clerk], {"a": STATUS, "b": STATUS}
    agent = lambda messages: answers[-1](messages)  # noqa: E731
    for resume, expected in [({}, ["fail", "fail"]), ({"resume": True}, ["pass", "fail"])]:
        answers.append(clerk)
        with pytest.raises(Interrupt):
            play(agent, cases, jobs=1, on_run=interrupt)
        answers.append(lambda messages: reply("No."))
        verdicts = play(agent, cases, **resume)
        assert outcomes(verdicts) == expected
        assert [verdict.reused for verdict in verdicts.values()] == [outcome == "pass" for outcome in expected]


def test_runs_that_no_evaluation_made_stay_where_they_are(play):
    recorded = [write(Path("out/runs", name), {"messages": []}) for name in ("a.json", "b.run1.json", "a.run7.json")]
    for _ in range(2):
        play(clerk, {"a": STATUS})
    assert all(path.exists() for path in recorded)
    with pytest.raises(InputError, match=r"b\.run1\.json: was not made by an evaluation"):
        play(clerk, {"b": STATUS}, resume=True)
    assert json.loads(recorded[1].read_text()) == {"messages": []}
    play(clerk, {}, overwrite=True)
    assert json.loads(Path("out/earlier/2/b.run1.json").read_text()) == {"messages": []}


@pytest.mark.parametrize(("cases", "output_dir"), [("data", "data"), ("data/runs", "data")])
def test_nothing_is_written_into_the_dataset(cases, output_dir):
    case = write(Path(cases, "a.json"), STATUS)
    with pytest.raises(InputError, match="another folder"):
        evaluate(cases, agent=clerk, output_dir=output_dir)
    assert list(Path(cases).iterdir()) == [case]


def test_cases_tools_and_models_may_be_objects():
    class User:
        name = "user"

        def ask(self, messages, schema, *, max_tokens=512):
            return {"message": "It is A17", "done": True}

    class Judge:
        def check_reply(self, question, response, reply):
            return Opinion(False, "Too curt.")

        def check_assertion(self, assertion, messages):
            raise NotImplementedError

    cases = [Case.model_validate(STATUS | {"starting_sentence": "Where is it?"}).named("status")]
    arguments = {"agent": clerk, "output_dir": "out", "user_model": User(), "tools": [Tool(name="get_order")]}
    assert evaluate(cases, **arguments).summary.passed == 1
    assert "Too curt." in evaluate(cases, judge=Judge(), **arguments).runs[0].reasons[0]


def test_two_evaluations_cannot_share_a_folder(verdict):
    outcome = verdict(lambda messages: verdict(clerk, STATUS), STATUS)
    assert "another evaluation is writing here" in outcome.reasons[0]
