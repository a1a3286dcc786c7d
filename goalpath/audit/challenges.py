"""Collect what the challengers propose, and record it in the ledger as challenges."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from goalpath.masking.masker import Masker
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.text.json_text import digest
from goalpath.versions.diffs import same_digest
from goalpath.versions.entries import Challenge, ChallengeEntry, RoundInputs
from goalpath.versions.history import History
from goalpath.versions.ledger import Ledger

MAX_PER_LABEL = 2
"""Accepting one challenge makes a label's others stale. Those that still apply are raised again in the next round."""


class EvidenceLevel(IntEnum):
    """What a challenge rests on. It is the integer part of its strength."""

    DISSENTED = -1
    """A model finds the change wrong."""
    AGREEMENT = 0
    """Runs or outputs agree, and nothing else speaks for it."""
    SOURCED = 1
    """Its values have better sources than the label's, or the results show that a goal or an edge is not needed."""
    POSSIBLE = 2
    """This and the next two are a model's confidence."""
    LIKELY = 3
    CERTAIN = 4
    PERSON = 5


def rank(level: EvidenceLevel, score: float = 0) -> float:
    """A strength that `score` orders within its level, and never lifts out of it."""
    return round(level + 0.5 + 0.49 * score / (1 + abs(score)), 3)


class ChallengeResults(NoExtraKeysModel):
    """The open challenges that one call raised, and what it had to leave out."""

    challenges: tuple[Challenge, ...]
    """The strongest first."""
    round: int
    dataset_version: int
    notes: tuple[str, ...] = ()
    """What was left out, such as cases without runs, or a model's unusable answers."""
    problems: tuple[str, ...] = ()
    """Files that could not be read, or a model that could not be asked."""


@dataclass(frozen=True)
class Proposal:
    """A challenge that is not in the ledger yet, and has no id."""

    challenge: Challenge
    grounds: tuple[str, ...]
    """A digest of each piece of evidence. A rejected change returns only with one that it did not have."""

    @classmethod
    def from_evidence(cls, challenge: Challenge) -> "Proposal":
        """Evidence is identified by its words and their count. Its source is ignored, since outputs get sorted."""
        texts = Counter(" ".join(item.text.casefold().split()) for item in challenge.evidence)
        return cls(challenge, tuple(digest([text, nth]) for text, count in texts.items() for nth in range(count)))


def with_dissent(proposal: Proposal, reason: str) -> Proposal:
    strength = rank(EvidenceLevel.DISSENTED, proposal.challenge.strength)
    update = {"dissent": reason.strip() or "The model gave no reason.", "strength": strength}
    return replace(proposal, challenge=proposal.challenge.model_copy(update=update))


@dataclass
class ChallengeBatch:
    """Everything that the challengers of one round found. `notes` and `problems` end up in `ChallengeResults`."""

    proposals: list[Proposal] = field(default_factory=list)
    upheld: list[Challenge] = field(default_factory=list)
    """Arguments for rows that a challenger found correct."""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def extend(self, other: "ChallengeBatch") -> None:
        self.proposals += other.proposals
        self.upheld += other.upheld
        self.notes += other.notes
        self.problems += other.problems

    def take_proposals(self) -> defaultdict[str, list[Proposal]]:
        """Remove the proposals, and return them by label."""
        by_label = defaultdict(list)
        for proposal in self.proposals:
            by_label[proposal.challenge.case].append(proposal)
        self.proposals = []
        return by_label

    def report_unmatched(self, reasons: Sequence[str], *, any_matched: bool) -> None:
        """Runs or outputs without a label are only a problem if there are no others."""
        if reasons:
            messages = self.notes if any_matched else self.problems
            messages.append(f"{len(reasons):,} without a label left out. {reasons[0]}")

    def report_unexamined(self, names: Sequence[str], total: int, subject: str) -> None:
        """Without this note, a label that nothing was compared with would seem to have passed the audit."""
        if names:
            self.notes.append(f"{subject}: {len(names):,} of {total:,}, such as {names[0]!r}.")


def start_round(ledger: Ledger, inputs: RoundInputs | None = None) -> None:
    """Start a round, unless one without rulings is under way. Without `inputs`, the last round's are used."""
    last = ledger.history.rounds[-1] if ledger.history.rounds else None
    fields = dict(inputs or (last.inputs if last else RoundInputs()))
    del fields["at"]
    if last is None or last.rulings or last.inputs != RoundInputs(**fields, at=last.inputs.at):
        ledger.append(RoundInputs(**fields))


def record_challenges(ledger: Ledger, batch: ChallengeBatch) -> ChallengeResults:
    """Record the strongest proposals for each label. One that was open already keeps its id."""
    history = ledger.history
    rejected = _collect_rejected_grounds(history)
    entries: dict[str, ChallengeEntry] = {}
    per_label: Counter[str] = Counter()
    notes = list(batch.notes)
    for proposal in sorted(batch.proposals, key=lambda proposal: -proposal.challenge.strength):
        challenge = prepare_for_ledger(proposal.challenge, history)
        old_grounds = rejected.get((challenge.case, challenge.change))
        is_new = challenge.id not in entries and (old_grounds is None or not old_grounds.issuperset(proposal.grounds))
        if not same_digest(history.labels.get(challenge.case), challenge.before):
            notes.append(f"{challenge.case}: changed while it was being challenged. Run the command again.")
        elif is_new and per_label[challenge.case] < MAX_PER_LABEL:
            entries[challenge.id] = ChallengeEntry(challenge=challenge, grounds=proposal.grounds)
            per_label[challenge.case] += 1
    ledger.append(*(entry for entry in entries.values() if not _is_recorded(entry, history)))
    return ChallengeResults(
        challenges=tuple(entry.challenge for entry in entries.values()),
        round=len(history.rounds),
        dataset_version=history.version,
        notes=tuple(dict.fromkeys(notes)),
        problems=tuple(batch.problems),
    )


def prepare_for_ledger(challenge: Challenge, history: History) -> Challenge:
    """Mask a challenge and give it an id. The same change to the same label has the same id, until it is decided."""
    key = digest([challenge.case, challenge.before, challenge.after])[:8]
    while key in history.rulings:
        key = digest(key)[:8]
    return mask_challenge(challenge).model_copy(update={"id": key})


def mask_challenge(challenge: Challenge) -> Challenge:
    """Mask secrets in what a challenge says. Its labels stay exact, since a version must restore the user's file."""
    words = {name: getattr(challenge, name) for name in ("rationale", "change", "evidence", "dissent")}
    return challenge.model_copy(update=Masker().learn(challenge).mask(words))


def _is_recorded(entry: ChallengeEntry, history: History) -> bool:
    known = history.challenges.get(entry.challenge.id)
    return known is not None and (known.challenge, known.grounds) == (entry.challenge, entry.grounds)


def _collect_rejected_grounds(history: History) -> dict[tuple[str, tuple[str, ...]], set[str]]:
    """By label and change, so that an edit elsewhere in the label does not bring a rejected change back."""
    grounds: dict[tuple[str, tuple[str, ...]], set[str]] = {}
    for challenge_id, rulings in history.rulings.items():
        entry = history.challenges[challenge_id]
        if rulings[-1].decision == "reject" and not entry.probe:
            grounds.setdefault((entry.challenge.case, entry.challenge.change), set()).update(entry.grounds)
    return grounds
