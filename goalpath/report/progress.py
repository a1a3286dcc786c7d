# ruff: noqa
# fmt: off
from goalpath.report.console import show_progress  # MOVED
