"""What the audit needs to know about a kind of ground truth."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from goalpath.schemas.errors import InputError
from goalpath.schemas.verdict import Outcome
from goalpath.text.json_text import parse_json
from goalpath.versions.entries import Label, RoundInputs
from goalpath.versions.ledger import LabelStore


class Store(LabelStore, Protocol):
    """A folder of cases or a table, with what it takes to read, change and score its labels."""

    def with_value(self, label: Label, place: str, value: str) -> Label:
        """`label` with a value that a person or a model typed."""

    def describe_label(self, label: Label) -> list[str]:
        """A label for reading."""

    def describe_change(self, before: Label, after: Label) -> list[str]:
        """Each difference in words."""

    def outcomes(self, labels: Mapping[str, Label], inputs: RoundInputs) -> list[tuple[str, Outcome]]:
        """The id and verdict of each of a round's runs or outputs that belongs to one of `labels`."""


def relative(store: Store, runs: Path) -> str:
    """How a round names its runs, so that the ledger also works in another checkout."""
    try:
        return Path(os.path.relpath(runs.resolve(), store.ledger_path.parent.parent.resolve())).as_posix()
    except ValueError:  # another drive
        return str(runs.resolve())


def located(store: Store, runs: str) -> Path:
    """The path that a round's `runs` stands for."""
    return (store.ledger_path.parent.parent / runs).resolve()


def typed(text: str, old: Any) -> Any:
    """What someone means by `text` in place of `old`: text stays text, and anything else is read as JSON."""
    try:
        value = parse_json(text, "")
    except InputError:
        return text
    return text if isinstance(old, str) and not isinstance(value, str) else value
