"""`goalpath show`."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from goalpath.cli import options
from goalpath.evaluator.batch import Scored
from goalpath.evaluator.judge import Judge
from goalpath.evaluator.plan import Plan, plan_for
from goalpath.evaluator.scoring import verdict_on
from goalpath.files.cases import load_case
from goalpath.files.run_choice import runs_for
from goalpath.report.console import counted, say, warn
from goalpath.report.conversation import print_conversation
from goalpath.report.graph import print_graph
from goalpath.report.mermaid import to_mermaid
from goalpath.report.words import UNVERIFIED
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Verdict
from goalpath.tools.sources import load_tools

_TEXT_LENGTH = 300
_STATUS = {"pass": 0, "fail": 1, "error": 2}
_COLOURS = {"pass": "green", "fail": "red", "error": "yellow"}


@click.command("show")
@click.argument("case_file", metavar="CASE", type=options.PATH)
@click.argument("runs", metavar="[RUN]", type=options.PATH, required=False)
@click.option("--id", "run_id", metavar="ID", help="Which run to show, if RUN holds several.")
@click.option("--full", is_flag=True, help="Do not shorten long messages and results.")
@click.option("--mermaid", is_flag=True, help="Print only the graph, as a Mermaid flowchart.")
@options.tools
@options.judge
@options.env_file
def command(
    case_file: Path,
    runs: Path | None,
    run_id: str | None,
    full: bool,
    mermaid: bool,
    tools: str | None,
    make_judge: Callable[[], Judge] | None,
) -> None:
    """Print a case's goal graph, or one run against it.

    CASE is a case file. RUN is a run file, or a file or folder of many runs; of those for this case, the first that
    does not pass is shown. The run is judged as `score` judges it, and the exit status is its verdict's.
    """
    if run_id is not None and runs is None:
        raise click.UsageError("--id chooses among the runs in RUN. Name RUN too.")
    if case_file.is_dir():
        raise InputError(f"{case_file}: is a folder. Name one case file in it.")
    case, scored = load_case(case_file), None
    if runs:
        plan = plan_for(case, load_tools(tools) if tools else [])
        scored = _most_telling(plan, runs_for(case, runs, run_id, warn), make_judge() if make_judge else None)
    verdict = scored.verdict if scored else None
    if mermaid:
        click.echo(to_mermaid(case, verdict=verdict).encode(), nl=False)
        if verdict and verdict.verdict == "error":
            warn("\n".join(verdict.reasons))
    else:
        _print_all(case, scored, sys.maxsize if full else _TEXT_LENGTH)
    sys.exit(_STATUS[verdict.verdict] if verdict else 0)


def _most_telling(plan: Plan, runs: Iterator[Run], judge: Judge | None) -> Scored:
    """The first run that does not pass, or else the last."""
    count = 0
    for run in runs:
        count += 1
        verdict = verdict_on(plan, run, judge)
        if verdict.verdict != "pass":
            break
    count += sum(1 for _ in runs)
    if count > 1:
        warn(f"Showing {run.id}, one of {count:,} runs for this case. Choose another with --id.")
    return Scored(verdict, run, plan.case)


def _print_all(case: Case, scored: Scored | None, text_length: int) -> None:
    size = f"{counted(len(case.goal_details), 'goal')}, {counted(len(case.edges), 'edge')}"
    say((case.name, "bold"), "  ", (size, "dim"))
    say(case.story, "\n")
    if scored:
        print_conversation(scored, text_length)
        say()
    print_graph(case, scored.verdict if scored else None)
    if case.unverified:
        say((UNVERIFIED, "yellow"))
    if scored:
        _print_verdict(scored.verdict)


def _print_verdict(verdict: Verdict) -> None:
    say("\n", (verdict.verdict.upper(), f"bold {_COLOURS[verdict.verdict]}"), f"  {verdict.id}")
    # The graph has already given the reasons that come from findings.
    for remark in (*(() if verdict.findings else verdict.reasons), *verdict.notes):
        say(f"  {remark}")
