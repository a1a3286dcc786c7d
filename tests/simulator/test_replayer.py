"""Which recorded result a call gets."""

import json
from datetime import date

import pytest

import goalpath
from goalpath.simulator.replay.recordings import Recordings
from goalpath.simulator.replay.replayer import Replayer, WrongWriteError
from tests.builders import call, case, goal, reply, run, user

A17, B2 = {"id": "A17"}, {"id": "B2"}
CANCEL = case(goal("cancel_order", A17))
TODAY = date(2026, 3, 10)


def replayer(for_case, *own, others=(), **fields):
    runs = [run(*own, case=for_case.name, **fields), *(run(*steps, case="other") for steps in others)]
    return Replayer(for_case, Recordings(runs, []), [], TODAY)


def answers(replay, *calls):
    return [replay.answer(tool, arguments).text for tool, arguments in calls]


def test_a_read_sees_the_state_that_the_trials_writes_have_made():
    recorded = call("get_order", A17, "open"), call("cancel_order", A17), call("get_order", A17, "cancelled")
    look, cancel = ("get_order", A17), ("cancel_order", A17)
    assert answers(replayer(CANCEL, *recorded), look, look, cancel, look) == ["open", "open", "ok", "cancelled"]
    assert answers(replayer(CANCEL, *recorded), cancel, look) == ["ok", "cancelled"]


def test_equal_calls_are_answered_in_order_and_the_last_repeats():
    replay = replayer(CANCEL, call("get_job", A17, "running"), call("get_job", A17, "done"))
    assert answers(replay, *[("get_job", A17)] * 3) == ["running", "done", "done"]


def test_a_write_that_was_refused_and_retried_is_again():
    replay = replayer(CANCEL, call("cancel_order", A17, "Error: busy"), call("cancel_order", A17))
    assert answers(replay, *[("cancel_order", A17)] * 2) == ["Error: busy", "ok"]
    with pytest.raises(WrongWriteError):
        replay.answer("cancel_order", A17)


@pytest.mark.parametrize(
    ("tool", "arguments", "result"),
    [("get_order", A17, "open"), ("get_user", {"id": "U1"}, {"orders": ["A17"]}), ("get_balance", {}, "20")],
)
def test_a_read_that_a_write_has_touched_is_not_answered(tool, arguments, result):
    replay = replayer(CANCEL, call(tool, arguments, result), call("get_order", B2, "sent"), call("cancel_order", A17))
    assert answers(replay, ("cancel_order", A17), ("get_order", B2)) == ["ok", "sent"]
    with pytest.raises(goalpath.ReplayError, match="recorded before cancel_order"):
        replay.answer(tool, arguments)


def test_arguments_are_equal_as_json_with_defaults():
    replay = replayer(CANCEL, call("get_order", {"id": "A17", "n": 5, "page": 1}, "open"))
    assert replay.answer("get_order", '{"n": 5.0, "id": "A17", "note": null}', {"page": 1}).text == "open"
    with pytest.raises(goalpath.ReplayError):
        replay.answer("get_order", {"id": "A17", "n": 5, "page": 2})


def test_a_write_that_meets_a_goal_in_other_words_gets_its_result():
    loose = case(goal("cancel_order", A17 | {"reason": "late"}, {"reason": "ignore"}))
    replay = replayer(loose, call("cancel_order", A17 | {"reason": "late"}, "refund R9"))
    assert replay.answer("cancel_order", {"id": "a17", "reason": "too slow"}).text == "refund R9"


def test_a_bound_argument_must_be_the_value_that_was_replayed():
    bound = goal("pay_order", B2, matchers={"id": {"from_result": {"goal": "create_order", "path": "id"}}})
    two = case(goal("create_order"), bound, edges="create_order>pay_order")
    replay = replayer(two, call("create_order", {}, B2), call("pay_order", B2))
    replay.answer("create_order", {})
    with pytest.raises(WrongWriteError):
        replay.answer("pay_order", A17)


@pytest.mark.parametrize(
    ("tool", "rules"), [("cancel_order", {}), ("add_note", {"allowed": ["add_note"]}), ("zap", {})]
)
def test_a_write_that_may_be_right_and_has_no_result_blames_nobody(tool, rules):
    with pytest.raises(goalpath.ReplayError) as miss:
        replayer(case(goal("cancel_order", A17), **rules), reply("Hello")).answer(tool, A17)
    assert not isinstance(miss.value, WrongWriteError)


def test_a_write_is_not_given_a_result_that_shows_another_which_was_not_made():
    move, gift = ("set_address", A17 | {"city": "Oslo"}), ("set_wrapping", A17 | {"paper": "gold"})
    two = case(goal(*move), goal(*gift))
    assert answers(replayer(two, call(*move), call(*gift)), gift, move) == ["ok", "ok"]
    with pytest.raises(goalpath.ReplayError, match="recorded after set_address"):
        replayer(two, call(*move), call(*gift, {"city": "Oslo", "paper": "gold"})).answer(*gift)


def test_other_runs_answer_a_read_if_they_agree_and_no_write_touched_it():
    def ask(*others):
        return replayer(CANCEL, call("cancel_order", A17), others=others).answer("get_order", B2).text

    sent = [call("get_order", B2, "sent")]
    assert ask(sent, sent) == "sent"
    with pytest.raises(goalpath.ReplayError, match="disagree"):
        ask(sent, [call("get_order", B2, "lost")])
    with pytest.raises(goalpath.ReplayError, match="recorded after cancel_order"):
        ask([call("cancel_order", B2), call("get_order", B2, "cancelled")])


def test_dates_that_count_from_the_runs_day_move_with_it():
    booking = case(goal("book_table", {"day": "2026-01-06"}, matchers={"day": {"run_date": {"days": 1}}}))
    replay = replayer(
        booking,
        [{"role": "system", "content": "Today is Monday, January 5, 2026."}],
        call("get_tables", {"day": "2026-01-06"}, "Free on January 6. Open since January 6, 1999."),
        call("book_table", {"day": "2026-01-06"}, {"at": "2026-01-06T19:00"}),
        started_at="2026-01-05",
    )
    assert replay.system_prompt == "Today is Tuesday, March 10, 2026."
    assert answers(replay, ("get_tables", {"day": "2026-03-11"}), ("book_table", {"day": "2026-03-11"})) == [
        "Free on March 11. Open since January 6, 1999.",
        '{"at": "2026-03-11T19:00"}',
    ]


def test_a_masked_recording_answers_the_real_secret(tmp_path, monkeypatch):
    password, changed = "tulip" + "Gate47", 'new"' + "Pass99"
    login = {"user": "ann", "password": password}
    recorded = run(user(f"My password is {password}"), call("verify_login", login, login), reply("You are in, ann."))
    (masked,) = goalpath.import_runs([recorded], tmp_path).cases.values()
    monkeypatch.setenv(*masked.goalpath.secrets.values(), changed)
    replay = Replayer(masked, Recordings(tmp_path / "runs", []), [], TODAY)
    assert json.loads(replay.answer("verify_login", login | {"password": changed}).text)["password"] == changed
    with pytest.raises(goalpath.ReplayError) as miss:
        replay.answer("verify_login", login | {"password": "wrong" + "One11"})
    assert "wrongOne11" not in str(miss.value)
