"""Does a case made from one correct run judge the task's other runs rightly?

python -m venv PEER && PEER/bin/pip install agentevals==0.0.9
GOALPATH_TEST_DATA=... python -m benchmarks.transfer [--peer PEER/bin/python] [--merge N] [--list] [DOMAIN ...]
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import goalpath
from benchmarks import airline
from goalpath.formats.messages import tool_call
from goalpath.tools.effects import declared_effects
from goalpath.tools.failures import call_failed
from goalpath.trajectory import list_calls

DOMAINS = ("tau-airline", "tau-retail", "workbench", "agentdojo")
PEER = Path(__file__).with_name("agentevals_transfer.py")


@dataclass(frozen=True)
class Trial:
    recorded: list[goalpath.Run]
    scored: goalpath.Run
    correct: bool
    verdict: goalpath.Verdict | None
    """None if the recording gave no case."""

    @property
    def outcome(self):
        """The column that this trial counts in."""
        if self.verdict is None or self.verdict.verdict == "error":
            return "undecided"
        if (self.verdict.verdict == "pass") == self.correct:
            return "right"
        if self.correct and {finding.cause for finding in self.verdict.findings} == {"unconfirmed_write"}:
            return "unconfirmed"
        return "false fails" if self.correct else "false passes"


def list_recordings(folder, outcomes, merged):
    """The runs that each case is made from, and the runs that are scored against it.

    A task's first `merged` correct runs make its case. The airline has few tasks, so each correct run of a task with
    writes takes a turn.
    """
    for task, runs in airline.runs_by_task(folder).items():
        correct = [run for run in runs if outcomes[run.id]]
        if folder.name == "tau-airline" and merged == 1:
            recordings = [[run] for run in correct if airline.has_writes(folder, task)]
        else:
            recordings = [correct[:merged]] if len(correct) >= merged else []
        for recorded in recordings:
            yield recorded, [run for run in runs if all(run is not used for used in recorded)]


def run_trials(folder, *, merged=1, used=None, tasks=None, **model):
    """With `used`, only that many of the `merged` runs make the case, so that both are scored on the same runs."""
    tools, outcomes = airline.tools(folder), airline.outcomes(folder)
    groups = list(list_recordings(folder, outcomes, merged))
    groups = [groups[number * len(groups) // tasks] for number in range(tasks)] if tasks else groups

    def make_case(recorded):
        with tempfile.TemporaryDirectory() as scratch:
            imported = goalpath.import_runs(recorded, scratch, tools=tools, merge=len(recorded) > 1, **model)
        return next(iter(imported.cases.values()), None)

    with ThreadPoolExecutor(len(groups) if model.get("model") else 1) as pool:
        cases = pool.map(make_case, [recorded[:used] for recorded, _ in groups])
    for case, (recorded, others) in zip(cases, groups, strict=True):
        for run in others:
            yield Trial(recorded[:used], run, outcomes[run.id], case and goalpath.score_run(case, run, tools=tools))


def accept_failures(folder, trials):
    """Accept each correct run that does not pass, in file order. Then score the incorrect runs again."""
    tools, counts = airline.tools(folder), Counter()
    for _, group in groupby(trials, lambda trial: trial.recorded[0].id):
        group = list(group)
        with tempfile.TemporaryDirectory() as scratch:
            if not (imported := goalpath.import_runs(group[0].recorded, scratch, tools=tools).cases):
                continue
            [path] = imported
            runs = [trial.scored.model_copy(update={"case": path.stem}) for trial in group if trial.correct]
            done, case = goalpath.accept(path, runs, tools=tools), goalpath.load_case(path)
        counts.update(accepted=len(done.accepted), refused=len(done.refused))
        wrong = (trial.scored for trial in group if not trial.correct)
        counts["false passes"] += sum(goalpath.score_run(case, run, tools=tools).verdict == "pass" for run in wrong)
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def describe(trials):
    outcomes = [trial.outcome for trial in trials]
    right = outcomes.count("right") + outcomes.count("unconfirmed")
    return [len(trials), right, *map(outcomes.count, ("false passes", "false fails", "undecided", "unconfirmed"))]


def ask_peer(python, folder, trials):
    """agentevals in its best mode, given only the writes that succeeded."""
    writers, declared = airline.writing_tools(folder), declared_effects(airline.tools(folder))

    def writes(run):
        calls = (call for call in list_calls(run.messages) if call.tool in writers)
        # agentevals cannot read arguments that are not an object. No tool runs such a call.
        return [
            tool_call(call.tool, call.arguments, "id")
            for call in calls
            if call.arguments is not None and not call_failed(call, declared)
        ]

    pairs = [(writes(trial.recorded[0]), writes(trial.scored)) for trial in trials]
    by_mode = json.loads(subprocess.check_output([python, PEER], input=json.dumps(pairs), text=True))
    figures = []
    for passes in by_mode:
        wrong = [passed for passed, trial in zip(passes, trials, strict=True) if passed != trial.correct]
        figures.append((len(trials) - len(wrong), sum(wrong)))
    return "{} ({})".format(*max(figures))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domains", nargs="*", default=DOMAINS)
    parser.add_argument("--peer", help="a Python that has agentevals installed")
    parser.add_argument("--merge", type=int, default=1, help="also compare a case merged from this many runs with one")
    parser.add_argument("--tasks", type=int, help="only this many tasks of each domain, evenly spread")
    parser.add_argument("--model", help="a model that reads each recording, as in import --model")
    parser.add_argument("--api-base")
    parser.add_argument("--accept", action="store_true", help="then accept each correct run that does not pass")
    parser.add_argument("--list", action="store_true", help="print each verdict that is not right")
    given = parser.parse_args()
    options = {"tasks": given.tasks, "merged": given.merge, "model": given.model, "api_base": given.api_base}
    print(
        "| Domain | Runs | Right | False passes | False fails | Undecided | Unconfirmed | agentevals (false passes) |"
    )
    print("|---" * 8 + "|")
    for domain in given.domains:
        folder = Path(os.environ["GOALPATH_TEST_DATA"], domain)
        for used in sorted({1, given.merge}):
            trials = list(run_trials(folder, used=used, **options))
            name = domain if given.merge == 1 else f"{domain}, from {used} of {given.merge} runs"
            peer = ask_peer(given.peer, folder, trials) if given.peer else ""
            print("|", " | ".join(map(str, [name, *describe(trials), peer])), "|")
            if given.accept:
                print(f"  After accept: {accept_failures(folder, trials)}")
            for trial in trials if given.list else ():
                if trial.outcome != "right":
                    reasons = " ".join(trial.verdict.reasons) if trial.verdict else "no case"
                    print(f"  {trial.outcome}: {trial.scored.id}: {reasons}")


if __name__ == "__main__":
    main()
