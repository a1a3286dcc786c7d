# ruff: noqa
# fmt: off
from goalpath.report.report_files import clear_reports  # MOVED
