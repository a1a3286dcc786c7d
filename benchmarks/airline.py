"""The airline runs of τ-bench (Sierra, MIT licence), which several benchmarks read."""

import json
import os
import sys
from pathlib import Path

from goalpath import load_case, load_runs, load_tools


def folder():
    data = os.environ.get("GOALPATH_TEST_DATA") or sys.exit("Set GOALPATH_TEST_DATA to the folder of public test data.")
    return Path(data) / "tau-airline"


def tools(folder):
    return load_tools(folder / "tools.json")


def outcomes(folder):
    return json.loads((folder / "outcomes.json").read_text())


def runs_by_task(folder):
    tasks = {}
    for run in load_runs(folder / "runs.jsonl"):
        tasks.setdefault(run.case, []).append(run)
    return tasks


def writing_tools(folder):
    return {tool.name for tool in tools(folder) if tool.effect == "write"}


def has_writes(folder, task):
    goals = load_case(folder / "cases" / f"{task}.json").goal_details
    return not writing_tools(folder).isdisjoint(getattr(goal, "tool_name", None) for goal in goals)
