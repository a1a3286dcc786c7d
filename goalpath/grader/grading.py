# ruff: noqa
# fmt: off
from goalpath.grader.grade_table import grade_table as grade_against  # MOVED
