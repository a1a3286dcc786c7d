# ruff: noqa
# fmt: off
from goalpath.api.scoring import check as check  # MOVED
