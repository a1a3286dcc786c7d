# ruff: noqa
# fmt: off
from goalpath.tools.python.importer import Importer as Importer  # MOVED
from goalpath.tools.python.importer import forget_users_modules as forget_users_modules  # MOVED
from goalpath.tools.python.importer import is_users_file as is_users_file  # MOVED
