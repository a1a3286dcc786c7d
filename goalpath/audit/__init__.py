"""Audit, then score: challenges to ground truth, and rulings on them.

Challengers (`from_*`, `rows`) return proposals and write nothing. `docket` enters the proposals in the ledger, `agenda`
adds probes and undisputed labels to make a review, and `rulings` turns an accepted challenge into the next version.
A `Store` hides whether the labels are cases or the rows of a table.
"""
