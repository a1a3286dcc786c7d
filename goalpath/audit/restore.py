# ruff: noqa
# fmt: off
from goalpath.api.auditing import audit_restore as audit_restore  # MOVED
