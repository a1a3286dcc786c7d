"""Playing trials on Dask. Workers only return runs; the client alone saves them, so none is saved twice."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

from goalpath.evaluator.cluster import cluster_at
from goalpath.evaluator.scoring import score_run
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.simulator.settings import Settings, with_absolute_paths
from goalpath.simulator.stage import Stage, open_stage
from goalpath.simulator.trial import Trial, play


@contextmanager
def workers_at(address: str, settings: Settings, tools: Sequence[Tool]) -> Iterator[Callable[[Trial], Future[Run]]]:
    """A function that starts a trial on some worker."""
    if settings.upstream:
        raise InputError("--upstream starts one recorder, on this machine, so it cannot go with --cluster. Drop one.")
    job = partial(_play_on_worker, uuid4().hex, with_absolute_paths(settings), tools)
    with cluster_at(address) as executor:

        def start(trial: Trial) -> Future[Run]:
            task, outcome = executor.submit(job, trial), Future[Run]()
            outcome.add_done_callback(lambda _: task.cancel())
            task.add_done_callback(partial(_settle, address, trial, outcome))
            return outcome

        yield start


def _settle(address: str, trial: Trial, outcome: Future[Run], task: Future[Run]) -> None:
    from distributed import KilledWorker

    with suppress(InvalidStateError):  # The evaluation was interrupted.
        try:
            outcome.set_result(task.result())
        except KilledWorker:
            outcome.set_result(trial.new_run("Each worker that played this trial died. Look at the workers' logs."))
        except InputError as error:
            outcome.set_exception(InputError(f"On a worker of {address}: {error}"))
        except (Exception, CancelledError) as error:
            reason = (
                f"{address}: could not play {trial.id} ({error!r}). Check the cluster, then run this again to resume."
            )
            outcome.set_exception(InputError(reason))


class _Stages:
    """A worker loads the agent once for each evaluation. Two take turns, as their modules may have the same names."""

    def __init__(self) -> None:
        self._change = threading.Condition()
        self._stack = ExitStack()
        self._open: dict[str, Stage] = {}
        self._users = 0

    @contextmanager
    def using(self, evaluation: str, settings: Settings, tools: Sequence[Tool]) -> Iterator[Stage]:
        with self._change:
            self._change.wait_for(lambda: evaluation in self._open or not self._users)
            if evaluation not in self._open:
                self._open.clear()
                self._stack.close()
                self._open[evaluation] = self._stack.enter_context(open_stage(settings, tools))
            self._users += 1
        try:
            yield self._open[evaluation]
        finally:
            with self._change:
                self._users -= 1
                self._change.notify_all()


_stages = _Stages()


def _play_on_worker(evaluation: str, settings: Settings, tools: Sequence[Tool], trial: Trial) -> Run:
    with _stages.using(evaluation, settings, tools) as stage:
        spoiled = trial.writes and settings.setup is None and _was_begun(["goalpath", evaluation, trial.id])
        run = stage.loop.start(play(trial, stage)).result()
    if spoiled and score_run(trial.case, run, tools=tools).verdict == "fail":
        reason = "A worker died during this trial, and the second try may have found its writes. Add --setup."
        return run.model_copy(update={"error": reason})
    return run


def _was_begun(key: list[str]) -> bool:
    """Whether another worker began this trial. The scheduler remembers."""
    from distributed import get_client

    client: Any = get_client()
    begun = client.get_metadata(key, False)
    client.set_metadata(key, True)
    return bool(begun)
