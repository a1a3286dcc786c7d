"""How many of another correct run's calls does one recording answer, and does any answer differ from the true result?

GOALPATH_TEST_DATA=... python -m benchmarks.replay [--list] [--as-logged] [DOMAIN ...]

Each task's first correct run makes its case. The calls of the task's other correct runs are then put to the replayer in
order. A miss would end a real trial; here the run goes on, until a write is missed and the state is no longer known.

The retail logs come from two versions of the shop, whose results have different fields, and some have injected 503
errors. So each run's calls are first made again on one fresh shop, which gives the true results.
`--as-logged` skips that, and the other domains are always taken as logged.
"""

import argparse
import os
import tempfile
from collections import Counter
from contextlib import nullcontext
from datetime import date
from pathlib import Path

import goalpath
from benchmarks import airline
from goalpath.simulator.replay.recordings import Recordings
from goalpath.simulator.replay.replayer import Replayer
from goalpath.text.values import parse
from goalpath.tools.effects import declared_effects, effect_of
from goalpath.tools.failures import call_failed
from goalpath.tools.toolbox import open_toolbox
from goalpath.trajectory import list_calls

SHOP = Path(__file__).parent / "generator" / "retail_tools.py"


def run_again(run, shop):
    """The run with the results that a fresh shop gives. A tool that the shop lacks, such as `think`, keeps its own."""
    shop.reset()
    messages = list(run.messages)
    for call in list_calls(run.messages):
        if call.result is not None and call.arguments is not None and shop.can_run(call.tool):
            text, is_error = shop.call(call.tool, call.arguments)
            messages[call.result_message] = messages[call.result_message] | {"content": text, "is_error": is_error}
    return run.model_copy(update={"messages": messages})


def record_tasks(folder, shop=None):
    """Each task's case, the run that it was made from, and its other correct runs."""
    tools, outcomes = airline.tools(folder), airline.outcomes(folder)
    for runs in airline.runs_by_task(folder).values():
        first, *others = [run_again(run, shop) if shop else run for run in runs if outcomes[run.id]] or [None]
        with tempfile.TemporaryDirectory() as scratch:
            for case in goalpath.import_runs([first], scratch, tools=tools).cases.values() if first else ():
                yield case, first.model_copy(update={"case": case.name}), others


def replay_run(replayer, run, effects):
    """Each call with what became of it, and the answer or the reason for the miss."""
    is_lost = False
    for call in (call for call in list_calls(run.messages) if call.result is not None):
        if is_lost:
            yield call, "missed", "after a missed write"
            continue
        try:
            answer = replayer.answer(call.tool, call.raw_arguments).text
        except goalpath.ReplayError as miss:
            replayer.miss = None
            is_lost = effect_of(call, effects).effect != "read" and not call_failed(call, effects)
            yield call, "missed", str(miss)
        else:
            yield call, "same" if parse(answer) == call.value else "differs", answer


def measure(folder, tasks, *, share, on_call=lambda *_: None):
    """With `share`, the recordings of all tasks are at hand, as they are in a dataset's `runs`."""
    tools, counts = airline.tools(folder), Counter()
    everything = Recordings([first for _, first, _ in tasks], tools)
    for case, first, others in tasks:
        for run in others:
            replayer = Replayer(
                case, everything if share else Recordings([first], tools), tools, first.day or date.today()
            )
            outcomes = []
            for call, outcome, text in replay_run(replayer, run, declared_effects(tools)):
                outcomes.append(outcome)
                on_call(run, call, outcome, text)
            counts.update(outcomes, runs=1, calls=len(outcomes), whole="missed" not in outcomes)
    return counts


def print_call(run, call, outcome, text):
    if outcome == "differs":
        print(f"  differs: {run.id}: {call.tool}({call.raw_arguments})\n    true: {call.result}\n    given: {text}")
    elif outcome == "missed":
        print(f"  missed: {run.id}: {text}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domains", nargs="*", default=["tau-retail"])
    parser.add_argument("--list", action="store_true", help="print each call that is missed or answered differently")
    parser.add_argument("--as-logged", action="store_true", help="take the logged results for the true ones")
    given = parser.parse_args()
    print("| Domain | Recordings | Runs | Calls | Answered | Answers that differ | Runs without a miss |")
    print("|---" * 7 + "|")
    for domain in given.domains:
        folder = Path(os.environ["GOALPATH_TEST_DATA"], domain)
        with open_toolbox(SHOP) if domain == "tau-retail" and not given.as_logged else nullcontext() as shop:
            tasks = list(record_tasks(folder, shop))
        for share, label in ((False, "the task's one"), (True, "one of each task")):
            counts = measure(folder, tasks, share=share, **({"on_call": print_call} if given.list else {}))
            answered = counts["same"] + counts["differs"]
            cells = [domain, label, counts["runs"], counts["calls"], f"{answered} ({answered / counts['calls']:.1%})"]
            print("|", " | ".join(map(str, [*cells, counts["differs"], counts["whole"]])), "|")


if __name__ == "__main__":
    main()
