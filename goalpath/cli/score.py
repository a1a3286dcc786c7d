import sys
from collections.abc import Callable
from pathlib import Path

import click

from goalpath.api.scoring import start_scoring
from goalpath.cli import options
from goalpath.cli.outcome import present
from goalpath.evaluator.judge import Judge
from goalpath.evaluator.parallel import Use


@click.command()
@click.argument("cases", type=options.PATH)
@click.argument("runs", type=options.PATH)
@options.tools
@options.dataset_version
@options.output_dir("Write results.json, summary_metrics.csv, junit.xml and report.html here.", required=False)
@options.as_json
@click.option("-j", "--jobs", type=click.IntRange(min=1), default=1, metavar="N", help="Score in N processes.")
@click.option("--cluster", metavar="ADDRESS", help="Score on a Dask cluster, whose workers can read RUNS.")
@options.min_pass_rate
@options.env_file
@options.judge
def command(
    cases: Path,
    runs: Path,
    tools: str | None,
    dataset_version: int | None,
    output_dir: Path | None,
    as_json: bool,
    jobs: int,
    cluster: str | None,
    min_pass_rate: float | None,
    make_judge: Callable[[], Judge] | None,
) -> None:
    """Judge RUNS against their CASES, and say why each failure failed.

    CASES is a case file or a folder of them. RUNS is a JSON or JSON Lines file, or a folder.
    """
    use: Use = "reports" if output_dir else "results" if as_json else "summary"
    scorer, scored = start_scoring(cases, runs, tools, dataset_version, make_judge, jobs, cluster, use)
    sys.exit(present(scored, scorer, output_dir=output_dir, as_json=as_json, min_pass_rate=min_pass_rate))
