"""How many correct and wrong runs does `scan` flag, and which rules does it suggest from the correct ones?

GOALPATH_TEST_DATA=... python -m benchmarks.scan
"""

from collections import Counter

import goalpath
from benchmarks import airline
from benchmarks.transfer import DOMAINS


def main():
    for domain in DOMAINS:
        folder = airline.folder().with_name(domain)
        runs, tools, outcomes = (
            goalpath.load_runs(folder / "runs.jsonl"),
            airline.tools(folder),
            airline.outcomes(folder),
        )
        print(domain)
        for label, is_correct in (("correct", True), ("wrong", False)):
            verdicts = goalpath.scan([run for run in runs if outcomes[run.id] == is_correct], tools=tools).runs
            flagged = sum(verdict.verdict != "pass" for verdict in verdicts)
            causes = Counter(
                cause for v in verdicts for cause in {f.cause for f in v.findings} or {v.verdict} - {"pass"}
            )
            print(f"  {label}: {flagged} of {len(verdicts)} flagged ({flagged / len(verdicts):.1%})", dict(causes))
        for found in goalpath.suggest_rules([run for run in runs if outcomes[run.id]], tools=tools):
            print(f"  suggests {found.name}: kept by {found.kept} of {found.runs}")


if __name__ == "__main__":
    main()
