import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import click

from goalpath.api import grading
from goalpath.cli import options
from goalpath.files.reference import mapping_path
from goalpath.grader.grades import Grades
from goalpath.grader.templates import Template
from goalpath.llm.cache import cache_dir
from goalpath.llm.model import ModelError
from goalpath.report.console import err, pluralize, say, show_progress, styled, warn
from goalpath.report.grade_report import list_warnings, print_grades, print_templates

_SHARE = click.FloatRange(0, 1)
_EMBEDDING_OPTIONS = ("dataset_version", "judge", "api_base", "embedder", "embedder_api_base")


@click.command(cls=options.ReportingCommand)
@click.argument("outputs", type=options.PATH, required=False)
@click.option(
    "--template",
    "templates",
    multiple=True,
    metavar="NAME|FILE",
    help="How to grade: a name from --list, or a judge's instructions. If repeated, a row must pass them all.",
)
@click.option("--by", multiple=True, metavar="COLUMN", help="Break the figures down by this column. May be repeated.")
@click.option("--list", "listing", is_flag=True, help="List the templates and the variables that each needs.")
@options.reference_options
@options.dataset_version
@options.column_map("--output-map", "output_mapping", "As --map, for OUTPUTS, such as output=Response.")
@click.option("--save-mapping", is_flag=True, help="Save the mapping beside the reference, and embed its rows.")
@click.option("--threshold", type=_SHARE, metavar="SCORE", help="The lowest score that passes.")
@click.option("--tolerance", type=_SHARE, metavar="SHARE", help="1 minus the threshold. For fuzzy_match it is 0.2.")
@click.option("--loose", is_flag=True, help="Let fuzzy_match treat a different number, negation or word as a typo.")
@click.option("--k", "-k", type=click.IntRange(min=1), metavar="K", help="Rank only the first K items of each output.")
@click.option("--judge", "--model", "judge", metavar="MODEL", help="The judge, for templates that need one.")
@options.api_base
@click.option("--sources", type=options.PATH, metavar="DIR", help="The documents that verify_claim quotes from.")
@click.option("--labels", metavar="COLUMN", help="Known verdicts in OUTPUTS. Reports accuracy and kappa against them.")
@click.option("-j", "--jobs", type=click.IntRange(min=1), default=1, metavar="N", help="Judge N rows at once.")
@click.option("--min-pass-rate", type=_SHARE, metavar="SHARE", help="Exit with 1 only if fewer rows than this pass.")
@click.option("--allow-missing", is_flag=True, help="Accept reference rows that have no output.")
@options.output_dir("Write results.json, summary_metrics.csv, junit.xml and report.html here.", required=False)
@click.option("--overwrite", is_flag=True, help="Let the reports replace files that goalpath did not write.")
@options.as_json
@options.env_file
def command(
    outputs: Path | None, templates: tuple[str, ...], listing: bool, reference: Path | None, as_json: bool, **given: Any
) -> None:
    """Grade each row of OUTPUTS, a table with the columns `input` and `output`.

    Rows are joined to those of --reference by id, else by input. Without --reference, OUTPUTS contains `expected` too,
    and --map names its columns. Without --template, it says which ones fit. With --save-mapping, OUTPUTS may be
    left out.
    """
    embedding = {name: given[name] for name in _EMBEDDING_OPTIONS}
    if listing:
        print_templates(_load_templates(templates) or grading.list_templates(), as_json=as_json)
    elif outputs:
        grades = grading.grade(outputs, templates, reference=reference, on_progress=show_progress, **given)
        _print_result(grades, given["output_dir"], as_json)
        if reference and given["save_mapping"]:
            err.print(styled(f"Saved the mapping to {mapping_path(reference)}"))
            # For a judge, the rows have been embedded already.
            if given["examples"] and not any(template.uses_judge for template in _load_templates(templates)):
                _embed_in_background(reference, embedding)
        sys.exit(grades.exit_status)
    elif not given["save_mapping"]:
        raise click.UsageError("Give OUTPUTS and --template NAME. --list shows the templates.")
    elif not reference:
        raise click.UsageError("--save-mapping applies to the file of a reference. Add --reference TABLE.")
    else:
        mapping = grading.save_mapping(reference, given["mapping"], template=templates)
        err.print(styled(f"Saved the mapping to {mapping_path(reference)}"))
        if as_json:
            click.echo(json.dumps({"mapping": mapping}))
        if given["examples"]:
            _embed(reference, embedding)


def _load_templates(names: tuple[str, ...]) -> list[Template]:
    return [grading.list_templates(name)[0] for name in names]


def _print_result(grades: Grades, output_dir: Path | None, as_json: bool) -> None:
    if as_json:
        click.echo(grades.model_dump_json().encode())
    else:
        print_grades(grades)
    for remark in list_warnings(grades):
        warn(remark)
    if output_dir and not as_json:
        say(f"Report: {output_dir / 'report.html'}")


def _embed(reference: Path, embedding: dict[str, Any]) -> None:
    try:
        count = grading.embed_reference(reference, on_progress=show_progress, **embedding)
    except ModelError as error:
        raise ModelError(f"The mapping is saved, but its rows are not all embedded. {error}") from None
    err.print(styled(f"Embedded {pluralize(count, 'row')} of {reference}"))


def _embed_in_background(reference: Path, embedding: dict[str, Any]) -> None:
    """Start this command again without OUTPUTS, so that not even the exit status waits for the embeddings."""
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in embedding.items() if value]
    command = [sys.executable, "-P", "-m", "goalpath", "grade", "--save-mapping", f"--reference={reference}", *flags]
    log = cache_dir() / "embedding.log"
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as stream:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream, start_new_session=True
            )
    except OSError as error:
        warn(f"Embedding did not start ({error}). The rows are embedded when a judge first needs them.")
        return
    err.print(styled(f"Embedding continues in the background, as process {process.pid}. Its progress is in {log}"))
