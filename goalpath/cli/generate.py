import sys
from pathlib import Path
from textwrap import shorten
from typing import Any

import click
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from goalpath.api.generating import generate
from goalpath.cli import options
from goalpath.generator.job import Generated, StoryOutcome
from goalpath.llm.endpoint import HOW_TO_NAME_A_MODEL
from goalpath.llm.model import EXAMPLE_MODEL
from goalpath.report.console import err, out, pluralize, say, styled
from goalpath.schemas.errors import InputError

COUNT = click.IntRange(min=1, max=100)
DOLLARS = click.FloatRange(min=0, min_open=True)
SECONDS = click.FloatRange(min=0, max=86_400, min_open=True)


@click.command("generate")
@click.option(
    "-s",
    "--stories-path",
    "--stories",
    "stories",
    type=options.PATH,
    metavar="FILE",
    required=True,
    help="CSV, TSV, XLSX or JSON with the columns story and agent. Other columns become tags.",
)
@options.tools
@click.option(
    "--policy", type=options.PATH, metavar="FILE", help="The agent's instructions: text, or its Orchestrate YAML."
)
@options.output_dir("Write cases/ and runs/ here.")
@click.option("--model", metavar="MODEL", help=f"Any litellm model, such as {EXAMPLE_MODEL}.")
@options.api_base
@options.env_file
@click.option("--variants", type=COUNT, default=2, show_default=True, metavar="N", help="Cases for each story.")
@click.option("--jobs", type=COUNT, default=4, show_default=True, metavar="N", help="Stories to work on at once.")
@click.option("--allow-writes", is_flag=True, help="Really make writes on an HTTP or MCP server, one story at a time.")
@click.option("--overwrite", is_flag=True, help="Replace cases that are there already.")
@click.option("--max-cost", type=DOLLARS, metavar="USD", help="Start no request once this much is spent.")
@click.option("--timeout", type=SECONDS, default=300, show_default=True, metavar="SECONDS", help="For a model's reply.")
@click.option("--tool-timeout", type=SECONDS, default=30, show_default=True, metavar="SECONDS", help="For a tool call.")
@options.as_json
def command(
    stories: Path, tools: str | None, output_dir: Path, model: str | None, as_json: bool, **settings: Any
) -> None:
    """Make cases from user stories, and save those that pass verification.

    This runs your tools: Python code in a worker process, and reads on a server. Status 2: a story got no case.
    """
    if tools is None:
        raise click.UsageError("Missing option '-t' / '--tools'.")
    if not model:
        raise InputError(f"generate needs --model. {HOW_TO_NAME_A_MODEL}")
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task("Stories", total=None)

        def advance(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)
            if done and bar.disable:
                err.print(f"{done} of {pluralize(total, 'story', 'stories')} done")

        generated = generate(stories, tools, output_dir, model=model, progress=advance, **settings)
    if as_json:
        click.echo(generated.model_dump_json(indent=2))
    else:
        _summarise(generated, output_dir)
    sys.exit(2 if generated.refused else 0)


def _summarise(generated: Generated, output_dir: Path) -> None:
    table = Table("Row", "Story", "Cases", box=None, pad_edge=False, padding=(0, 1))
    table.columns[1].overflow = "fold"
    table.columns[0].no_wrap = table.columns[2].no_wrap = True
    for story in generated.stories:
        text = shorten(story.story, 160, placeholder="…")
        table.add_row(str(story.row), styled(text), styled(_counts(story)))
    out.print(table, soft_wrap=False)
    say()
    for story in generated.stories:
        if story.reason:
            say((f"Row {story.row}: ", "red" if story in generated.refused else "yellow"), story.reason)
    made = sum(len(story.made) for story in generated.stories)
    refused = pluralize(len(generated.refused), "story", "stories")
    say((f"{pluralize(made, 'case')} made in {output_dir / 'cases'}, {refused} refused.", "bold"))
    if any(story.kept and not story.reason for story in generated.stories):
        say("Cases that were there already were kept. --overwrite replaces them.")
    if any(story.unverified for story in generated.stories):
        say("Unverified cases rest on simulated results. Give tools that can be run, and --allow-writes for a server.")


def _counts(story: StoryOutcome) -> tuple[str, str]:
    parts = [f"{len(paths)} {word}" for paths, word in ((story.made, "made"), (story.kept, "kept")) if paths]
    if not parts:
        return "refused", "red"
    return (", ".join([*parts, "unverified"]), "yellow") if story.unverified else (", ".join(parts), "green")
