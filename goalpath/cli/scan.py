"""`goalpath scan`."""

import json
import sys
import textwrap
from pathlib import Path
from typing import Any

import click

from goalpath.api.scanning import scan, suggest_rules
from goalpath.cli import options
from goalpath.cli.outcome import OutcomePrinter
from goalpath.distill.rule_suggestions import SuggestedRule
from goalpath.report.console import warn


@click.command(cls=options.ReportingCommand)
@click.argument("runs", type=options.PATH)
@options.tools
@click.option("--rules", type=options.PATH, metavar="FILE", help="Apply these rules too, such as CASES/rules.yaml.")
@click.option("--suggest-rules", "suggest", is_flag=True, help="Print the rules that nearly all runs keep, as YAML.")
@options.output_dir("Write results.json, summary_metrics.csv, junit.xml and report.html here.", required=False)
@click.option("--overwrite", is_flag=True, help="Let the reports replace files that goalpath did not write.")
@options.as_json
@options.min_pass_rate
@click.option("--judge", metavar="MODEL", help="A model that checks the rules that have a statement for it.")
@options.api_base
@options.env_file
def command(runs: Path, tools: str | None, suggest: bool, as_json: bool, **settings: Any) -> None:
    """Find faults in RUNS that have no case: loops, unsupported claims and broken rules.

    With --tools it also finds calls to unknown tools, and arguments that break their schema. RUNS is a JSON or JSON
    Lines file, or a folder.

    Exit status: 1 if a run has a fault. 2 if something could not be read or judged.
    """
    if not suggest:
        printer = OutcomePrinter(as_json)
        results = scan(runs, tools=tools, on_verdict=printer.add, keep_verdicts=False, **settings)
        sys.exit(printer.finish(results, settings["output_dir"]))
    if given := [name for name, value in settings.items() if value not in (None, False)]:
        raise click.UsageError(f"--suggest-rules judges no run. Leave out --{given[0].replace('_', '-')}.")
    problems: list[str] = []
    suggestions = suggest_rules(runs, tools=tools, on_problem=problems.append)
    if as_json:
        click.echo(
            json.dumps({"suggestions": [one.model_dump(exclude_defaults=True) for one in suggestions]}, indent=2)
        )
    else:
        click.echo("".join(["rules:\n", *map(_format_suggestion, suggestions)]).encode(), nl=False)
    if problems:
        warn(problems[0] + f" {len(problems) - 1:,} more files or lines could not be read." * (len(problems) > 1))
    if not suggestions:
        warn("No rule to suggest. One must be kept by nine in ten of the runs with writes, and by at least five.")
    sys.exit(2 if problems else 0)


def _format_suggestion(suggestion: SuggestedRule) -> str:
    import yaml

    comment = f"Kept by {suggestion.kept:,} of {suggestion.runs:,} runs."
    if named := suggestion.exceptions:
        more = suggestion.runs - suggestion.kept - len(named)
        names = ", ".join(name if name.isprintable() else ascii(name) for name in named)
        comment += f" Exceptions: {names}{f' and {more:,} more' if more else ''}"
    rule = {suggestion.name: suggestion.rule.model_dump(mode="json", exclude_defaults=True)}
    lines = [f"# {line}\n" for line in textwrap.wrap(comment, 110, break_on_hyphens=False, break_long_words=False)]
    lines.append(yaml.safe_dump(rule, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110))
    return textwrap.indent("".join(lines), "  ")
