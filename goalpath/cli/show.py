"""`goalpath show`."""

import sys
from pathlib import Path

import click

from goalpath.cli import options
from goalpath.evaluator.batch import Scored
from goalpath.evaluator.scoring import score_run
from goalpath.readers.run_choice import runs_for
from goalpath.report.console import counted, say, warn
from goalpath.report.conversation import print_conversation
from goalpath.report.graph import print_graph
from goalpath.report.mermaid import to_mermaid
from goalpath.report.words import UNVERIFIED
from goalpath.schemas.case import Case
from goalpath.schemas.case_files import load_case
from goalpath.schemas.errors import InputError
from goalpath.schemas.verdict import Verdict
from goalpath.tools.sources import load_tools

_TEXT_LENGTH = 300
_STATUS = {"pass": 0, "fail": 1, "error": 2}
_COLOURS = {"pass": "green", "fail": "red", "error": "yellow"}


@click.command("show")
@click.argument("case_file", metavar="CASE", type=options.PATH)
@click.argument("runs", metavar="[RUN]", type=options.PATH, required=False)
@options.tools
@click.option("--id", "run_id", metavar="ID", help="Which run to show, if RUN holds several.")
@click.option("--full", is_flag=True, help="Do not shorten long messages and results.")
@click.option("--mermaid", is_flag=True, help="Print only the graph, as a Mermaid flowchart.")
def command(
    case_file: Path, runs: Path | None, tools: str | None, run_id: str | None, full: bool, mermaid: bool
) -> None:
    """Print a case's goal graph, or one run against it.

    CASE is a case file. RUN is a run file, or a file or folder of many runs; of those for this case, the first that
    does not pass is shown. The run is judged without a model, and the exit status is its verdict's.
    """
    if run_id is not None and runs is None:
        raise click.UsageError("--id chooses among the runs in RUN. Name RUN too.")
    if case_file.is_dir():
        raise InputError(f"{case_file}: is a folder. Name one case file in it.")
    case = load_case(case_file)
    scored = _most_telling(case, runs, run_id, tools) if runs else None
    verdict = scored.verdict if scored else None
    if mermaid:
        click.echo(to_mermaid(case, verdict=verdict).encode(), nl=False)
        if verdict and verdict.verdict == "error":
            warn("\n".join(verdict.reasons))
    else:
        say(
            (case.name, "bold"),
            (f"  {counted(len(case.goal_details), 'goal')}, {counted(len(case.edges), 'edge')}", "dim"),
        )
        say(case.story, "\n")
        if scored:
            print_conversation(scored, sys.maxsize if full else _TEXT_LENGTH)
            say()
        print_graph(case, verdict)
        if case.unverified:
            say((UNVERIFIED, "yellow"))
        if verdict:
            _print_verdict(verdict)
    sys.exit(_STATUS[verdict.verdict] if verdict else 0)


def _most_telling(case: Case, runs: Path, run_id: str | None, tools: str | None) -> Scored:
    known = load_tools(tools) if tools else []
    chosen, count = None, 0
    for run in runs_for(case, runs, run_id, warn):
        count += 1
        if chosen is None or chosen.verdict.verdict == "pass":
            scored = Scored(score_run(case, run, tools=known), run, case)
            chosen = scored if chosen is None or scored.verdict.verdict != "pass" else chosen
    assert chosen  # runs_for gives a run or raises
    if count > 1:
        warn(f"Showing {chosen.run.id}, one of {count:,} runs for this case. Choose another with --id.")
    return chosen


def _print_verdict(verdict: Verdict) -> None:
    say("\n", (verdict.verdict.upper(), f"bold {_COLOURS[verdict.verdict]}"), f"  {verdict.id}")
    # The graph has already given the reasons that come from findings.
    for remark in (*(() if verdict.findings else verdict.reasons), *verdict.notes):
        say(f"  {remark}")
