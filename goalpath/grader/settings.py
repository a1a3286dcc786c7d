# ruff: noqa
# fmt: off
from goalpath.grader.templates import GradeOptions as Settings  # MOVED
