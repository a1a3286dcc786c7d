"""The entries of a ledger, one to a line. Field names are stored, so they never change."""

import getpass
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, NoExtraKeysModel
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Outcome

Label = dict[str, Any]
Decision = Literal["accept", "reject", "skip"]
MatchTemplate = Literal["exact_match", "fuzzy_match"]
AuditorRole = Literal["person", "model"]
ProbeKind = Literal["false_challenge", "planted_error"]


class Evidence(NoExtraKeysModel):
    """A quotation or an observation that bears on a challenge."""

    source: str
    """The story, a run and its message, a document, or a person."""
    text: str
    against: bool = False
    """It supports the current label and not the change."""
    agreement: bool = False
    """It only says what a run or an output did, which supports neither side."""

    @property
    def side(self) -> str:
        return "Agreement only" if self.agreement else "For the label" if self.against else "For the change"


class Flip(NoExtraKeysModel):
    """A verdict that a challenge would change."""

    run: str
    before: Outcome
    after: Outcome


class Challenge(NoExtraKeysModel):
    """A proposed change to one case or table row, with its evidence."""

    id: str = ""
    case: str
    """The name of the case, or the id or input of the table's row."""
    runs: tuple[str, ...] = ()
    """The runs or outputs that support it."""
    rationale: str
    change: tuple[str, ...] = ()
    """In words, how `after` differs from `before`."""
    evidence: tuple[Evidence, ...] = ()
    dissent: str = ""
    """A model's reason for finding the change wrong."""
    flips: tuple[Flip, ...] = ()
    strength: float = 0
    """Only for ranking challenges. It is not a probability."""
    challenger: str = ""
    before: Label
    after: Label | None = None
    """Null for an undisputed label that a review asks the auditor to confirm."""


class Change(NoExtraKeysModel):
    """One label before and after. Null means that it does not exist."""

    before: Label | None = None
    after: Label | None = None
    in_file: Label | None = None
    """The row as the user's table has it, if rulings make `after` differ from that."""


class _Entry(NoExtraKeysModel):
    format_version: FormatVersion = FORMAT_VERSION
    type: str
    at: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


class Revision(_Entry):
    """A version that was not made by a ruling."""

    type: Literal["start", "edit", "restore"]
    by: str | None = None
    reason: str
    columns: dict[str, str] = {}
    """For a table, the column of each variable from here on."""
    changes: dict[str, Change]
    rules: tuple[str, str] | None = None
    """The text of `rules.yaml` before and after, if this version changed it along with the cases."""


class RoundInputs(_Entry):
    """The runs and settings of a round, kept so that it can be scored again after the rulings."""

    type: Literal["round"] = "round"
    runs: str | None = None
    """Runs or outputs, relative to the labels' folder."""
    policy: str | None = None
    """The policy's file, relative to the labels' folder."""
    sources: str | None = None
    """The documents that claims were checked against, likewise."""
    tools: tuple[Tool, ...] = ()
    """Only what a verdict depends on. The tools' source is not kept, since loading it may run it."""
    template: MatchTemplate = "fuzzy_match"
    output_mapping: dict[str, str] = {}
    upheld: tuple[Challenge, ...] = ()
    """A challenger's arguments for rows that it found correct. Probes are made from them."""


class ChallengeEntry(_Entry):
    type: Literal["challenge"] = "challenge"
    challenge: Challenge
    grounds: tuple[str, ...] = ()
    """A digest of each piece of evidence, to tell new evidence from old."""
    probe: ProbeKind | None = None


class Ruling(_Entry):
    type: Literal["ruling"] = "ruling"
    id: str
    decision: Decision
    by: str
    role: AuditorRole = "person"
    reason: str
    edited: bool = False
    """The auditor wrote the new label."""
    moot: bool = False
    """Another ruling or an edit came first, so this one is logged and has no effect."""
    settles: bool = False
    """It was made to settle a merge conflict, and replaces the earlier rulings on its challenge."""
    changes: dict[str, Change] = {}


LedgerEntry = Annotated[Revision | RoundInputs | ChallengeEntry | Ruling, Field(discriminator="type")]


def resolve_author(by: str | None) -> str:
    """The name that an entry is signed with: the given one, or else the login name."""
    return by or getpass.getuser()
