# ruff: noqa
# fmt: off
from goalpath.evaluator.prepared import PreparedCase as Plan  # MOVED
from goalpath.evaluator.prepared import prepare_case as plan_for  # MOVED
