"""Replay a ledger's entries into versions, rounds and the state of each challenge.

Git merges two ledgers by putting one branch's new lines after the other's. So a change may follow one that its author
never saw, which shows in its `before` differing from the current label. Such a change is merged in value by value. If
it collides with a ruling, or two branches ruled differently on one challenge, that challenge is in conflict until
someone rules on it again.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from goalpath.versions.diffs import changes_conflict, merge_labels, same_digest
from goalpath.versions.entries import ChallengeEntry, Change, Label, LedgerEntry, Revision, RoundInputs, Ruling

ChallengeStatus = Literal["open", "stale", "accepted", "rejected", "conflict"]


class Version(NamedTuple):
    entry: Revision | Ruling
    changes: dict[str, Change]
    """How it differs from the version before. After a merge, this may not be what the entry stored."""


@dataclass
class Round:
    """A round lasts from a challenge until the first challenge that follows a ruling."""

    number: int
    first_version: int
    """The version before its first ruling."""
    inputs: RoundInputs
    challenge_ids: set[str] = field(default_factory=set)
    rulings: list[Ruling] = field(default_factory=list)


@dataclass
class History:
    """Versions and rounds are numbered by their order and not in the entries, so that ledgers can be merged."""

    entries: list[LedgerEntry] = field(default_factory=list)
    labels: dict[str, Label] = field(default_factory=dict)
    """The current version."""
    last_read: dict[str, Label] = field(default_factory=dict)
    """The labels as they were last found in the user's files."""
    columns: dict[str, str] = field(default_factory=dict)
    versions: list[Version] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    challenges: dict[str, ChallengeEntry] = field(default_factory=dict)
    rulings: dict[str, list[Ruling]] = field(default_factory=dict)
    """By challenge id, the rulings that decided it. The last one counts. Only a merge brings more than one."""
    conflicts: dict[str, int] = field(default_factory=dict)
    """By challenge id, the version at which its conflict arose."""

    @property
    def version(self) -> int:
        return len(self.versions)

    def add(self, entry: LedgerEntry) -> None:
        """Replay one more entry. Raises `ValueError` if it refers to an entry that is missing."""
        if isinstance(entry, RoundInputs):
            if not self.rounds or self.rounds[-1].rulings:
                self.rounds.append(Round(len(self.rounds) + 1, self.version, entry))
            self.rounds[-1].inputs = entry
        elif isinstance(entry, Revision):
            self.columns = entry.columns or self.columns
            self._add_version(entry, entry.changes)
            if self.rounds and not self.rounds[-1].rulings:
                self.rounds[-1].first_version = self.version
        elif isinstance(entry, ChallengeEntry) and self.rounds:
            self.challenges[entry.challenge.id] = entry
            self.rounds[-1].challenge_ids.add(entry.challenge.id)
        elif isinstance(entry, Ruling) and entry.id in self.challenges:
            self.rounds[-1].rulings.append(entry)
            if entry.decision != "skip" and not entry.moot:
                self._add_ruling(entry)
        else:
            raise ValueError("an entry that it refers to is missing")
        self.entries.append(entry)

    def labels_at(self, version: int) -> dict[str, Label]:
        latest = {name: change.after for step in self.versions[:version] for name, change in step.changes.items()}
        return {name: label for name, label in latest.items() if label is not None}

    def status(self, challenge_id: str) -> ChallengeStatus:
        if challenge_id in self.conflicts:
            return "conflict"
        if rulings := self.rulings.get(challenge_id):
            return "accepted" if rulings[-1].decision == "accept" else "rejected"
        entry = self.challenges[challenge_id]
        if entry.probe:
            return "open" if challenge_id in self.rounds[-1].challenge_ids else "stale"
        return "open" if same_digest(self.labels.get(entry.challenge.case), entry.challenge.before) else "stale"

    def open_challenges(self) -> list[ChallengeEntry]:
        return [entry for challenge_id, entry in self.challenges.items() if self.status(challenge_id) == "open"]

    def settled_label(self, challenge_id: str, *, accept: bool) -> Label | None:
        """The current label with the change of a challenge in conflict put in, or taken out. Other changes stay."""
        name = self.challenges[challenge_id].challenge.case
        label = self.labels.get(name)
        accepted = [ruling for ruling in self.rulings[challenge_id] if ruling.decision == "accept" and ruling.changes]
        if accept:
            change = accepted[-1].changes[name]
            return merge_labels(change.before, label, change.after)
        for version in reversed(self.versions):
            if version.entry in accepted and name in version.changes:
                label = merge_labels(version.changes[name].after, version.changes[name].before, label)
        return label

    def _add_ruling(self, ruling: Ruling) -> None:
        earlier = self.rulings.setdefault(ruling.id, [])
        if not ruling.settles and any((r.decision, r.changes) == (ruling.decision, ruling.changes) for r in earlier):
            if ruling.changes:  # both branches accepted it, and the change is made once
                self._add_version(ruling, {})
            return
        entry = self.challenges[ruling.id]
        proposes_change = entry.challenge.after is not None and not entry.probe
        disagrees = proposes_change and bool(earlier) and earlier[-1].decision != ruling.decision
        settled = ruling.settles and self.conflicts.pop(ruling.id, None) is not None
        earlier.append(ruling)
        if ruling.changes:
            self._add_version(ruling, ruling.changes)
        if disagrees and not settled:
            self.conflicts.setdefault(ruling.id, self.version)

    def _add_version(self, entry: Revision | Ruling, changes: dict[str, Change]) -> None:
        applied = {}
        for name, change in changes.items():
            current = self.labels.get(name)
            if same_digest(current, change.before):
                applied[name], in_file = change, change.in_file or change.after
            elif self._is_repeated_edit(entry, name, change):
                continue
            else:
                merged = Change(before=current, after=merge_labels(change.before, current, change.after))
                in_file = merge_labels(change.before, self.last_read.get(name), change.after)
                if changes_conflict(change.before, current, change.after):
                    self._mark_conflicts(entry, name, change, merged)
                if not same_digest(current, merged.after):
                    applied[name] = merged
            if name in applied:
                _set_label(self.labels, name, applied[name].after)
            if entry.type in ("start", "edit"):
                _set_label(self.last_read, name, in_file)
        self.versions.append(Version(entry, applied))

    def _is_repeated_edit(self, entry: Revision | Ruling, name: str, change: Change) -> bool:
        """Whether both branches logged this edit, and making it again would undo what one of them did next."""
        if isinstance(entry, Ruling) or not changes_conflict(change.before, self.labels.get(name), change.after):
            return False
        return any(version.entry.changes.get(name) == change for version in self.versions)

    def _mark_conflicts(self, entry: Revision | Ruling, name: str, change: Change, merged: Change) -> None:
        """Mark a colliding ruling, or those that an edit overwrote unseen. Between two edits, the file decides."""
        if isinstance(entry, Ruling):
            self.conflicts.setdefault(entry.id, self.version + 1)
            return
        for challenge_id, rulings in self.rulings.items():
            if rulings[-1].decision == "accept" and (ruled := _find_accepted_change(rulings, name)):
                was_unseen = _includes(merged.before, ruled) and not _includes(change.before, ruled)
                if was_unseen and not _includes(merged.after, ruled):
                    self.conflicts.setdefault(challenge_id, self.version + 1)


def _find_accepted_change(rulings: list[Ruling], name: str) -> Change | None:
    accepted = (ruling for ruling in reversed(rulings) if ruling.decision == "accept" and name in ruling.changes)
    return next((ruling.changes[name] for ruling in accepted), None)


def _includes(label: Label | None, change: Change) -> bool:
    return same_digest(merge_labels(change.before, label, change.after), label)


def _set_label(labels: dict[str, Label], name: str, label: Label | None) -> None:
    if label is None:
        labels.pop(name, None)
    else:
        labels[name] = label
