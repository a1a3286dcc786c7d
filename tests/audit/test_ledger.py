import subprocess
import sys

import pytest

from goalpath import InputError, audit_log, load_runs, score
from goalpath.files.cases import load_dataset
from goalpath.versions.case_folder import CaseFolder
from goalpath.versions.ledger import Ledger
from tests.audit.datasets import pay_case
from tests.builders import write


def events(folder):
    return [event.event for event in audit_log(folder.cases).events]


def crash_in(monkeypatch, owner, method, action):
    def crash(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, method, crash)
        action()


def test_the_ledger_is_only_appended_to_and_is_not_read_as_a_case_or_run(folder):
    [challenge] = folder.challenges()
    earlier = folder.ledger.read_bytes()
    folder.rule(challenge)
    assert folder.ledger.read_bytes().startswith(earlier)
    assert [path.name for path in folder.cases.rglob("*.json")] == ["pay.json"]
    assert not load_dataset(folder.cases).unreadable
    (folder.cases / "pay.json").unlink()
    assert len(load_runs(folder.cases.parent)) == 2


def test_a_crash_after_the_ruling_is_recorded_is_recovered(folder, monkeypatch):
    [challenge] = folder.challenges()
    crash_in(monkeypatch, CaseFolder, "write", lambda: folder.rule(challenge))
    assert folder.label() == pay_case(500)
    assert score(folder.cases, folder.runs).summary.passed == 2
    assert events(folder) == ["start", "challenge", "accept"]


def test_an_edit_after_a_crash_is_kept(folder, monkeypatch):
    [challenge] = folder.challenges()
    crash_in(monkeypatch, CaseFolder, "write", lambda: folder.rule(challenge))
    write(folder.cases / "pay.json", pay_case(60))
    assert events(folder)[-2:] == ["accept", "edit"] and folder.label() == pay_case(60)


def test_a_crash_while_the_ruling_is_recorded_leaves_the_challenge_open(folder, monkeypatch):
    [challenge] = folder.challenges()
    crash_in(monkeypatch, Ledger, "append", lambda: folder.rule(challenge))
    with folder.ledger.open("a") as stream:
        stream.write('{"format_version": 1, "type": "rul')
    assert folder.rule(challenge).version == 2
    assert events(folder) == ["start", "challenge", "accept"]


def test_a_ledger_that_an_editor_saved_still_loads(folder):
    [challenge] = folder.challenges()
    folder.ledger.write_bytes(b"\xef\xbb\xbf" + folder.ledger.read_bytes().replace(b"\n", b"\r\n").rstrip())
    assert folder.rule(challenge).version == 2 and len(events(folder)) == 3


@pytest.mark.parametrize(
    ("line", "fault"), [("<<<<<<< HEAD", "damaged"), ('{"format_version": 9, "type": "round"}', "Upgrade")]
)
def test_an_invalid_line_is_named(folder, line, fault):
    folder.challenges()
    folder.ledger.write_text(f"{line}\n{folder.ledger.read_text()}")
    with pytest.raises(InputError, match=rf"ledger.jsonl, line 1: .*{fault}"):
        events(folder)


def test_a_read_only_ledger_is_read_and_names_no_version_for_an_edit(folder, monkeypatch):
    folder.challenges()
    entries = folder.ledger.read_bytes()
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions do not bind root
    assert score(folder.cases, folder.runs).dataset_version == 1
    write(folder.cases / "pay.json", pay_case(50))
    assert score(folder.cases, folder.runs).dataset_version is None and folder.ledger.read_bytes() == entries


def test_auditors_at_once_lose_nothing_and_decide_each_challenge_once(folder):
    folder.add_bills(1, wrong=True)
    first, second = folder.challenges()
    command = [sys.executable, "-m", "goalpath", "audit", "rule", str(folder.cases), "--accept", "--reason", "r"]
    auditors = [subprocess.Popen([*command, c.id, "--by", by]) for c, by in ((first, "a"), (second, "b"), (first, "c"))]
    assert sorted(auditor.wait() for auditor in auditors) == [0, 0, 2]
    assert events(folder)[3:] == ["accept", "accept"]
    assert score(folder.cases, folder.runs).summary.passed == 4


def test_a_ledger_saved_in_another_encoding_is_refused_and_left_as_it_is(folder):
    folder.challenges()
    folder.ledger.write_text(folder.ledger.read_text(encoding="utf-8"), encoding="utf-16")
    saved = folder.ledger.read_bytes()
    with pytest.raises(InputError, match="Restore the file"):
        events(folder)
    assert folder.ledger.read_bytes() == saved


def test_a_new_ledger_keeps_the_git_files_in_its_folder(folder):
    folder.ledger.parent.mkdir()
    (folder.ledger.parent / ".gitignore").write_text("*.lock\nnotes.txt\n")
    folder.challenges()
    assert "notes.txt" in (folder.ledger.parent / ".gitignore").read_text()
