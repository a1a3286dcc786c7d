"""Whether `audit challenge` finds errors planted in the airline cases, one at a time and without a model.

A challenge counts if, once accepted, every correct run passes, every run that failed the true case fails, and so does
a correct run with any one write left out or any one value that the true case compares changed.
"""

import json
import shutil
from collections import Counter
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import airline
from goalpath import audit_challenge, audit_rule, load_case, score_run
from goalpath.audit.case_runs import CaseRuns
from goalpath.audit.probes import make_near_miss, plant_errors
from goalpath.distill.case_edits import value_at
from goalpath.text.values import leaves


def corrupt_run(run, writing_tools):
    """Copies of a run with one write turned into a read, or with one of its values changed."""
    for place, message in enumerate(run.messages):
        for position, call in enumerate(message.get("tool_calls", ())):
            if call["function"]["name"] in writing_tools:
                for function in corrupt_call(call["function"]):
                    copy = deepcopy(run)
                    copy.messages[place]["tool_calls"][position]["function"] = function
                    yield copy


def corrupt_call(function):
    yield function | {"name": "think"}
    for path, value in leaves(json.loads(function["arguments"])):
        arguments = json.loads(function["arguments"])
        value_at(arguments, path[:-1])[path[-1]] = make_near_miss(value)
        yield function | {"arguments": json.dumps(arguments)}


def run_trial(folder, true, label, right, wrong):
    """For each challenge that the planted label draws, whether accepting it fixes the case."""
    with TemporaryDirectory() as scratch:
        cases, runs = Path(scratch, "cases"), Path(scratch, "runs.jsonl")
        cases.mkdir()
        (cases / f"{true.name}.json").write_text(json.dumps(label))
        runs.write_text("\n".join(run.model_dump_json() for run in true.runs))
        fixes = []
        for challenge in audit_challenge(cases, runs, tools=folder / "tools.json").challenges:
            copy = shutil.copytree(cases, Path(scratch, challenge.id))
            audit_rule(copy, challenge.id, accept=True, by="benchmark", reason="To see what it does.")
            case = load_case(copy / f"{true.name}.json")
            verdicts = [score_run(case, run, tools=true.tools).verdict for run in (*right, *wrong)]
            fixes.append(verdicts == ["pass"] * len(right) + ["fail"] * len(wrong))
        return fixes


def run_trials(folder):
    """The kind of each planted error, with the result of its trial."""
    tools, outcomes, writing_tools = airline.tools(folder), airline.outcomes(folder), airline.writing_tools(folder)
    for task, runs in airline.runs_by_task(folder).items():
        right = [run for run in runs if outcomes[run.id]]
        if len(right) < 2 or not airline.has_writes(folder, task):
            continue
        true = CaseRuns(task, json.loads((folder / "cases" / f"{task}.json").read_text()), runs, tools)
        others = [*runs, *(corrupted for run in right for corrupted in corrupt_run(run, writing_tools))]
        wrong = [run for run in others if score_run(true.case, run, tools=tools).verdict == "fail"]
        for error in plant_errors(true):
            if any(outcomes[flip.run] and flip.after == "fail" for _, flip in true.find_flips(error.label)):
                yield error.kind, run_trial(folder, true, error.label, right, wrong)


def challenge_untouched(folder):
    with TemporaryDirectory() as scratch:
        for file in (folder / "cases").glob("*.json"):
            shutil.copyfile(file, Path(scratch, file.name))
        return audit_challenge(scratch, folder / "runs.jsonl", tools=folder / "tools.json").challenges


def main():
    folder = airline.folder()
    trials = list(run_trials(folder))
    print(f"{'Planted':<16}{'errors':>7}{'fixed':>8}{'by the first':>14}{'challenges a case':>19}")
    for kind in [*Counter(kind for kind, _ in trials), "all"]:
        rows = [fixes for other, fixes in trials if kind in (other, "all")]
        fixed, first = sum(map(any, rows)), sum(any(fixes[:1]) for fixes in rows)
        print(f"{kind:<16}{len(rows):>7}{fixed:>8}{first:>14}{sum(map(len, rows)) / len(rows):>19.2f}")
    challenges, outcomes = challenge_untouched(folder), airline.outcomes(folder)
    print(f"\nUntouched: {len(challenges)} challenges to {len({c.case for c in challenges})} of the cases")
    for challenge in challenges:
        passed = f"would pass {len(challenge.runs)}, {sum(outcomes[run] for run in challenge.runs)} of them correct"
        print(f"  {challenge.case}  strength {challenge.strength:4.2f}  {passed}")


if __name__ == "__main__":
    main()
