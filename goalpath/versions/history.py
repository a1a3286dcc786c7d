"""What the entries of a ledger add up to."""

from dataclasses import dataclass, field
from typing import Literal

from goalpath.versions.entries import AnyEntry, Label, Raised, Revision, Round, Ruling, digest

Status = Literal["open", "stale", "accepted", "rejected"]


@dataclass
class RoundSoFar:
    """A round lasts from a challenge until the first challenge that follows a ruling."""

    number: int
    first_version: int
    """The version before its first ruling."""
    inputs: Round
    raised: set[str] = field(default_factory=set)
    rulings: list[Ruling] = field(default_factory=list)


@dataclass
class History:
    """Versions and rounds are numbered by their order, so that ledgers from two git branches can be joined."""

    entries: list[AnyEntry] = field(default_factory=list)
    labels: dict[str, Label] = field(default_factory=dict)
    """The current version."""
    last_read: dict[str, Label] = field(default_factory=dict)
    """The labels as they were last found in the user's files."""
    columns: dict[str, str] = field(default_factory=dict)
    versions: list[Revision | Ruling] = field(default_factory=list)
    rounds: list[RoundSoFar] = field(default_factory=list)
    raised: dict[str, Raised] = field(default_factory=dict)
    decided: dict[str, Ruling] = field(default_factory=dict)

    @property
    def version(self) -> int:
        return len(self.versions)

    def add(self, entry: AnyEntry) -> None:
        """A `ValueError` if the entry cannot follow the earlier ones."""
        if isinstance(entry, Round):
            if not self.rounds or self.rounds[-1].rulings:
                self.rounds.append(RoundSoFar(len(self.rounds) + 1, self.version, entry))
            self.rounds[-1].inputs = entry
        elif isinstance(entry, Revision):
            self.columns = entry.columns or self.columns
            self._advance(entry)
            if self.rounds and not self.rounds[-1].rulings:
                self.rounds[-1].first_version = self.version
        elif isinstance(entry, Raised) and self.rounds:
            self.raised[entry.challenge.id] = entry
            self.rounds[-1].raised.add(entry.challenge.id)
        elif isinstance(entry, Ruling) and entry.id in self.raised:
            self.rounds[-1].rulings.append(entry)
            if entry.decision != "skip" and not entry.moot:
                self.decided[entry.id] = entry
            if entry.changes:
                self._advance(entry)
        else:
            raise ValueError("an entry that it refers to is missing")
        self.entries.append(entry)

    def labels_at(self, version: int) -> dict[str, Label]:
        latest = {name: change.after for entry in self.versions[:version] for name, change in entry.changes.items()}
        return {name: label for name, label in latest.items() if label is not None}

    def status(self, challenge_id: str) -> Status:
        if ruling := self.decided.get(challenge_id):
            return "accepted" if ruling.decision == "accept" else "rejected"
        raised = self.raised[challenge_id]
        if raised.probe:
            return "open" if challenge_id in self.rounds[-1].raised else "stale"
        standing = self.labels.get(raised.challenge.case)
        return "open" if digest(standing) == digest(raised.challenge.before) else "stale"

    def open_items(self) -> list[Raised]:
        return [raised for challenge_id, raised in self.raised.items() if self.status(challenge_id) == "open"]

    def _advance(self, entry: Revision | Ruling) -> None:
        self.versions.append(entry)
        for name, change in entry.changes.items():
            _put(self.labels, name, change.after)
            if entry.type in ("start", "edit"):
                _put(self.last_read, name, change.in_file or change.after)


def _put(labels: dict[str, Label], name: str, label: Label | None) -> None:
    if label is None:
        labels.pop(name, None)
    else:
        labels[name] = label
