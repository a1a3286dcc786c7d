"""Challenge ground truth, rule on the challenges, and work with its versions.

`labels` is always a path, to a folder of cases, one case or a reference table, because the ledger is kept beside it.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from goalpath.api.grading import TableInput, resolve_table
from goalpath.api.inputs import ModelInput, RunsInput, ToolsInput, resolve_runs, resolve_tools
from goalpath.audit.challenges import ChallengeBatch, ChallengeResults
from goalpath.audit.event_log import AuditLog, build_log
from goalpath.audit.model_challenger import DEFAULT_JOBS, ModelChallenger
from goalpath.audit.review_session import (
    DEFAULT_PROBE_SHARE,
    DEFAULT_SAMPLE,
    Review,
    ReviewSession,
    decide_with_model,
    prepare_review,
    summarize_review,
)
from goalpath.audit.rounds import challenge_by_hand, challenge_cases, challenge_table, to_stored_path
from goalpath.audit.rulings import RulingResult, rule_on_challenge
from goalpath.files.cases import dump_case, looks_like_case
from goalpath.files.disk import StrPath, read_json, reading
from goalpath.files.policy import read_policy
from goalpath.files.runs import list_run_files
from goalpath.llm.client import cached_model
from goalpath.llm.embeddings import Progress, cached_embedder, ignore_progress
from goalpath.masking.masker import mask
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.versions.case_folder import CaseFolder
from goalpath.versions.datasets import table_ledger_path
from goalpath.versions.entries import Label, MatchTemplate, RoundInputs, Ruling
from goalpath.versions.ledger import restore_version
from goalpath.versions.table_file import TableFile, export_table

ReplacementInput = StrPath | Case | Mapping[str, Any]


def audit_challenge(
    labels: StrPath,
    runs: RunsInput | TableInput | None = None,
    *,
    tools: ToolsInput | None = None,
    model: ModelInput | None = None,
    api_base: str | None = None,
    policy: StrPath | None = None,
    jobs: int = DEFAULT_JOBS,
    sources: StrPath | None = None,
    embedder: str | None = None,
    embedder_api_base: str | None = None,
    mapping: Mapping[str, str] | None = None,
    output_mapping: Mapping[str, str] | None = None,
    template: MatchTemplate | None = None,
    progress: Progress = ignore_progress,
) -> ChallengeResults:
    """Challenge a folder of cases from its runs, or a table from its outputs. No label changes.

    A `model` challenges too, `jobs` labels at a time, and weighs the other challenges. It reads each case with the
    `policy`, a text or an agent's YAML file, or else with the runs' system prompt; it then needs no runs.
    With `sources`, it checks a table's claims against that folder of documents. A table's
    outputs are graded by `template`, or else by `fuzzy_match`. The ledger keeps the path of `runs` and not their
    content, so only runs given as one path get round scores and case probes.

    Returns the challenges, the strongest first. Unreadable runs and an unreachable model are in its `problems`. Raises
    `InputError` if the labels cannot be read or have a merge conflict, or an option does not apply to them.
    """
    if sources is not None and model is None:
        raise InputError("Claims are checked against --sources by a model. Name one with --model MODEL.")
    if (embedder or embedder_api_base) and sources is None:
        raise InputError("--embedder finds passages in documents. Add --sources DIR, or leave it out.")
    if jobs < 1:
        raise InputError(f"jobs is {jobs}. Give a whole number of at least 1.")
    store = open_store(labels, mapping)
    path = Path(runs) if isinstance(runs, str | os.PathLike) else None
    inputs = RoundInputs(
        runs=to_stored_path(store, path) if path else None,
        policy=to_stored_path(store, Path(policy)) if policy else None,
        sources=to_stored_path(store, Path(sources)) if sources else None,
        template=template or "fuzzy_match",
        output_mapping=dict(output_mapping or {}),
    )
    challenger = ModelChallenger(cached_model(model, api_base), jobs, progress) if model else None
    if isinstance(store, TableFile):
        if tools is not None or policy:
            raise InputError(
                f"{store.path}: is a table, but --{'policy' if policy else 'tools'} is for cases. Leave it out."
            )
        documents = (Path(sources), cached_embedder(embedder, embedder_api_base, progress)) if sources else None
        outputs = None if runs is None else resolve_table(cast(TableInput, runs), "runs")
        return challenge_table(store, outputs, inputs, model=challenger, sources=documents)
    for flag, given in (("sources", sources), ("map", mapping), ("output-map", output_mapping), ("template", template)):
        if given:
            raise InputError(f"{store.path}: contains cases, but --{flag} is for a table. Leave it out.")
    if runs is None and not (model and policy):
        raise InputError("Cases are challenged from their runs. Give RUNS, or --model with --policy, or --label.")
    if path:
        list_run_files(path)  # a wrong path must not start a ledger
    batch = ChallengeBatch()
    loaded = resolve_runs(cast(RunsInput, () if runs is None else runs), batch.problems.append)
    rules = mask(read_policy(policy)) if policy else ""
    return challenge_cases(store, loaded, resolve_tools(tools), inputs, batch, model=challenger, policy=rules)


def audit_propose(
    labels: StrPath,
    name: str,
    *,
    evidence: Sequence[str],
    rationale: str,
    by: str,
    values: Mapping[str, str] | None = None,
    replacement: ReplacementInput | None = None,
    mapping: Mapping[str, str] | None = None,
) -> ChallengeResults:
    """Challenge one case, or the row with this id or input, yourself. No label changes.

    The change is `values` to set, by `GOAL.ARGUMENT` or by a row's variable, or a `replacement` for the whole label.

    Returns the one challenge. Raises `InputError` if the label is unknown, the change is invalid or empty, or it was
    rejected before on the same evidence.
    """
    quotations = [text.strip() for text in ([evidence] if isinstance(evidence, str) else evidence) if text.strip()]
    if not (quotations and rationale.strip() and by.strip()):
        raise InputError("A challenge needs evidence, a rationale and a name. Give --evidence, --rationale and --by.")
    return challenge_by_hand(
        open_store(labels, mapping),
        name,
        replacement=_resolve_replacement(replacement),
        values=values or {},
        evidence=quotations,
        rationale=rationale,
        by=by,
    )


def audit_review(
    labels: StrPath,
    *,
    probes: float = DEFAULT_PROBE_SHARE,
    sample: int = DEFAULT_SAMPLE,
    auditor: ModelInput | None = None,
    api_base: str | None = None,
    interact: Callable[[ReviewSession], None] | None = None,
    progress: Progress = ignore_progress,
) -> Review:
    """List the open challenges with a share of hidden `probes`, and a `sample` of undisputed labels.

    A model named as `auditor` rules on them first, and its rulings are marked as a model's. Then `interact` is called
    with a session in which it can rule on the rest, as the review screen does.

    Returns what is still open, for `audit_rule`. Raises `InputError` if the labels have not been audited or have a
    merge conflict, and `ModelError` if the auditor cannot be reached.
    """
    store = _open_audited_store(labels)
    notes = prepare_review(store, probes, sample)
    if auditor:
        notes += decide_with_model(ReviewSession(store), cached_model(auditor, api_base), progress)
    if interact:
        interact(ReviewSession(store))
    return summarize_review(store, notes)


def audit_rule(
    labels: StrPath,
    challenge_id: str,
    *,
    accept: bool,
    by: str,
    reason: str,
    values: Mapping[str, str] | None = None,
    replacement: ReplacementInput | None = None,
) -> RulingResult:
    """Accept or reject a challenge, or settle a merge conflict over one. Accepting makes the next version.

    To accept it in another form, give `values` to set in the proposed label, or a `replacement` for all of it.

    Returns what changed, and the round's scores. Raises `InputError` if the challenge is unknown, decided or stale.
    """
    store = _open_audited_store(labels)
    if not (by.strip() and reason.strip()):
        raise InputError("A ruling needs a name and a reason, since the ledger keeps both. Give --by and --reason.")
    if (values or replacement) and not accept:
        raise InputError("A rejection changes nothing. To put in a label of your own, use --accept.")
    ruling = Ruling(id=challenge_id, decision="accept" if accept else "reject", by=by, reason=reason)
    return rule_on_challenge(store, ruling, _resolve_replacement(replacement), values or {})


def audit_log(labels: StrPath) -> AuditLog:
    """Return every version, challenge and ruling, oldest first, and any merge conflicts. A probe shows once decided.

    Raises `InputError` if the labels or their ledger cannot be read.
    """
    return build_log(open_store(labels))


def audit_restore(labels: StrPath, version: int, *, by: str, reason: str, overwrite: bool = False) -> int:
    """Make a new version with the labels of an old one, and return its number. The versions between are kept.

    Raises `InputError` if there is no such version, or, without `overwrite`, if that would replace or delete a case
    that was edited or added by hand since.
    """
    store = _open_audited_store(labels)
    if not (by.strip() and reason.strip()):
        raise InputError("The ledger keeps who restored a version, and why. Give --by and --reason.")
    return restore_version(store, version, by=by, reason=mask(reason), overwrite=overwrite)


def audit_export(table: StrPath, output: StrPath, *, version: int | None = None, overwrite: bool = False) -> int:
    """Write a table with its rulings applied to a CSV, JSON or JSON Lines file.

    Returns how many cells of a CSV file got a leading apostrophe, so that no spreadsheet runs them as formulas. Raises
    `InputError` if `output` is the table or its ledger, or, without `overwrite`, any other file with content.
    """
    store = _open_audited_store(table)
    if not isinstance(store, TableFile):
        raise InputError(f"{store.path}: contains cases, whose files are always up to date. Only a table is exported.")
    return export_table(store, Path(output), version, overwrite=overwrite)


def open_store(labels: StrPath, mapping: Mapping[str, str] | None = None) -> CaseFolder | TableFile:
    if not isinstance(labels, str | os.PathLike):
        raise InputError(f"labels: expected a path, got {type(labels).__name__}. The ledger is kept beside the files.")
    path = Path(labels)
    with reading(path):
        path.stat()
    if path.is_dir():
        return CaseFolder(path)
    may_be_case = path.suffix.lower() == ".json" and not table_ledger_path(path).exists()
    return CaseFolder(path) if may_be_case and looks_like_case(read_json(path)) else TableFile(path, mapping)


def _open_audited_store(labels: StrPath) -> CaseFolder | TableFile:
    store = open_store(labels)
    if not store.ledger_path.exists():
        raise InputError(f"{store.path}: has not been audited. Begin with `goalpath audit challenge`.")
    return store


def _resolve_replacement(replacement: ReplacementInput | None) -> Label | None:
    if isinstance(replacement, Case):
        return dump_case(replacement)
    if replacement is None or isinstance(replacement, Mapping):
        return None if replacement is None else dict(replacement)
    label = read_json(Path(replacement))
    if not isinstance(label, dict):
        raise InputError(f"{replacement}: is not a JSON object. Put the whole case or row in it.")
    return label
