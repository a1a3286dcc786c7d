"""`goalpath import`."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from goalpath.api.importing import import_runs
from goalpath.cli import options
from goalpath.report.console import pluralize, say, warn
from goalpath.report.demands import print_kept

_PROBLEMS_PER_KIND = 3


@click.command("import")
@click.argument("runs", type=options.PATH, nargs=-1, required=True)
@options.output_dir("Write cases/ and runs/ here.")
@options.tools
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
    merge: bool,
    model: str | None,
    api_base: str | None,
    overwrite: bool,
    redact: bool,
    redact_patterns: tuple[str, ...],
) -> None:
    """Make a case from each of RUNS, which are files or folders of correct runs.

    The format of each log or trace is detected from its content.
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
    print_kept(done.cases)
    _print_problems(done.problems)
    say(f"{pluralize(len(done.cases), 'case')} in {output_dir / 'cases'}")
    sys.exit(2 if done.problems else 0)


def _print_problems(problems: Iterable[str]) -> None:
    """A few of each kind. Problems are of one kind if they start with the same words after naming their place."""
    kinds: dict[tuple[str, ...], list[str]] = {}
    for problem in problems:
        words = re.findall(r"[^\W\d]+", problem.partition(": ")[2])
        kinds.setdefault(tuple(words[:3]), []).append(problem)
    for alike in kinds.values():
        for problem in alike[:_PROBLEMS_PER_KIND]:
            warn(problem)
        if rest := alike[_PROBLEMS_PER_KIND:]:
            warn(f"… and {pluralize(len(rest), 'more problem')} of this kind.")
