"""Saving an edited case and undoing a version. Neither overwrites a change that the page has not seen."""

from goalpath.masking.masker import mask
from goalpath.schemas.errors import InputError
from goalpath.versions.datasets import check_version
from goalpath.versions.diffs import changes_conflict, merge_labels, same_digest
from goalpath.versions.entries import Change, Label, Revision
from goalpath.versions.ledger import LabelStore, open_ledger, refuse_conflicts


class StaleError(InputError):
    """The case has changed since the page loaded it."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has changed on disk or in another tab, so nothing was saved. Load it again.")


def save_case(store: LabelStore, name: str, change: Change, *, by: str, reason: str) -> int:
    """Returns the new version."""
    if same_digest(change.before, change.after):
        raise InputError(f"That leaves {name} as it is, so there is nothing to save.")
    with open_ledger(store) as ledger:
        refuse_conflicts(store, ledger.history)
        if not same_digest(ledger.history.labels.get(name), change.before):
            raise StaleError(name)
        ledger.commit(Revision(type="edit", by=by, reason=mask(reason), changes={name: change}))
        return ledger.history.version


def undo_version(store: LabelStore, version: int, *, by: str, reason: str) -> int:
    """Take back what one version changed, and keep all later changes. Returns the new version."""
    with open_ledger(store) as ledger:
        history = ledger.history
        refuse_conflicts(store, history)
        check_version(store.path, version, history.version)
        if version == 1:
            raise InputError("Version 1 is where the history begins, so it cannot be undone.")
        made = {name: change for name, change in history.versions[version - 1].changes.items() if store.includes(name)}
        changes = {}
        for name, change in made.items():
            current = history.labels.get(name)
            if not same_digest(current, after := _revert(name, change, current)):
                changes[name] = Change(before=current, after=after)
        if not changes:
            raise InputError(f"Version {version} has been undone already.")
        ledger.commit(
            Revision(type="restore", by=by, reason=f"Undo version {version}: {mask(reason)}", changes=changes)
        )
        return history.version


def _revert(name: str, change: Change, current: Label | None) -> Label | None:
    if same_digest(current, change.after):
        return change.before
    if changes_conflict(change.after, current, change.before):
        raise InputError(f"A later version changed the same value of {name}. Undo that one first.")
    return merge_labels(change.after, current, change.before)
