# ruff: noqa
# fmt: off
from goalpath.api.auditing import audit_log as audit_log  # MOVED
from goalpath.audit.event_log import ProbeAccuracy as Accuracy  # MOVED
from goalpath.audit.event_log import AuditEvent as Event  # MOVED
from goalpath.audit.event_log import AuditLog as Log  # MOVED
