# ruff: noqa
# fmt: off
from goalpath.api.evaluating import assert_passes as assert_passes  # MOVED
