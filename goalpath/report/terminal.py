# ruff: noqa
# fmt: off
from goalpath.report.score_report import VerdictDigest as Digest  # MOVED
from goalpath.report.score_report import print_digest  # MOVED
from goalpath.report.score_report import print_verdict  # MOVED
