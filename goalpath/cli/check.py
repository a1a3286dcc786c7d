"""`goalpath check`."""

import sys
from pathlib import Path

import click

from goalpath.api.checking import check
from goalpath.cli import options
from goalpath.report.console import pluralize, say


@click.command()
@click.argument("cases", type=options.PATH)
@options.tools
@options.as_json
@options.env_file
def command(cases: Path, tools: str | None, as_json: bool) -> None:
    """Report every fault of CASES, a case file or a folder of them.

    It finds cycles, duplicate and unknown goals, mistyped keys, and cases that any reply passes. With --tools it also
    finds unknown tools, and arguments that break their schema. The rules.yaml beside the cases is checked too.
    """
    found = check(cases, tools=tools)
    if as_json:
        click.echo(found.model_dump_json(ensure_ascii=True))
    else:
        for fault in (*found.unreadable, *found.faults):
            say(fault)
        for warning in found.warnings:
            say(("warning: ", "yellow"), warning)
        faults = pluralize(len(found.faults) + len(found.unreadable), "fault")
        say(f"{pluralize(found.cases, 'case')}: {faults}, {pluralize(len(found.warnings), 'warning')}")
    sys.exit(found.exit_status)
