"""`goalpath accept`."""

import sys
from pathlib import Path
from typing import Any

import click

from goalpath.api.editing import accept
from goalpath.cli import options
from goalpath.report.audit_report import print_how_to_undo
from goalpath.report.console import pluralize, say, warn


@click.command("accept")
@click.argument("cases", type=options.PATH)
@click.argument("runs", type=options.PATH)
@click.option("--run", "run_ids", multiple=True, metavar="ID", help="Accept only this one of RUNS. May be repeated.")
@click.option("--replace", is_flag=True, help="Make the case anew from the run, instead of widening it.")
@click.option("--dry-run", is_flag=True, help="Print the changes, and make none.")
@click.option("--reason", metavar="TEXT", help="Why the run is correct, for the dataset's history.")
@options.tools
@options.as_json
@options.env_file
def command(cases: Path, runs: Path, as_json: bool, **settings: Any) -> None:
    """Say that RUNS are correct, and widen their CASES by the least change that passes them.

    A run that contradicts its case, such as with another amount, is refused. Each change is a version of the dataset.
    """
    done = accept(cases, runs, **settings)
    if as_json:
        click.echo(done.model_dump_json(ensure_ascii=True))
        sys.exit(done.exit_status)
    for one in done.accepted:
        say((one.case, "bold"), f" {'would pass' if settings['dry_run'] else 'now passes'} {one.run}:")
        for change in one.changes:
            say(f"  {change}")
    for problem in (*done.refused, *done.problems):
        warn(problem)
    outcome = "would be accepted" if settings["dry_run"] else "accepted"
    say(
        f"{pluralize(len(done.accepted), 'run')} {outcome}, {len(done.refused):,} refused, ",
        f"{done.passed_already:,} passed already.",
    )
    if done.accepted and (first := done.accepted[0].version):
        print_how_to_undo(cases, first)
    sys.exit(done.exit_status)
