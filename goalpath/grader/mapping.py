# ruff: noqa
# fmt: off
from goalpath.files.reference import as_text  # MOVED
from goalpath.files.reference import RowValues as Values  # MOVED
from goalpath.files.reference import STANDARD_VARIABLES as STANDARD  # MOVED
from goalpath.files.reference import check_variables  # MOVED
