"""Play all trials of an evaluation, overlapping those that cannot disturb each other, and save their runs."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, closing

from goalpath.evaluator.dataset_scorer import DatasetScorer, ScoredRun
from goalpath.llm.client import Client, connect
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.usage import Usage
from goalpath.simulator.config import EvaluationConfig
from goalpath.simulator.run_store import RunStore
from goalpath.simulator.spending import explain_spent_budget
from goalpath.simulator.trial_runner import TrialRunner, open_local_runner
from goalpath.simulator.trials import Trial


def open_trial_runner(config: EvaluationConfig, tools: Sequence[Tool]) -> AbstractContextManager[TrialRunner]:
    if config.cluster:
        from goalpath.simulator.dask_trials import open_dask_runner

        return open_dask_runner(config.cluster, config, tools)
    return open_local_runner(config, tools)


def connect_user_model(config: EvaluationConfig) -> EvaluationConfig:
    """The config with a client for its user model, whose usage can be read. A cluster's workers make their own."""
    if config.cluster or not (config.user_model and isinstance(config.user_model, str)):
        return config
    client = connect(config.user_model, api_base=config.user_api_base or config.api_base)
    return config.model_copy(update={"user_model": client})


class TrialScoring:
    """Scores an evaluation's runs. With `--max-cost` each is scored as it ends, so that its judge counts too."""

    def __init__(self, scorer: DatasetScorer, config: EvaluationConfig, on_warning: Callable[[str], None]) -> None:
        self._scorer = scorer
        self._config = config
        self._on_warning = on_warning
        self._scored: dict[str, ScoredRun] = {}

    def count(self, run: Run) -> None:
        if self._config.max_cost is None:
            return
        if not (self._scored or run.usage or run.error):
            self._on_warning("This agent does not report its tokens, so --max-cost covers only the judge and the user.")
        self._scored[run.id] = self._scorer.score(run)

    def find_stop_reason(self) -> str | None:
        if self._config.max_cost is None:
            return None
        summary = self._scorer.summary()
        usages = summary.usage, summary.judge_usage, self._get_user_usage()
        return explain_spent_budget(self._config.max_cost, [usage.cost for usage in usages if usage])

    def finish(self, trials: Sequence[Trial], store: RunStore, cassette_misses: Sequence[str]) -> list[ScoredRun]:
        scored = [
            self._scored.get(trial.id) or self._scorer.score(store.runs[trial.id], reused=trial.id in store.reused)
            for trial in trials
        ]
        self._scorer.user_usage = self._get_user_usage()
        # An agent may swallow a miss, which must not leave the evaluation green.
        report = self._on_warning if self._scorer.summary().exit_status else self._scorer.problems.append
        for miss in dict.fromkeys(cassette_misses):
            report(miss)
        return scored

    def _get_user_usage(self) -> Usage | None:
        return self._config.user_model.usage if isinstance(self._config.user_model, Client) else None


def play_trials(
    trials: Sequence[Trial],
    runner: TrialRunner,
    store: RunStore,
    config: EvaluationConfig,
    on_run: Callable[[Run], None],
    find_stop_reason: Callable[[], str | None],
) -> None:
    """Play the trials that have no run in `store` yet. Each run is saved as it ends, then passed to `on_run`.

    Once `find_stop_reason` gives one, the trials that have not started get it as their error.
    """

    def start(trial: Trial) -> Future[Run]:
        if (reason := find_stop_reason()) is None:
            return runner.submit(trial)
        skipped = Future[Run]()
        skipped.set_result(trial.new_run(f"Not played. {reason}"))
        return skipped

    def max_concurrency(trial: Trial) -> int:
        if config.max_cost is not None and len(store.runs) == len(store.reused):
            return 1  # The first trial shows whether the price is known.
        # A setup would reset the world in the middle of any other trial.
        has_setup = config.setup is not None and config.replay is None
        disturbs_others = (trial.writes or has_setup) and not config.parallel_writes
        return 1 if disturbs_others or not runner.allows_overlap else config.jobs

    remaining = [trial for trial in trials if trial.id not in store.runs]
    with closing(_schedule(remaining, start, max_concurrency)) as finished:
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
    trials: Sequence[Trial], start: Callable[[Trial], Future[Run]], max_concurrency: Callable[[Trial], int]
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
                running[start(trial)] = trial
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future
    finally:
        for future in running:
            future.cancel()
