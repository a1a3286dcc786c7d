"""Play trials on a Dask cluster. Workers only return runs. The client alone saves them, so none is saved twice."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, InvalidStateError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from goalpath.evaluator.parallel import connect_cluster
from goalpath.evaluator.run_scorer import score_run
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.simulator.config import EvaluationConfig
from goalpath.simulator.trial_runner import TrialRunner, open_local_runner
from goalpath.simulator.trials import Trial


@dataclass(frozen=True)
class DaskTrialRunner(TrialRunner):
    address: str
    executor: Executor
    play_on_worker: Callable[[Trial], Run]

    @property
    def allows_overlap(self) -> bool:
        return True

    def submit(self, trial: Trial) -> Future[Run]:
        task, outcome = self.executor.submit(self.play_on_worker, trial), Future[Run]()
        outcome.add_done_callback(lambda _: task.cancel())
        task.add_done_callback(partial(self._copy_outcome, trial, outcome))
        return outcome

    def _copy_outcome(self, trial: Trial, outcome: Future[Run], task: Future[Run]) -> None:
        """Pass the task's run on, and translate Dask's errors."""
        from distributed import KilledWorker

        with suppress(InvalidStateError):  # The evaluation was interrupted.
            try:
                outcome.set_result(task.result())
            except KilledWorker:
                outcome.set_result(trial.new_run("Each worker that played this trial died. Look at the workers' logs."))
            except InputError as error:
                outcome.set_exception(InputError(f"On a worker of {self.address}: {error}"))
            except (Exception, CancelledError) as error:
                remedy = "Check the cluster, then run this again with --resume"
                outcome.set_exception(InputError(f"{self.address}: could not play {trial.id} ({error!r}). {remedy}."))


@contextmanager
def open_dask_runner(address: str, config: EvaluationConfig, tools: Sequence[Tool]) -> Iterator[DaskTrialRunner]:
    if config.upstream:
        raise InputError("--upstream starts one recorder, on this machine, so it cannot go with --cluster. Drop one.")
    with connect_cluster(address) as executor:
        yield DaskTrialRunner(address, executor, partial(_play, uuid4().hex, config.with_absolute_paths(), tools))


class _RunnerCache:
    """A worker loads the agent once per evaluation. Evaluations take turns, as their modules may share names."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._stack = ExitStack()
        self._runners: dict[str, TrialRunner] = {}
        self._active_trials = 0

    @contextmanager
    def acquire(self, evaluation_id: str, config: EvaluationConfig, tools: Sequence[Tool]) -> Iterator[TrialRunner]:
        with self._changed:
            self._changed.wait_for(lambda: evaluation_id in self._runners or not self._active_trials)
            if evaluation_id not in self._runners:
                self._runners.clear()
                self._stack.close()
                self._runners[evaluation_id] = self._stack.enter_context(open_local_runner(config, tools))
            self._active_trials += 1
        try:
            yield self._runners[evaluation_id]
        finally:
            with self._changed:
                self._active_trials -= 1
                self._changed.notify_all()


_runner_cache = _RunnerCache()


def _play(evaluation_id: str, config: EvaluationConfig, tools: Sequence[Tool], trial: Trial) -> Run:
    """Runs on a worker."""
    with _runner_cache.acquire(evaluation_id, config, tools) as runner:
        may_find_own_writes = trial.writes and config.setup is None and _mark_started(evaluation_id, trial)
        run = runner.submit(trial).result()
    if may_find_own_writes and score_run(trial.case, run, tools=tools).verdict == "fail":
        reason = "A worker died during this trial, and the second try may have found its writes. Add --setup."
        return run.model_copy(update={"error": reason})
    return run


def _mark_started(evaluation_id: str, trial: Trial) -> bool:
    """Record on the scheduler that the trial has started, and return whether another worker had started it before."""
    from distributed import get_client

    client: Any = get_client()
    key = ["goalpath", evaluation_id, trial.id]
    was_started = client.get_metadata(key, False)
    client.set_metadata(key, True)
    return bool(was_started)
