"""Logged runs as a dataset."""

from collections.abc import Iterable, Iterator
from itertools import count
from os import PathLike
from pathlib import Path

from goalpath.distill.case import distill
from goalpath.distill.merge import merge as merge_runs
from goalpath.distill.saving import case_path, run_path, save_pair
from goalpath.files.cases import case_hash, load_case
from goalpath.files.disk import StrPath
from goalpath.files.runs import parse_case_name, read_runs
from goalpath.llm.client import connect
from goalpath.schemas.base import Frozen
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.tools.sources import load_tools


class Imported(Frozen):
    cases: dict[Path, Case]
    """By the file that each was written to."""
    problems: tuple[str, ...]
    """What could not be read, and the runs that gave no case."""


def import_runs(
    runs: StrPath | Iterable[StrPath],
    output_dir: StrPath,
    *,
    tools: StrPath | None = None,
    merge: bool = False,
    model: str | None = None,
    api_base: str | None = None,
    overwrite: bool = False,
) -> Imported:
    """Write a case for each run to `output_dir/cases`, and the run to `output_dir/runs`.

    With `merge`, the runs of one task give one case. `model` writes the stories.
    """
    definitions = load_tools(tools) if tools else []
    writer = connect(model, api_base=api_base) if model else None
    problems: list[str] = []
    found = _with_own_ids([runs] if isinstance(runs, str | PathLike) else runs, output_dir, problems)
    cases = {}
    for name, group in _tasks(found).items() if merge else ((run.id, [run]) for run, _ in found):
        try:
            if merge:
                case = merge_runs(group, name, definitions, model=writer)
            else:
                case = distill(group[0], definitions, kind="imported", model=writer)
            path = case_path(output_dir, name)
            if not overwrite and path.exists() and not _holds(path, case):
                raise InputError(f"{path}: holds another case, which was kept. Pass --overwrite to replace it.")
            for run in group:
                cases[save_pair(case, run, output_dir)] = case
        except InputError as error:
            problems.append(str(error))
    return Imported(cases=cases, problems=tuple(problems))


def _with_own_ids(places: Iterable[StrPath], output_dir: StrPath, problems: list[str]) -> Iterator[tuple[Run, Path]]:
    """Each run with its file. Where two have one id, the second gets a number, so that neither is lost."""
    taken: set[str] = set()
    for place in places:
        try:
            for run, record in read_runs(place, problems.append):
                ids = (run.id if number == 1 else f"{run.id}-{number}" for number in count(1))
                own = next(own for own in ids if run_path(output_dir, own).name.casefold() not in taken)
                taken.add(run_path(output_dir, own).name.casefold())
                yield run.model_copy(update={"id": own}), record.path
        except InputError as error:
            problems.append(str(error))


def _tasks(found: Iterable[tuple[Run, Path]]) -> dict[str, list[Run]]:
    """By the case that a run or its file names. Runs that name none are one task, under the first one's name."""
    tasks: dict[str | None, list[Run]] = {}
    for run, file in found:
        tasks.setdefault(run.case or (parse_case_name(file) if run.trial else None), []).append(run)
    return {task or runs[0].id: runs for task, runs in tasks.items()}


def _holds(path: Path, case: Case) -> bool:
    try:
        return case_hash(load_case(path)) == case_hash(case)
    except InputError:
        return False
