import json
from dataclasses import astuple

import pytest

from goalpath import InputError, load_case, record
from goalpath.recorder.fingerprints import HistoryDigests, digest_prompt
from tests.builders import call, reply, user
from tests.recorder.loopback import ask, play, saved_runs


def test_nothing_private_is_stored_but_the_edges_remain_and_the_case_is_marked(model, tmp_path):
    with record(model, tmp_path, redact_patterns=[r"EMP\d+"]) as recording:
        play(
            recording.url,
            [{"role": "system", "content": "You serve EMP90817."}],
            user("ann@example.org wants a text, on card 4111 1111 1111 1111"),
            call("find_user", {"email": "ann@example.org"}, {"phone": "+1 415 555 2671"}),
            call("send_text", {"to": "415-555-2671"}),
            reply("Sent to (415) 555-2671"),
        )
        passed = ask(recording.url, user("Hi"), reply("I am bob@example.org"))
    assert b"bob@example.org" in passed.body
    stored = b" ".join(path.name.encode() + path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert not [
        text
        for text in ("example.org", "ann-example", "555-2671", "555 2671", "4111 1", "EMP9")
        if text.encode() in stored
    ]
    case = load_case(recording.result.cases[0])
    assert ("find_user-1", "send_text-1") in case.edges
    assert case.goalpath.origin.redacted


def test_an_exchange_on_which_a_pattern_hangs_is_not_stored(model, tmp_path):
    with record(model, tmp_path, redact_patterns=["(a|aa)+$"]) as recording:
        play(recording.url, user("a" * 80 + "!"), reply("Ok"))
    assert saved_runs(tmp_path) == []
    assert "busy" in next(iter(recording.result.unreadable))


def test_a_broken_pattern_is_refused(model, tmp_path):
    with pytest.raises(InputError, match="Invalid regular expression"), record(model, tmp_path, redact_patterns=["("]):
        pass


def stored_text(folder):
    return b" ".join(path.name.encode() + path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode(
        errors="replace"
    )


def test_secrets_reach_no_file_and_the_conversation_stays_whole(model, tmp_path):
    key = "sk-" + "aB3dE6gH" * 4
    with record(model, tmp_path) as recording:
        play(
            recording.url,
            [{"role": "system", "content": f"Use {key}"}],
            user("My password is tr0mbone77."),
            call("log_in", {"password": "tr0mbone77"}, {"api_key": key}),
            reply("You are in"),
        )
        assert "tr0mbone77" not in (tmp_path / "journal.jsonl").read_text()
    assert key not in stored_text(tmp_path)
    assert "tr0mbone77" not in stored_text(tmp_path)
    assert list(map(len, saved_runs(tmp_path))) == [5]


@pytest.mark.parametrize("same_conversation", [True, False])
def test_a_value_that_later_turns_out_to_be_a_secret_is_removed_everywhere(model, tmp_path, same_conversation):
    start = user("tr0mbone77xyz") + reply("What is that for?")
    with record(model, tmp_path) as recording:
        play(recording.url, start)
    assert [path.stem for path in recording.result.cases] == ["001-tr0mbone77xyz"]
    with record(model, tmp_path) as recording:
        history = (start if same_conversation else []) + user("Log me in")
        ask(recording.url, history, log_in := call("log_in", {"password": "tr0mbone77xyz"}))
        ask(recording.url, history + log_in, reply("You are in"))
    assert "tr0mbone77xyz" not in stored_text(tmp_path)
    with record(model, tmp_path):
        assert list(map(len, saved_runs(tmp_path))) == ([6] if same_conversation else [2, 4])


def digests_without_the_placeholder(messages):
    """What someone who guesses the password can compute."""
    system = [message for message in messages if message["role"] == "system"]
    rest = messages[len(system) :]
    history = HistoryDigests(rest, "", digest_prompt(system))
    keys = [
        history.compute_keys(place, message) for place, message in enumerate(rest) if message["role"] == "assistant"
    ]
    return {digest_prompt(system), *(key for each in keys for key in astuple(each))} - {None, ""}


@pytest.mark.parametrize("opening", ["My password is tr0mbone77", "tr0mbone77"])
@pytest.mark.parametrize("restart", [False, True])
def test_no_digest_in_the_journal_confirms_a_guessed_password(model, tmp_path, opening, restart):
    chat = [{"role": "system", "content": "Note: tr0mbone77"}, *user(opening), *reply("For which account?")]
    chat += user("Mine") + reply("Shall I?") + user("Yes") + call("log_in", {"password": "tr0mbone77"}) + reply("In")
    with record(model, tmp_path) as recording:
        play(recording.url, chat[:-1] if restart else chat)
    if restart:
        with record(model, tmp_path) as recording:
            ask(recording.url, chat[:-1], chat[-1:])
    assert list(map(len, saved_runs(tmp_path))) == [len(chat)]
    wrong = json.loads(json.dumps(chat).replace("tr0mbone77", "tr0mbone78"))
    telling = digests_without_the_placeholder(chat) - digests_without_the_placeholder(wrong)
    journal = (tmp_path / "journal.jsonl").read_text()
    assert [digest for digest in telling if digest in journal] == []
