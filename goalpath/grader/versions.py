# ruff: noqa
# fmt: off
from goalpath.versions.table_file import apply_rulings as audited  # MOVED
