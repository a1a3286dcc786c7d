"""Printing what could not be read or used, of which a large log may have thousands."""

import re
from collections.abc import Iterable

from goalpath.report.console import pluralize, warn

_PROBLEMS_PER_KIND = 3


def print_problems(problems: Iterable[str]) -> None:
    """A few of each kind. Problems are of one kind if they start with the same words after naming their place."""
    kinds: dict[tuple[str, ...], list[str]] = {}
    for problem in problems:
        words = re.findall(r"[^\W\d]+", problem.partition(": ")[2])
        kinds.setdefault(tuple(words[:3]), []).append(problem)
    for alike in kinds.values():
        for problem in alike[:_PROBLEMS_PER_KIND]:
            warn(problem)
        if rest := alike[_PROBLEMS_PER_KIND:]:
            warn(f"… and {pluralize(len(rest), 'more problem')} of this kind.")
