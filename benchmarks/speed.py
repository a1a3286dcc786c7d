"""How fast `score` is, as ratios measured in one run. Times are CPU times of whole commands, the best of several.

GOALPATH_TEST_DATA=... python -m benchmarks.speed [--runs 20000]
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import airline
from goalpath import Case, Run, import_runs, score, score_run

GOALPATH = (sys.executable, "-m", "goalpath")
JSON_LOADS = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"
# A child's peak memory starts at its parent's, so a small process is started between this one and the command.
LAUNCHER = """import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss)"""


def write_runs(folder, path, count):
    """The 100 runs again and again. Every text differs, so that no cache can profit from the repetition."""
    runs = [json.loads(line) for line in (folder / "runs.jsonl").read_text(encoding="utf-8").splitlines()]
    with path.open("w", encoding="utf-8") as stream:
        for number in range(count):
            run, padding = runs[number % len(runs)], f"{number // len(runs):b}".replace("0", " ").replace("1", "\n")
            messages = [m | {"content": m["content"] + padding} if m.get("content") else m for m in run["messages"]]
            stream.write(json.dumps(run | {"id": f"{run['id']}-{number}", "messages": messages}) + "\n")


def measure(*arguments):
    """CPU seconds and peak megabytes of one command."""
    done = subprocess.run([sys.executable, "-S", "-c", LAUNCHER, *map(str, arguments)], capture_output=True, check=True)
    status, seconds, kilobytes = map(float, done.stdout.split())
    if status not in (0, 1):
        sys.exit(f"{arguments} ended with status {status}: {done.stderr.decode()}")
    return seconds, kilobytes / 1024


def best_of(times, *commands):
    """The commands take turns, so that a busy moment of the machine hits them alike."""
    rounds = [[measure(*command) for command in commands] for _ in range(times)]
    return [min(results) for results in zip(*rounds, strict=True)]


def score_command(folder, runs, *options, cases=None):
    cases = cases or folder / "cases"
    return *GOALPATH, "score", cases, runs, "--tools", folder / "tools.json", "--jobs", 1, *options


def import_cases(folder, output):
    """A case for each task, from a correct run if it has one. These also check claims, consent and sources."""
    outcomes, tasks = airline.outcomes(folder), airline.runs_by_task(folder)
    runs = [max(runs, key=lambda run: outcomes[run.id]).model_copy(update={"id": task}) for task, runs in tasks.items()]
    import_runs(runs, output, tools=folder / "tools.json")
    return output / "cases"


def throughput(folder, scratch, count):
    runs = scratch / "runs.jsonl"
    write_runs(folder, runs, count)
    variants = {"score": (), "score --json": ("--json",), "score -o": ("-o", scratch / "out")}
    commands = [score_command(folder, runs, *options) for options in variants.values()]
    imported = score_command(folder, runs, cases=import_cases(folder, scratch / "imported"))
    (parsing, _), *results, slowest = best_of(3, (sys.executable, "-c", JSON_LOADS, runs), *commands, imported)
    print(f"json.loads, {count:,} runs: {count / parsing:,.0f} runs/s")
    for name, (seconds, _) in zip([*variants, "score, imported cases"], [*results, slowest], strict=True):
        print(f"{name}: {count / seconds:,.0f} runs/s, {seconds / parsing:.1f} times the time of json.loads")
    write_runs(folder, more := scratch / "more.jsonl", 10 * count)
    for (name, options), command, (_, memory) in zip(variants.items(), commands, results, strict=True):
        # A long run cannot be a lucky one, so it is compared with the mean of the short ones on either side of it.
        before, _ = measure(*command)
        more_seconds, more_memory = measure(*score_command(folder, more, *options))
        seconds = (before + measure(*command)[0]) / 2
        print(
            f"{name}, ten times the runs: {more_seconds / seconds:.1f} times the time, "
            f"{more_memory / memory:.2f} times the memory ({more_memory:.0f} MB)"
        )


def large_task(rng, *, failing):
    """200 goals in 20 chains against 2,000 calls to five tools, with ten values between them."""
    goals = [(f"get_{rng.randrange(5)}", {"x": rng.randrange(10)} if rng.random() < 0.7 else {}) for _ in range(200)]
    calls = [(f"get_{rng.randrange(5)}", {"x": rng.randrange(10)}) for _ in range(2000)]
    for place, (tool, args) in zip(sorted(rng.sample(range(2000), 200)), goals, strict=True):
        calls[place] = tool, args or calls[place][1]
    if failing:
        goals[-1], calls[0] = ("get_last", {}), ("get_last", {})
    case = {
        "goals": {f"g{n}": [f"g{n + 20}"] if n < 180 else [] for n in range(200)},
        "goal_details": [
            {"type": "tool_call", "name": f"g{n}", "tool_name": tool, "args": args}
            for n, (tool, args) in enumerate(goals)
        ],
        "story": "A long task.",
    }
    messages = []
    for tool, args in calls:
        call = {"id": "c", "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
        messages += [{"role": "assistant", "content": None, "tool_calls": [call]}]
        messages += [{"role": "tool", "tool_call_id": "c", "content": "ok"}]
    return case, messages


def large_case(folder, scratch):
    write_runs(folder, scratch / "ordinary.jsonl", 2000)
    start = time.process_time()
    score(folder / "cases", scratch / "ordinary.jsonl", tools=folder / "tools.json")
    ordinary = time.process_time() - start
    for failing in (False, True):
        case, messages = large_task(random.Random(0), failing=failing)
        start = time.process_time()
        verdict = score_run(Case.model_validate(case), Run(messages=messages)).verdict
        ratio = (time.process_time() - start) / ordinary
        print(f"200 goals against 2,000 calls ({verdict}): {ratio:.2f} times the time of 2,000 ordinary runs")


def start_up():
    (bare, _), (helping, _) = best_of(
        7, (sys.executable, "-c", "from pydantic import BaseModel"), (*GOALPATH, "--help")
    )
    print(f"--help: {helping / bare:.1f} times the time of importing pydantic's BaseModel")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20_000)
    count = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as scratch:
        start_up()
        large_case(airline.folder(), Path(scratch))
        throughput(airline.folder(), Path(scratch), count)


if __name__ == "__main__":
    main()
