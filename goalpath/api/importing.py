"""Turning logged runs into a dataset."""

import gc
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from goalpath.api.inputs import ModelInput, RunsInput, ToolsInput, resolve_model, resolve_runs, resolve_tools
from goalpath.distill.case import distill
from goalpath.distill.merge import merge as merge_runs
from goalpath.distill.writer import DatasetWriter, numbered_names
from goalpath.evaluator.scanner import Scanner
from goalpath.files.cases import dump_case, load_case, parse_case, save_case
from goalpath.files.disk import StrPath, changing_folder, safe_name
from goalpath.files.overwrite_checks import is_same_file, list_paths
from goalpath.files.rules import load_rules, load_rules_beside
from goalpath.files.runs import list_run_files, parse_case_name
from goalpath.flows.sampling import Sample, pick_runs
from goalpath.masking.masker import mask, mask_case, masker_for
from goalpath.masking.redaction import PatternTimeout, Redactor
from goalpath.report.flow_report import describe_share, drop_traffic_share_note
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.text.values import to_text

_IN_PLACE = "is an input, in a folder that the import writes to. Choose another output folder"


class Imported(NoExtraKeysModel):
    """What `import_runs` wrote, and what it could not."""

    cases: dict[Path, Case]
    """By the file that each was written to."""
    problems: tuple[str, ...]
    """What could not be read, the runs that gave no case, and the files that were kept in place of new ones."""
    sample: Sample | None = None
    """With `sample`, the groups that the runs fell into."""


def import_runs(
    runs: RunsInput,
    output_dir: StrPath,
    *,
    tools: ToolsInput | None = None,
    sample: int | None = None,
    rules: StrPath | None = None,
    merge: bool = False,
    model: ModelInput | None = None,
    api_base: str | None = None,
    overwrite: bool = False,
    redact: bool = False,
    redact_patterns: Sequence[str] = (),
) -> Imported:
    """Write a case for each run to `output_dir/cases`, and the run to `output_dir/runs`.

    With `sample`, at most that many runs are picked: a typical one of each flow before a second of any, and none that
    `scan` faults or that breaks `rules`, which default to those in `output_dir/cases`. A case keeps its runs' `tags`.

    With `merge`, the runs of one task give one case. `model` writes the stories, and picks the facts that were asked
    for and the arguments that were free. A case or run that is there already with other content is replaced only with
    `overwrite`. Secrets are always masked. `redact` also replaces personal data, and `redact_patterns` both that and
    what they match.

    Returns the cases, and a problem for each run that gave none. Raises `InputError`, before anything is written, if
    the tools, the model or a pattern cannot be used, or if an input is in those two folders and `overwrite` is false.
    """
    if sample is None and rules is not None:
        raise InputError("--rules tells which runs a sample passes over. Add --sample N.")
    if sample is not None and sample < 1:
        raise InputError(f"sample is {sample}. Give a whole number of at least 1.")
    if sample and merge:
        raise InputError("--sample picks single runs, and --merge joins all runs of a task. Leave one of them out.")
    given = [runs] if isinstance(runs, str | os.PathLike | Run) else runs
    sources = [] if sample else list(given)
    writer = DatasetWriter(output_dir)
    inputs_in_place = _find_inputs_in(writer, sources)
    if inputs_in_place and not overwrite:
        raise InputError(f"{inputs_in_place[0]}: {_IN_PLACE}, or pass --overwrite to replace the inputs.")
    definitions = resolve_tools(tools)
    story_model = resolve_model(model, api_base) if model else None
    patterns = [redact_patterns] if isinstance(redact_patterns, str) else redact_patterns
    redactor = Redactor(patterns) if redact or patterns else None
    cases: dict[Path, Case] = {}
    problems: list[str] = []
    ids = _UniqueNames()

    @_pause_garbage_collection()
    def add_case(name: str, group: list[Run], note: str | None = None) -> str | None:
        try:
            if merge:
                case = merge_runs(group, name, definitions, model=story_model)
            else:
                case = distill(group[0], definitions, kind="imported", model=story_model)
            case = mask_case(_annotate(case, group, note, redacted=bool(redactor)), *group)
            if note:
                _update_share_note(case, writer.case_path(case.name))
            path = writer.add(case, group, overwrite=overwrite)
        except InputError as error:
            problems.append(str(error))
            return None
        cases[path] = case
        return path.stem

    if sample:
        summary, picked = _pick_sample(given, sample, definitions, rules, writer, problems.append)
        groups = []
        for group, picks in zip(summary.groups, picked, strict=True):
            prepared = list(_prepare_runs(picks, ids, redactor, problems.append))
            names = [add_case(run.id, [run], describe_share(group, len(prepared))) for run in prepared]
            groups.append(group.model_copy(update={"cases": tuple(filter(None, names))}))
        summary = summary.model_copy(update={"groups": tuple(groups)})
        return Imported(cases=cases, problems=tuple(map(mask, problems)), sample=summary)
    found: Iterable[Run] = _prepare_runs(sources, ids, redactor, problems.append)
    if inputs_in_place:
        found = list(found)  # Writing must not change a file that is still to be read.
    with _back_up(inputs_in_place, writer.folder, problems):
        for name, task in _group_by_task(found) if merge else ((run.id, [run]) for run in found):
            add_case(name, task)
    return Imported(cases=cases, problems=tuple(map(mask, problems)))


def _pick_sample(
    sources: Iterable[StrPath | Run],
    size: int,
    tools: list[Tool],
    rules: StrPath | None,
    writer: DatasetWriter,
    on_problem: Callable[[str], None],
) -> tuple[Sample, list[list[Run]]]:
    def read_runs() -> Iterator[Run]:
        for source in sources:
            # Replacing a log by its sample would lose the other runs.
            if in_place := _find_inputs_in(writer, [source]):
                raise InputError(f"{in_place[0]}: {_IN_PLACE}.")
            try:
                yield from (run for run, _ in resolve_runs([source], on_problem))
            except InputError as error:
                on_problem(str(error))

    own_cases = writer.cases_folder if writer.cases_folder.is_dir() else None
    scanner = Scanner(tools, load_rules(rules) if rules else load_rules_beside(own_cases))
    with changing_folder(writer.folder):
        writer.folder.mkdir(parents=True, exist_ok=True)
        # The system's folder for temporary files is often memory.
        with tempfile.TemporaryFile(dir=writer.folder, prefix=".") as scratch:
            summary, picked = pick_runs(read_runs(), size, tools, scanner.has_faults, scratch)
    if not any(picked):
        on_problem("No run is fit to be a case. `goalpath scan` shows what is wrong with each.")
    return summary, picked


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """The collector would walk a long run's objects again and again, which takes a quarter of the time of its case."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _UniqueNames:
    """Numbers a name that is given again, also where a file system ignores letter case."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._series: dict[str, Iterator[str]] = {}

    def take(self, name: str) -> str:
        series = self._series.setdefault(name, numbered_names(name))
        unique = next(candidate for candidate in series if safe_name(candidate).casefold() not in self._taken)
        self._taken.add(safe_name(unique).casefold())
        return unique


def _prepare_runs(
    sources: Sequence[StrPath | Run], ids: _UniqueNames, redactor: Redactor | None, on_problem: Callable[[str], None]
) -> Iterator[Run]:
    """The runs, masked, each with an id of its own and with the case that it or its file names."""
    for source in sources:
        try:
            for run, file in resolve_runs([source], on_problem):
                task = run.case or (parse_case_name(file) if file and run.trial else None)
                try:
                    masked = _hide_private_values(run.model_copy(update={"case": task}), redactor)
                except PatternTimeout as error:
                    on_problem(f"{run.id}: {error}. Simplify the pattern.")
                else:
                    yield masked.model_copy(update={"id": ids.take(masked.id)})
        except InputError as error:
            on_problem(str(error))


def _hide_private_values(run: Run, redactor: Redactor | None) -> Run:
    """Also in the run's id and case, which become the names of files."""
    masker = masker_for(run)
    names = masker.mask([run.id, run.case])
    run = masker.mask(run)
    if redactor:
        run, names = redactor.redact_run(run), redactor.redact_value(names)
    return run.model_copy(update={"id": names[0], "case": names[1]})


def _annotate(case: Case, runs: Sequence[Run], note: str | None, *, redacted: bool) -> Case:
    """`case` with the tags of its runs, and with what the import knows of its origin."""
    tags = list(dict.fromkeys(tag for run in runs for tag in _list_tags(run)))
    if not (tags or note or redacted):
        return case
    data = dump_case(case)
    if tags:
        data["tags"] = tags
    origin = data["goalpath"]["origin"]
    if note:
        origin["notes"] = [note, *origin.get("notes", ())]
    if redacted:
        origin["redacted"] = True
    return parse_case(data, case.name, case.name)


def _update_share_note(case: Case, path: Path) -> None:
    """A case of an earlier sample that differs only in its share is the same case, and no conflict."""
    with suppress(InputError):  # There is none, or the writer reports what is wrong with it.
        saved = load_case(path)
        if saved != case and dump_case(drop_traffic_share_note(saved)) == dump_case(drop_traffic_share_note(case)):
            save_case(case, path)


def _list_tags(run: Run) -> list[str]:
    """Logs have a list, one text, or an object, which gives `KEY:VALUE`."""
    tags = (run.model_extra or {}).get("tags")
    if isinstance(tags, dict):
        return [f"{key}:{to_text(value)}" for key, value in tags.items()]
    return [to_text(tag) for tag in (tags if isinstance(tags, list | tuple) else [tags]) if tag not in (None, "")]


def _group_by_task(runs: Iterable[Run]) -> list[tuple[str, list[Run]]]:
    """Group by the case that a run names. Runs that name none are one task, named after the first."""
    tasks: dict[str | None, list[Run]] = {}
    for run in runs:
        tasks.setdefault(run.case, []).append(run)
    names = _UniqueNames()
    return [(names.take(task or group[0].id), group) for task, group in tasks.items()]


def _find_inputs_in(writer: DatasetWriter, sources: Sequence[StrPath | Run]) -> list[Path]:
    """The input files that are in a folder that the writer writes to, or are links to files there."""
    files: list[Path] = []
    for path in list_paths(sources):
        with suppress(InputError):  # It is reported when it is read.
            files += list_run_files(path)
    folders = writer.cases_folder, writer.runs_folder
    return [
        file
        for file in dict.fromkeys(files)
        if any(is_same_file(parent, folder) for parent in (file.parent, file.resolve().parent) for folder in folders)
    ]


@contextmanager
def _back_up(files: Sequence[Path], folder: Path, problems: list[str]) -> Iterator[None]:
    """Keep copies of `files` in `folder` until the import has ended without a problem.

    One file may contain several conversations, so replacing it would lose those that are not saved yet or give no case.
    """
    if not files:
        yield
        return
    with changing_folder(folder):
        backup = Path(tempfile.mkdtemp(prefix="originals-", dir=folder))
        names = _UniqueNames()
        for file in files:
            shutil.copy2(file, backup / f"{safe_name(names.take(file.stem))}{file.suffix}")
    yield
    if problems:
        problems.append(
            f"{backup}: has copies of the inputs, since not all were imported. Delete it when you are done."
        )
    else:
        shutil.rmtree(backup, ignore_errors=True)
