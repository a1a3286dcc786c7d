# ruff: noqa
# fmt: off
from goalpath.grader.outputs_table import load_outputs as read_outputs  # MOVED
