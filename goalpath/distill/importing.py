# ruff: noqa
# fmt: off
from goalpath.api.importing import import_runs as import_runs  # MOVED
from goalpath.api.importing import Imported as Imported  # MOVED
