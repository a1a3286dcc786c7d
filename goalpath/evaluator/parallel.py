"""Scoring in several processes, here or on a Dask cluster, with the same results and order as in one."""

import os
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from goalpath.evaluator.dataset_scorer import DatasetScorer, ScoredRun
from goalpath.evaluator.judge import Judge
from goalpath.files.cases import Dataset
from goalpath.files.disk import StrPath
from goalpath.files.runs import list_run_files
from goalpath.files.shards import SHARD_BYTES, Shard, read_shard, split_into_shards
from goalpath.llm.meter import Meter, meter_process
from goalpath.schemas.errors import InputError
from goalpath.schemas.rules import Rules
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.usage import Usage
from goalpath.schemas.verdict import Verdict

CONNECT_SECONDS = 10

_TASKS_AHEAD_ON_CLUSTER = 64
_SMALLEST_SHARD = 2**14


class WorkerSetup(NamedTuple):
    """All that a worker needs besides the runs."""

    dataset: Dataset
    rules: Rules
    tools: list[Tool]
    make_judge: Callable[[], Judge | None]
    return_messages: bool
    """Whether to send each run's messages back with its verdict. Only the reports need them."""


class _ShardResult(NamedTuple):
    scored: list[tuple[Verdict, Run]]
    problems: list[str]
    usage: Usage


def score_in_parallel(
    scorer: DatasetScorer, paths: Sequence[StrPath], setup: WorkerSetup, *, jobs: int, cluster: str | None
) -> Iterator[ScoredRun]:
    """Have workers score the runs at `paths`, and count their verdicts in `scorer`.

    A shard is counted once, when its task has ended, however often a cluster had to start it.
    """
    # A cluster's workers have another working directory.
    base = f"{Path.cwd()}{os.sep}" if cluster and not all(Path(path).is_absolute() for path in paths) else ""
    files = [Path(base, file) for path in paths for file in list_run_files(path)]
    ahead = _TASKS_AHEAD_ON_CLUSTER if cluster else 2 * jobs
    size = min(SHARD_BYTES, max(_SMALLEST_SHARD, sum(file.stat().st_size for file in files) // ahead))
    pickled = _pickle_setup(setup)
    pool: AbstractContextManager[Executor]
    pool = connect_cluster(cluster) if cluster else ProcessPoolExecutor(jobs, get_context("spawn"))
    with pool as workers:
        futures = (workers.submit(_score_shard, pickled, shard) for shard in split_into_shards(files, size))
        for scored, problems, usage in _collect_in_order(futures, ahead):
            Meter().add(usage)  # This also adds to the meters of the process.
            scorer.workers_usage += usage
            scorer.problems += [problem.removeprefix(base) for problem in problems]
            yield from (scorer.add(verdict, run) for verdict, run in scored)


@contextmanager
def connect_cluster(address: str) -> Iterator[Executor]:
    """The workers of the scheduler at `address`. Dask runs a task again elsewhere if its worker dies."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask. In goalpath's checkout, run: pip install '.[cluster]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers ({error}). Start one with: dask scheduler") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"{address}: has no workers. Start one with: dask worker {address}") from None
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]


def _pickle_setup(setup: WorkerSetup) -> bytes:
    try:
        return pickle.dumps(setup)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(
            f"The judge cannot be sent to other processes ({error}). Make it picklable, or leave out jobs and cluster."
        ) from None


def _collect_in_order(futures: Iterator[Future[_ShardResult]], ahead: int) -> Iterator[_ShardResult]:
    """Only a few tasks are started ahead, so that memory does not grow with the number of runs."""
    waiting: deque[Future[_ShardResult]] = deque()
    try:
        for future in futures:
            waiting.append(future)
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenExecutor:
        raise InputError(
            "A scoring process ended unexpectedly, perhaps for lack of memory. Try fewer --jobs."
        ) from None
    finally:
        for future in waiting:
            future.cancel()


def _score_shard(pickled: bytes, shard: Shard) -> _ShardResult:
    scorer, return_messages = _start_worker(pickled)
    scored = []
    problems: list[str] = []
    with meter_process() as meter:
        for run, record in read_shard(shard, problems.append):
            one = scorer.score(run, record.path)
            scored.append((one.verdict, one.run if return_messages else Run(id=one.run.id, messages=[])))
    return _ShardResult(scored, problems, meter.usage)


@lru_cache(maxsize=1)
def _start_worker(pickled: bytes) -> tuple[DatasetScorer, bool]:
    """A worker prepares the cases and the judge once for all of its shards."""
    setup: WorkerSetup = pickle.loads(pickled)
    return DatasetScorer(setup.dataset, setup.tools, setup.make_judge(), rules=setup.rules), setup.return_messages
