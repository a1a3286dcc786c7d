# ruff: noqa
# fmt: off
from goalpath.evaluator.bindings import MissingDataPolicy as Doubts  # MOVED
