# ruff: noqa
# fmt: off
from goalpath.api.auditing import audit_propose as audit_propose  # MOVED
