"""Where failures gather."""

from collections import Counter, defaultdict

from goalpath.report.marking import shape_of
from goalpath.schemas.verdict import Cause, Finding


class Hotspots:
    """Counts of failed runs. A run counts once for each cause, tool and argument that it went wrong in."""

    def __init__(self) -> None:
        self.causes: Counter[Cause] = Counter()
        self.tools: Counter[str] = Counter()
        self.arguments: dict[str, Counter[str]] = defaultdict(Counter)
        """By tool."""

    def add(self, findings: tuple[Finding, ...]) -> None:
        # Dictionaries, not sets, so that ties come out in the same order every time.
        for cause in dict.fromkeys(finding.cause for finding in findings):
            self.causes[cause] += 1
        for tool in dict.fromkeys(finding.tool for finding in findings if finding.tool):
            self.tools[tool] += 1
            paths = (difference.path for f in findings if f.tool == tool for difference in f.differences)
            for argument in dict.fromkeys(map(shape_of, paths)):
                self.arguments[tool][argument] += 1
