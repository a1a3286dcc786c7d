# ruff: noqa
# fmt: off
from goalpath.api.recording import record as record  # MOVED
