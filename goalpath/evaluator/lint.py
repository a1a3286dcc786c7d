# ruff: noqa
# fmt: off
from goalpath.evaluator.case_checks import HELLO_PASSES as HELLO_PASSES  # MOVED
from goalpath.evaluator.case_checks import passes_on_hello as passes_on_hello  # MOVED
