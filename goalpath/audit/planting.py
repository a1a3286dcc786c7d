# ruff: noqa
# fmt: off
from goalpath.audit.probes import make_near_miss as other_value  # MOVED
