"""Going back to a version."""

from goalpath.audit.stores import audited_store
from goalpath.files.disk import StrPath
from goalpath.schemas.errors import InputError
from goalpath.versions.datasets import check_version
from goalpath.versions.entries import Change, Revision, digest
from goalpath.versions.ledger import open_ledger, refuse_conflicts


def audit_restore(labels: StrPath, version: int, *, by: str, reason: str, overwrite: bool = False) -> int:
    """Make a new version with the labels of an old one, and return its number. The versions between stay on record."""
    store = audited_store(labels)
    if not (by.strip() and reason.strip()):
        raise InputError("The ledger keeps who restored a version, and why. Give --by and --reason.")
    with open_ledger(store) as ledger:
        refuse_conflicts(store, ledger.history)
        now = ledger.history.labels
        check_version(store.path, version, ledger.history.version)
        then = ledger.history.labels_at(version)
        changes = {
            name: Change(before=now.get(name), after=then.get(name))
            for name in now | then
            if store.includes(name) and digest(now.get(name)) != digest(then.get(name))
        }
        edits = (step for step in ledger.history.versions[version:] if step.entry.type == "edit")
        edited = sorted({name for step in edits for name in step.changes if name in changes and name in now})
        if edited and not store.columns and not overwrite:
            raise InputError(
                f"{store.path}: version {version} would overwrite or delete {len(edited):,} "
                "of the cases that were edited or "
                f"added by hand since ({', '.join(edited[:5])}). Add --overwrite to go ahead; "
                "the ledger keeps their content."
            )
        if changes:
            ledger.commit(
                Revision(type="restore", by=by, reason=f"Back to version {version}: {reason}", changes=changes)
            )
        return ledger.history.version
