import threading
from datetime import date
from pathlib import Path

import pytest

from goalpath import InputError
from tests.builders import call, reply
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


class Crowd:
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
    agent = Crowd(most)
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
    with pytest.warns(UserWarning, match="stand-ins.*one"):
        verdict(clerk, STATUS | {"goalpath": {"origin": {"kind": "recorded", "redacted": True}}})


def test_a_finished_evaluation_is_played_anew_and_its_runs_are_set_aside(play):
    answers = [clerk]
    agent = lambda messages: answers[-1](messages)  # noqa: E731
    assert outcomes(play(agent, {"a": STATUS}, runs=2)) == ["pass", "pass"]
    answers.append(lambda messages: reply("No."))
    assert outcomes(play(agent, {})) == ["fail"]
    assert [path.name for path in Path("out/runs").iterdir()] == ["a.run1.json"]
    assert len(list(Path("out/earlier/1").iterdir())) == 2


def test_resuming_plays_only_what_broke_off_changed_or_is_damaged(play):
    cases = {name: STATUS | {"starting_sentence": f"{name} A17"} for name in ("kept", "crashed", "changed", "torn")}
    play(lambda messages: 1 / 0 if "crashed" in messages[0]["content"] else clerk(messages), cases)
    Path("out/runs/torn.run1.json").write_text("{")
    played = []

    def agent(messages):
        played.append(messages[0]["content"].split()[0])
        return call("get_order", {"id": "A17"}) + reply("shipped")

    assert outcomes(play(agent, {"changed": cases["changed"] | {"story": "New."}}, resume=True)) == ["pass"] * 4
    assert sorted(played) == ["changed", "crashed", "torn"]


def test_two_evaluations_cannot_share_a_folder(verdict):
    outcome = verdict(lambda messages: verdict(clerk, STATUS), STATUS)
    assert "another evaluation is writing here" in outcome.reasons[0]
