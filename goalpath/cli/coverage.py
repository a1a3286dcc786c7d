"""`goalpath coverage`."""

import sys
from pathlib import Path

import click

from goalpath.api.covering import coverage
from goalpath.cli import options
from goalpath.report.console import print_problems
from goalpath.report.flow_report import print_coverage


@click.command()
@click.argument("cases", type=options.PATH)
@options.tools
@click.option(
    "--runs", type=options.PATH, multiple=True, metavar="RUNS", help="Real traffic: a file or folder. May be repeated."
)
@click.option(
    "--min",
    "min_coverage",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Exit with 1 if less than this is covered, from 0 to 1: of the runs with --runs, else of the tools.",
)
@options.as_json
@options.env_file
def command(cases: Path, tools: str | None, runs: tuple[Path, ...], min_coverage: float | None, as_json: bool) -> None:
    """Show the tools, fixed choices and failure paths that no case in CASES covers.

    With --runs it also shows the share of those runs whose flow some case has, and the largest gaps.
    """
    found = coverage(cases, tools=tools, runs=runs or None, min_coverage=min_coverage)
    if as_json:
        click.echo(found.model_dump_json(ensure_ascii=True))
    else:
        print_coverage(found)
    print_problems(found.problems)
    sys.exit(found.exit_status)
