# ruff: noqa
# fmt: off
from goalpath.files.runs import select_runs as runs_for  # MOVED
