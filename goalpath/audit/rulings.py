"""Ruling on a challenge. This is the only way in which one changes a label."""

from collections.abc import Mapping

from goalpath.audit.scores import RoundScores, round_scores
from goalpath.audit.store import Store
from goalpath.audit.stores import audited_store, label_from
from goalpath.files.disk import StrPath
from goalpath.schemas.base import Frozen
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.versions.entries import Change, Decision, Label, ProbeKind, Ruling, digest
from goalpath.versions.history import History
from goalpath.versions.ledger import Ledger, open_ledger


class Ruled(Frozen):
    id: str
    case: str
    decision: Decision
    change: tuple[str, ...]
    """What was done to the label, in words."""
    version: int
    """The dataset's, after the ruling."""
    probe: ProbeKind | None
    """Set if the item was a probe, and so changed nothing."""
    scores: RoundScores | None


def audit_rule(
    labels: StrPath,
    challenge_id: str,
    *,
    accept: bool,
    by: str,
    reason: str,
    values: Mapping[str, str] | None = None,
    replacement: StrPath | None = None,
) -> Ruled:
    """Accept or reject a challenge to a folder of cases or a table. Accepting makes the next version.

    To accept it in another form, give `values` to set in the proposed label, or a `replacement` file for all of it.
    """
    store = audited_store(labels)
    if not (by.strip() and reason.strip()):
        raise InputError("A ruling needs a name and a reason, since the ledger keeps both. Give --by and --reason.")
    if (values or replacement) and not accept:
        raise InputError("A rejection changes nothing. To put in a label of your own, use --accept.")
    ruling = Ruling(id=challenge_id, decision="accept" if accept else "reject", by=by, reason=reason)
    with open_ledger(store) as ledger:
        history = ledger.history
        if challenge_id not in history.conflicts and (obstacle := _obstacle(store, history, ruling)):
            raise InputError(obstacle)
        raised = history.challenges[challenge_id]
        challenge = raised.challenge
        in_conflict, before = challenge_id in history.conflicts, history.labels.get(challenge.case)
        proposed = history.settled_label(challenge_id, accept=accept) if in_conflict else challenge.after
        own = None
        if values or replacement:
            own = label_from(store, challenge.case, proposed or challenge.before, values, replacement)
        changes = _settle(ledger, ruling, own or proposed) if in_conflict else _apply(ledger, ruling, own)
    after = history.labels.get(challenge.case)
    described = store.describe_change(before, after) if before and after else ["added" if after else "removed"]
    return Ruled(
        id=challenge_id,
        case=challenge.case,
        decision=ruling.decision,
        change=tuple(described) if changes else (),
        version=history.version,
        probe=raised.probe,
        scores=round_scores(store, history),
    )


def rule_in_review(store: Store, ruling: Ruling, own: Label | None = None) -> str | None:
    """Returns why the ruling came too late, if it did. It is on record all the same."""
    with open_ledger(store) as ledger:
        obstacle = _obstacle(store, ledger.history, ruling)
        if not obstacle:
            _apply(ledger, ruling, own)
        elif ruling.id in ledger.history.challenges:
            ledger.append(ruling.model_copy(update={"moot": True}))
    return obstacle


def _obstacle(store: Store, history: History, ruling: Ruling) -> str | None:
    if ruling.id not in history.challenges:
        hint = did_you_mean(ruling.id, (raised.challenge.id for raised in history.open_challenges()))
        return f"{store.path}: has no challenge {ruling.id!r}. `goalpath audit log` lists them.{hint}"
    status = history.status(ruling.id)
    if rulings := history.rulings.get(ruling.id):
        earlier = rulings[-1]
        return f"Challenge {ruling.id} was {status} by {earlier.by} at {earlier.at}. Raise a new one to dispute that."
    if status == "stale" and ruling.decision == "accept":
        return (
            f"Challenge {ruling.id} is stale: {history.challenges[ruling.id].challenge.case} has changed since it was "
            "raised. Run `goalpath audit challenge` again."
        )
    return None


def _settle(ledger: Ledger, ruling: Ruling, label: Label | None) -> bool:
    name = ledger.history.challenges[ruling.id].challenge.case
    current, ruling = ledger.history.labels.get(name), ruling.model_copy(update={"settles": True})
    ledger.store.validate(name, label, name)
    if digest(label) == digest(current):
        ledger.append(ruling)
        return False
    ledger.commit(ruling.model_copy(update={"changes": {name: Change(before=current, after=label)}}))
    return True


def _apply(ledger: Ledger, ruling: Ruling, own: Label | None) -> bool:
    """Whether a version was made."""
    raised = ledger.history.challenges[ruling.id]
    challenge = raised.challenge
    after = own or challenge.after
    if own is not None and digest(own) == digest(challenge.before):
        raise InputError(f"That leaves {challenge.case} as it is. Change a value, or reject the challenge.")
    ruling = ruling.model_copy(update={"edited": own is not None})
    if ruling.decision != "accept" or after is None or raised.probe:
        ledger.append(ruling)
        return False
    ledger.commit(ruling.model_copy(update={"changes": {challenge.case: Change(before=challenge.before, after=after)}}))
    return True
