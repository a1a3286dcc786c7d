"""Whether a model's audit of the untouched airline cases proposes the corrections that τ²-bench later made.

GOALPATH_TEST_DATA=... python -m benchmarks.audit_model --model MODEL [--api-base URL]
"""

import argparse
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import airline
from goalpath import audit_challenge
from goalpath.llm.client import connect


def challenge_untouched(folder, model):
    with TemporaryDirectory() as scratch:
        for file in (folder / "cases").glob("*.json"):
            shutil.copyfile(file, Path(scratch, file.name))
        return audit_challenge(scratch, folder / "runs.jsonl", tools=folder / "tools.json", model=model, jobs=25)


def list_calls(goals, tools):
    calls = ([goal["tool_name"], goal["args"]] for goal in goals if goal.get("tool_name") in tools)
    return sorted(json.dumps(call, sort_keys=True) for call in calls)


def makes_correction(challenge, corrections, writing_tools):
    """Whether the case's writes, after the challenge, are exactly the corrected ones."""
    corrected = corrections.get(challenge.case)
    proposed = list_calls(challenge.after["goal_details"], writing_tools)
    return corrected is not None and proposed == list_calls(corrected, writing_tools)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--api-base")
    given = parser.parse_args()
    folder = airline.folder()
    corrections = json.loads((folder / "corrections.json").read_text(encoding="utf-8"))
    found = challenge_untouched(folder, connect(given.model, api_base=given.api_base, timeout=3600))
    hits = set()
    for place, challenge in enumerate(found.challenges, 1):
        is_hit = makes_correction(challenge, corrections, airline.writing_tools(folder))
        if is_hit and place <= 10:
            hits.add(challenge.case)
        change = "; ".join(challenge.change)[:200]
        print(f"{place:>2} {'*' if is_hit else ' '} {challenge.case} {challenge.strength:5.2f} {change}")
    print(f"Corrections (*) among the ten strongest: {len(hits)} of {len(corrections)}")
    print(*found.notes, *found.problems, sep="\n")


if __name__ == "__main__":
    main()
