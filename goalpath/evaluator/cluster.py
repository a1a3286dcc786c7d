# ruff: noqa
# fmt: off
from goalpath.evaluator.parallel import connect_cluster as cluster_at  # MOVED
