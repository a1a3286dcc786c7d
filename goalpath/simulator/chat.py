# ruff: noqa
# fmt: off
from goalpath.api.evaluating import chat as chat  # MOVED
