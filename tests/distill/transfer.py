"""Judging one run by the case that another gives."""

from goalpath import score_run
from goalpath.distill.case import distill
from tests.builders import reply, run


def verdict(opening, recorded, other, *, other_opening=None):
    case = distill(run(opening, reply(recorded)))
    return score_run(case, run(other_opening or opening, reply(other))).verdict
