# ruff: noqa
# fmt: off
from goalpath.evaluator.arguments import IGNORE as IGNORE  # MOVED
from goalpath.evaluator.arguments import expected_arguments as expected_arguments  # MOVED
from goalpath.evaluator.arguments import path_spellings as spellings  # MOVED
