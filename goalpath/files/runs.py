"""Reading runs from a JSON file, a JSON Lines file or a folder, one at a time, and writing them."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from pydantic import ValidationError

from goalpath.files.disk import ORCHESTRATE_SIDE_FILES, StrPath, read_bytes, reading, write_json
from goalpath.files.own_reports import is_own_report
from goalpath.files.run_records import INSPECT_SUFFIX, JSON_LINES_SUFFIXES, RunRecord, read_records
from goalpath.formats.logs import convert_log, is_run
from goalpath.formats.message_lists import is_message
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError, describe_faults, did_you_mean
from goalpath.schemas.run import Run, dump_run
from goalpath.text.json_text import parse_json

RUNS_FOLDER = "runs"
"""Where a dataset or an evaluation's output keeps its runs."""
_FILE_STEM = re.compile(r"(?P<id>(?P<case>.*?)(\.run(?P<trial>\d+))?)(\.messages)?", re.DOTALL)


def load_runs(path: StrPath) -> list[Run]:
    """All runs in a file or folder, in any format that goalpath reads. Raises `InputError` if one cannot be read."""
    problems: list[str] = []
    runs = [run for run, _ in read_runs(path, problems.append)]
    if problems:
        raise InputError("\n".join(problems))
    return runs


def save_run(run: Run, path: StrPath) -> None:
    """Write a run as JSON. A crash leaves the old file or the new one. Raises `InputError` if it cannot be written."""
    write_json(Path(path), dump_run(run))


def read_runs(path: StrPath, on_problem: Callable[[str], None]) -> Iterator[tuple[Run, RunRecord]]:
    """Each run with its origin. A file or line that cannot be read is reported, and the rest is still read."""
    for file in list_run_files(path):
        try:
            yield from parse_records(read_records(file), on_problem)
        except InputError as error:
            on_problem(str(error))


def parse_records(records: Iterable[RunRecord], on_problem: Callable[[str], None]) -> Iterator[tuple[Run, RunRecord]]:
    for record in records:
        try:
            runs = parse_runs(record)
        except InputError as error:
            on_problem(str(error))
        else:
            for run in runs:
                yield run, record


def parse_runs(record: RunRecord) -> list[Run]:
    """The runs in a record. One without an id is named after its file, and its place there if the file has several."""
    record.check_length()
    try:
        found = convert_log(parse_json(record.text, record.where))
        for position, fields in enumerate(found, 1):
            if not fields.get("id"):
                name = _parse_file_stem(record.path)
                places = [record.line, position if len(found) > 1 else None]
                fields["id"] = "-".join([name["id"], *(str(place) for place in places if place)])
                if name["trial"]:
                    fields.setdefault("trial", int(name["trial"]))
        return list(map(Run.model_validate, found))
    except ValidationError as error:
        raise InputError(f"{record.where}: {describe_faults(error)[0]}") from None
    except ValueError as error:
        raise InputError(f"{record.where}: {error}.") from None


def list_run_files(path: StrPath) -> list[Path]:
    """The file at `path`, or the files of runs in that folder and its sub-folders."""
    place = Path(path)
    with reading(place):
        place.stat()
        if not place.is_dir():
            return [place]
        outer, place = place, find_runs_folder(place)
        files = [file for file in sorted(outer.glob("*.json")) if outer != place and _contains_run(file)]
        files += [
            file
            for file in sorted(place.rglob("*"))
            if file.suffix.lower() in (".json", INSPECT_SUFFIX, *JSON_LINES_SUFFIXES)
            and (not file.name.removesuffix(".json").endswith(ORCHESTRATE_SIDE_FILES) or _contains_run(file))
            and not any(part.startswith(".") for part in file.relative_to(place).parts)
            and file.is_file()
            and not is_own_report(file)
        ]
    if not files:
        raise InputError(f"{place}: contains no runs. Name a folder with *.json or *.jsonl files.")
    return files


def _contains_run(file: Path) -> bool:
    """Whether a file is a run, though its name or its place suggests that it is something else."""
    try:
        value = None if is_own_report(file) else parse_json(read_bytes(file), str(file))
    except InputError:
        return False
    first = value[0] if isinstance(value, list) and value else value
    return is_run(first) or is_message(first)


def find_runs_folder(folder: Path) -> Path:
    """The `runs` or `messages` folder inside a dataset or an evaluation's output, else `folder` itself."""
    for inner in (RUNS_FOLDER, "messages"):
        if (folder / inner).is_dir() and not any(folder.glob("*.jsonl")):
            return find_runs_folder(folder / inner)
    return folder


def runs_folder_beside(cases_folder: Path) -> Path:
    """Where the runs that these cases were made from are kept. The folder need not exist."""
    return cases_folder.parent / RUNS_FOLDER


def parse_case_name(path: Path) -> str:
    """The case that a run's file is named after: `data_simple` for `data_simple.run2.messages.json`."""
    return _parse_file_stem(path)["case"]


def _parse_file_stem(path: Path) -> re.Match[str]:
    parts = _FILE_STEM.fullmatch(path.stem)
    assert parts  # every part of the pattern may be empty
    return parts


def select_runs(case: Case, path: Path, run_id: str | None, warn: Callable[[str], None]) -> Iterator[Run]:
    """The runs at `path` that are for `case` and have `run_id`, if that is given. Raises `InputError` if none is.

    A run that is alone in its file, or the only one with the id, is taken whatever case it names.
    """
    names = {case.name, f"{case.name}.json", case.dataset_name} - {None}
    problems: list[str] = []
    ids: list[str] = []
    other_run, other_count, found = None, 0, False
    for run, record in read_runs(path, problems.append):
        ids.append(run.id)
        if run_id not in (None, run.id):
            continue
        file_matches = not path.is_dir() or not names.isdisjoint({record.path.stem, parse_case_name(record.path)})
        if run.case in names or (not run.case and file_matches):
            found = True
            yield run
        else:
            other_run, other_count = run, other_count + 1
    if not ids:
        raise InputError("\n".join(problems) or f"{path}: contains no runs. Name a file that does.")
    for problem in problems:
        warn(problem)
    if found:
        return
    if other_run is None:
        raise InputError(f"{path}: no run has the id {run_id!r}. Correct --id.{did_you_mean(run_id or '', ids)}")
    if other_count > 1:
        raise InputError(f"{path}: none of its runs is for the case {case.name!r}. Name one run's file, or its --id.")
    if other_run.case:
        warn(f"The run {other_run.id} says that it is for the case {other_run.case!r}, not {case.name!r}.")
    yield other_run
