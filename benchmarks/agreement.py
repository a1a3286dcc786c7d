"""How often verdicts equal the airline benchmark's own outcomes, and how fast, beside agentevals.

python -m venv PEER && PEER/bin/pip install agentevals==0.0.9
GOALPATH_TEST_DATA=... python -m benchmarks.agreement [--peer PEER/bin/python]
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

from benchmarks import airline, speed
from goalpath import score

PEER = Path(__file__).with_name("agentevals_peer.py")


def agreement(passed, outcomes):
    wrong = [run for run, outcome in outcomes.items() if passed[run] != outcome]
    return len(outcomes) - len(wrong), sum(passed[run] for run in wrong)


def ours(folder, outcomes):
    for name, tools in (("told which tools write", folder / "tools.json"), ("going by the tools' names", None)):
        runs = score(folder / "cases", folder / "runs.jsonl", tools=tools).runs
        right, false_passes = agreement({run.id: run.verdict == "pass" for run in runs}, outcomes)
        print(f"goalpath, {name}: {right} of {len(outcomes)}, with {false_passes} false passes")


def theirs(folder, outcomes, python):
    for kept in ("all", "writes", "successful-writes"):
        tried = {}
        for modes in product(("unordered", "superset"), ("exact", "superset")):
            command = [python, PEER, folder, folder / "runs.jsonl", *modes, kept]
            tried[modes] = agreement(json.loads(subprocess.check_output(command)), outcomes)
        modes, (right, false_passes) = max(tried.items(), key=lambda pair: pair[1][0])
        print(f"agentevals, given {kept} calls, best modes {modes}: {right}, with {false_passes} false passes")


def race(folder, python, count=20_000, rounds=5):
    with tempfile.TemporaryDirectory() as scratch:
        speed.write_runs(folder, runs := Path(scratch, "runs.jsonl"), count)
        modes = {"all": "superset", "writes": "unordered"}
        ours = {"score": speed.score_command(folder, runs), "score --json": speed.score_command(folder, runs, "--json")}
        peers = {kept: (python, PEER, folder, runs, mode, "exact", kept) for kept, mode in modes.items()}
        # The mean, since the best of several favours the shorter command on a machine whose speed wanders.
        seconds = Counter()
        for name, command in [*ours.items(), *peers.items()] * rounds:
            seconds[name] += speed.measure(*command)[0] / rounds
    for name in ours:
        print(f"{name}: {count / seconds[name]:,.0f} runs/s")
    for kept in peers:
        ratios = ", ".join(f"{name} is {seconds[kept] / seconds[name]:.2f} times as fast" for name in ours)
        print(f"agentevals, given {kept} calls: {count / seconds[kept]:,.0f} runs/s; {ratios}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="a Python that has agentevals installed")
    python, folder = parser.parse_args().peer, airline.folder()
    ours(folder, airline.outcomes(folder))
    if python:
        theirs(folder, airline.outcomes(folder), python)
        race(folder, python)


if __name__ == "__main__":
    main()
