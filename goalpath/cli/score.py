"""`goalpath score`."""

import shlex
import sys
from pathlib import Path

import click

from goalpath.api.scoring import score
from goalpath.cli import options
from goalpath.cli.outcome import OutcomePrinter
from goalpath.report.console import err, show_progress, styled
from goalpath.schemas.verdict import Verdict


@click.command(cls=options.ReportingCommand)
@click.argument("cases", type=options.PATH)
@click.argument("runs", type=options.PATH)
@options.tools
@click.option("--rules", type=options.PATH, metavar="FILE", help="Apply these rules, in place of CASES/rules.yaml.")
@options.dataset_version
@options.output_dir("Write results.json, summary_metrics.csv, junit.xml and report.html here.", required=False)
@click.option("--overwrite", is_flag=True, help="Let the reports replace files that goalpath did not write.")
@options.as_json
@click.option("-j", "--jobs", type=click.IntRange(min=1), default=1, metavar="N", help="Score in N processes.")
@click.option("--cluster", metavar="ADDRESS", help="Score on a Dask cluster, whose workers can read RUNS.")
@options.min_pass_rate
@click.option("--allow-missing", is_flag=True, help="Accept that some cases have no run.")
@options.env_file
@options.judge_options
def command(
    cases: Path,
    runs: Path,
    tools: str | None,
    rules: Path | None,
    dataset_version: int | None,
    output_dir: Path | None,
    overwrite: bool,
    as_json: bool,
    jobs: int,
    cluster: str | None,
    min_pass_rate: float | None,
    allow_missing: bool,
    judge: str | None,
    judge_api_base: str | None,
    reference: Path | None,
    mapping: dict[str, str],
    examples: int,
    embedder: str | None,
    embedder_api_base: str | None,
) -> None:
    """Judge RUNS against their CASES, and say why each failure failed.

    CASES is a case file or a folder of them. RUNS is a JSON or JSON Lines file, or a folder.

    Exit status: 1 if a run failed. 2 if a case has no run, or something could not be read or judged.
    """
    printer = OutcomePrinter(as_json)
    failed_by_case: list[str] = []

    def add(verdict: Verdict) -> None:
        printer.add(verdict)
        # Accepting a run changes its case, and no rule.
        if not failed_by_case and verdict.findings and not any(finding.rule for finding in verdict.findings):
            failed_by_case.append(verdict.id)

    results = score(
        cases,
        runs,
        tools=tools,
        rules=rules,
        output_dir=output_dir,
        overwrite=overwrite,
        dataset_version=dataset_version,
        allow_missing=allow_missing,
        min_pass_rate=min_pass_rate,
        judge=judge,
        api_base=judge_api_base,
        reference=reference,
        mapping=mapping,
        examples=examples,
        embedder=embedder,
        embedder_api_base=embedder_api_base,
        on_progress=show_progress,
        jobs=jobs,
        cluster=cluster,
        on_verdict=add,
        keep_verdicts=False,
        mask_if=printer.may_print,
    )
    status = printer.finish(results, output_dir)
    if failed_by_case and not as_json:
        command = shlex.join(["goalpath", "accept", str(cases), str(runs), "--run", failed_by_case[0]])
        err.print(styled((f"If a failed run is correct, widen its case: {command}", "dim")))
    sys.exit(status)
