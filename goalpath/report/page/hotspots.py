"""Where failures gather."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TypeVar

from goalpath.report.marking import shape_of
from goalpath.schemas.verdict import Cause, Finding

Key = TypeVar("Key")


class Hotspots:
    """Counts of failed runs. A run counts once for each cause, tool and argument that it went wrong in."""

    def __init__(self) -> None:
        self.causes: Counter[Cause] = Counter()
        self.tools: Counter[str] = Counter()
        self.causes_by_tool: dict[str, Counter[Cause]] = defaultdict(Counter)
        self.arguments_by_tool: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, findings: tuple[Finding, ...]) -> None:
        _count_once(self.causes, (finding.cause for finding in findings))
        for tool in dict.fromkeys(finding.tool for finding in findings if finding.tool):
            its = [finding for finding in findings if finding.tool == tool]
            self.tools[tool] += 1
            _count_once(self.causes_by_tool[tool], (finding.cause for finding in its))
            _count_once(self.arguments_by_tool[tool], (shape_of(d.path) for f in its for d in f.differences))


def _count_once(counts: Counter[Key], keys: Iterable[Key]) -> None:
    # A dictionary, not a set, so that ties come out in the same order every time.
    for key in dict.fromkeys(keys):
        counts[key] += 1
