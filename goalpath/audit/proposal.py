"""What a challenger hands in."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from goalpath.llm.embeddings import Progress
from goalpath.llm.model import ModelError, UnusableReplyError
from goalpath.versions.entries import Challenge, digest


@dataclass(frozen=True)
class Proposal:
    challenge: Challenge
    """It gets its id when it is entered in the ledger."""
    grounds: tuple[str, ...]
    """A digest of each piece of evidence. A rejected change returns only with one that it did not have."""

    @classmethod
    def on_its_evidence(cls, challenge: Challenge) -> "Proposal":
        """The words count, and how often they occur. Their source does not, since rows of outputs get sorted."""
        texts = Counter(" ".join(item.text.casefold().split()) for item in challenge.evidence)
        return cls(challenge, tuple(digest([text, nth]) for text, count in texts.items() for nth in range(count)))


@dataclass
class Harvest:
    """All that the challengers of one round found."""

    proposals: list[Proposal] = field(default_factory=list)
    upheld: list[Challenge] = field(default_factory=list)
    """Arguments for rows as they stand."""
    notes: list[str] = field(default_factory=list)
    """What was set aside, such as a model's void answers."""
    problems: list[str] = field(default_factory=list)
    """What could not be read, or asked."""

    def set_aside(self, strays: Sequence[str], *, others: bool) -> None:
        """Runs or outputs without a label are no fault, as long as there are `others`."""
        if strays:
            (self.notes if others else self.problems).append(f"{len(strays):,} without a label left out. {strays[0]}")

    def ask_about(self, subjects: Sequence[tuple[str, Callable[[], None]]], progress: Progress) -> None:
        """Puts each named question. When the model goes away, what it found until then is kept."""
        for done, (name, ask) in enumerate(subjects, 1):
            try:
                ask()
            except UnusableReplyError as error:
                self.notes.append(f"{name}: {error}")
            except ModelError as error:
                self.problems.append(f"{error} Questions not put: {len(subjects) - done + 1}.")
                return
            progress("Asking the model", done, len(subjects))
