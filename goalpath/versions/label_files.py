"""What a ledger needs to know about a kind of ground truth."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from goalpath.versions.entries import Change, Label
from goalpath.versions.history import History


class LabelFiles(Protocol):
    """The labels where their user keeps them: a folder of cases, or a table."""

    path: Path
    """As the user named it."""
    ledger: Path
    columns: dict[str, str]
    """For a table, the column of each variable. Set by `edits`."""

    def covers(self, name: str) -> bool:
        """Whether the user's path includes this label."""

    def edits(self, history: History) -> dict[str, Change]:
        """What has changed in the user's files without the ledger's knowledge."""

    def check(self, name: str, label: Label | None, where: str) -> None:
        """An `InputError` that starts with `where`, unless `label` can take the place of the one of this name."""

    def publish(self, changes: Mapping[str, Change]) -> None:
        """Bring the user's files up to date, if they are ours to write. Safe to repeat."""
