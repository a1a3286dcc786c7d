# ruff: noqa
# fmt: off
from goalpath.evaluator.metrics import VerdictCounter as Tally  # MOVED
from goalpath.evaluator.metrics import pass_rate_interval as pass_rate_interval  # MOVED
