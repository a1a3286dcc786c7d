# ruff: noqa
# fmt: off
from goalpath.api.auditing import audit_export as audit_export  # MOVED
