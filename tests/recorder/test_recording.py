import errno
import json
import tracemalloc

import pytest

from goalpath import InputError, load_case, load_tools, record, score
from goalpath.api import recording as recording_module
from goalpath.recorder import saving
from goalpath.recorder.journal import Journal
from tests.builders import call, reply, user
from tests.recorder.loopback import ask, outline, play, saved_runs, send, turns, wait_until
from tests.scripted_model import ScriptedModel, Status, filled, schema_of

PAY = user("Pay Bob 7"), call("pay", {"to": "Bob", "amount": 7}), reply("Paid")
THANKS = [message for step in PAY for message in step] + user("Thanks")


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_conversation_becomes_a_case_that_its_run_passes(model, tmp_path):
    with record(model, tmp_path, agent="bank") as recording:
        play(recording.url, *PAY, tools=["pay", "get_balance"])
        play(recording.url, user("../../What do I have?"), call("get_balance", {}, "512"), reply("You have 512."))
    assert [path.relative_to(tmp_path).as_posix() for path in recording.result.cases] == [
        "cases/001-pay-bob-7.json",
        "cases/002-what-do-i-have.json",
    ]
    assert load_case(recording.result.cases[0]).agent == "bank"
    assert [tool.name for tool in load_tools(recording.result.tools)] == ["pay", "get_balance"]
    assert [run.verdict for run in score(tmp_path / "cases", tmp_path / "runs").runs] == ["pass", "pass"]


def test_cases_are_saved_even_if_the_block_raises(model, tmp_path):
    with pytest.raises(ZeroDivisionError), record(model, tmp_path) as recording:
        play(recording.url, *PAY)
        raise ZeroDivisionError
    assert len(recording.result.cases) == 1


def test_cases_appear_in_a_pause_and_one_that_turns_out_to_be_a_sub_agent_goes(model, tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "_IDLE_SECONDS", 0.01)
    with record(model, tmp_path) as recording:
        outer = turns(recording.url, user("Go"), call("ask_bank", {"task": "Pay Bob 7"}, "Paid"), reply("Done"))
        next(outer)
        play(recording.url, *PAY)
        wait_until(lambda: len(list(tmp_path.glob("cases/*.json"))) == 2)
        next(outer)
    assert [path.name for path in tmp_path.glob("*/*.json")] == ["001-go.json"] * 2


def test_a_conversation_goes_on_across_recordings(model, tmp_path):
    with record(model, tmp_path) as recording:
        play(recording.url, *PAY)
    with record(model, tmp_path) as recording:
        ask(recording.url, THANKS, reply("Bye"))
    assert list(map(outline, saved_runs(tmp_path))) == [[*outline(THANKS), "Bye"]]


@pytest.mark.parametrize("edit", [lambda text: text.replace('"story": "', '"story": "Mine. '), lambda text: text[:-9]])
def test_an_edited_case_is_never_overwritten_and_its_conversation_is_not_lost(model, tmp_path, edit):
    with record(model, tmp_path) as recording:
        play(recording.url, *PAY)
    (path,) = recording.result.cases
    path.write_text(edited := edit(path.read_text()))
    with record(model, tmp_path) as recording:
        assert len(saved_runs(tmp_path)) == 1
        ask(recording.url, THANKS, reply("Bye"))
    assert path.read_text() == edited
    assert [run[-1]["content"] for run in saved_runs(tmp_path)] == ["Paid", "Bye"]


def test_a_deleted_case_stays_deleted_and_a_deleted_journal_costs_no_case(model, tmp_path):
    with record(model, tmp_path) as recording:
        play(recording.url, *PAY)
        play(recording.url, user("Hi"), reply("Hello"))
    recording.result.cases[1].unlink()
    with record(model, tmp_path):
        pass
    (tmp_path / "journal.jsonl").unlink()
    with record(model, tmp_path) as recording:
        play(recording.url, user("Other"), reply("Yes"))
    assert [path.stem for path in sorted(tmp_path.glob("cases/*"))] == ["001-pay-bob-7", "003-other"]


def test_an_effect_written_into_the_tools_file_stays_and_counts(model, tmp_path):
    steps = user("Go"), call("frobnicate", {"n": 3}), call("get_time", {}, "noon"), reply("It is noon")
    with record(model, tmp_path) as recording:
        play(recording.url, *steps, tools=["frobnicate"])
    listed = json.loads(recording.result.tools.read_text())
    listed["tools"][0]["annotations"] = {"readOnlyHint": False}
    recording.result.tools.write_text(json.dumps(listed))
    with record(model, tmp_path) as recording:
        play(recording.url, *steps, tools=["frobnicate", "get_time"])
    assert load_case(recording.result.cases[0]).goalpath.effects == {"frobnicate": "write"}


def test_a_conversation_that_gives_no_case_is_kept_beside_the_runs(model, tmp_path, caplog):
    with record(model, tmp_path) as recording:
        ask(recording.url, user("Pay"), call("pay"))
        ask(recording.url, user("Pay") + call("pay", {}, "Error: no funds"), 500)
    assert [path.parent.name for path in tmp_path.glob("*/*.json")] == ["runs-without-case"]
    assert "gives no case" in caplog.text


def test_a_model_writes_the_stories_and_its_failure_leaves_the_plain_one(model, tmp_path):
    def story(request):
        return filled(schema_of(request), text="You want to pay Bob 7.")

    for folder, script, has_story in (("a", story, True), ("b", Status(400), False)):
        with (
            ScriptedModel(script) as story_model,
            record(model, tmp_path / folder, model="openai/scripted", api_base=story_model.url) as recording,
        ):
            play(recording.url, *PAY)
        case = load_case(recording.result.cases[0])
        assert "Bob 7" in case.story
        assert (case.goalpath.origin.model == "openai/scripted") == has_story


def test_a_full_disk_is_reported_and_the_next_exchange_makes_up_for_it(model, tmp_path, monkeypatch, caplog):
    class Disk:
        """The journal's file, on a disk that has `room` bytes left."""

        room = 50

        def __init__(self, file):
            self.file, self.seek, self.read, self.close = file, file.seek, file.read, file.close

        def write(self, data):
            if not Disk.room:
                raise OSError(errno.ENOSPC, "No space left on device")
            written = self.file.write(data[: Disk.room])
            Disk.room -= written
            return written

    def journal_on_that_disk(folder):
        journal = Journal(folder)
        journal._file = Disk(journal._file)
        return journal

    monkeypatch.setattr(recording_module, "Journal", journal_on_that_disk)
    with record(model, tmp_path) as recording:
        play(recording.url, *PAY)
        Disk.room = 10**6
        ask(recording.url, THANKS, reply("Bye"))
    assert recording.result.unwritten == {"the journal cannot be written (No space left on device)": 2}
    assert caplog.text.count("No space left") == 1
    assert list(map(outline, saved_runs(tmp_path))) == [[*outline(THANKS), "Bye"]]


def test_cases_that_cannot_be_written_are_reported_and_saved_the_next_time(model, tmp_path):
    (tmp_path / "cases").write_text("in the way")
    with record(model, tmp_path) as recording:
        play(recording.url, *PAY)
    assert (recording.result.cases, len(recording.result.unwritten)) == ((), 1)
    (tmp_path / "cases").unlink()
    with record(model, tmp_path) as recording:
        pass
    assert len(recording.result.cases) == len(saved_runs(tmp_path)) == 1


def test_two_recordings_cannot_share_a_folder(model, tmp_path):
    with record(model, tmp_path), pytest.raises(InputError, match="another goalpath"), record(model, tmp_path):
        pass


def test_a_journal_of_a_later_format_is_refused(model, tmp_path):
    (tmp_path / "journal.jsonl").write_text('{"format_version": 99}\n')
    with pytest.raises(InputError, match="Upgrade goalpath"), record(model, tmp_path):
        pass


def test_disk_use_grows_with_a_conversations_length_and_not_its_square(model, tmp_path):
    sizes = []
    for length in (10, 40):
        steps = [user(f"Question {n:03} " * 30) + reply(f"Answer {n:03} " * 30) for n in range(length)]
        with record(model, tmp_path / str(length)) as recording:
            play(recording.url, [{"role": "system", "content": "Rules. " * 100}], *steps, tools=["pay"])
        sizes.append((tmp_path / str(length) / "journal.jsonl").stat().st_size)
    assert sizes[1] < 4.1 * sizes[0]


def test_conversations_are_not_held_in_memory(proxy):
    def held_after(numbers):
        for number in numbers:
            play(proxy.url, user(f"{number:9} " * 2000), call("pay"), reply("Paid"))
        snapshot = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/goalpath/*")])
        return sum(trace.size for trace in snapshot.traces)

    tracemalloc.start()
    try:
        early, late = held_after(range(5)), held_after(range(5, 35))
    finally:
        tracemalloc.stop()
    assert late - early < 100_000  # The texts alone come to 600,000.


def test_credentials_reach_neither_disk_nor_log(model, tmp_path, caplog):
    secrets = {name: f"secret-{name}-0123" for name in ("Authorization", "x-api-key", "Cookie", "X-Goalpath-Session")}
    headers = secrets | {"Authorization": f"Bearer {secrets['Authorization']}"}
    with record(f"{model}?code=secret-upstream", tmp_path) as recording:
        play(
            recording.url,
            user("Hi"),
            call("echo", {}, headers["Authorization"]),
            reply(secrets["Cookie"]),
            headers=headers,
        )
        send(recording.url, "/chat/completions?key=secret-query", {"messages": user("Hi"), "answer": 401}, headers)
        send(recording.url, "/bot1:secret-0123456789abcdef/x?key=secret-query", {"answer": {}}, headers)
        assert send(recording.url, headers={"Authorization": "secret-" * 10_000}).status == 400
    assert recording.result.cases
    assert "secret" not in f"{files_in(tmp_path)} {caplog.text} {recording.result}"
