"""A review: the open challenges with probes among them, then some undisputed labels, for a person or a model."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from random import Random

from goalpath.audit.case_challenger import TRANSCRIPT_BUDGET
from goalpath.audit.case_runs import CaseRuns, group_runs_by_case, read_runs_with_files
from goalpath.audit.challenges import ChallengeBatch, prepare_for_ledger, start_round
from goalpath.audit.event_log import ProbeAccuracy, measure_accuracy
from goalpath.audit.evidence import EvidenceContext, collect_label_evidence, find_policy, fit_transcripts
from goalpath.audit.probes import make_probes
from goalpath.audit.rounds import RoundScores, from_stored_path, score_round
from goalpath.audit.rulings import rule_in_review
from goalpath.files.policy import read_policy
from goalpath.llm.embeddings import Progress
from goalpath.llm.model import Model, UnusableReplyError
from goalpath.llm.prompts import DATA_ONLY, TEXT_SCHEMA, build_prompt, enum_schema, object_schema
from goalpath.masking.masker import Masker, mask
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.text.json_text import digest
from goalpath.versions.entries import (
    AuditorRole,
    Challenge,
    ChallengeEntry,
    Decision,
    Evidence,
    Flip,
    Label,
    RoundInputs,
    Ruling,
)
from goalpath.versions.history import History
from goalpath.versions.ledger import LabelStore, Ledger, load_history, open_ledger, refuse_conflicts

DEFAULT_PROBE_SHARE = 0.2
DEFAULT_SAMPLE = 3

_UNDISPUTED = "Nobody disputes this label, but both sides can be wrong. Accept if it is right; else edit or reject it."
_AUDITOR_PROMPT = (
    'You audit ground truth. {task} Reply in JSON with a "reason" of one sentence and a "decision", "accept" or '
    f'"reject". {DATA_ONLY}'
)
_CHALLENGE_TASK = (
    "A challenger proposes a `change` to the current `label`. Accept only if the label is wrong and the change "
    "is right, going by the `policy`, the facts in the `messages` and the `evidence`. Agents often share a mistake, so "
    "their `agreement` shows nothing. Evidence that is `against`, the `basis` and any `dissent` speak for the label."
)
_LABEL_TASK = "Nobody disputes this `label`. Accept if it is right, also under any `policy`. Reject if it has a fault."
_AUDITOR_REPLY = object_schema(reason=TEXT_SCHEMA, decision=enum_schema("accept", "reject"))


class ReviewItem(NoExtraKeysModel):
    """What an auditor is shown. It does not say who raised it, how strongly, or whether it is a probe."""

    id: str
    case: str
    label: tuple[str, ...]
    """The current label as lines of text."""
    precedent: tuple[str, ...]
    """Earlier rulings on this label, with their reasons."""
    basis: tuple[Evidence, ...] = ()
    """Where each value of a case came from."""
    change: tuple[str, ...]
    """Empty for a label that nobody disputes."""
    rationale: str
    evidence: tuple[Evidence, ...]
    dissent: str = ""
    """A model's reason for finding the change wrong."""
    flips: tuple[Flip, ...]
    before: Label
    after: Label | None


class Review(NoExtraKeysModel):
    """The state of a review: what is still open, and the round's scores so far."""

    items: tuple[ReviewItem, ...]
    """In the order in which they are to be ruled on."""
    notes: tuple[str, ...] = ()
    dataset_version: int
    scores: RoundScores | None
    accuracy: tuple[ProbeAccuracy, ...]
    """Empty while items are open, since it would give the probes away."""


class ReviewSession:
    """A review in progress, for ruling on one item after another. Each ruling is saved at once.

    The round's runs and policy are read once. `runs` takes the place of the round's.
    """

    def __init__(self, store: LabelStore, runs: Path | None = None) -> None:
        self._store, self._runs_path = store, runs
        self._bases: dict[str, tuple[Evidence, ...]] = {}

    def list_items(self) -> list[ReviewItem]:
        """The items that are open now. Skipped ones come last, so that a review goes on where it stopped."""
        with open_ledger(self._store) as ledger:
            history = ledger.history
        rulings = (ruling for one in history.rounds for ruling in one.rulings)
        skipped = {ruling.id: number for number, ruling in enumerate(rulings, 1)}
        challenges = [one.challenge for one in history.open_challenges() if self._store.includes(one.challenge.case)]
        challenges.sort(key=lambda one: (skipped.get(one.id, 0), one.after is None, -one.strength, one.id))
        shared_fields = ReviewItem.model_fields.keys() & Challenge.model_fields.keys()
        return [
            ReviewItem(
                label=tuple(self._store.describe_label(challenge.before)),
                precedent=tuple(_describe_earlier_rulings(history, challenge.case)),
                basis=self._explain_label(challenge),
                **{name: getattr(challenge, name) for name in shared_fields},
            )
            for challenge in challenges
        ]

    def context(self, item: ReviewItem) -> EvidenceContext:
        """The policy, and the runs of the item's case, starting with those that the change would flip."""
        flipped = {flip.run for flip in item.flips}
        runs = sorted(self._runs.get(item.case, ()), key=lambda run: run.id not in flipped)
        return EvidenceContext(self._policy or find_policy(runs), runs)

    def _explain_label(self, challenge: Challenge) -> tuple[Evidence, ...]:
        if challenge.id not in self._bases and not self._store.columns:
            subject = CaseRuns(challenge.case, challenge.before, self._runs.get(challenge.case, ()), self._inputs.tools)
            self._bases[challenge.id] = Masker().learn(challenge.before).mask(collect_label_evidence(subject))
        return self._bases.get(challenge.id, ())

    @cached_property
    def _inputs(self) -> RoundInputs:
        rounds = load_history(self._store).rounds
        return rounds[-1].inputs if rounds else RoundInputs()

    @cached_property
    def _policy(self) -> str:
        try:
            return mask(read_policy(from_stored_path(self._store, self._inputs.policy))) if self._inputs.policy else ""
        except InputError as error:
            return f"The policy is missing. {error}"

    @cached_property
    def _runs(self) -> dict[str, Sequence[Run]]:
        """By case. Runs that are gone do not stop a review."""
        path = self._runs_path or (from_stored_path(self._store, self._inputs.runs) if self._inputs.runs else None)
        if path is None or self._store.columns:
            return {}
        labels = {name: label for name, label in load_history(self._store).labels.items() if self._store.includes(name)}
        try:
            groups = group_runs_by_case(labels, read_runs_with_files(path, []), self._inputs.tools, ChallengeBatch())
        except InputError:
            return {}
        return {group.name: group.runs for group in groups}

    def validate(self, item: ReviewItem, replacement: Label) -> None:
        """Raise `InputError` unless `replacement` is a valid form of the item's label."""
        self._store.validate(item.case, replacement, "The label")

    def rule(
        self,
        item: ReviewItem,
        decision: Decision,
        *,
        by: str,
        reason: str,
        replacement: Label | None = None,
        role: AuditorRole = "person",
    ) -> str | None:
        """Accept, reject or skip an item. Returns why the ruling came too late to count, if it did."""
        if decision != "skip" and not reason.strip():
            raise InputError("Give a reason. The ledger keeps it for whoever reads this label next.")
        ruling = Ruling(id=item.id, decision=decision, by=by, role=role, reason=reason.strip())
        return rule_in_review(self._store, ruling, replacement)


def prepare_review(store: LabelStore, probe_share: float, sample: int) -> list[str]:
    """Add probes and undisputed labels until the round has as many as asked for. Returns notes for the user."""
    if not 0 <= probe_share < 1 or sample < 0:
        raise InputError("The share of probes must be from 0 to below 1, and the sample 0 or more. Correct them.")
    with open_ledger(store) as ledger:
        history = ledger.history
        refuse_conflicts(store, history)
        if not history.rounds:
            start_round(ledger)
        random = Random(digest([len(history.entries), history.entries[0].at]))
        missing = _add_probes(ledger, probe_share, random)
        _add_undisputed_labels(ledger, sample, random)
    return [f"Probes that could not be made, since too few undisputed labels pass their runs: {missing}."] * bool(
        missing
    )


def decide_with_model(session: ReviewSession, model: Model, progress: Progress) -> list[str]:
    """Let a model rule on every item. Returns why each item that it could not decide is still open."""
    undecided: dict[str, str] = {}
    done = 0
    while waiting := [item for item in session.list_items() if item.id not in undecided]:
        item = waiting[0]
        context = session.context(item)
        hidden = {"id", "before", "after"} | (set() if item.after else {"rationale"})
        data: dict[str, object] = {
            "policy": context.policy,
            "messages": fit_transcripts(context.runs, TRANSCRIPT_BUDGET),
        }
        data |= item.model_dump(exclude=hidden)
        instructions = _AUDITOR_PROMPT.format(task=_CHALLENGE_TASK if item.after else _LABEL_TASK)
        try:
            reply = model.ask(
                build_prompt(instructions, {key: part for key, part in data.items() if part}), _AUDITOR_REPLY
            )
            reason = reply["reason"].strip() or "The model gave no reason."
            if refusal := session.rule(item, reply["decision"], by=model.name, reason=reason, role="model"):
                undecided[item.id] = refusal
        except UnusableReplyError as error:
            undecided[item.id] = f"{item.id} stays open: {error}"
        done += 1
        progress("Ruling", done, done + len(waiting) - 1)
    return list(undecided.values())


def summarize_review(store: LabelStore, notes: list[str]) -> Review:
    items, history = ReviewSession(store).list_items(), load_history(store)
    return Review(
        items=tuple(items),
        notes=tuple(notes),
        dataset_version=history.version,
        scores=score_round(store, history),
        accuracy=() if items else measure_accuracy(history),
    )


def _add_probes(ledger: Ledger, share: float, random: Random) -> int:
    """Returns how many could not be made."""
    store, history = ledger.store, ledger.history
    entries = _list_round_entries(history)
    strengths = [entry.challenge.strength for entry in entries if entry.challenge.after and not entry.probe]
    wanted = round(len(strengths) * share / (1 - share)) - sum(bool(entry.probe) for entry in entries)
    if wanted <= 0:
        return 0
    labels = {name: label for name, label in history.labels.items() if store.includes(name)}
    unused = set(_list_unused_labels(ledger))
    probes = list(islice(make_probes(store, labels, unused, history.rounds[-1].inputs, random), wanted))
    for kind, challenge in probes:
        # It takes the strength of a real challenge, so that it is listed beside that one.
        ranked = challenge.model_copy(update={"strength": random.choice(strengths)})
        ledger.append(ChallengeEntry(challenge=prepare_for_ledger(ranked, history), probe=kind))
    return wanted - len(probes)


def _add_undisputed_labels(ledger: Ledger, sample: int, random: Random) -> None:
    """A label is sampled again only after it has changed."""
    history = ledger.history
    wanted = sample - sum(entry.challenge.after is None for entry in _list_round_entries(history))
    challenges = (entry.challenge for entry in history.challenges.values())
    sampled = {(challenge.case, digest(challenge.before)) for challenge in challenges if not challenge.after}
    names = [name for name in _list_unused_labels(ledger) if (name, digest(history.labels[name])) not in sampled]
    for name in random.sample(names, max(min(wanted, len(names)), 0)):
        challenge = Challenge(case=name, rationale=_UNDISPUTED, before=history.labels[name])
        ledger.append(ChallengeEntry(challenge=prepare_for_ledger(challenge, history)))


def _list_round_entries(history: History) -> list[ChallengeEntry]:
    """The items that are open, or were ruled on in this round."""
    ids = {entry.challenge.id for entry in history.open_challenges()} | {one.id for one in history.rounds[-1].rulings}
    return [history.challenges[challenge_id] for challenge_id in sorted(ids)]


def _list_unused_labels(ledger: Ledger) -> list[str]:
    """The labels that no item of this round is about."""
    used = {entry.challenge.case for entry in _list_round_entries(ledger.history)}
    return sorted(name for name in ledger.history.labels if name not in used and ledger.store.includes(name))


def _describe_earlier_rulings(history: History, name: str) -> Iterator[str]:
    for challenge_id, (*_, ruling) in history.rulings.items():
        entry = history.challenges[challenge_id]
        if entry.challenge.case == name and not entry.probe:
            subject = "; ".join(entry.challenge.change) or "the label as it was"
            yield f"{ruling.by} {ruling.decision}ed [{subject}]: {ruling.reason}"
