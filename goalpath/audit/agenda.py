"""What is put before an auditor: the open challenges with probes among them, and then some undisputed labels."""

from collections.abc import Iterator
from itertools import islice
from random import Random

from goalpath.audit.docket import begin, identified
from goalpath.audit.probes import probes_from
from goalpath.audit.store import Store
from goalpath.schemas.base import Frozen
from goalpath.schemas.errors import InputError
from goalpath.versions.entries import Challenge, ChallengeEntry, Evidence, Flip, Label, digest
from goalpath.versions.history import History
from goalpath.versions.ledger import Ledger, open_ledger, refuse_conflicts

PROBE_SHARE = 0.2
SAMPLE = 3
_UNDISPUTED = "Nobody disputes this label, but both sides can be wrong. Accept if it is right; else edit or reject it."


class Item(Frozen):
    """All that an auditor is shown. Who raised it and how strongly is withheld, and so is whether it is a probe."""

    id: str
    case: str
    label: tuple[str, ...]
    """The standing label, for reading."""
    precedent: tuple[str, ...]
    """Earlier rulings on this label, with their reasons."""
    change: tuple[str, ...]
    """Empty for a label that nobody disputes."""
    rationale: str
    evidence: tuple[Evidence, ...]
    flips: tuple[Flip, ...]
    before: Label
    after: Label | None


def draw(store: Store, share: float, sample: int) -> int:
    """Add probes and undisputed labels until the round has as many as asked. Returns how many probes it is short."""
    if not 0 <= share < 1 or sample < 0:
        raise InputError("The share of probes must be from 0 to below 1, and the sample 0 or more. Correct them.")
    with open_ledger(store) as ledger:
        refuse_conflicts(store, ledger.history)
        history = ledger.history
        if not history.rounds:
            begin(ledger)
        chance = Random(digest([len(history.entries), history.entries[0].at]))
        short = _draw_probes(store, ledger, share, chance)
        wanted = sample - sum(raised.challenge.after is None for raised in _in_round(history))
        seen = {
            (r.challenge.case, digest(r.challenge.before)) for r in history.challenges.values() if not r.challenge.after
        }
        spare = [name for name in _spare(ledger) if (name, digest(history.labels[name])) not in seen]
        for name in chance.sample(spare, max(min(wanted, len(spare)), 0)):
            challenge = Challenge(case=name, rationale=_UNDISPUTED, before=history.labels[name])
            ledger.append(ChallengeEntry(challenge=identified(challenge, history)))
        return short


def agenda(store: Store) -> list[Item]:
    """What is still open. Skipped items come last, so a review goes on where it stopped."""
    with open_ledger(store) as ledger:
        history = ledger.history
    rulings = (ruling for current in history.rounds for ruling in current.rulings)
    skipped = {ruling.id: number for number, ruling in enumerate(rulings, 1)}
    waiting = [raised.challenge for raised in history.open_challenges() if store.includes(raised.challenge.case)]
    waiting.sort(key=lambda c: (skipped.get(c.id, 0), c.after is None, -c.strength, c.id))
    shared = Item.model_fields.keys() & Challenge.model_fields.keys()
    return [
        Item(
            label=tuple(store.describe_label(challenge.before)),
            precedent=tuple(_precedent(history, challenge.case)),
            **{name: getattr(challenge, name) for name in shared},
        )
        for challenge in waiting
    ]


def _in_round(history: History) -> list[ChallengeEntry]:
    current = history.rounds[-1]
    ids = {*(raised.challenge.id for raised in history.open_challenges()), *(ruling.id for ruling in current.rulings)}
    return [history.challenges[challenge_id] for challenge_id in sorted(ids)]


def _spare(ledger: Ledger) -> list[str]:
    """The labels that do not come up in this round otherwise."""
    taken = {raised.challenge.case for raised in _in_round(ledger.history)}
    return sorted(name for name in ledger.history.labels if name not in taken and ledger.store.includes(name))


def _draw_probes(store: Store, ledger: Ledger, share: float, chance: Random) -> int:
    history = ledger.history
    items = _in_round(history)
    strengths = [raised.challenge.strength for raised in items if raised.challenge.after and not raised.probe]
    wanted = round(len(strengths) * share / (1 - share)) - sum(bool(raised.probe) for raised in items)
    if wanted <= 0:
        return 0
    labels = {name: label for name, label in history.labels.items() if store.includes(name)}
    probes = list(islice(probes_from(store, labels, set(_spare(ledger)), history.rounds[-1].inputs, chance), wanted))
    for kind, challenge in probes:
        # It takes the strength of a real challenge, and so a place beside that one.
        placed = challenge.model_copy(update={"strength": chance.choice(strengths)})
        ledger.append(ChallengeEntry(challenge=identified(placed, history), probe=kind))
    return wanted - len(probes)


def _precedent(history: History, name: str) -> Iterator[str]:
    for ruling in (rulings[-1] for rulings in history.rulings.values()):
        raised = history.challenges[ruling.id]
        if raised.challenge.case == name and not raised.probe:
            subject = "; ".join(raised.challenge.change) or "the label as it stood"
            yield f"{ruling.by} {history.status(ruling.id)} [{subject}]: {ruling.reason}"
