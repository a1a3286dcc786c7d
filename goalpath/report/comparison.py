# ruff: noqa
# fmt: off
from goalpath.report.comparison_report import print_comparison  # MOVED
from goalpath.report.comparison_report import format_markdown as as_markdown  # MOVED
