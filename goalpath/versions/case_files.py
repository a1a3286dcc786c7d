"""A folder of cases as labels. Its files always hold the current version."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from goalpath.files.cases import Dataset, case_paths, load_dataset, parse_case
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import read_json, read_text, write_text
from goalpath.versions.entries import Change, Label, digest
from goalpath.versions.history import History
from goalpath.versions.places import case_ledger


def dataset_of(labels: Mapping[str, Label]) -> Dataset:
    return Dataset({name: parse_case(labels[name], name, name) for name in sorted(labels)}, {})


class CaseFiles:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.ledger = case_ledger(path)
        self.columns: dict[str, str] = {}
        self._folder = self.ledger.parent.parent
        self._unreadable: dict[str, str] = {}
        if not self.ledger.exists() and not (dataset := load_dataset(path)).cases:
            raise InputError(next(iter(dataset.unreadable.values())))

    def covers(self, name: str) -> bool:
        return self.path == self._folder or name == self.path.stem

    def problems(self) -> list[str]:
        """Why each file that `edits` passed over is no case."""
        return [fault for name, fault in self._unreadable.items() if self.covers(name)]

    def edits(self, history: History) -> dict[str, Change]:
        """A file that does not load may be halfway through an edit, so it counts as neither changed nor gone."""
        found: dict[str, Label] = {}
        self._unreadable = {}
        for name, file in self._files().items():
            try:
                label = read_json(file)
                if digest(label) != digest(history.labels.get(name, ())):
                    parse_case(label, name, str(file))
                found[name] = label
            except InputError as error:
                self._unreadable[name] = str(error)
        return {
            name: Change(before=history.labels.get(name), after=found.get(name))
            for name in history.labels | found
            if name not in self._unreadable and digest(found.get(name)) != digest(history.labels.get(name))
        }

    def check(self, name: str, label: Label | None, where: str) -> None:
        if name in self._unreadable:
            raise InputError(f"{self._unreadable[name]}\nMend that file first, so that no edit in it is lost.")
        if Path(name).name != name:
            raise InputError(f"{self.ledger}: {name!r} is no name of a case. Restore the file from git or a backup.")
        if label is not None:
            parse_case(label, name, where)

    def publish(self, changes: Mapping[str, Change]) -> None:
        files = self._files()
        for name, change in changes.items():
            self.check(name, change.after, name)
            file = files.get(name, self._folder / f"{name}.json")
            if not _holds(file, change.before):
                continue
            if change.after is None:
                file.unlink(missing_ok=True)
            else:
                write_text(file, json.dumps(change.after, indent=_indent_of(file), ensure_ascii=False) + "\n")

    def _files(self) -> dict[str, Path]:
        files = [self.path] if self.path.is_file() else []
        with suppress(InputError):
            files = [*case_paths(self._folder), *files]
        return {file.stem: file for file in files}


def _holds(file: Path, label: Label | None) -> bool:
    """A file that holds anything else was written already, or edited since."""
    try:
        return digest(read_json(file) if file.exists() else None) == digest(label)
    except InputError:
        return False


def _indent_of(file: Path) -> str:
    """The file's own, so that its diff shows the change alone."""
    match = re.search(r"\n([ \t]+)\S", read_text(file)) if file.exists() else None
    return match[1] if match else "  "
