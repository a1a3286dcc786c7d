"""The ledger file: locked while in use, only ever appended to, and safe against a crash at any point."""

import json
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from goalpath.files.disk import read_bytes, read_text, write_text
from goalpath.files.rules import find_rules_file
from goalpath.schemas.errors import InputError, describe_faults
from goalpath.text.json_text import parse_json
from goalpath.versions.datasets import check_version
from goalpath.versions.diffs import same_digest
from goalpath.versions.entries import Change, Label, LedgerEntry, Revision, Ruling
from goalpath.versions.history import History

LOCK_SECONDS = 120

_ENTRY: TypeAdapter[LedgerEntry] = TypeAdapter(LedgerEntry)
_ENTRY_START = b'{"format_version"'
_GIT_FILES = {".gitignore": "*.lock\n*.pending\n", ".gitattributes": "*.jsonl merge=union\n"}


class LabelStore(Protocol):
    """The labels where the user keeps them: a folder of cases, or a table."""

    path: Path
    """As the user named it."""
    ledger_path: Path
    writes_files: bool
    """Whether a new version is written to the user's files, and not only to the ledger."""
    columns: dict[str, str]
    """For a table, the column of each variable. Set by `find_edits`."""

    def includes(self, name: str) -> bool:
        """Whether the user's path includes this label. It may name a single case of a folder."""

    def find_edits(self, history: History) -> dict[str, Change]:
        """Read the user's files, and return the changes that are not in the ledger yet."""

    def validate(self, name: str, label: Label | None, where: str) -> None:
        """Raise an `InputError` that starts with `where`, unless `label` can replace the label of this name."""

    def write(self, changes: Mapping[str, Change]) -> None:
        """Bring the user's files up to date, if goalpath writes them. Safe to repeat."""

    def describe_label(self, label: Label) -> list[str]:
        """A label as lines of text."""

    def describe_change(self, before: Label, after: Label) -> list[str]:
        """Each difference in words."""


@dataclass(frozen=True)
class Ledger:
    """An open ledger. Valid only inside `open_ledger`."""

    store: LabelStore
    history: History

    def append(self, *entries: LedgerEntry) -> None:
        with self.store.ledger_path.open("ab") as stream:
            stream.write(b"".join(map(_encode, entries)))
            stream.flush()
            os.fsync(stream.fileno())
        for entry in entries:
            self.history.add(entry)

    def commit(self, entry: Revision | Ruling) -> None:
        """Make the next version. Without the marker, a crash before `write` would look like an edit by hand."""
        for name, change in entry.changes.items():
            self.store.validate(name, change.after, name)
        write_text(_pending_marker(self.store), str(self.history.version + 1))
        self.append(entry)
        self.store.write(entry.changes)
        _pending_marker(self.store).unlink()


@contextmanager
def open_ledger(store: LabelStore) -> Iterator[Ledger]:
    """Lock the ledger and bring it in step with the user's files. The first use makes version 1."""
    path = store.ledger_path
    try:
        path.parent.mkdir(exist_ok=True)
        with FileLock(path.with_suffix(".lock"), timeout=LOCK_SECONDS):
            if not path.exists():
                _create(path)
            _repair_last_line(path)
            ledger = Ledger(store, _read_history(path))
            _finish_last_commit(ledger)
            _log_edits(ledger)
            yield ledger
    except Timeout:
        raise InputError(f"{path}: another goalpath has had it locked for {LOCK_SECONDS} s. Try again.") from None
    except OSError as error:
        raise InputError(
            f"{path.parent}: cannot be written ({error.strerror}). The ledger is kept there. Audit a copy you own."
        ) from None


def load_history(store: LabelStore) -> History:
    """Read the history, logging edits first if the ledger can be written. It is empty if there is no ledger."""
    path = store.ledger_path
    if not path.exists():
        return History()
    if not all(os.access(place, os.W_OK) for place in (path, path.parent)):
        return _read_history(path)
    with open_ledger(store) as ledger:
        return ledger.history


def describe_conflicts(store: LabelStore, history: History, version: int | None = None) -> list[str]:
    """A message with the remedy for each unsettled merge conflict that affects a version, or the latest."""
    messages = []
    for challenge_id, since in history.conflicts.items():
        name, rulings = history.challenges[challenge_id].challenge.case, history.rulings[challenge_id]
        if not store.includes(name) or since > (version or history.version):
            continue
        change = next(
            ruling.changes[name] for ruling in reversed(rulings) if ruling.changes and ruling.decision == "accept"
        )
        words = "; ".join(summarize_change(store, change))
        decisions = ", and ".join(f"{ruling.decision}ed by {ruling.by}" for ruling in rulings)
        if len({ruling.decision for ruling in rulings}) == 1:
            decisions += ", but another branch changed the same value"
        messages.append(
            f"{store.path}: merge conflict in {name}. Challenge {challenge_id} [{words}] was {decisions}. "
            f"Settle it with `goalpath audit rule {shlex.quote(str(store.path))} {challenge_id} --accept "
            "--by NAME --reason TEXT`, or with --reject."
        )
    return messages


def refuse_conflicts(store: LabelStore, history: History, version: int | None = None) -> None:
    """Raise an `InputError` if a merge conflict leaves it open what this version, or the latest, should be."""
    if messages := describe_conflicts(store, history, version):
        raise InputError("\n".join(messages))


def restore_version(store: LabelStore, version: int, *, by: str, reason: str, overwrite: bool) -> int:
    """Make a new version with the labels of an old one, and return the latest version's number."""
    with open_ledger(store) as ledger:
        history = ledger.history
        refuse_conflicts(store, history)
        check_version(store.path, version, history.version)
        current, old = history.labels, history.labels_at(version)
        changes = {
            name: Change(before=current.get(name), after=old.get(name))
            for name in current | old
            if store.includes(name) and not same_digest(current.get(name), old.get(name))
        }
        edits = (later.changes for later in history.versions[version:] if later.entry.by is None)
        edited = sorted({name for edit in edits for name in edit if name in changes and name in current})
        if edited and store.writes_files and not overwrite:
            names = ", ".join(edited[:5]) + (f" and {len(edited) - 5:,} more" if len(edited) > 5 else "")
            raise InputError(
                f"{store.path}: version {version} would replace or delete cases that were edited or added by hand "
                f"since ({names}). Add --overwrite to go ahead. The ledger keeps their content."
            )
        if changes:
            rules = _undo_rule_changes(store, history, version, overwrite=overwrite)
            words = f"Back to version {version}: {reason}"
            ledger.commit(Revision(type="restore", by=by, reason=words, changes=changes, rules=rules))
            if rules and (file := find_rules_file(store.path)):
                write_text(file, rules[1])
        return history.version


def _undo_rule_changes(store: LabelStore, history: History, version: int, *, overwrite: bool) -> tuple[str, str] | None:
    """The rules now, and without the renamings since a version. A rule about a name that no case has checks nothing."""
    entries = (later.entry for later in reversed(history.versions[version:]))
    edits = [entry.rules for entry in entries if isinstance(entry, Revision) and entry.rules]
    if not edits or not (file := find_rules_file(store.path)):
        return None
    text = now = read_text(file)
    for before, after in edits:
        if text.splitlines() != after.splitlines() or store.path.is_file():
            if overwrite:
                return None
            raise InputError(
                f"{file}: a renaming since version {version} changed it, and that cannot be undone for one case or "
                "after an edit by hand. Undo it with `goalpath rename`, or add --overwrite to restore the cases alone."
            )
        text = before
    return now, text


def summarize_change(store: LabelStore, change: Change) -> tuple[str, ...]:
    """A change in words, also one that adds or removes the whole label."""
    if change.before and change.after:
        return tuple(store.describe_change(change.before, change.after))
    return ("added" if change.after else "removed",)


def _create(path: Path) -> None:
    """The folder may have the ledger of another table already, and git files that the user has edited."""
    for name, text in _GIT_FILES.items():
        if not (path.parent / name).exists():
            write_text(path.parent / name, text)
    path.touch()


def _read_history(path: Path) -> History:
    history = History()
    for number, line in enumerate(read_bytes(path).split(b"\n"), 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        try:
            history.add(_ENTRY.validate_python(parse_json(line, where)))
        except (InputError, ValueError) as error:
            fault = (
                describe_faults(error)[0] if isinstance(error, ValidationError) else "It is damaged or out of place."
            )
            raise InputError(f"{where}: invalid ledger entry. {fault} Restore the file from git or a backup.") from None
    return history


def _encode(entry: LedgerEntry) -> bytes:
    data = entry.model_dump(exclude_defaults=True)
    head = {"format_version": entry.format_version, "type": entry.type, "at": entry.at}
    return json.dumps(head | data, ensure_ascii=False).encode(errors="replace") + b"\n"


def _pending_marker(store: LabelStore) -> Path:
    return store.ledger_path.with_suffix(".pending")


def _repair_last_line(path: Path) -> None:
    """Drop half an entry, which a crash left and nobody was told had been saved. End a whole one with a newline."""
    data = read_bytes(path)
    tail = data[data.rfind(b"\n") + 1 :]
    if not tail:
        return
    try:
        parse_json(tail, "")
    except InputError:
        if _ENTRY_START.startswith(tail[: len(_ENTRY_START)]):
            os.truncate(path, len(data) - len(tail))
    else:
        with path.open("ab") as stream:
            stream.write(b"\n")


def _finish_last_commit(ledger: Ledger) -> None:
    marker, history = _pending_marker(ledger.store), ledger.history
    if marker.exists():
        if marker.read_text() == str(history.version):
            ledger.store.write(history.versions[-1].changes)
        marker.unlink()


def _log_edits(ledger: Ledger) -> None:
    store, history = ledger.store, ledger.history
    changes = store.find_edits(history)
    if changes and not history.versions:
        ledger.append(Revision(type="start", reason="The audit began.", columns=store.columns, changes=changes))
    elif changes or store.columns != history.columns:
        ledger.append(Revision(type="edit", reason="Edited outside the audit.", columns=store.columns, changes=changes))
