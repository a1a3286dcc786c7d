"""Opening a dataset at a version. `score` comes through here, so nothing else is imported without a ledger."""

from pathlib import Path
from typing import NamedTuple

from goalpath.files.cases import Dataset, load_dataset
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import StrPath
from goalpath.versions.places import case_ledger


class Versioned(NamedTuple):
    dataset: Dataset
    version: int | None
    """None if there is no ledger, or if it is read-only and the files have changed since."""


def open_dataset(cases: StrPath, version: int | None = None) -> Versioned:
    """The cases as they are, or as they were at a version. Edits made by hand are logged as a version first."""
    path = Path(cases)
    if not case_ledger(path).exists():
        dataset = load_dataset(path)
        check_version(path, version, 0)
        return Versioned(dataset, None)

    from goalpath.versions.case_files import CaseFiles, dataset_of
    from goalpath.versions.journal import current_history

    files = CaseFiles(path)
    history = current_history(files)
    check_version(path, version, history.version)
    if version is None:
        dataset = load_dataset(path)
        return Versioned(dataset, None if files.edits(history) else history.version or None)
    labels = {name: label for name, label in history.labels_at(version).items() if files.covers(name)}
    if not labels:
        raise InputError(f"{path}: is not in version {version}. `goalpath audit log` shows when it was added.")
    return Versioned(dataset_of(labels), version)


def check_version(path: Path, version: int | None, latest: int) -> None:
    if version is not None and not latest:
        raise InputError(f"{path}: has no versions, since it has not been audited. Leave out the version.")
    if version is not None and not 1 <= version <= latest:
        raise InputError(f"{path}: has no version {version}. Name one from 1 to {latest}.")
