# ruff: noqa
# fmt: off
from goalpath.evaluator.arguments import find_mismatches as departures  # MOVED
