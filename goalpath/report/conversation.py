# ruff: noqa
# fmt: off
from goalpath.report.transcript import print_transcript as print_conversation  # MOVED
