"""Entering proposals in the ledger as challenges."""

from collections import Counter
from collections.abc import Iterable, Sequence

from goalpath.audit.proposal import Proposal
from goalpath.schemas.tool import Tool
from goalpath.versions.entries import Challenge, ChallengeEntry, RoundInputs, digest
from goalpath.versions.history import History
from goalpath.versions.ledger import Ledger

MOST_PER_LABEL = 2
"""Accepting one makes the others stale, and what still holds of them is raised again in the next round."""


def for_scoring(tools: Iterable[Tool]) -> tuple[Tool, ...]:
    """The tools without all that no verdict depends on."""
    kept = []
    for tool in tools:
        defaults = {name: {"default": value} for name, value in tool.defaults.items()}
        if tool.effect or defaults:
            parameters = {"type": "object"} | ({"properties": defaults} if defaults else {})
            kept.append(Tool(name=tool.name, effect=tool.effect, parameters=parameters))
    return tuple(kept)


def begin(ledger: Ledger, inputs: RoundInputs | None = None) -> None:
    """Start a round, unless one that has no rulings yet is under way. Without `inputs`, the last round's serve."""
    last = ledger.history.rounds[-1] if ledger.history.rounds else None
    fields = dict(inputs or (last.inputs if last else RoundInputs()))
    del fields["at"]
    if last is None or last.rulings or last.inputs != RoundInputs(**fields, at=last.inputs.at):
        ledger.append(RoundInputs(**fields))


def enter(ledger: Ledger, proposals: Sequence[Proposal]) -> list[Challenge]:
    """The challenges that now stand open, the strongest first. One that was open already keeps its id."""
    history = ledger.history
    rejected = _rejected_grounds(history)
    standing: dict[str, ChallengeEntry] = {}
    per_label: Counter[str] = Counter()
    for proposal in sorted(proposals, key=lambda proposal: -proposal.challenge.strength):
        challenge = identified(proposal.challenge, history)
        heard = rejected.get((challenge.case, challenge.change))
        is_current = digest(history.labels.get(challenge.case)) == digest(challenge.before)
        is_new = challenge.id not in standing and (heard is None or not heard.issuperset(proposal.grounds))
        if is_current and is_new and per_label[challenge.case] < MOST_PER_LABEL:
            standing[challenge.id] = ChallengeEntry(challenge=challenge, grounds=proposal.grounds)
            per_label[challenge.case] += 1
    ledger.append(*(raised for raised in standing.values() if not _is_on_record(raised, history)))
    return [raised.challenge for raised in standing.values()]


def identified(challenge: Challenge, history: History) -> Challenge:
    """The same change to the same label has the same id, until it is decided."""
    key = digest([challenge.case, challenge.before, challenge.after])[:8]
    while key in history.rulings:
        key = digest(key)[:8]
    return challenge.model_copy(update={"id": key})


def _is_on_record(raised: ChallengeEntry, history: History) -> bool:
    known = history.challenges.get(raised.challenge.id)
    return known is not None and (known.challenge, known.grounds) == (raised.challenge, raised.grounds)


def _rejected_grounds(history: History) -> dict[tuple[str, tuple[str, ...]], set[str]]:
    """By label and change, so that an edit elsewhere in the label brings nothing back."""
    heard: dict[tuple[str, tuple[str, ...]], set[str]] = {}
    for ruling in (rulings[-1] for rulings in history.rulings.values()):
        raised = history.challenges[ruling.id]
        if ruling.decision == "reject" and not raised.probe:
            heard.setdefault((raised.challenge.case, raised.challenge.change), set()).update(raised.grounds)
    return heard
