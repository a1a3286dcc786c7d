"""A review without a screen: listing what is open, or having a model rule on it."""

from goalpath.audit.agenda import PROBE_SHARE, SAMPLE, Item, agenda, draw
from goalpath.audit.rulings import rule_in_review
from goalpath.audit.store import Store
from goalpath.audit.stores import audited_store
from goalpath.files.disk import StrPath
from goalpath.grader.prompts import ONLY_DATA, TEXT, as_data, one_of, reply_schema
from goalpath.llm.client import cached_model
from goalpath.llm.embeddings import Progress, ignore_progress
from goalpath.llm.model import Model, UnusableReplyError
from goalpath.schemas.base import Frozen
from goalpath.versions.entries import Ruling

_FRAME = (
    'You audit ground truth. {task} Reply in JSON with a "reason" of one sentence and a "decision", "accept" or '
    f'"reject". {ONLY_DATA}'
)
_ON_A_CHALLENGE = (
    "A challenger proposes a `change` to a standing `label`. Accept only if the `evidence` shows the label to be wrong "
    "and the change to be right. Agents often share a mistake, and evidence that is `against` speaks for the label."
)
_ON_A_LABEL = "Nobody disputes this `label`. Accept if its parts agree and it is right, and reject if you find a fault."
_REPLY = reply_schema(reason=TEXT, decision=one_of("accept", "reject"))


class Review(Frozen):
    items: tuple[Item, ...]
    """What is still open, in the order in which it is to be ruled on."""
    notes: tuple[str, ...] = ()


def audit_review(
    labels: StrPath,
    *,
    probes: float = PROBE_SHARE,
    sample: int = SAMPLE,
    auditor: str | None = None,
    api_base: str | None = None,
    progress: Progress = ignore_progress,
) -> Review:
    """The open challenges with a share of hidden `probes`, and a `sample` of undisputed labels, for `audit_rule`.

    If a model is named as `auditor`, it rules on them first. Its rulings are marked as a model's.
    """
    store = audited_store(labels)
    notes = []
    if short := draw(store, probes, sample):
        notes.append(f"Probes that could not be made, for want of undisputed labels that the runs bear out: {short}.")
    if auditor:
        notes += _rule_by_model(store, cached_model(auditor, api_base), progress)
    return Review(items=tuple(agenda(store)), notes=tuple(notes))


def _rule_by_model(store: Store, model: Model, progress: Progress) -> list[str]:
    """Returns why each item that the model could not decide is still open."""
    undecided: dict[str, str] = {}
    done = 0
    while waiting := [item for item in agenda(store) if item.id not in undecided]:
        item = waiting[0]
        shown = {"label", "precedent"} | ({"change", "rationale", "evidence"} if item.after else set())
        prompt = as_data(
            _FRAME.format(task=_ON_A_CHALLENGE if item.after else _ON_A_LABEL), item.model_dump(include=shown)
        )
        try:
            reply = model.ask(prompt, _REPLY, max_tokens=200)
            reason = reply["reason"].strip() or "The model gave no reason."
            ruling = Ruling(id=item.id, decision=reply["decision"], by=model.name, role="model", reason=reason)
            if obstacle := rule_in_review(store, ruling):
                undecided[item.id] = obstacle
        except UnusableReplyError as error:
            undecided[item.id] = f"{item.id} stays open: {error}"
        done += 1
        progress("Ruling", done, done + len(waiting) - 1)
    return list(undecided.values())
