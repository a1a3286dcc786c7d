"""`goalpath import`."""

import sys
from pathlib import Path

import click

from goalpath.api.importing import import_runs
from goalpath.cli import options
from goalpath.report.case_summary import print_new_cases
from goalpath.report.console import pluralize, print_problems, say
from goalpath.report.flow_report import print_sample


@click.command("import")
@click.argument("runs", type=options.PATH, nargs=-1, required=True)
@options.output_dir("Write cases/ and runs/ here.")
@options.tools
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    metavar="N",
    help="Make at most N cases: a typical run of each flow before a second of any, and none that scan faults.",
)
@click.option(
    "--rules",
    type=options.PATH,
    metavar="FILE",
    help="With --sample, also pass over runs that break these rules. The default is DIR/cases/rules.yaml.",
)
@click.option("--merge", is_flag=True, help="Make one case from all the runs of a task, which must be correct ones.")
@click.option(
    "--model",
    metavar="MODEL",
    help="A model that writes the stories, and picks the facts that were asked for and the arguments that were free.",
)
@options.api_base
@options.env_file
@click.option("--overwrite", is_flag=True, help="Replace cases and runs of the same name, even if they are the inputs.")
@options.redact
@options.redact_pattern
def command(
    runs: tuple[Path, ...],
    output_dir: Path,
    tools: str | None,
    sample: int | None,
    rules: Path | None,
    merge: bool,
    model: str | None,
    api_base: str | None,
    overwrite: bool,
    redact: bool,
    redact_patterns: tuple[str, ...],
) -> None:
    """Make a case from each of RUNS, which are files or folders of correct runs, or pick a --sample of a log.

    The format of each log or trace is detected from its content.
    """
    done = import_runs(
        runs,
        output_dir,
        tools=tools,
        sample=sample,
        rules=rules,
        merge=merge,
        model=model,
        api_base=api_base,
        overwrite=overwrite,
        redact=redact,
        redact_patterns=redact_patterns,
    )
    if done.sample:
        print_sample(done.sample, done.cases)
    else:
        print_new_cases(done.cases)
    print_problems(done.problems)
    say(f"{pluralize(len(done.cases), 'case')} in {output_dir / 'cases'}")
    sys.exit(2 if done.problems else 0)
