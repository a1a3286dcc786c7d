"""The ledger for reading: who changed what, when and why, and how often each auditor got the probes right."""

from collections import Counter
from typing import Literal

from goalpath.schemas.base import NoExtraKeysModel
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
from goalpath.versions.ledger import LabelStore, describe_conflicts, load_history, summarize_change


class LabelChange(NoExtraKeysModel):
    """A change to one case or row. Null means that it does not exist."""

    case: str
    change: tuple[str, ...]
    before: Label | None
    after: Label | None


class AuditEvent(NoExtraKeysModel):
    """One entry of an audit log: a version, a challenge or a ruling."""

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
    """What is special about a ruling: a probe, an undisputed label, an edit, a merge conflict, or coming too late."""
    status: ChallengeStatus | None = None
    """The current status of a challenge."""
    changes: tuple[LabelChange, ...] = ()
    """Those made, or for a challenge those proposed."""


class ProbeAccuracy(NoExtraKeysModel):
    """How many probes of one kind an auditor got right in one round."""

    round: int
    by: str
    role: AuditorRole
    probe: ProbeKind
    right: int
    total: int


class AuditLog(NoExtraKeysModel):
    """Everything that has happened to a dataset or table, oldest first."""

    dataset_version: int | None
    events: tuple[AuditEvent, ...]
    accuracy: tuple[ProbeAccuracy, ...]
    conflicts: tuple[str, ...] = ()
    """Each unsettled merge conflict, with the command that settles it."""


def build_log(store: LabelStore) -> AuditLog:
    history = load_history(store)
    versions = {id(version.entry): number for number, version in enumerate(history.versions, 1)}
    events = (_to_event(store, history, entry, versions.get(id(entry))) for entry in history.entries)
    return AuditLog(
        dataset_version=history.version or None,
        events=tuple(filter(None, events)),
        accuracy=measure_accuracy(history),
        conflicts=tuple(describe_conflicts(store, history)),
    )


def measure_accuracy(history: History) -> tuple[ProbeAccuracy, ...]:
    total: Counter[tuple[int, str, AuditorRole, ProbeKind]] = Counter()
    right = total.copy()
    for one in history.rounds:
        for ruling in one.rulings:
            if (kind := history.challenges[ruling.id].probe) and ruling.decision != "skip":
                total[one.number, ruling.by, ruling.role, kind] += 1
                right[one.number, ruling.by, ruling.role, kind] += _is_right(ruling, kind)
    return tuple(
        ProbeAccuracy(round=number, by=by, role=role, probe=kind, right=right[number, by, role, kind], total=count)
        for (number, by, role, kind), count in sorted(total.items())
    )


def _is_right(ruling: Ruling, kind: ProbeKind) -> bool:
    return (ruling.decision == "accept") == (kind == "planted_error")


def _to_event(store: LabelStore, history: History, entry: LedgerEntry, version: int | None) -> AuditEvent | None:
    """Probes and undisputed labels show only through the rulings on them."""
    if isinstance(entry, RoundInputs):
        return None
    changes = _describe_changes(store, history.versions[version - 1].changes) if version else ()
    if isinstance(entry, Revision):
        return AuditEvent(
            at=entry.at, event=entry.type, version=version, by=entry.by, reason=entry.reason, changes=changes
        )
    if isinstance(entry, Ruling):
        return AuditEvent(
            at=entry.at,
            event=entry.decision,
            version=version,
            id=entry.id,
            case=history.challenges[entry.id].challenge.case,
            by=entry.by,
            role=entry.role,
            reason=entry.reason,
            remark=_describe_merge_state(entry, history) or _describe_ruling(entry, history.challenges[entry.id]),
            changes=changes,
        )
    challenge = entry.challenge
    if entry.probe or challenge.after is None:
        return None
    return AuditEvent(
        at=entry.at,
        event="challenge",
        id=challenge.id,
        case=challenge.case,
        by=challenge.challenger,
        reason=challenge.rationale,
        status=history.status(challenge.id),
        changes=_describe_changes(store, {challenge.case: Change(before=challenge.before, after=challenge.after)}),
    )


def _describe_merge_state(ruling: Ruling, history: History) -> str | None:
    if ruling.decision == "skip" or ruling.moot:
        return None
    if ruling.id in history.conflicts:
        return "in conflict after a merge"
    final = history.rulings[ruling.id][-1]
    if final.settles and final.decision != ruling.decision:
        return "overruled after a merge"
    return "settles a merge conflict" if ruling.settles else None


def _describe_ruling(ruling: Ruling, entry: ChallengeEntry) -> str | None:
    if ruling.moot:
        return "too late to count"
    if entry.probe and ruling.decision != "skip":
        manner = "rightly" if _is_right(ruling, entry.probe) else "wrongly"
        return f"probe, {entry.probe.replace('_', ' ')}, ruled {manner}"
    if entry.challenge.after is None:
        outcomes = {"accept": "confirmed", "reject": "found wrong", "skip": "skipped"}
        return f"undisputed label, {'corrected' if ruling.edited else outcomes[ruling.decision]}"
    return "edited" if ruling.edited else None


def _describe_changes(store: LabelStore, changes: dict[str, Change]) -> tuple[LabelChange, ...]:
    return tuple(
        LabelChange(case=name, change=summarize_change(store, change), before=change.before, after=change.after)
        for name, change in changes.items()
    )
