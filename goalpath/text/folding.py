# ruff: noqa
# fmt: off
from goalpath.text.tokens import fold as fold  # MOVED
