"""A folder of cases as a store of labels. Its files always contain the current version."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from goalpath.files.cases import Dataset, list_case_files, load_dataset, parse_case
from goalpath.files.disk import read_json, read_text, write_text
from goalpath.schemas.errors import InputError
from goalpath.versions.datasets import VersionedDataset, case_ledger_path, check_version
from goalpath.versions.diffs import describe_case, describe_case_change, same_digest
from goalpath.versions.entries import Change, Label
from goalpath.versions.history import History
from goalpath.versions.ledger import load_history, refuse_conflicts


def parse_dataset(labels: Mapping[str, Label]) -> Dataset:
    return Dataset({name: parse_case(labels[name], name, name) for name in sorted(labels)}, {})


class CaseFolder:
    """A `LabelStore` for a folder of cases, or for one case of it."""

    writes_files = True

    def __init__(self, path: Path) -> None:
        self.path = path
        self.ledger_path = case_ledger_path(path)
        self.columns: dict[str, str] = {}
        self._folder = self.ledger_path.parent.parent
        self._unreadable: dict[str, str] = {}
        if not self.ledger_path.exists() and not (dataset := load_dataset(path)).cases:
            raise InputError(next(iter(dataset.unreadable.values())))

    def load(self, version: int | None) -> VersionedDataset:
        """Load the cases at a version, or else from their files."""
        history = load_history(self)
        check_version(self.path, version, history.version)
        refuse_conflicts(self, history, version)
        if version is None:
            dataset = load_dataset(self.path)
            return VersionedDataset(dataset, None if self.find_edits(history) else history.version or None)
        labels = {name: label for name, label in history.labels_at(version).items() if self.includes(name)}
        if not labels:
            raise InputError(f"{self.path}: is not in version {version}. `goalpath audit log` shows when it was added.")
        return VersionedDataset(parse_dataset(labels), version)

    def includes(self, name: str) -> bool:
        return self.path == self._folder or name == self.path.stem

    def list_problems(self) -> list[str]:
        """The error of each file that `find_edits` could not load."""
        return [fault for name, fault in self._unreadable.items() if self.includes(name)]

    def find_edits(self, history: History) -> dict[str, Change]:
        """A file that does not load may be halfway through an edit, so it counts as neither changed nor deleted."""
        found: dict[str, Label] = {}
        self._unreadable = {}
        for name, file in self._list_files().items():
            try:
                label = read_json(file)
                if name not in history.labels or not same_digest(label, history.labels[name]):
                    parse_case(label, name, str(file))
                found[name] = label
            except InputError as error:
                self._unreadable[name] = str(error)
        return {
            name: Change(before=history.labels.get(name), after=found.get(name))
            for name in history.labels | found
            if name not in self._unreadable and not same_digest(found.get(name), history.labels.get(name))
        }

    def validate(self, name: str, label: Label | None, where: str) -> None:
        if name in self._unreadable:
            raise InputError(f"{self._unreadable[name]}\nFix that file first, so that no edit in it is lost.")
        if Path(name).name != name:
            raise InputError(f"{self.ledger_path}: invalid case name {name!r}. Restore the file from git or a backup.")
        if label is not None:
            parse_case(label, name, where)

    def write(self, changes: Mapping[str, Change]) -> None:
        """A file that differs from a change's `before` was written already, or edited since, and is left alone."""
        files = self._list_files()
        for name, change in changes.items():
            self.validate(name, change.after, name)
            file = files.get(name, self._folder / f"{name}.json")
            if not _contains(file, change.before):
                continue
            if change.after is None:
                file.unlink(missing_ok=True)
            else:
                write_text(file, _format_like(change.after, read_text(file) if file.exists() else ""))

    def describe_label(self, label: Label) -> list[str]:
        return describe_case(label)

    def describe_change(self, before: Label, after: Label) -> list[str]:
        return describe_case_change(before, after)

    def _list_files(self) -> dict[str, Path]:
        files = [self.path] if self.path.is_file() else []
        with suppress(InputError):
            files = [*list_case_files(self._folder), *files]
        return {file.stem: file for file in files}


def _contains(file: Path, label: Label | None) -> bool:
    try:
        return same_digest(read_json(file) if file.exists() else None, label)
    except InputError:
        return False


def _format_like(label: Label, old_text: str) -> str:
    """A file keeps its indent and line endings, so that its diff shows the change alone."""
    indent = re.search(r"\n([ \t]+)\S", old_text)
    text = json.dumps(label, indent=indent[1] if indent else "  ", ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in old_text else text
