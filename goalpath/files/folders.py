# ruff: noqa
# fmt: off
from goalpath.files.disk import changing_folder as writable  # MOVED
from goalpath.files.disk import lock_folder as claimed  # MOVED
