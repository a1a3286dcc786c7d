"""Rule on a challenge. This is the only way in which a challenge changes a label."""

from collections.abc import Mapping

from goalpath.audit.label_edits import apply_values
from goalpath.audit.rounds import RoundScores, score_round
from goalpath.masking.masker import mask
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.versions.diffs import same_digest
from goalpath.versions.entries import Change, Decision, Label, ProbeKind, Ruling
from goalpath.versions.history import History
from goalpath.versions.ledger import LabelStore, Ledger, open_ledger, summarize_change


class RulingResult(NoExtraKeysModel):
    """What a ruling changed, and the round's scores after it."""

    id: str
    case: str
    decision: Decision
    change: tuple[str, ...]
    """What was done to the label, in words."""
    version: int
    """The dataset's version after the ruling."""
    probe: ProbeKind | None
    """Set if the item was a probe, and so changed nothing."""
    scores: RoundScores | None


def rule_on_challenge(
    store: LabelStore, ruling: Ruling, replacement: Label | None, values: Mapping[str, str]
) -> RulingResult:
    """Rule on an open challenge, or on one in conflict. Raises `InputError` if it is unknown, decided or stale."""
    with open_ledger(store) as ledger:
        history = ledger.history
        in_conflict = ruling.id in history.conflicts
        if not in_conflict and (refusal := _explain_refusal(store, history, ruling)):
            raise InputError(refusal)
        entry = history.challenges[ruling.id]
        name, version = entry.challenge.case, history.version
        proposed = entry.challenge.after
        if in_conflict:
            proposed = history.settled_label(ruling.id, accept=ruling.decision == "accept")
        own = None
        if replacement is not None:
            store.validate(name, replacement, "The replacement")
        if values or replacement:
            own = apply_values(store, name, replacement or proposed or entry.challenge.before, values)
        if in_conflict:
            _record(ledger, ruling.model_copy(update={"settles": True}), own or proposed)
        else:
            _apply(ledger, ruling, own)
    changed = history.version > version
    return RulingResult(
        id=ruling.id,
        case=name,
        decision=ruling.decision,
        change=summarize_change(store, history.versions[-1].changes[name]) if changed else (),
        version=history.version,
        probe=entry.probe,
        scores=score_round(store, history),
    )


def rule_in_review(store: LabelStore, ruling: Ruling, own: Label | None) -> str | None:
    """Rule on an item of a review. If the ruling comes too late, it is logged without effect, and this returns why."""
    with open_ledger(store) as ledger:
        refusal = _explain_refusal(store, ledger.history, ruling)
        if not refusal:
            _apply(ledger, ruling, own)
        elif ruling.id in ledger.history.challenges:
            _append(ledger, ruling.model_copy(update={"moot": True}))
    return refusal


def _explain_refusal(store: LabelStore, history: History, ruling: Ruling) -> str | None:
    if ruling.id not in history.challenges:
        hint = did_you_mean(ruling.id, (entry.challenge.id for entry in history.open_challenges()))
        return f"{store.path}: has no challenge {ruling.id!r}. `goalpath audit log` lists them.{hint}"
    if rulings := history.rulings.get(ruling.id):
        last = rulings[-1]
        return (
            f"Challenge {ruling.id} was {last.decision}ed by {last.by} at {last.at}. To dispute that, raise a new one."
        )
    if history.status(ruling.id) == "stale" and ruling.decision == "accept":
        return (
            f"Challenge {ruling.id} is stale: {history.challenges[ruling.id].challenge.case} has changed since it was "
            "raised. Run `goalpath audit challenge` again."
        )
    return None


def _apply(ledger: Ledger, ruling: Ruling, own: Label | None) -> None:
    """`own` is the auditor's form of the label, in place of the proposed one."""
    entry = ledger.history.challenges[ruling.id]
    if own is not None and same_digest(own, entry.challenge.before):
        raise InputError(f"That leaves {entry.challenge.case} as it is. Change a value, or reject the challenge.")
    ruling, after = ruling.model_copy(update={"edited": own is not None}), own or entry.challenge.after
    if ruling.decision != "accept" or after is None or entry.probe:
        _append(ledger, ruling)
    else:
        _record(ledger, ruling, after)


def _record(ledger: Ledger, ruling: Ruling, label: Label | None) -> None:
    """Record a ruling after which its label is `label`. That makes a version, unless the label is so already."""
    name = ledger.history.challenges[ruling.id].challenge.case
    current = ledger.history.labels.get(name)
    ledger.store.validate(name, label, name)
    _append(ledger, ruling, {} if same_digest(label, current) else {name: Change(before=current, after=label)})


def _append(ledger: Ledger, ruling: Ruling, changes: dict[str, Change] | None = None) -> None:
    ruling = ruling.model_copy(update={"reason": mask(ruling.reason), "changes": changes or {}})
    if changes:
        ledger.commit(ruling)
    else:
        ledger.append(ruling)
