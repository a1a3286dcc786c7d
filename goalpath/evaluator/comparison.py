# ruff: noqa
# fmt: off
from goalpath.api.scoring import compare as compare  # MOVED
