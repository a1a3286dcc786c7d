"""What masking finds in the public runs, what it costs, and how that grows.

python -m benchmarks.masking
"""

import json
import os
import random
import time
from collections.abc import Callable
from pathlib import Path

from goalpath import Run, load_runs
from goalpath.masking.case_secrets import CaseSecrets
from goalpath.masking.masker import mask_run, masker_for


def cpu_seconds(work: Callable[..., object], items: list) -> float:
    start = time.process_time()
    for item in items:
        work(item)
    return time.process_time() - start


def run_with_tokens(count: int) -> Run:
    """Each result has a secret of its own."""
    chance = random.Random(count)
    results = ({"token": chance.randbytes(20).hex(), "log": "request served " * 30} for _ in range(count))
    return Run(messages=[{"role": "tool", "content": json.dumps(result)} for result in results])


def main() -> None:
    data = Path(os.environ["GOALPATH_TEST_DATA"])
    for name in ("tau-airline", "tau-retail", "workbench", "agentdojo"):
        runs = load_runs(data / name / "runs.jsonl")
        found = {value for run in runs for value in masker_for(run).values}
        changed = sum(mask_run(run) is not run for run in runs)
        reading = cpu_seconds(json.loads, [json.dumps(run.messages) for run in runs] * 5)
        ratio = cpu_seconds(CaseSecrets(None).mask_run, runs * 5) / reading
        print(f"{name}: {changed} of {len(runs)} runs changed, {ratio:.1f} times json.loads, found {sorted(found)}")
    small, large = (cpu_seconds(mask_run, [run_with_tokens(count)]) for count in (1_000, 10_000))
    print(f"10 times the secrets in one run take {large / small:.1f} times as long")


if __name__ == "__main__":
    main()
