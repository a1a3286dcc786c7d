# ruff: noqa
# fmt: off
from goalpath.report.labels import UNVERIFIED  # MOVED
from goalpath.report.labels import CAUSES  # MOVED
from goalpath.report.console import truncate as clipped  # MOVED
from goalpath.report.console import format_percent as percent  # MOVED
