"""`goalpath evaluate`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

import click
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from goalpath.api.evaluating import evaluate
from goalpath.cli import options
from goalpath.cli.agent_commands import agent_options, force_exit, redirect_stdout_to_stderr
from goalpath.cli.outcome import OutcomePrinter
from goalpath.llm.model import ModelError
from goalpath.report.console import err, say, show_progress, warn
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.simulator.config import DEFAULT_JOBS, DEFAULT_MAX_TURNS, DEFAULT_RUN_TIMEOUT, read_project_settings


def _count_option(*names: str, default: int, metavar: str = "N", help: str) -> Callable[[Any], Any]:
    return click.option(
        *names, type=click.IntRange(min=1), default=default, show_default=True, metavar=metavar, help=help
    )


def _load_project_settings(context: click.Context, _option: click.Parameter, ignore: bool) -> None:
    if not ignore:
        context.default_map = read_project_settings(Path.cwd())


@click.command(cls=options.ReportingCommand)
@click.option(
    "-p", "--test-paths", type=options.PATH, required=True, metavar="CASES", help="A case or a folder of them."
)
@options.output_dir("Write runs/, results.json, summary_metrics.csv, junit.xml and report.html here.")
@options.dataset_version
@agent_options
@click.option(
    "--tag", "--tags", "tags", multiple=True, metavar="TAG", help="Only cases with this tag. May be repeated."
)
@_count_option("-k", "--runs", default=1, metavar="K", help="Play each case K times.")
@click.option("--replay", type=options.PATH, metavar="RUNS", help="Answer tool calls from these runs. No tool runs.")
@click.option(
    "--live-tool", "live_tools", multiple=True, metavar="NAME", help="With --replay, run this tool. May be repeated."
)
@click.option("--cassette", type=options.PATH, metavar="DIR", help="Store model responses here, and reuse them.")
@click.option("--offline", is_flag=True, help="With --cassette, a request that is not stored is an error.")
@click.option(
    "--max-cost", type=click.FloatRange(0, min_open=True), metavar="USD", help="Stop once the models have cost this."
)
@click.option("--user-model", metavar="MODEL", help="A model that plays each case's story, instead of its script.")
@click.option("--user-api-base", metavar="URL", help="Where that model is served, if not at --api-base.")
@click.option("--setup", metavar="FILE:NAME", help="A Python function that resets the world before each trial.")
@_count_option("-j", "--jobs", default=DEFAULT_JOBS, help="Play at most N trials at once.")
@click.option("--parallel-writes", is_flag=True, help="Let trials overlap even if they write or have a --setup.")
@_count_option("--max-turns", default=DEFAULT_MAX_TURNS, help="The most user turns, unless the case sets a limit.")
@click.option(
    "--run-timeout",
    type=click.FloatRange(0, min_open=True),
    default=DEFAULT_RUN_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="How long a whole conversation may take.",
)
@click.option("--cluster", metavar="ADDRESS", help="Play on a Dask cluster, whose workers can load or reach the agent.")
@click.option(
    "--resume/--restart",
    default=False,
    show_default=True,
    help="Reuse the finished runs in DIR and play only the rest, or play every run again.",
)
@click.option("--overwrite", is_flag=True, help="Write even where DIR has files that goalpath did not make.")
@options.min_pass_rate
@options.as_json
@options.env_file
@click.option(
    "--no-settings",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_load_project_settings,
    help="Ignore [tool.goalpath] in pyproject.toml.",
)
@options.judge_options
def command(test_paths: Path, output_dir: Path, as_json: bool, api_base: str | None, **arguments: Any) -> None:
    """Play each case's user against a live agent, save the runs, and judge them.

    Options may also be set under [tool.goalpath] in the nearest pyproject.toml. A token for the agent's server is read
    from GOALPATH_AGENT_TOKEN.
    """
    response_times: list[float] = []

    def collect_response_times(run: Run) -> None:
        response_times.extend(message["response_time"] for message in run.messages if "response_time" in message)

    try:
        with redirect_stdout_to_stderr(), _open_progress() as progress:
            results = evaluate(
                test_paths,
                output_dir=output_dir,
                api_base=api_base,
                on_run=collect_response_times,
                on_warning=warn,
                on_notice=warn,
                on_progress=progress,
                **arguments,
            )
    except KeyboardInterrupt:
        warn("Interrupted. The finished runs are saved. To keep them and play only the rest, run this with --resume.")
        force_exit(130)
    except (InputError, ModelError) as error:
        warn(str(error))
        force_exit(2)
    printer = OutcomePrinter(as_json)
    for verdict in results.runs:
        printer.add(verdict)
    status = printer.finish(results, output_dir)
    if response_times and not as_json:
        say(f"Response time per turn: median {median(response_times):.2f} s, longest {max(response_times):.2f} s")
    force_exit(status)


@contextmanager
def _open_progress() -> Iterator[Callable[[str, int, int], None]]:
    """In a terminal, a bar that stays below whatever the agent prints."""
    if not sys.stderr.isatty():
        yield show_progress
        return
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=err, transient=True) as bars:
        task_for = cache(bars.add_task)
        yield lambda label, done, total: bars.update(task_for(label), completed=done, total=total)
