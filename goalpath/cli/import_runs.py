"""`goalpath import`."""

import sys
from pathlib import Path

import click

from goalpath.api.importing import import_runs
from goalpath.cli import options
from goalpath.report.console import pluralize, say, warn


@click.command("import")
@click.argument("runs", type=options.PATH, nargs=-1, required=True)
@options.output_dir("Write cases/ and runs/ here.")
@options.tools
@click.option("--merge", is_flag=True, help="Make one case from all the runs of a task, which must be correct ones.")
@click.option("--model", metavar="MODEL", help="A model that writes the stories.")
@options.api_base
@options.env_file
@click.option("--overwrite", is_flag=True, help="Replace cases and runs of the same name, even if they are the inputs.")
@options.redact
@options.redact_pattern
def command(
    runs: tuple[Path, ...],
    output_dir: Path,
    tools: str | None,
    merge: bool,
    model: str | None,
    api_base: str | None,
    overwrite: bool,
    redact: bool,
    redact_patterns: tuple[str, ...],
) -> None:
    """Make a case from each of RUNS, which are files or folders of correct runs.

    OpenAI, Orchestrate, Anthropic and LangChain messages and OpenTelemetry traces are told apart by their content.
    """
    done = import_runs(
        runs,
        output_dir,
        tools=tools,
        merge=merge,
        model=model,
        api_base=api_base,
        overwrite=overwrite,
        redact=redact,
        redact_patterns=redact_patterns,
    )
    for path, case in done.cases.items():
        say(str(path), (f"  {pluralize(len(case.goal_details), 'goal')}, {pluralize(len(case.edges), 'edge')}", "dim"))
        for note in case.goalpath.origin.notes if case.goalpath.origin else ():
            say(("  note: ", "yellow"), note)
    for problem in done.problems:
        warn(problem)
    say(f"{pluralize(len(done.cases), 'case')} in {output_dir / 'cases'}")
    sys.exit(2 if done.problems else 0)
