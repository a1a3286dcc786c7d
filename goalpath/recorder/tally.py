"""What became of the requests."""

import logging
from collections import Counter, defaultdict
from typing import Literal

Fate = Literal["failed", "not_understood", "unreadable", "unwritten"]

_log = logging.getLogger(__name__)
_KINDS = 50
_LEADS: dict[Fate, str] = {"failed": "Failed", "unreadable": "Passed on, but not recorded", "unwritten": "Not stored"}


class Tally:
    def __init__(self) -> None:
        self.recorded = 0
        self.others: defaultdict[Fate, Counter[str]] = defaultdict(Counter)

    def count(self, fate: Fate, what: str) -> None:
        """Count, and warn of the first of each kind. Traffic that is merely foreign waits for the summary."""
        counter = self.others[fate]
        if what not in counter and len(counter) >= _KINDS:
            what = "others"
        counter[what] += 1
        if counter[what] == 1 and fate in _LEADS:
            _log.warning("%s: %s.", _LEADS[fate], what.rstrip("."))
