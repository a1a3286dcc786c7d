# ruff: noqa
# fmt: off
from goalpath.audit.label_edits import set_arguments as with_arguments  # MOVED
