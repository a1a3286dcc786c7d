"""Play all trials of an evaluation, overlapping those that cannot disturb each other, and save their runs."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, closing

from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.simulator.config import EvaluationConfig
from goalpath.simulator.run_store import RunStore
from goalpath.simulator.trial_runner import TrialRunner, open_local_runner
from goalpath.simulator.trials import Trial


def open_runner(config: EvaluationConfig, tools: Sequence[Tool]) -> AbstractContextManager[TrialRunner]:
    if config.cluster:
        from goalpath.simulator.dask_trials import open_dask_runner

        return open_dask_runner(config.cluster, config, tools)
    return open_local_runner(config, tools)


def play_trials(
    trials: Sequence[Trial],
    runner: TrialRunner,
    store: RunStore,
    config: EvaluationConfig,
    on_run: Callable[[Run], None],
) -> None:
    """Play the trials that have no run in `store` yet. Each run is saved as it ends, then passed to `on_run`."""

    def max_concurrency(trial: Trial) -> int:
        # A setup would reset the world in the middle of any other trial.
        has_setup = config.setup is not None and config.replay is None
        disturbs_others = (trial.writes or has_setup) and not config.parallel_writes
        return 1 if disturbs_others or not runner.allows_overlap else config.jobs

    remaining = [trial for trial in trials if trial.id not in store.runs]
    with closing(_schedule(remaining, runner, max_concurrency)) as finished:
        for trial, future in finished:
            store.save(trial, run := future.result())
            on_run(run)


def describe_earlier_runs(store: RunStore, trials: Sequence[Trial], config: EvaluationConfig) -> Iterator[str]:
    """Yield what the user should know about the runs that were already in the output folder."""
    if store.archive:
        yield f"Earlier runs that are not reused were moved to {store.archive}."
    if not store.reused:
        return
    yield f"Resuming with {len(store.reused):,} of {len(trials):,} runs already made. The reports mark them as reused."
    if store.agent_changed:
        yield "The agent's settings or files have changed since then. To play every run again, leave out --resume."
    if config.setup is None and any(trial.writes and trial.id not in store.reused for trial in trials):
        yield "Without --setup, a trial that was interrupted may find its own earlier writes."


def _schedule(
    trials: Sequence[Trial], runner: TrialRunner, max_concurrency: Callable[[Trial], int]
) -> Generator[tuple[Trial, Future[Run]], None, None]:
    """Yield each trial as it ends. A trial starts once fewer than its `max_concurrency` are running.

    Cases without writes go first, so that they find the world unchanged. Closing cancels what is still running.
    """
    waiting = deque(sorted(trials, key=lambda trial: (trial.writes, trial.number)))
    running: dict[Future[Run], Trial] = {}
    try:
        while waiting or running:
            while waiting and len(running) < max_concurrency(waiting[0]):
                trial = waiting.popleft()
                running[runner.submit(trial)] = trial
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future
    finally:
        for future in running:
            future.cancel()
