"""What a person has put in the output folder, changed or deleted there stays that way."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from goalpath import InputError, load_case, load_tools, record
from goalpath.masking.placeholders import placeholder_for
from goalpath.recorder import saving
from tests.builders import call, reply, user
from tests.recorder.loopback import ask, outline, play, saved_runs, wait_until

RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1" / "recording"
CHAT = user("Open the door") + reply("Say the word") + user("marzipan") + call("open_door") + reply("It is open")
NAME = "001-open-the-door"


def dataset_files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.glob("*/*.json")}


def scrub(path, text="marzipan"):
    path.write_text(path.read_text().replace(text, "***"))


CHANGES = {
    "case deleted": lambda case, run: case.unlink(),
    "run deleted": lambda case, run: run.unlink(),
    "both deleted": lambda case, run: (case.unlink(), run.unlink()),
    "run scrubbed": lambda case, run: scrub(run),
    "both scrubbed": lambda case, run: (scrub(case), scrub(run)),
}


def change_files(change, folder):
    CHANGES[change](folder / "cases" / f"{NAME}.json", folder / "runs" / f"{NAME}.json")
    return dataset_files(folder)


@pytest.mark.parametrize("change", CHANGES)
def test_one_more_turn_after_a_restart_undoes_nothing(model, tmp_path, change, caplog):
    with record(model, tmp_path) as recording:
        play(recording.url, CHAT)
    changed = change_files(change, tmp_path)
    with record(model, tmp_path) as recording:
        ask(recording.url, CHAT + user("Thanks"), reply("Goodbye"))
    with record(model, tmp_path):
        pass
    assert dataset_files(tmp_path) == changed
    assert recording.result.not_updated == (NAME,)
    assert caplog.text.count("only in") == 1


@pytest.mark.parametrize("change", ["both deleted", "run scrubbed"])
def test_a_turn_or_a_regenerated_reply_in_the_same_recording_undoes_nothing(model, tmp_path, change, monkeypatch):
    monkeypatch.setattr(saving, "_IDLE_SECONDS", 0.01)
    with record(model, tmp_path) as recording:
        play(recording.url, CHAT)
        wait_until(lambda: [b"It is open" in text for text in dataset_files(tmp_path).values()] == [True, True])
        changed = change_files(change, tmp_path)
        ask(recording.url, CHAT + user("Thanks"), reply("Goodbye"))
        ask(recording.url, CHAT[:-1], reply("Opened"))
    assert dataset_files(tmp_path) == changed


def test_the_later_turns_can_be_recovered_from_the_journal_and_other_chats_are_saved(model, tmp_path):
    with record(model, tmp_path / "a") as recording:
        play(recording.url, CHAT)
    change_files("both deleted", tmp_path / "a")
    with record(model, tmp_path / "a") as recording:
        ask(recording.url, CHAT + user("Thanks"), reply("Goodbye"))
        play(recording.url, CHAT[:2], user("almond"), reply("No"))
    assert [run[-1]["content"] for run in saved_runs(tmp_path / "a")] == ["No"]
    (tmp_path / "b").mkdir()
    shutil.copy(tmp_path / "a" / "journal.jsonl", tmp_path / "b")
    with record(model, tmp_path / "b"):
        assert outline(saved_runs(tmp_path / "b")[0]) == [*outline(CHAT), "Thanks", "Goodbye"]


@pytest.mark.parametrize("scrubbed", [False, True])
def test_a_released_recording_goes_on_unless_its_run_was_scrubbed(model, tmp_path, scrubbed):
    folder = shutil.copytree(RELEASED, tmp_path / "recording")
    path = folder / "runs" / "001-book-tomorrow-off-for-me-and.json"
    history = json.loads(path.read_text())["messages"]
    if scrubbed:
        scrub(path, history[2]["content"])
    before = dataset_files(folder)
    with record(model, folder) as recording:
        ask(recording.url, history + user("Thanks"), reply("Goodbye"))
    after = dataset_files(folder)
    assert after.keys() == before.keys()
    assert after == before if scrubbed else b"Goodbye" in path.read_bytes()
    assert recording.result.tools == folder / "tools.json"
    with closing(sqlite3.connect(folder / ".saved.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)


def test_a_persons_files_with_the_names_that_a_recording_would_take_stay(model, tmp_path):
    for name in (f"cases/{NAME}.json", "runs/002-open-the-door.json"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("mine")
    before = dataset_files(tmp_path)
    with record(model, tmp_path) as recording:
        play(recording.url, CHAT)
    assert before.items() < dataset_files(tmp_path).items()
    assert [path.stem for path in recording.result.cases] == ["003-open-the-door"]


@pytest.mark.parametrize(
    "text",
    [
        '[{"type": "function", "function": {"name": "open_door", "description": "Mine"}}]',
        '{"format_version": 1, "tools": [{"name": "open_door", "description": "Mine", "inputSchema": {}}]}',
        '{"format_version": 1, "tools": [], "note": "Mine"}',
        "not JSON",
    ],
)
def test_a_persons_tools_file_stays(model, tmp_path, text):
    (tmp_path / "tools.json").write_text(text)
    for tools in (["open_door"], ["close_door"]):
        with record(model, tmp_path) as recording:
            play(recording.url, CHAT, tools=tools)
    assert (tmp_path / "tools.json").read_text() == text
    assert [tool.name for tool in load_tools(recording.result.tools)] == ["open_door", "close_door"]
    assert not recording.result.unwritten


def test_an_effect_in_a_persons_tools_file_counts(model, tmp_path):
    tool = {"name": "frobnicate", "inputSchema": {}, "annotations": {"readOnlyHint": False}}
    (tmp_path / "tools.json").write_text(json.dumps({"tools": [tool]}))
    with record(model, tmp_path) as recording:
        play(recording.url, user("Go"), call("frobnicate", {"n": 3}), reply("Done"), tools=["frobnicate"])
    assert load_case(recording.result.cases[0]).goalpath.effects == {"frobnicate": "write"}


def test_the_recorders_own_tools_file_grows_even_without_the_journal(model, tmp_path):
    for tools in (["open_door"], ["close_door"]):
        with record(model, tmp_path) as recording:
            play(recording.url, CHAT, tools=tools)
        (tmp_path / "journal.jsonl").unlink()
    assert [tool.name for tool in load_tools(tmp_path / "tools.json")] == ["open_door", "close_door"]


def test_another_programs_journal_is_refused(model, tmp_path):
    (tmp_path / "journal.jsonl").write_text('{"day": "Monday"}\n')
    with pytest.raises(InputError, match="not a goalpath journal"), record(model, tmp_path):
        pass
    assert (tmp_path / "journal.jsonl").read_text() == '{"day": "Monday"}\n'


@pytest.mark.parametrize("rewritten", [False, True])
@pytest.mark.parametrize("answer", ["marzipan", "Try marzipan, I think", "Sesam-öffne7"])
def test_a_value_removed_from_the_case_alone_is_in_no_later_file(model, tmp_path, answer, rewritten):
    word = "marzipan" if "marzipan" in answer else answer
    chat = CHAT[:2] + user(answer) + call("open_door", {"word": word}) + reply("It is open")
    with record(model, tmp_path) as recording:
        play(recording.url, chat)
    (case,) = recording.result.cases
    scrub(case, word)
    if rewritten:
        case.write_text(json.dumps(json.loads(case.read_text()) | {"story": "Get in."}))
    for more in (user("Thanks") + reply(f"Remember {word}."), user("Bye") + reply("Goodbye")):
        with record(model, tmp_path) as recording:
            ask(recording.url, (chat := chat + more)[:-1], chat[-1:])
        assert [name for name, data in dataset_files(tmp_path).items() if word.encode() in data] == [
            f"runs/{NAME}.json"
        ]
    assert word.encode() not in (tmp_path / ".saved.sqlite").read_bytes()
    assert outline(saved_runs(tmp_path)[1])[-3:] == [f"Remember {placeholder_for(word)}.", "Bye", "Goodbye"]
    assert outline(saved_runs(tmp_path)[1])[:2] == outline(CHAT[:2])


def test_a_rewritten_story_masks_nothing(model, tmp_path):
    chat = CHAT[:2] + user("Please just open this thing today") + reply("No")
    with record(model, tmp_path) as recording:
        play(recording.url, chat)
    (case,) = recording.result.cases
    case.write_text(json.dumps(json.loads(case.read_text()) | {"story": "Get in."}))
    with record(model, tmp_path) as recording:
        ask(recording.url, chat + user("Thanks"), reply("Goodbye"))
    assert outline(saved_runs(tmp_path)[1]) == [*outline(chat), "Thanks", "Goodbye"]
