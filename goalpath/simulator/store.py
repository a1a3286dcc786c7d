"""The runs of an evaluation in its output folder, and the record by which an interrupted one resumes."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from pydantic import ValidationError

from goalpath.files.cases import case_hash
from goalpath.files.folders import claimed, writable
from goalpath.files.runs import load_runs
from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, Frozen
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import read_bytes, read_json, safe_name, write_json
from goalpath.schemas.run import Run, save_run
from goalpath.simulator.settings import Settings
from goalpath.simulator.trial import Trial
from goalpath.simulator.users_code import file_in

_RECORD = ".evaluation.json"
_TAKEN = "another evaluation is writing here. Wait for it, or choose another folder."
_RUN_FILE = re.compile(r".*\.run\d+\.json")
_NAME_FILES = ("agent", "setup", "tools", "system_prompt")
_SHAPE_A_RUN = (*_NAME_FILES, "agent_name", "api_base", "upstream", "user_model", "user_api_base", "max_turns")


class _Record(Frozen):
    format_version: FormatVersion = FORMAT_VERSION
    settings: str
    """A hash, since an address may hold a key."""
    cases: dict[str, str]
    """Their hashes by name."""
    finished: bool = False


@dataclass(frozen=True)
class Store:
    folder: Path
    runs: dict[str, Run]
    """By id: those kept from before, and those saved since."""
    set_aside: Path | None
    """Where the earlier runs went that were not kept."""

    def save(self, trial: Trial, run: Run) -> None:
        save_run(run, _path(self.folder, trial))
        self.runs[trial.id] = run


@contextmanager
def open_store(folder: Path, trials: Sequence[Trial], settings: Settings, resume: bool | None) -> Iterator[Store]:
    """Unless `resume` says otherwise, runs are kept only from an unfinished evaluation of the same agent.

    A finished one is played anew, since the agent may have changed in ways that cannot be seen from here. A run that
    broke off, or whose case has changed, is never kept.
    """
    record = _Record(settings=_fingerprint(settings), cases={t.case.name: case_hash(t.case) for t in trials})
    with claimed(folder, ".evaluation.lock", _TAKEN):
        before, runs = _earlier_record(folder), {}
        if before and (not before.finished and before.settings == record.settings if resume is None else resume):
            unchanged = (
                trial for trial in trials if before.cases.get(trial.case.name) == record.cases[trial.case.name]
            )
            runs = {trial.id: run for trial in unchanged if (run := _usable_run(_path(folder, trial)))}
        store = Store(folder, runs, _set_aside(folder, {_path(folder, t) for t in trials if t.id in runs}))
        write_json(folder / _RECORD, record.model_dump())
        yield store
        write_json(folder / _RECORD, record.model_dump() | {"finished": True})


def _path(folder: Path, trial: Trial) -> Path:
    return folder / "runs" / f"{safe_name(trial.case.name)}.run{trial.number}.json"


def _earlier_record(folder: Path) -> _Record | None:
    with suppress(InputError, ValidationError):
        return _Record.model_validate(read_json(folder / _RECORD))
    return None


def _usable_run(path: Path) -> Run | None:
    with suppress(InputError):
        return next((run for run in load_runs(path) if not run.error), None)
    return None


def _set_aside(folder: Path, kept: set[Path]) -> Path | None:
    """Move earlier runs to `earlier/N`, so that none is lost and none is scored with the new ones."""
    stale = [path for path in (folder / "runs").glob("*.json") if _RUN_FILE.fullmatch(path.name) and path not in kept]
    if not stale:
        return None
    place = next(place for number in count(1) if not (place := folder / "earlier" / str(number)).exists())
    with writable(place):
        place.mkdir(parents=True)
        for path in stale:
            path.rename(place / path.name)
    return place


def _fingerprint(settings: Settings) -> str:
    """Changes with the settings that shape a run, and with the files that they name."""
    digest = hashlib.sha256()
    for name in _SHAPE_A_RUN:
        value = getattr(settings, name)
        is_plain = value is None or isinstance(value, str | Path | int)
        text = str(value) if is_plain else getattr(value, "__qualname__", type(value).__name__)
        digest.update(json.dumps(text).encode())
        if name in _NAME_FILES and value:
            with suppress(InputError):  # It may as well name a module, a folder or a server.
                digest.update(read_bytes(file_in(text.removeprefix("python:")) or Path(text)))
    return digest.hexdigest()[:16]
