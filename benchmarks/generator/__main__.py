"""Does `generate` make the right cases, and do they judge other runs rightly?

GOALPATH_TEST_DATA=... python -m benchmarks.generator DIR --model MODEL   makes the cases that DIR lacks, and reports
GOALPATH_TEST_DATA=... python -m benchmarks.generator DIR                 only reports
"""

import argparse
import csv
import importlib
import json
import os
import sys
from collections import Counter
from pathlib import Path

import goalpath
from benchmarks.generator import checks

HERE = Path(__file__).parent
DATA = Path(os.environ.get("GOALPATH_TEST_DATA") or sys.exit("Set GOALPATH_TEST_DATA to the folder of test data."))
RETAIL = DATA / "tau-retail"


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


TRAVEL = json.loads((HERE / "travel_stories.json").read_text(encoding="utf-8"))
SETS = {
    "retail": (read_rows(RETAIL / "stories.csv")[:20], RETAIL / "policy.md"),
    "travel": ([{"story": row["story"], "task": n} for n, row in enumerate(TRAVEL)], HERE / "travel_policy.md"),
    "hr": ([row | {"task": n} for n, row in enumerate(read_rows(DATA / "orchestrate" / "stories.csv"))], None),
}


def make(name, options):
    rows, policy = SETS[name]
    part, parts = map(int, options.part.split("/"))
    stories = options.folder / f"{name}-{part}.json"
    stories.write_text(json.dumps(rows[part - 1 :: parts]))
    generated = goalpath.generate(
        stories,
        HERE / f"{name}_tools.py",
        options.folder / name,
        model=options.model,
        api_base=options.api_base,
        policy=policy,
        variants=options.variants,
        jobs=30,
        timeout=1800,
    )
    print(name, generated.model_dump(exclude={"stories"}))
    for story in (story for story in generated.stories if story.reason):
        print(f"  {story.story[:70]}… {story.reason}")


def report_retail(folder):
    tools = goalpath.load_tools(RETAIL / "tools.json")
    writing = {tool.name for tool in tools if tool.effect == "write"}
    outcomes, runs = json.loads((RETAIL / "outcomes.json").read_text()), goalpath.load_runs(RETAIL / "runs.jsonl")
    stories, judged, scripted = Counter(), Counter(), Counter()
    for task in (row["task"] for row in SETS["retail"][0]):
        expected = checks.list_calls(goalpath.load_case(RETAIL / "cases" / f"{task}.json"))
        wanted, rights = checks.count_writes(expected, writing), []
        for case in checks.load_cases(folder, task):
            play = checks.load_run(folder, case)
            found = checks.count_writes(checks.list_made_calls(play), writing)
            rights.append(found == wanted)
            if found != wanted:
                print(f"  {task}: lacks {list(wanted - found)}, adds {list(found - wanted)}")
            for run in (run for run in runs if run.case == task):
                verdict = goalpath.score_run(case, run, tools=tools)
                agrees = verdict.verdict == ("pass" if outcomes[run.id] else "fail")
                judged["agree" if agrees else f"wrongly {verdict.verdict}"] += 1
                if not agrees:
                    print(f"  {run.id} against {case.name[-1]}: {verdict.verdict}. {' '.join(verdict.reasons):.400}")
            fresh_tools = importlib.reload(importlib.import_module("benchmarks.generator.retail_tools"))
            verdict = checks.evaluate_careful_agent(case, play, expected, fresh_tools)
            scripted[verdict.verdict] += 1
            if verdict.verdict != "pass":
                print(f"  {task}, scripted agent: {verdict.verdict}. {' '.join(verdict.reasons):.400}")
        stories["no case" if not rights else "right writes" if all(rights) else "other writes"] += 1
    print(f"Retail stories: {dict(stories)}\nVerdicts on real runs: {dict(judged)}\nScripted agent: {dict(scripted)}")


def report_travel(folder):
    stories = Counter()
    for task, row in enumerate(TRAVEL):
        cases = checks.load_cases(folder, task)
        faults = [f"  {case.name} {fault}" for case in cases for fault in checks.judge_travel_case(case, row)]
        print(*faults, sep="\n", end="\n" if faults else "")
        stories["no case" if not cases else "faulty" if faults else "right"] += 1
    print(f"Travel stories: {dict(stories)}")


def report_hr(folder):
    tags = [tag for path in folder.glob("cases/*.json") for tag in goalpath.load_case(path).tags]
    print("Cases for each HR story:", [tags.count(f"task:{row['task']}") for row in SETS["hr"][0]])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--api-base")
    parser.add_argument("--variants", type=int, default=2)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--part", default="1/1", help="Make only every Nth story, to share the work: 2/4.")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.sets if options.model else ():
        make(name, options)
    for name in options.sets if options.part == "1/1" else ():
        {"retail": report_retail, "travel": report_travel, "hr": report_hr}[name](options.folder / name)


if __name__ == "__main__":
    main()
