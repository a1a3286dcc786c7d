"""Open a dataset at a version. Every `score` imports this, so it imports the rest only if there is a ledger."""

from pathlib import Path
from typing import NamedTuple

from goalpath.files.cases import Dataset, find_dataset_folder, load_dataset
from goalpath.files.disk import StrPath
from goalpath.schemas.errors import InputError


class VersionedDataset(NamedTuple):
    dataset: Dataset
    version: int | None
    """None if there is no ledger, or if it is read-only and the files have changed since its last version."""


def open_dataset(cases: StrPath, version: int | None = None) -> VersionedDataset:
    """Load the cases as they are, or as they were at a version. Edits made by hand are logged as a version first."""
    path = Path(cases)
    if case_ledger_path(path).exists():
        from goalpath.versions.case_folder import CaseFolder

        return CaseFolder(path).load(version)
    dataset = load_dataset(path)
    check_version(path, version, 0)
    return VersionedDataset(dataset, None)


def case_ledger_path(cases: Path) -> Path:
    """A single case shares its folder's ledger. It is hidden and not `*.json`, so that no loader reads it as a case."""
    return find_dataset_folder(cases) / ".audit" / "ledger.jsonl"


def table_ledger_path(table: Path) -> Path:
    return table.parent / ".audit" / f"{table.name}.jsonl"


def check_version(path: Path, version: int | None, latest: int) -> None:
    if version is not None and not latest:
        raise InputError(f"{path}: has no versions, since it has not been audited. Leave out the version.")
    if version is not None and not 1 <= version <= latest:
        raise InputError(f"{path}: has no version {version}. Name one from 1 to {latest}.")
