"""What happens when a run does not hold what a rule needs."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Doubts:
    """Answers the questions that a run leaves open, all for the agent or all against it.

    A verdict stands only if it is the same both ways.
    """

    for_the_agent: bool = True
    reasons: dict[str, None] = field(default_factory=dict)

    def benefit(self, reason: str) -> bool:
        self.reasons[reason] = None
        return self.for_the_agent
