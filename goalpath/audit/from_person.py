"""A person as challenger."""

from collections.abc import Mapping, Sequence

from goalpath.audit.challenges import Challenges
from goalpath.audit.docket import begin, enter
from goalpath.audit.proposal import Proposal
from goalpath.audit.scores import flips_under
from goalpath.audit.stores import label_from, store_for
from goalpath.files.disk import StrPath
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.versions.entries import Challenge, Evidence, digest
from goalpath.versions.ledger import open_ledger, refuse_conflicts

_STRENGTH = 2
"""That of two runs that agree."""


def audit_propose(
    labels: StrPath,
    name: str,
    *,
    evidence: Sequence[str],
    rationale: str,
    by: str,
    values: Mapping[str, str] | None = None,
    replacement: StrPath | None = None,
    mapping: Mapping[str, str] | None = None,
) -> Challenges:
    """Challenge one case, or the row with this id or input. No label changes.

    The change is `values` to set, by `GOAL.ARGUMENT` or by a row's variable, or a `replacement` file for the label.
    """
    quoted = [text.strip() for text in ([evidence] if isinstance(evidence, str) else evidence) if text.strip()]
    if not (quoted and rationale.strip() and by.strip()):
        raise InputError("A challenge needs evidence, a rationale and a name. Give --evidence, --rationale and --by.")
    store = store_for(labels, mapping)
    with open_ledger(store) as ledger:
        refuse_conflicts(store, ledger.history)
        history = ledger.history
        if name not in history.labels or not store.includes(name):
            hint = did_you_mean(name, filter(store.includes, history.labels))
            raise InputError(f"{store.path}: has no label {name!r}. Name a case, or a row's id or input.{hint}")
        before = history.labels[name]
        after = label_from(store, name, before, values, replacement)
        if digest(after) == digest(before):
            raise InputError(f"That leaves {name} as it is. Propose a change with --set or --replacement.")
        begin(ledger)
        flips = flips_under(store, history, name, after)
        challenge = Challenge(
            case=name,
            runs=tuple(flip.run for flip in flips if flip.after == "pass"),
            rationale=rationale,
            change=tuple(store.describe_change(before, after)),
            evidence=tuple(Evidence(source="the challenger", text=text) for text in quoted),
            flips=flips,
            strength=_STRENGTH,
            challenger=f"person {by}",
            before=before,
            after=after,
        )
        if not (entered := enter(ledger, [Proposal.on_its_evidence(challenge)])):
            raise InputError(f"This change to {name} was rejected on this evidence. Bring other --evidence.")
        return Challenges(challenges=tuple(entered), round=len(history.rounds), dataset_version=history.version)
