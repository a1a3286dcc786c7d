import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import click
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from goalpath.cli import options
from goalpath.cli.agents import agent_options, exit_in_any_case, prints_to_stderr
from goalpath.cli.outcome import present
from goalpath.evaluator.batch import Scored
from goalpath.evaluator.judge import Judge
from goalpath.report.console import err, say, warn
from goalpath.report.progress import show_progress
from goalpath.simulator.evaluation import play_dataset
from goalpath.simulator.settings import Settings, checked, project_settings

_COUNT = click.IntRange(min=1)


def _read_settings(context: click.Context, _option: click.Parameter, ignore: bool) -> None:
    if not ignore:
        context.default_map = project_settings(Path.cwd())


@click.command()
@click.option(
    "-p", "--test-paths", type=options.PATH, required=True, metavar="CASES", help="A case or a folder of them."
)
@options.output_dir("Write runs/, results.json, summary_metrics.csv, junit.xml and report.html here.")
@options.dataset_version
@agent_options
@click.option(
    "--tag", "--tags", "tags", multiple=True, metavar="TAG", help="Only cases with this tag. May be repeated."
)
@click.option("-k", "--runs", type=_COUNT, metavar="K", help="Play each case K times.  [default: 1]")
@click.option("--user-model", metavar="MODEL", help="A model that plays each case's story, in place of its script.")
@click.option("--user-api-base", metavar="URL", help="Where that model is served, if not at --api-base.")
@click.option("--setup", metavar="FILE:NAME", help="A Python function that resets the world before each trial.")
@click.option("-j", "--jobs", type=_COUNT, metavar="N", help="Play at most N trials at once.  [default: 4]")
@click.option("--parallel-writes", is_flag=True, help="Trials may overlap even if they write or have a --setup.")
@click.option("--max-turns", type=_COUNT, metavar="N", help="User turns, unless the case sets a limit.  [default: 25]")
@click.option(
    "--run-timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="How long a whole conversation may take.  [default: 1800]",
)
@click.option("--cluster", metavar="ADDRESS", help="Play on a Dask cluster, whose workers can load or reach the agent.")
@click.option(
    "--resume/--restart",
    default=None,
    help="Keep the runs in DIR, or play all again.  [default: resume only an interrupted evaluation of the same agent]",
)
@options.min_pass_rate
@options.as_json
@options.env_file
@click.option(
    "--no-settings",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_read_settings,
    help="Ignore [tool.goalpath] in pyproject.toml.",
)
@options.judge
def command(
    output_dir: Path,
    resume: bool | None,
    min_pass_rate: float | None,
    as_json: bool,
    api_base: str | None,
    make_judge: Callable[[], Judge] | None,
    **given: Any,
) -> None:
    """Play each case's user against a live agent, save the runs, and judge them.

    Options may also stand under [tool.goalpath] in the nearest pyproject.toml. A token for the agent's server is taken
    from GOALPATH_AGENT_TOKEN.
    """
    settings = checked(Settings, given | {"api_base": api_base})
    judge = make_judge() if make_judge else None
    try:
        with prints_to_stderr(), _progress() as progress:
            scored, scorer = play_dataset(
                settings, output_dir, judge, resume=resume, warn=warn, tell=warn, progress=progress
            )
    except KeyboardInterrupt:
        warn("Interrupted. The runs that had ended are saved, and the same command resumes.")
        exit_in_any_case(130)
    status = present(scored, scorer, output_dir=output_dir, as_json=as_json, min_pass_rate=min_pass_rate)
    if not as_json:
        _print_response_times(scored)
    exit_in_any_case(status)


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    if not sys.stderr.isatty():
        yield partial(show_progress, "Runs")
        return
    with Progress("Runs", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), console=err, transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _print_response_times(scored: list[Scored]) -> None:
    if times := [m["response_time"] for one in scored for m in one.run.messages if "response_time" in m]:
        say(f"Response time per turn: median {median(times):.2f} s, longest {max(times):.2f} s")
