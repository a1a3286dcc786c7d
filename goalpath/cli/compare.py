"""`goalpath compare`."""

import json
import sys
from pathlib import Path

import click

from goalpath.api.comparing import compare
from goalpath.cli import options
from goalpath.report.comparison_report import format_markdown, print_comparison
from goalpath.report.console import warn


@click.command("compare")
@click.argument("before", type=options.PATH)
@click.argument("after", type=options.PATH)
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@click.option(
    "--significant-only",
    is_flag=True,
    help="Exit with 1 only if the pass rate fell by more than noise. For agents that vary from run to run.",
)
@click.option("--allow-missing", is_flag=True, help="Accept that some cases have no run in AFTER.")
@options.as_json
def command(
    before: Path, after: Path, markdown: bool, significant_only: bool, allow_missing: bool, as_json: bool
) -> None:
    """List the cases that are newly failing, newly passing or flaky, and test whether the change is more than noise.

    BEFORE and AFTER are folders that `score -o`, `evaluate -o` or `grade -o` wrote, or their results.json files. Two
    gradings are compared row by row.

    Exit status: 1 on a regression, which is a newly failing case or a drop that is more than noise. 2 if a case that
    was judged before has only errors, or no runs, after.
    """
    if markdown and as_json:
        raise click.UsageError("Choose one of --markdown and --json.")
    comparison = compare(before, after, significant_only=significant_only, allow_missing=allow_missing)
    for warning in comparison.warnings:
        warn(f"Warning: {warning}")
    if as_json:
        click.echo(json.dumps(comparison.model_dump(), indent=2))
    elif markdown:
        click.echo(format_markdown(comparison).encode())
    else:
        print_comparison(comparison)
    sys.exit(comparison.exit_status)
