"""The ledger for reading: who, when, why, before and after, and how often auditors got the probes right."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from goalpath.audit.store import Store
from goalpath.audit.stores import store_for
from goalpath.files.disk import StrPath
from goalpath.schemas.base import Frozen
from goalpath.versions.entries import (
    AuditorRole,
    ChallengeEntry,
    Change,
    Label,
    LedgerEntry,
    ProbeKind,
    Revision,
    RoundInputs,
    Ruling,
)
from goalpath.versions.history import ChallengeStatus, History
from goalpath.versions.ledger import describe_conflicts, load_history


class LoggedChange(Frozen):
    case: str
    change: tuple[str, ...]
    before: Label | None
    after: Label | None


class Event(Frozen):
    at: str
    event: Literal["start", "edit", "restore", "challenge", "accept", "reject", "skip"]
    version: int | None = None
    """The version that it made."""
    id: str | None = None
    case: str | None = None
    by: str | None = None
    role: AuditorRole | None = None
    reason: str
    remark: str | None = None
    """What else sets a ruling apart: it was on a probe or an undisputed label, was edited, or came too late."""
    status: ChallengeStatus | None = None
    """Of a challenge, today."""
    changes: tuple[LoggedChange, ...] = ()
    """Those made, or for a challenge those proposed."""


class Accuracy(Frozen):
    round: int
    by: str
    role: AuditorRole
    probe: ProbeKind
    right: int
    total: int


class Log(Frozen):
    dataset_version: int | None
    events: tuple[Event, ...]
    accuracy: tuple[Accuracy, ...]
    conflicts: tuple[str, ...] = ()
    """Each unsettled merge conflict, with the command that settles it."""


def audit_log(labels: StrPath) -> Log:
    """All that has happened to a folder of cases or a table, oldest first. A probe shows once it is decided."""
    store = store_for(labels)
    history = load_history(store)
    versions = {id(step.entry): number for number, step in enumerate(history.versions, 1)}
    events = (_event(store, history, entry, versions.get(id(entry))) for entry in history.entries)
    return Log(
        dataset_version=history.version or None,
        events=tuple(filter(None, events)),
        accuracy=tuple(accuracy_in(history)),
        conflicts=tuple(describe_conflicts(store, history)),
    )


def accuracy_in(history: History) -> Iterator[Accuracy]:
    """By round, auditor and kind of probe."""
    for current in history.rounds:
        total: Counter[tuple[str, AuditorRole, ProbeKind]] = Counter()
        right = total.copy()
        for ruling in current.rulings:
            if (kind := history.challenges[ruling.id].probe) and ruling.decision != "skip":
                total[ruling.by, ruling.role, kind] += 1
                right[ruling.by, ruling.role, kind] += _is_right(ruling, kind)
        for (by, role, kind), count in sorted(total.items()):
            yield Accuracy(round=current.number, by=by, role=role, probe=kind, right=right[by, role, kind], total=count)


def _is_right(ruling: Ruling, kind: ProbeKind) -> bool:
    return (ruling.decision == "accept") == (kind == "planted_error")


def _event(store: Store, history: History, entry: LedgerEntry, version: int | None) -> Event | None:
    if isinstance(entry, RoundInputs):
        return None
    changes = _logged(store, history.versions[version - 1].changes) if version else ()
    if isinstance(entry, Revision):
        return Event(at=entry.at, event=entry.type, version=version, by=entry.by, reason=entry.reason, changes=changes)
    if isinstance(entry, Ruling):
        raised = history.challenges[entry.id]
        return Event(
            at=entry.at,
            event=entry.decision,
            version=version,
            id=entry.id,
            case=raised.challenge.case,
            by=entry.by,
            role=entry.role,
            reason=entry.reason,
            remark=_merge_remark(entry, history) or _remark(entry, raised),
            changes=changes,
        )
    challenge = entry.challenge
    if entry.probe or challenge.after is None:
        return None
    return Event(
        at=entry.at,
        event="challenge",
        id=challenge.id,
        case=challenge.case,
        by=challenge.challenger,
        reason=challenge.rationale,
        status=history.status(challenge.id),
        changes=_logged(store, {challenge.case: Change(before=challenge.before, after=challenge.after)}),
    )


def _merge_remark(ruling: Ruling, history: History) -> str | None:
    if ruling.decision == "skip" or ruling.moot:
        return None
    if ruling.id in history.conflicts:
        return "in conflict after a merge"
    final = history.rulings[ruling.id][-1]
    if final.settles and final.decision != ruling.decision:
        return "overruled after a merge"
    return "settles a merge conflict" if ruling.settles else None


def _remark(ruling: Ruling, raised: ChallengeEntry) -> str | None:
    if ruling.moot:
        return "too late to count"
    if raised.probe and ruling.decision != "skip":
        manner = "rightly" if _is_right(ruling, raised.probe) else "wrongly"
        return f"probe, {raised.probe.replace('_', ' ')}, ruled {manner}"
    if raised.challenge.after is None:
        found = "corrected" if ruling.edited else {"accept": "confirmed", "reject": "found wrong"}.get(ruling.decision)
        return f"undisputed label, {found or 'skipped'}"
    return "edited" if ruling.edited else None


def _logged(store: Store, changes: dict[str, Change]) -> tuple[LoggedChange, ...]:
    return tuple(
        LoggedChange(
            case=name,
            change=tuple(store.describe_change(c.before, c.after))
            if c.before and c.after
            else ("added" if c.after else "removed",),
            before=c.before,
            after=c.after,
        )
        for name, c in changes.items()
    )
