import sys
from pathlib import Path

import click

from goalpath.cli import options
from goalpath.evaluator.checking import check
from goalpath.report.console import counted, say


@click.command()
@click.argument("cases", type=options.PATH)
@options.tools
@options.as_json
@options.env_file
def command(cases: Path, tools: str | None, as_json: bool) -> None:
    """Report every fault of CASES, a case file or a folder of them.

    It finds cycles, duplicate and unknown goals, and cases that any reply passes. With --tools it also finds unknown
    tools, and arguments that break their schema.
    """
    found = check(cases, tools=tools)
    if as_json:
        click.echo(found.model_dump_json(ensure_ascii=True))
    else:
        for lines, style in ((found.unreadable, "red"), (found.faults, "red"), (found.warnings, "yellow")):
            for line in lines:
                say(("warning: " if lines is found.warnings else "", style), line)
        faults = counted(len(found.faults) + len(found.unreadable), "fault")
        say(f"{counted(found.cases, 'case')}: {faults}, {counted(len(found.warnings), 'warning')}")
    sys.exit(2 if found.unreadable else int(bool(found.faults)))
