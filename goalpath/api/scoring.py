"""Scoring from start to end: the audited dataset, a judge, several processes, and the report files."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from goalpath.evaluator.batch import Scored, Scorer
from goalpath.evaluator.judge import Judge
from goalpath.evaluator.parallel import Setup, Use, score_files
from goalpath.schemas.files import StrPath
from goalpath.schemas.verdict import Results
from goalpath.tools.sources import load_tools
from goalpath.versions.datasets import open_dataset


def score(
    cases: StrPath,
    runs: StrPath,
    *,
    tools: StrPath | None = None,
    output_dir: StrPath | None = None,
    dataset_version: int | None = None,
    judge: str | None = None,
    api_base: str | None = None,
    jobs: int = 1,
    cluster: str | None = None,
) -> Results:
    """Judge every run in a file or folder. Files and lines that cannot be read are in `summary.problems`.

    `output_dir` gets the report files. `judge` names a model, served at `api_base` if it is local. With `jobs` above 1,
    the calling script needs an `if __name__ == "__main__":` guard.
    """
    make_judge = None
    if judge:
        from goalpath.grader.judges import judge_for

        make_judge = partial(judge_for, judge, api_base=api_base)
    use: Use = "reports" if output_dir else "results"
    scorer, stream = start_scoring(cases, runs, tools, dataset_version, make_judge, jobs, cluster, use)
    if not output_dir:
        return scorer.results(tuple(one.verdict for one in stream))
    from goalpath.report.files import write_reports

    scored = list(stream)
    write_reports(Path(output_dir), scored, scorer.results)
    return scorer.results(tuple(one.verdict for one in scored))


def start_scoring(
    cases: StrPath,
    runs: StrPath,
    tools: StrPath | None,
    dataset_version: int | None,
    make_judge: Callable[[], Judge] | None,
    jobs: int,
    cluster: str | None,
    use: Use,
) -> tuple[Scorer, Iterator[Scored]]:
    """`score` as a stream."""
    dataset, version = open_dataset(cases, dataset_version)
    setup = Setup(dataset, load_tools(tools) if tools else [], make_judge, use)
    return score_files(runs, setup, jobs=jobs, cluster=cluster, version=version)
