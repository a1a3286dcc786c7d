# ruff: noqa
# fmt: off
from goalpath.report.diagram import to_mermaid  # MOVED
