"""`goalpath rename`."""

from pathlib import Path

import click

from goalpath.api.editing import rename
from goalpath.cli import options
from goalpath.report.audit_report import print_how_to_undo
from goalpath.report.console import pluralize, say, warn


@click.command("rename")
@click.argument("cases", type=options.PATH)
@click.argument("old")
@click.argument("new")
def command(cases: Path, old: str, new: str) -> None:
    """Rename a tool, or TOOL.ARGUMENT, in the goals, edges, bindings and rules of CASES. Runs stay as they are."""
    done = rename(cases, old, new)
    say(f"Renamed {old} to {new} in {pluralize(len(done.cases), 'case')} and {pluralize(len(done.rules), 'rule')}.")
    for warning in done.warnings:
        warn(warning)
    if done.version:
        print_how_to_undo(cases, done.version)
    else:
        say("To undo it, rename it back.")
