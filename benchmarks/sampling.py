"""Does `import --sample` stream? Its CPU time and peak memory as ratios, beside those of `score` on the same log.

GOALPATH_TEST_DATA=... python -m benchmarks.sampling [--runs 100000] [--domain tau-airline]
"""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.speed import GOALPATH, measure, score_command, write_runs

SAMPLE = 40
MAX_OVER_SCORING = 3


def measure_all(folder, scratch, count):
    """CPU seconds and peak megabytes of scoring, sampling and coverage."""
    log, suite, tools = scratch / "log.jsonl", scratch / f"suite-{count}", folder / "tools.json"
    write_runs(folder, log, count)
    return {
        "score": measure(*score_command(folder, log)),
        "import --sample": measure(*GOALPATH, "import", log, "--tools", tools, "--sample", SAMPLE, "-o", suite),
        "coverage": measure(*GOALPATH, "coverage", suite / "cases", "--tools", tools, "--runs", log),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--domain", choices=["tau-airline", "tau-retail"], default="tau-airline")
    options = parser.parse_args()
    folder = Path(os.environ["GOALPATH_TEST_DATA"], options.domain)
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (measure_all(folder, Path(scratch), count) for count in (options.runs // 10, options.runs))
    for name, (seconds, memory) in large.items():
        ratio = seconds / large["score"][0]
        print(
            f"{name}, {options.runs:,} runs: {seconds:.0f} s, {ratio:.2f} times the time of score "
            f"({small[name][0] / small['score'][0]:.2f} on a tenth of the runs); "
            f"{memory:.0f} MB, {memory / small[name][1]:.2f} times the memory for a tenth"
            + f"; over {MAX_OVER_SCORING}"
            * (ratio > MAX_OVER_SCORING)
        )


if __name__ == "__main__":
    main()
