# ruff: noqa
# fmt: off
from goalpath.report.diagram import print_graph  # MOVED
