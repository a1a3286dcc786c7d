"""Going back to a version."""

from goalpath.audit.stores import audited_store
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import StrPath
from goalpath.versions.datasets import check_version
from goalpath.versions.entries import Change, Revision, digest
from goalpath.versions.journal import opened


def audit_restore(labels: StrPath, version: int, *, by: str, reason: str) -> int:
    """Make a new version with the labels of an old one, and return its number. The versions between stay on record."""
    store = audited_store(labels)
    if not (by.strip() and reason.strip()):
        raise InputError("The ledger keeps who restored a version, and why. Give --by and --reason.")
    with opened(store) as ledger:
        now = ledger.history.labels
        check_version(store.path, version, ledger.history.version)
        then = ledger.history.labels_at(version)
        changes = {
            name: Change(before=now.get(name), after=then.get(name))
            for name in now | then
            if store.covers(name) and digest(now.get(name)) != digest(then.get(name))
        }
        if changes:
            ledger.commit(
                Revision(type="restore", by=by, reason=f"Back to version {version}: {reason}", changes=changes)
            )
        return ledger.history.version
