"""An evaluation from start to end: the trials, their verdicts, and the report files."""

from pathlib import Path
from typing import Any

from goalpath.report.files import write_reports
from goalpath.schemas.files import StrPath
from goalpath.schemas.verdict import Results
from goalpath.simulator.evaluation import judge_of, play_dataset
from goalpath.simulator.settings import Settings, checked


def evaluate(cases: StrPath, *, agent: Any, output_dir: StrPath, resume: bool | None = None, **options: Any) -> Results:
    """Play each case's user against a live agent, and judge the runs. `output_dir` gets `runs/` and the report files.

    `agent` is what `--agent` takes, or a function or LangChain runnable. `options` are the other long flags of
    `goalpath evaluate` that shape the runs and verdicts, such as `runs=3`, `tags=["refunds"]` or `user_model=...`;
    `setup` may be a function too. Raises `InputError` before any run starts if a case cannot be played.
    """
    settings = checked(Settings, options | {"test_paths": cases, "agent": agent})
    scored, scorer = play_dataset(settings, Path(output_dir), judge_of(settings), resume=resume)
    write_reports(Path(output_dir), scored, scorer.results)
    return scorer.results(tuple(one.verdict for one in scored))
