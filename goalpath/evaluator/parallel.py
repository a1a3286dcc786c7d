"""Scoring in several processes, here or on a cluster, with the results and the order of scoring in one."""

import os
import pickle
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager
from functools import lru_cache
from multiprocessing import get_context
from pathlib import Path
from typing import Literal, NamedTuple

from goalpath.evaluator.batch import Scored, Scorer
from goalpath.evaluator.cluster import cluster_at
from goalpath.evaluator.judge import Judge
from goalpath.files.cases import Dataset
from goalpath.files.runs import run_paths
from goalpath.files.shards import SHARD_BYTES, Shard, read_shard, shards_of
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import StrPath
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Verdict

_AHEAD_ON_A_CLUSTER = 64
_SMALLEST_SHARD = 2**14

Use = Literal["summary", "results", "reports"]
"""What the verdicts are for. A summary shows no metrics, and only reports need the runs back from other processes."""
_Part = tuple[list[tuple[Verdict, Run]], list[str]]


class Setup(NamedTuple):
    """All that a worker needs besides the runs."""

    dataset: Dataset
    tools: list[Tool]
    make_judge: Callable[[], Judge] | None
    use: Use

    def scorer(self, version: int | None = None) -> Scorer:
        judge = self.make_judge() if self.make_judge else None
        return Scorer(self.dataset, self.tools, judge, version=version, measured=self.use != "summary")


def score_files(
    runs: StrPath, setup: Setup, *, jobs: int = 1, cluster: str | None = None, version: int | None = None
) -> tuple[Scorer, Iterator[Scored]]:
    """A stream of verdicts, and the scorer that counts them as they pass."""
    scorer = setup.scorer(version)
    return scorer, _elsewhere(scorer, runs, setup, jobs, cluster) if jobs > 1 or cluster else scorer.score_files(runs)


def _elsewhere(scorer: Scorer, runs: StrPath, setup: Setup, jobs: int, cluster: str | None) -> Iterator[Scored]:
    """Each shard's verdicts are counted once, when its task has ended, however often a cluster had to start it."""
    here = f"{Path.cwd()}{os.sep}" if cluster and not Path(runs).is_absolute() else ""
    files = [Path(here, file) for file in run_paths(runs)]
    ahead = _AHEAD_ON_A_CLUSTER if cluster else 2 * jobs
    size = min(SHARD_BYTES, max(_SMALLEST_SHARD, sum(file.stat().st_size for file in files) // ahead))
    pool: AbstractContextManager[Executor]
    pool = cluster_at(cluster) if cluster else ProcessPoolExecutor(jobs, get_context("spawn"))
    packed = pickle.dumps(setup)
    with pool as workers:
        futures = (workers.submit(_score_shard, packed, shard) for shard in shards_of(files, size))
        for pairs, problems in _in_order(futures, ahead):
            scorer.problems += [problem.removeprefix(here) for problem in problems]
            yield from (scorer.count(verdict, run) for verdict, run in pairs)


def _in_order(futures: Iterator[Future[_Part]], ahead: int) -> Iterator[_Part]:
    """Only a few tasks are started ahead, so that memory does not grow with the number of runs."""
    waiting: deque[Future[_Part]] = deque()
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


def _score_shard(packed: bytes, shard: Shard) -> _Part:
    scorer, with_messages = _scorer_for(packed)
    problems: list[str] = []
    pairs = []
    for run, record in read_shard(shard, problems.append):
        verdict = scorer.score(run, record.path).verdict
        pairs.append((verdict, run if with_messages else Run(id=run.id, messages=[])))
    return pairs, problems


@lru_cache(maxsize=1)
def _scorer_for(packed: bytes) -> tuple[Scorer, bool]:
    """A worker prepares the cases and the judge once for all of its shards."""
    setup: Setup = pickle.loads(packed)
    return setup.scorer(), setup.use == "reports"
