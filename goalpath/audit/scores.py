# ruff: noqa
# fmt: off
from goalpath.audit.rounds import RoundScores as RoundScores  # MOVED
from goalpath.audit.rounds import VersionScore as Score  # MOVED
