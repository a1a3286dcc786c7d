"""Write the cases and verdicts that the public runs give, so that `diff -r` shows what a change of the code did.

GOALPATH_TEST_DATA=... python -m benchmarks.snapshot FOLDER

The snapshot quotes public data, so keep FOLDER outside the repository.
"""

import json
import os
import sys
from pathlib import Path

import goalpath

DOMAINS = ("tau-airline", "tau-retail", "workbench", "agentdojo")


def write_snapshot(domain, output):
    """Import each task's first correct run, and score every run against that case and against the published one."""
    outcomes, tools = json.loads((domain / "outcomes.json").read_text()), domain / "tools.json"
    first_correct = {}
    for run in goalpath.load_runs(domain / "runs.jsonl"):
        if outcomes[run.id]:
            first_correct.setdefault(run.case, run)
    for task, run in first_correct.items():
        goalpath.save_run(run.model_copy(update={"id": task}), output / "recorded" / f"{task}.json")
    goalpath.import_runs([output / "recorded"], output, tools=tools)
    for name, cases in (("imported", output / "cases"), ("published", domain / "cases")):
        if cases.is_dir():
            verdicts = goalpath.score(cases, domain / "runs.jsonl", tools=tools).runs
            lines = (f"{one.id}\t{one.verdict}\t{' '.join(one.reasons)}\n" for one in verdicts)
            (output / f"verdicts-{name}.tsv").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    for name in DOMAINS:
        write_snapshot(Path(os.environ["GOALPATH_TEST_DATA"], name), Path(sys.argv[1], name))
