# ruff: noqa
# fmt: off
from goalpath.report.audit_report import evidence_line  # MOVED
from goalpath.report.audit_report import flip_lines  # MOVED
from goalpath.report.audit_report import print_challenge  # MOVED
from goalpath.report.audit_report import print_challenges  # MOVED
from goalpath.report.audit_report import print_ruled  # MOVED
from goalpath.report.audit_report import print_scores  # MOVED
from goalpath.report.audit_report import print_accuracy  # MOVED
from goalpath.report.audit_report import print_log  # MOVED
