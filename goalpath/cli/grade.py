import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

from goalpath.cli import options
from goalpath.cli.outcome import exit_status
from goalpath.grader.examples import Examples
from goalpath.grader.grades import Grades
from goalpath.grader.grading import grade_against, reference_for
from goalpath.grader.mapping import mapping_file, save_mapping
from goalpath.grader.reference import Reference
from goalpath.grader.settings import Settings
from goalpath.grader.templates import TEMPLATES, template_named
from goalpath.llm.cached import cache_dir
from goalpath.llm.model import ModelError
from goalpath.report.console import counted, err, say, styled, warn
from goalpath.report.grades import print_grades, print_templates, remarks_on, write_grade_reports
from goalpath.report.progress import show_progress
from goalpath.schemas.verdict import Summary

_SHARE = click.FloatRange(0, 1)


@click.command()
@click.argument("outputs", type=options.PATH, required=False)
@click.option("--template", metavar="NAME|FILE", help="How to grade: a name from --list, or a judge's instructions.")
@click.option("--list", "listing", is_flag=True, help="List the templates and the variables that each needs.")
@options.grounding
@options.dataset_version
@options.column_map("--output-map", "output_mapping", "As --map, for OUTPUTS, such as output=Response.")
@click.option(
    "--save-mapping", "saving", is_flag=True, help="Keep the mapping beside the reference, and embed its rows."
)
@click.option("--threshold", type=_SHARE, metavar="SCORE", help="The least score that passes, where scores are graded.")
@click.option("--tolerance", type=_SHARE, metavar="SHARE", help="1 minus the threshold. For fuzzy_match it is 0.2.")
@click.option("--loose", is_flag=True, help="Let fuzzy_match pass another number, negation or word as a slip.")
@click.option("--k", "-k", type=click.IntRange(min=1), metavar="K", help="Rank only the first K items of each output.")
@click.option("--judge", "--model", "judge", metavar="MODEL", help="The judge, for templates that need one.")
@options.api_base
@click.option("--sources", type=options.PATH, metavar="DIR", help="The documents that verify_claim quotes from.")
@click.option("--labels", metavar="COLUMN", help="Known verdicts in OUTPUTS. Reports accuracy and kappa against them.")
@click.option("-j", "--jobs", type=click.IntRange(min=1), default=1, metavar="N", help="Judge N rows at once.")
@click.option("--min-pass-rate", type=_SHARE, metavar="SHARE", help="Exit with 1 only if fewer rows than this pass.")
@options.output_dir("Write the reports of `score` here.", required=False)
@options.as_json
@options.env_file
def command(
    outputs: Path | None,
    template: str | None,
    listing: bool,
    reference: Path | None,
    saving: bool,
    tolerance: float | None,
    min_pass_rate: float | None,
    output_dir: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Grade each row of OUTPUTS, a table with the columns `input` and `output`.

    Rows are joined to those of --reference by id, else by input. Without --reference, OUTPUTS holds `expected` too,
    and --map names its columns. With --save-mapping, OUTPUTS may be left out.
    """
    chosen = template_named(template) if template else None
    if listing:
        print_templates([chosen] if chosen else TEMPLATES.values(), as_json=as_json)
        return
    if tolerance is not None:
        if given["threshold"] is not None:
            raise click.UsageError("--tolerance and --threshold set the same thing. Keep one.")
        given["threshold"] = 1 - tolerance
    if given["dataset_version"] is not None and not reference:
        raise click.UsageError("--dataset-version names a version of a reference. Add --reference TABLE.")
    if saving and not reference:
        raise click.UsageError("--save-mapping keeps the mapping of a reference. Add --reference TABLE.")
    if not (outputs and chosen) and (outputs or not saving):
        raise click.UsageError("Give OUTPUTS and --template NAME. --list shows the templates.")
    settings = Settings(**given, progress=show_progress)
    table = reference_for(chosen, reference, settings) if reference else None
    if table and saving:
        save_mapping(table.path, table.columns)
        err.print(styled(f"Saved the mapping to {mapping_file(table.path)}"))
    status = 0
    if outputs and chosen:
        grades = grade_against(table, outputs, chosen, settings)
        _present(grades, output_dir, as_json)
        status = exit_status(Summary.model_validate(Counter(row.verdict for row in grades.rows)), min_pass_rate)
    elif table and as_json:
        click.echo(json.dumps({"mapping": table.columns}))
    if table and saving and settings.examples:
        if not outputs:
            _embed(table, settings)
        elif chosen and not chosen.asks_a_judge:  # A judge has had the rows embedded already.
            _embed_in_background(table, settings)
    sys.exit(status)


def _present(grades: Grades, output_dir: Path | None, as_json: bool) -> None:
    if as_json:
        click.echo(grades.model_dump_json().encode())
    else:
        print_grades(grades)
    for remark in remarks_on(grades):
        warn(remark)
    if output_dir:
        write_grade_reports(output_dir, grades)
        if not as_json:
            say(f"Report: {output_dir / 'report.html'}")


def _embed(table: Reference, settings: Settings) -> None:
    try:
        Examples(table, settings.vectors()).embed()
    except ModelError as error:
        raise ModelError(f"The mapping is saved, but its rows are not all embedded. {error}") from None
    err.print(styled(f"Embedded {counted(len(table.rows), 'row')} of {table.path}"))


def _embed_in_background(table: Reference, settings: Settings) -> None:
    """Starts this command again without OUTPUTS, so that not even the exit status waits for vectors."""
    given = {
        "reference": table.path,
        "judge": settings.judge,
        "api-base": settings.api_base,
        "embedder": settings.embedder,
        "embedder-api-base": settings.embedder_api_base,
    }
    flags = [f"--{name}={value}" for name, value in given.items() if value]
    log = cache_dir() / "embedding.log"
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as stream:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "goalpath", "grade", "--save-mapping", *flags],
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
                start_new_session=True,
            )
    except OSError as error:
        warn(f"Embedding did not start ({error}). The rows are embedded when a judge first needs them.")
        return
    err.print(styled(f"Embedding goes on in the background, as process {process.pid}. Its progress is in {log}"))
