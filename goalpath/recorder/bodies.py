# ruff: noqa
# fmt: off
from goalpath.recorder.traffic import UnreadableBody as Unreadable  # MOVED
