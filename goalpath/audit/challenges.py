"""Opening a round: every challenger has its say, and what it proposes is entered in the ledger."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from random import Random

from goalpath.audit.case_store import CaseStore
from goalpath.audit.docket import begin, enter, for_scoring
from goalpath.audit.from_model import argue_about_case, argue_about_row, runs_to_read
from goalpath.audit.from_runs import proposals_from_runs
from goalpath.audit.from_sources import argue_from_sources, spellings_in
from goalpath.audit.hearing import hearings_of
from goalpath.audit.proposal import Harvest
from goalpath.audit.rows import Row, argue_from_outputs, rows_of
from goalpath.audit.store import relative
from goalpath.audit.stores import store_for
from goalpath.audit.table_store import TableStore
from goalpath.files.disk import StrPath
from goalpath.files.runs import list_run_files
from goalpath.grader.sources import load_sources
from goalpath.llm.client import cached_model
from goalpath.llm.embeddings import CachedEmbedder, Progress, cached_embedder, ignore_progress
from goalpath.llm.model import Model
from goalpath.schemas.base import Frozen
from goalpath.schemas.errors import InputError
from goalpath.schemas.tool import Tool
from goalpath.tools.sources import load_tools
from goalpath.versions.entries import Challenge, Label, MatchTemplate, RoundInputs
from goalpath.versions.ledger import open_ledger, refuse_conflicts

_UPHELD_KEPT = 30


class Challenges(Frozen):
    challenges: tuple[Challenge, ...]
    """The strongest first."""
    round: int
    dataset_version: int
    notes: tuple[str, ...] = ()
    """What was set aside, such as a model's void answers."""
    problems: tuple[str, ...] = ()
    """What could not be read, or asked."""


def audit_challenge(
    labels: StrPath,
    runs: StrPath | None = None,
    *,
    tools: StrPath | None = None,
    model: str | None = None,
    api_base: str | None = None,
    sources: StrPath | None = None,
    embedder: str | None = None,
    embedder_api_base: str | None = None,
    mapping: Mapping[str, str] | None = None,
    output_mapping: Mapping[str, str] | None = None,
    template: MatchTemplate = "fuzzy_match",
    progress: Progress = ignore_progress,
) -> Challenges:
    """Challenge a folder of cases from its runs, or a table from its outputs. No label changes.

    A `model` challenges too. With `sources`, it checks a table's claims against that folder of documents.
    """
    if sources is not None and model is None:
        raise InputError("Claims are checked against --sources by a model. Name one with --model MODEL.")
    store = store_for(labels, mapping)
    if isinstance(store, CaseStore):
        if sources or mapping or output_mapping:
            raise InputError(f"{store.path}: holds cases, but --sources and --map are for a table. Leave them out.")
        if runs is None:
            raise InputError("Cases are challenged from their runs. Give RUNS, or --label for a challenge of your own.")
        list_run_files(runs)
    known_tools = load_tools(tools) if tools else []
    inputs = RoundInputs(
        runs=None if runs is None else relative(store, Path(runs)),
        tools=for_scoring(known_tools),
        template=template,
        output_mapping=dict(output_mapping or {}),
    )
    # A model may take hours, so the lock is not held while the challengers work.
    with open_ledger(store) as ledger:
        refuse_conflicts(store, ledger.history)
        standing = {name: label for name, label in ledger.history.labels.items() if store.includes(name)}
    harvest, challenger = Harvest(), cached_model(model, api_base) if model else None
    if isinstance(store, TableStore):
        rows = rows_of(store, standing, inputs, harvest)
        for row in rows:
            argue_from_outputs(row, harvest)
        if challenger and sources:
            vectors = cached_embedder(embedder, embedder_api_base, progress)
            _verify(rows, harvest, challenger, Path(sources), vectors, progress)
        elif challenger:
            harvest.ask_about([(r.name, partial(argue_about_row, r, harvest, challenger)) for r in rows], progress)
    elif runs is not None:
        _hear_cases(store, standing, Path(runs), known_tools, harvest, challenger, progress)
    upheld = Random(0).sample(harvest.upheld, min(len(harvest.upheld), _UPHELD_KEPT))
    with open_ledger(store) as ledger:
        begin(ledger, inputs.model_copy(update={"upheld": tuple(upheld)}))
        return Challenges(
            challenges=tuple(enter(ledger, harvest.proposals)),
            round=len(ledger.history.rounds),
            dataset_version=ledger.history.version,
            notes=tuple(harvest.notes),
            problems=tuple(harvest.problems),
        )


def _hear_cases(
    store: CaseStore,
    labels: Mapping[str, Label],
    runs: Path,
    tools: Sequence[Tool],
    harvest: Harvest,
    model: Model | None,
    progress: Progress,
) -> None:
    harvest.problems += store.list_problems()
    hearings = hearings_of(labels, runs, tools, harvest)
    harvest.proposals += [proposal for hearing in hearings for proposal in proposals_from_runs(hearing)]
    if model:
        pairs = [(hearing, run) for hearing in hearings for run in runs_to_read(hearing)]
        harvest.ask_about([(r.id, partial(argue_about_case, store, h, r, harvest, model)) for h, r in pairs], progress)


def _verify(
    rows: list[Row], harvest: Harvest, model: Model, path: Path, vectors: CachedEmbedder, progress: Progress
) -> None:
    spellings, sources = spellings_in(rows), load_sources(path, vectors)
    harvest.notes += [f"{path / name}: is not plain text, and was not read." for name in sources.skipped]
    ask = partial(argue_from_sources, harvest=harvest, model=model, sources=sources, spellings=spellings)
    harvest.ask_about([(row.name, partial(ask, row)) for row in rows], progress)
