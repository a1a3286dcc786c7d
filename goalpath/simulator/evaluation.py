"""Playing a dataset against a live agent, and scoring the runs."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from goalpath.evaluator.batch import Scored, Scorer
from goalpath.evaluator.judge import Judge
from goalpath.files.cases import Dataset
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.simulator.casting import selected_cases, trials_of, warnings_about
from goalpath.simulator.schedule import as_played
from goalpath.simulator.settings import Settings
from goalpath.simulator.stage import open_stage
from goalpath.simulator.store import Store, open_store
from goalpath.simulator.trial import Trial, play
from goalpath.tools.sources import load_tools


class Evaluated(NamedTuple):
    scored: list[Scored]
    scorer: Scorer


def play_dataset(
    settings: Settings,
    folder: Path,
    judge: Judge | None,
    *,
    resume: bool | None = None,
    warn: Callable[[str], None] = warnings.warn,
    tell: Callable[[str], None] = lambda remark: None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluated:
    if folder.resolve() == settings.test_paths.resolve():
        raise InputError(f"{folder}: holds the cases, and results would be taken for cases. Choose another folder.")
    dataset, version = selected_cases(settings)
    tools = load_tools(settings.tools) if settings.tools else []
    trials = _all_trials(dataset, settings, tools)
    scorer = Scorer(dataset, tools, judge, version=version)
    for warning in warnings_about(trials, settings):
        warn(warning)
    with _players(settings, tools) as (start, one_at_a_time), open_store(folder, trials, settings, resume) as store:

        def company(trial: Trial) -> int:
            # A setup would reset the world under any other trial.
            disturbs = (trial.writes or settings.setup is not None) and not settings.parallel_writes
            return 1 if disturbs or one_at_a_time() else settings.jobs

        for remark in _remarks_on(store, trials, settings):
            tell(remark)
        progress(len(store.runs), len(trials))
        with closing(as_played([t for t in trials if t.id not in store.runs], start, company)) as played:
            for trial, future in played:
                store.save(trial, future.result())
                progress(len(store.runs), len(trials))
        return Evaluated([scorer.score(store.runs[trial.id]) for trial in trials], scorer)


def judge_of(settings: Settings) -> Judge | None:
    if settings.judge is None:
        return None
    from goalpath.grader.judges import judge_for

    return judge_for(settings.judge, api_base=settings.judge_api_base or settings.api_base)


def _remarks_on(store: Store, trials: Sequence[Trial], settings: Settings) -> Iterator[str]:
    if store.set_aside:
        yield f"The earlier runs that are played again were moved to {store.set_aside}."
    if store.runs:
        yield f"Resuming with {len(store.runs):,} of {len(trials):,} runs already made. --restart plays all again."
        if settings.setup is None and any(trial.writes and trial.id not in store.runs for trial in trials):
            yield "Without --setup, a trial that was cut short may find its own earlier writes."


def _all_trials(dataset: Dataset, settings: Settings, tools: Sequence[Tool]) -> list[Trial]:
    trials, faults = [], []
    for case in dataset.cases.values():
        try:
            trials += trials_of(case, settings, tools)
        except InputError as error:
            faults.append(str(error))
    if faults or not trials:
        raise InputError("\n".join(dict.fromkeys([*dataset.unreadable.values(), *faults])))
    return trials


@contextmanager
def _players(
    settings: Settings, tools: Sequence[Tool]
) -> Iterator[tuple[Callable[[Trial], Future[Run]], Callable[[], bool]]]:
    """How to start a trial, and whether the agent can as yet hold only one conversation at a time."""
    if settings.cluster:
        from goalpath.simulator.cluster import workers_at

        with workers_at(settings.cluster, settings, tools) as start:
            yield start, lambda: False
    else:
        with open_stage(settings, tools) as stage:
            yield lambda trial: stage.loop.start(play(trial, stage)), lambda: stage.agent.one_at_a_time
