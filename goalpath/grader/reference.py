# ruff: noqa
# fmt: off
from goalpath.files.reference import Reference  # MOVED
from goalpath.files.reference import ReferenceRow  # MOVED
from goalpath.files.reference import load_reference  # MOVED
from goalpath.files.reference import row_key as key_of  # MOVED
from goalpath.files.reference import normalize_cell as plain  # MOVED
