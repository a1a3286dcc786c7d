"""What a ledger holds, one entry to a line."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, Frozen
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Outcome

Label = dict[str, Any]
Decision = Literal["accept", "reject", "skip"]
Template = Literal["exact_match", "fuzzy_match"]
Role = Literal["person", "model"]
ProbeKind = Literal["false_challenge", "planted_error"]


def digest(value: Any) -> str:
    """Changes with a JSON value's content, and not with the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


class Evidence(Frozen):
    source: str
    """The story, a run and its message, a document, or a person."""
    text: str
    against: bool = False
    """It speaks for the standing label."""


class Flip(Frozen):
    run: str
    before: Outcome
    after: Outcome


class Challenge(Frozen):
    """A proposed change to one label. In a review, one whose `after` is null asks whether the label is right."""

    id: str = ""
    case: str
    """The name of the case, or the id or input of the table's row."""
    runs: tuple[str, ...] = ()
    """The runs or outputs that it rests on."""
    rationale: str
    change: tuple[str, ...] = ()
    """In words, how `after` differs from `before`."""
    evidence: tuple[Evidence, ...] = ()
    flips: tuple[Flip, ...] = ()
    strength: float = 0
    """Orders challenges. It is no probability."""
    challenger: str = ""
    before: Label
    after: Label | None = None


class Change(Frozen):
    """Null stands for a label that does not exist."""

    before: Label | None = None
    after: Label | None = None
    in_file: Label | None = None
    """The row as the user's table has it, where rulings make `after` differ from that."""


class Entry(Frozen):
    format_version: FormatVersion = FORMAT_VERSION
    type: str
    at: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


class Revision(Entry):
    """A version that no ruling made."""

    type: Literal["start", "edit", "restore"]
    by: str | None = None
    reason: str
    columns: dict[str, str] = {}
    """For a table, the column of each variable from here on."""
    changes: dict[str, Change]


class Round(Entry):
    """What the labels were held against, so that it can be scored again after the rulings."""

    type: Literal["round"] = "round"
    runs: str | None = None
    """Runs or outputs, relative to the labels' folder."""
    tools: tuple[Tool, ...] = ()
    """Only what a verdict depends on. The tools' source is not kept, since to load it may be to run it."""
    template: Template = "fuzzy_match"
    output_mapping: dict[str, str] = {}
    upheld: tuple[Challenge, ...] = ()
    """Arguments that a challenger made for rows as they stand. Probes are made from them."""


class Raised(Entry):
    type: Literal["challenge"] = "challenge"
    challenge: Challenge
    grounds: tuple[str, ...] = ()
    """A digest of each piece of evidence, to tell new evidence from old."""
    probe: ProbeKind | None = None


class Ruling(Entry):
    type: Literal["ruling"] = "ruling"
    id: str
    decision: Decision
    by: str
    role: Role = "person"
    reason: str
    edited: bool = False
    """The auditor wrote the new label."""
    moot: bool = False
    """Another ruling or an edit came first, so this one is only on record."""
    changes: dict[str, Change] = {}


AnyEntry = Annotated[Revision | Round | Raised | Ruling, Field(discriminator="type")]
