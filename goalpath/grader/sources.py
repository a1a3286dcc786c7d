# ruff: noqa
# fmt: off
from goalpath.grader.claims import Sources  # MOVED
from goalpath.grader.claims import load_sources  # MOVED
from goalpath.grader.claims import contains_quotation as stands_in  # MOVED
