"""Open a round by running the challengers, and score its runs before and after its rulings."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from random import Random

from goalpath.audit.case_runs import CaseRuns, RunsWithFiles, group_runs_by_case, read_runs_with_files
from goalpath.audit.challenges import (
    ChallengeBatch,
    ChallengeResults,
    EvidenceLevel,
    Proposal,
    mask_challenge,
    rank,
    record_challenges,
    start_round,
)
from goalpath.audit.label_edits import apply_values
from goalpath.audit.model_challenger import ModelChallenger
from goalpath.audit.run_challenger import propose_from_runs
from goalpath.audit.table_challenger import challenge_from_outputs, grade_outputs, group_outputs_by_row
from goalpath.evaluator.dataset_scorer import DatasetScorer
from goalpath.files.disk import StrPath
from goalpath.files.tables import Table
from goalpath.llm.embeddings import CachedEmbedder
from goalpath.masking.masker import mask
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Counts, Outcome
from goalpath.versions.case_folder import CaseFolder, parse_dataset
from goalpath.versions.diffs import same_digest
from goalpath.versions.entries import Challenge, Evidence, Flip, Label, RoundInputs
from goalpath.versions.history import History
from goalpath.versions.ledger import LabelStore, open_ledger, refuse_conflicts
from goalpath.versions.table_file import TableFile

_MAX_UPHELD = 30


class VersionScore(Counts):
    """The verdicts of a round's runs under one version."""

    version: int


class RoundScores(NoExtraKeysModel):
    """A round's runs before and after its rulings. An accepted challenge always favours the runs that raised it."""

    round: int
    before: VersionScore
    after: VersionScore
    problems: tuple[str, ...] = ()
    """Runs that could not be read, and are in neither score."""


def challenge_cases(
    folder: CaseFolder,
    runs: RunsWithFiles,
    tools: Sequence[Tool],
    inputs: RoundInputs,
    batch: ChallengeBatch,
    *,
    model: ModelChallenger | None,
    policy: str,
) -> ChallengeResults:
    labels = _load_current_labels(folder)
    batch.problems += folder.list_problems()
    subjects = group_runs_by_case(labels, runs, tools, batch)
    batch.proposals += [proposal for subject in subjects for proposal in propose_from_runs(subject)]
    if model:
        with_runs = {subject.name: subject for subject in subjects}
        every = [with_runs.get(name) or CaseRuns(name, label, (), tools) for name, label in sorted(labels.items())]
        model.challenge_cases(every, policy, batch)
    return _record_round(folder, inputs.model_copy(update={"tools": _strip_tools(tools)}), batch)


def challenge_table(
    table: TableFile,
    outputs: StrPath | Table | None,
    inputs: RoundInputs,
    *,
    model: ModelChallenger | None,
    sources: tuple[Path, CachedEmbedder] | None,
) -> ChallengeResults:
    batch = ChallengeBatch()
    rows = group_outputs_by_row(table, _load_current_labels(table), outputs, inputs, batch)
    for row in rows:
        challenge_from_outputs(row, batch)
    if model is None:
        names = [row.name for row in rows if len(row.outputs) < 2]
        batch.report_unexamined(names, len(rows), "Rows without the two outputs that a challenge needs")
    else:
        model.challenge_rows(rows, sources, batch)
    return _record_round(table, inputs, batch)


def challenge_by_hand(
    store: LabelStore,
    name: str,
    *,
    replacement: Label | None,
    values: Mapping[str, str],
    evidence: Sequence[str],
    rationale: str,
    by: str,
) -> ChallengeResults:
    """Record a person's challenge in the current round, whose runs show which verdicts it would flip."""
    with open_ledger(store) as ledger:
        history = ledger.history
        refuse_conflicts(store, history)
        if name not in history.labels or not store.includes(name):
            hint = did_you_mean(name, filter(store.includes, history.labels))
            raise InputError(f"{store.path}: has no label {name!r}. Name a case, or a row's id or input.{hint}")
        before = history.labels[name]
        if replacement is not None:
            store.validate(name, replacement, "The replacement")
        after = apply_values(store, name, replacement or before, values)
        if same_digest(after, before):
            raise InputError(f"That leaves {name} as it is. Propose a change with --set or --replacement.")
        start_round(ledger)
        flips = _find_flips(store, history, name, after)
        challenge = Challenge(
            case=name,
            runs=tuple(flip.run for flip in flips if flip.after == "pass"),
            rationale=rationale,
            change=tuple(store.describe_change(before, after)),
            evidence=tuple(Evidence(source="the challenger", text=text) for text in evidence),
            flips=flips,
            strength=rank(EvidenceLevel.PERSON),
            challenger=f"person {by}",
            before=before,
            after=after,
        )
        results = record_challenges(ledger, ChallengeBatch([Proposal.from_evidence(challenge)]))
    if not results.challenges:
        raise InputError(f"This change to {name} was rejected on this evidence. Give other --evidence.")
    return results


def score_round(store: LabelStore, history: History) -> RoundScores | None:
    """Score the current round. None if it has no runs, or they can no longer be read."""
    current = history.rounds[-1]
    scores = {}
    problems: list[str] = []
    for version in {current.first_version, history.version}:
        try:
            outcomes = _score_runs(store, history.labels_at(version), current.inputs, problems)
        except InputError:
            return None
        counts = Counter(outcome for _, outcome in outcomes)
        scores[version] = VersionScore.model_validate({"version": version} | dict(counts.items()))
    before, after = scores[current.first_version], scores[history.version]
    if not (before.total or after.total):
        return None
    return RoundScores(round=current.number, before=before, after=after, problems=tuple(dict.fromkeys(problems)))


def to_stored_path(store: LabelStore, runs: Path) -> str:
    """A round names its runs relative to the labels, so that the ledger also works in another checkout."""
    try:
        return Path(os.path.relpath(runs.resolve(), store.ledger_path.parent.parent.resolve())).as_posix()
    except ValueError:  # another drive
        return str(runs.resolve())


def from_stored_path(store: LabelStore, runs: str) -> Path:
    return (store.ledger_path.parent.parent / runs).resolve()


def _load_current_labels(store: LabelStore) -> dict[str, Label]:
    """A model may take hours, so the ledger is not kept locked while the challengers work."""
    with open_ledger(store) as ledger:
        refuse_conflicts(store, ledger.history)
        return {name: label for name, label in ledger.history.labels.items() if store.includes(name)}


def _record_round(store: LabelStore, inputs: RoundInputs, batch: ChallengeBatch) -> ChallengeResults:
    upheld = Random(0).sample(batch.upheld, min(len(batch.upheld), _MAX_UPHELD))
    with open_ledger(store) as ledger:
        start_round(ledger, inputs.model_copy(update={"upheld": tuple(map(mask_challenge, upheld))}))
        return record_challenges(ledger, batch)


def _strip_tools(tools: Iterable[Tool]) -> tuple[Tool, ...]:
    """Keep only what a verdict depends on: each tool's effect and default arguments."""
    kept = []
    for tool in tools:
        defaults = {name: {"default": value} for name, value in mask(tool.defaults).items()}
        if tool.effect or defaults:
            parameters = {"type": "object"} | ({"properties": defaults} if defaults else {})
            kept.append(Tool(name=tool.name, effect=tool.effect, parameters=parameters))
    return tuple(kept)


def _find_flips(store: LabelStore, history: History, name: str, label: Label) -> tuple[Flip, ...]:
    inputs = history.rounds[-1].inputs
    try:
        before = _score_runs(store, history.labels, inputs, [])
        after = _score_runs(store, history.labels | {name: label}, inputs, [])
    except InputError:
        return ()
    pairs = zip(before, after, strict=False)
    return tuple(Flip(run=run, before=old, after=new) for (run, old), (_, new) in pairs if old != new)


def _score_runs(
    store: LabelStore, labels: Mapping[str, Label], inputs: RoundInputs, problems: list[str]
) -> list[tuple[str, Outcome]]:
    """The id and verdict of each of a round's runs or outputs that belongs to one of `labels`."""
    if inputs.runs is None:
        return []
    path = from_stored_path(store, inputs.runs)
    if isinstance(store, TableFile):
        return grade_outputs(store, labels, path, inputs)
    dataset = parse_dataset({name: label for name, label in labels.items() if store.includes(name)})
    scorer = DatasetScorer(dataset, list(inputs.tools))
    scored = (scorer.score(run, file) for run, file in read_runs_with_files(path, problems))
    return [(one.run.id, one.verdict.verdict) for one in scored if one.case]
