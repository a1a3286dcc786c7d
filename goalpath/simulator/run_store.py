"""The runs of an evaluation in its output folder, and the manifest that says which files there are its own."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from pydantic import ValidationError

from goalpath.files.cases import case_hash
from goalpath.files.disk import changing_folder, lock_folder, read_bytes, read_json, safe_name, write_json
from goalpath.files.runs import RUNS_FOLDER, load_runs, save_run
from goalpath.masking.masker import mask_run
from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, NoExtraKeysModel
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.simulator.config import EvaluationConfig
from goalpath.simulator.trials import Trial
from goalpath.simulator.user_code import parse_file_reference

_MANIFEST = ".evaluation.json"
_RUN_FILE = re.compile(r"(?P<case>.*)\.run(?P<number>\d+)\.json")
_FILE_SETTINGS = ("agent", "setup", "tools", "system_prompt", "replay")
_HASHED_SETTINGS = (*_FILE_SETTINGS, "agent_name", "api_base", "upstream", "user_model", "user_api_base", "max_turns")


class _Manifest(NoExtraKeysModel):
    """What the latest evaluation in a folder set out to play."""

    format_version: FormatVersion = FORMAT_VERSION
    settings: str
    """A hash, since an address may contain a key."""
    cases: dict[str, str]
    """Each case's hash, by name."""
    runs_per_case: int | None = None
    finished: bool = False


@dataclass(frozen=True)
class RunStore:
    folder: Path
    runs: dict[str, Run]
    """By trial id: the reused runs, and those saved since."""
    reused: frozenset[str]
    """The ids of the runs that were kept from the earlier evaluation."""
    archive: Path | None
    """Where its other runs were moved to."""
    agent_changed: bool
    """Whether it had other settings, or the files that they name have changed. Imported modules are not checked."""

    def save(self, trial: Trial, run: Run) -> None:
        """Write the run with its secrets masked. The copy in `runs` keeps them, since a matcher may need them."""
        save_run(mask_run(run, trial.case), _run_path(self.folder, trial))
        self.runs[trial.id] = run


@contextmanager
def open_run_store(
    folder: Path, trials: Sequence[Trial], config: EvaluationConfig, *, resume: bool, overwrite: bool
) -> Iterator[RunStore]:
    """Lock the folder, and move the earlier evaluation's runs to `earlier/N`, so that none is lost or scored again.

    With `resume`, its runs stay unless they have an error or their case has changed. Files that no evaluation made are
    left alone. If a run would replace one, that is an `InputError`; with `overwrite` it is moved too.
    """
    hashes = {trial.case.name: case_hash(trial.case) for trial in trials}
    manifest = _Manifest(settings=_hash_settings(config), cases=hashes, runs_per_case=config.runs)
    with lock_folder(folder, ".evaluation.lock", "another evaluation is writing here. Wait, or choose another folder."):
        earlier = _read_manifest(folder)
        own_files = _list_own_files(folder, earlier) if earlier else set()
        occupied = {path for trial in trials if os.path.lexists(path := _run_path(folder, trial))}
        if not overwrite and (foreign := occupied - own_files):
            raise InputError(
                f"{min(foreign)}: was not made by an evaluation in this folder, and a run would replace it. Choose "
                f"another output folder, or pass --overwrite to move it to {folder / 'earlier'}."
            )
        reused: dict[str, Run] = {}
        if resume and earlier:
            unchanged = [trial for trial in trials if earlier.cases.get(trial.case.name) == hashes[trial.case.name]]
            paths = {trial.id: path for trial in unchanged if (path := _run_path(folder, trial)) in own_files}
            reused = {trial_id: run for trial_id, path in paths.items() if (run := _load_complete_run(path))}
        kept = {_run_path(folder, trial) for trial in trials if trial.id in reused}
        archive = _archive(folder, (own_files | occupied) - kept)
        write_json(folder / _MANIFEST, manifest.model_dump())
        agent_changed = earlier is not None and earlier.settings != manifest.settings
        yield RunStore(folder, reused, frozenset(reused), archive, agent_changed)
        write_json(folder / _MANIFEST, manifest.model_dump() | {"finished": True})


def _run_path(folder: Path, trial: Trial) -> Path:
    return folder / RUNS_FOLDER / f"{safe_name(trial.case.name)}.run{trial.number}.json"


def _read_manifest(folder: Path) -> _Manifest | None:
    with suppress(InputError, ValidationError):
        return _Manifest.model_validate(read_json(folder / _MANIFEST))
    return None


def _list_own_files(folder: Path, manifest: _Manifest) -> set[Path]:
    stems = {safe_name(name) for name in manifest.cases}

    def is_own(name: str) -> bool:
        match = _RUN_FILE.fullmatch(name)
        if match is None or match["case"] not in stems:
            return False
        return manifest.runs_per_case is None or int(match["number"]) <= manifest.runs_per_case

    return {path for path in (folder / RUNS_FOLDER).glob("*.json") if is_own(path.name)}


def _load_complete_run(path: Path) -> Run | None:
    with suppress(InputError):
        return next((run for run in load_runs(path) if not run.error), None)
    return None


def _archive(folder: Path, files: set[Path]) -> Path | None:
    if not files:
        return None
    archive = next(path for number in count(1) if not (path := folder / "earlier" / str(number)).exists())
    with changing_folder(archive):
        archive.mkdir(parents=True)
        for file in files:
            file.rename(archive / file.name)
    return archive


def _hash_settings(config: EvaluationConfig) -> str:
    """Hash the settings that affect a run, and the content of the files that they name."""
    digest = hashlib.sha256()
    for name in _HASHED_SETTINGS:
        value = getattr(config, name)
        is_plain = value is None or isinstance(value, str | Path | int)
        text = str(value) if is_plain else getattr(value, "__qualname__", type(value).__name__)
        digest.update(json.dumps(text).encode())
        if name in _FILE_SETTINGS and value:
            with suppress(InputError):  # It may also name a module, a folder or a server.
                digest.update(read_bytes(parse_file_reference(text.removeprefix("python:")) or Path(text)))
    return digest.hexdigest()[:16]
