# ruff: noqa
# fmt: off
from goalpath.text.provenance import find_unsupported as invented  # MOVED
