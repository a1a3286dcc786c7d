"""Telling a dataset of cases from a reference table."""

from collections.abc import Mapping
from pathlib import Path

from goalpath.audit.case_store import CaseStore
from goalpath.audit.store import Store
from goalpath.audit.table_store import TableStore
from goalpath.files.disk import StrPath, read_json, reading
from goalpath.schemas.errors import InputError
from goalpath.versions.datasets import table_ledger_path
from goalpath.versions.entries import Label


def store_for(labels: StrPath, mapping: Mapping[str, str] | None = None) -> CaseStore | TableStore:
    path = Path(labels)
    with reading(path):
        path.stat()
    if not path.is_dir() and (table_ledger_path(path).exists() or not _is_case(path)):
        return TableStore(path, mapping)
    return CaseStore(path)


def audited_store(labels: StrPath) -> CaseStore | TableStore:
    store = store_for(labels)
    if not store.ledger_path.exists():
        raise InputError(f"{store.path}: has not been audited. Begin with `goalpath audit challenge`.")
    return store


def label_from(
    store: Store, name: str, label: Label, values: Mapping[str, str] | None, replacement: StrPath | None
) -> Label:
    """What a person makes of a label: the content of a file in its place, and then single values."""
    if replacement is not None:
        label = read_json(Path(replacement))
        store.validate(name, label or {}, str(replacement))
    for place, value in (values or {}).items():
        label = store.with_value(label, place, value)
    store.validate(name, label, name)
    return label


def _is_case(path: Path) -> bool:
    if path.suffix.lower() != ".json":
        return False
    value = read_json(path)
    return isinstance(value, dict) and not {"goals", "goal_details"}.isdisjoint(value)
