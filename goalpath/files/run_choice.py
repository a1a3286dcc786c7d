"""Picking one case's runs out of many."""

from collections.abc import Callable, Iterator
from pathlib import Path

from goalpath.files.runs import case_named_by, read_runs
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.schemas.run import Run


def runs_for(case: Case, path: Path, run_id: str | None, warn: Callable[[str], None]) -> Iterator[Run]:
    """The runs at `path` that are for `case` and, if it is given, have the id. There is at least one.

    A run that stands alone in its file, or alone has the id, is taken whatever case it names.
    """
    names = {case.name, f"{case.name}.json", case.dataset_name} - {None}
    problems: list[str] = []
    ids: list[str] = []
    stranger, strangers, found = None, 0, False
    for run, record in read_runs(path, problems.append):
        ids.append(run.id)
        if run_id not in (None, run.id):
            continue
        by_file = not path.is_dir() or not names.isdisjoint({record.path.stem, case_named_by(record.path)})
        if run.case in names or (not run.case and by_file):
            found = True
            yield run
        else:
            stranger, strangers = run, strangers + 1
    if not ids:
        raise InputError("\n".join(problems) or f"{path}: holds no runs. Name a file that does.")
    for problem in problems:
        warn(problem)
    if found:
        return
    if stranger is None:
        raise InputError(f"{path}: no run has the id {run_id!r}. Correct --id.{did_you_mean(run_id or '', ids)}")
    if strangers > 1:
        raise InputError(f"{path}: none of its runs is for the case {case.name!r}. Name one run's file, or its --id.")
    if stranger.case:
        warn(f"The run {stranger.id} says that it is for the case {stranger.case!r}, not {case.name!r}.")
    yield stranger
