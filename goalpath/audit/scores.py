"""Scoring a round's runs under two versions."""

from collections import Counter

from goalpath.audit.store import Store
from goalpath.schemas.base import Frozen
from goalpath.schemas.errors import InputError
from goalpath.schemas.verdict import Counts
from goalpath.versions.entries import Flip, Label
from goalpath.versions.history import History


class Score(Counts):
    version: int


class RoundScores(Frozen):
    """Both are shown, because every accepted challenge favours the runs that raised it."""

    round: int
    before: Score
    after: Score


def round_scores(store: Store, history: History) -> RoundScores | None:
    """For the round so far. None if it had no runs, or they can no longer be read."""
    current = history.rounds[-1]
    scores = {}
    for version in {current.first_version, history.version}:
        try:
            counts = Counter(outcome for _, outcome in store.outcomes(history.labels_at(version), current.inputs))
        except InputError:
            return None
        scores[version] = Score.model_validate({"version": version} | dict(counts.items()))
    before, after = scores[current.first_version], scores[history.version]
    return RoundScores(round=current.number, before=before, after=after) if before.total or after.total else None


def flips_under(store: Store, history: History, name: str, label: Label) -> tuple[Flip, ...]:
    """How the current round's verdicts would change with one label."""
    inputs = history.rounds[-1].inputs
    try:
        pairs = zip(*(store.outcomes(history.labels | new, inputs) for new in ({}, {name: label})), strict=False)
    except InputError:
        return ()
    return tuple(Flip(run=run, before=old, after=new) for (run, old), (_, new) in pairs if old != new)
