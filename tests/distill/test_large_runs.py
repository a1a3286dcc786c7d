"""Importing does work in proportion to the run. Work is counted in function calls, which do not vary as time does."""

import cProfile
import pstats

import pytest

from benchmarks.importing import coding_run, log_run, writes_run
from goalpath import import_runs, save_run
from tests.builders import call, reply, run, user


@pytest.fixture
def import_run(tmp_path_factory):
    """Imports a run, and returns its case and the number of function calls that this took."""

    def count_calls(steps):
        folder = tmp_path_factory.mktemp("import")
        save_run(run(*steps, id="run"), folder / "run.json")
        with cProfile.Profile() as profile:
            (case,) = import_runs(folder / "run.json", folder / "out").cases.values()
        return case, pstats.Stats(profile).total_calls

    count_calls([user("Hi"), call("get_time", {}, "12:00"), reply("It is 12:00.")])
    return count_calls


@pytest.mark.parametrize(
    ("make", "size"),
    [
        pytest.param(lambda size: writes_run(size, "one record"), 150, id="writes to one record"),
        pytest.param(lambda size: writes_run(size, "many records"), 150, id="writes to many records"),
        pytest.param(lambda size: coding_run(size, 3), 120, id="coding"),
    ],
)
def test_four_times_the_calls_take_about_four_times_the_work(import_run, make, size):
    small, large = (import_run(make(calls))[1] for calls in (size, 4 * size))
    assert large < 5 * small


@pytest.mark.parametrize("shape", ["lines", "one line"])
def test_a_long_log_is_not_read_word_by_word(import_run, shape):
    steps = log_run(200_000, shape)
    case, calls = import_run(steps)
    words = len(steps[1][1]["content"].split())
    assert calls < 12 * words
    assert case.named_goals[-1].keywords


def test_a_value_deep_in_a_long_result_is_still_traced(import_run):
    log = "\n".join(f"job J-{number} finished" for number in range(5000))
    case, _ = import_run([user("Restart it."), call("get_log", {}, log), call("restart_job", {"job_id": "J-4321"})])
    assert case.goals == {"get_log-1": ("restart_job-1",)}


def test_many_comments_all_precede_the_write_that_deletes_their_ticket(import_run):
    comments = [call("add_comment", {"ticket_id": "T-1", "number": number}) for number in range(40)]
    case, _ = import_run([user("Work on T-1."), *comments, call("delete_ticket", {"ticket_id": "T-1"})])
    assert case.goals == {f"add_comment-{number}": ("delete_ticket-1",) for number in range(1, 41)}
