"""`goalpath audit` and its subcommands."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from goalpath.api.auditing import (
    audit_challenge,
    audit_export,
    audit_log,
    audit_propose,
    audit_restore,
    audit_review,
    audit_rule,
)
from goalpath.audit.model_challenger import DEFAULT_JOBS
from goalpath.audit.review_session import DEFAULT_PROBE_SHARE, DEFAULT_SAMPLE
from goalpath.audit.rounds import RoundScores
from goalpath.cli import options
from goalpath.masking.masker import mask
from goalpath.report.audit_report import print_accuracy, print_challenges, print_log, print_ruled, print_scores
from goalpath.report.console import pluralize, say, show_progress, warn
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.errors import InputError


def _parse_values(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if wrong := next((pair for pair in pairs if "=" not in pair), None):
        raise click.BadParameter(f"{wrong!r} is not PLACE=VALUE, such as pay-1.amount=50 or expected=Oslo.")
    return {place.strip(): value for place, _, value in (pair.partition("=") for pair in pairs)}


_cases = click.argument("cases", type=options.PATH)
probes_option = click.option(
    "--probes",
    type=click.FloatRange(0, 1, max_open=True),
    default=DEFAULT_PROBE_SHARE,
    show_default=True,
    metavar="SHARE",
    help="The share of challenges that are hidden probes with a known answer.",
)
sample_option = click.option(
    "--sample",
    type=click.IntRange(min=0),
    default=DEFAULT_SAMPLE,
    show_default=True,
    metavar="N",
    help="How many undisputed labels are reviewed in a round.",
)
_by = click.option("--by", metavar="NAME", required=True, help="Who decides.")
_reason = click.option("--reason", metavar="TEXT", required=True, help="Why.")
_values = click.option(
    "--set",
    "values",
    multiple=True,
    metavar="PLACE=VALUE",
    callback=_parse_values,
    help="A value of your own: GOAL.ARGUMENT=VALUE in a case, or expected=VALUE in a row.",
)
_replacement = click.option(
    "--replacement", type=options.PATH, metavar="FILE", help="A JSON file with the whole case or row as it should be."
)


@click.group()
def command() -> None:
    """Challenge ground truth, rule on the challenges, and keep every version.

    CASES is a folder of cases, one case, or a reference table. Its ledger is kept in `.audit`, in the same folder.
    """


@command.command()
@_cases
@click.argument("runs", type=options.PATH, required=False)
@options.tools
@click.option("--model", metavar="MODEL", help="A model that challenges too.")
@options.api_base
@click.option("--policy", type=options.PATH, metavar="FILE", help="The agent's instructions, if not its system prompt.")
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    default=DEFAULT_JOBS,
    show_default=True,
    metavar="N",
    help="Ask the model about N labels at once.",
)
@click.option("--sources", type=options.PATH, metavar="DIR", help="Documents against which --model checks claims.")
@options.embedder
@options.column_map("--map", "mapping", "Which column of a table has a variable. The ledger remembers it.")
@options.column_map("--output-map", "output_mapping", "As --map, for the table's outputs.")
@click.option(
    "--template",
    type=click.Choice(["fuzzy_match", "exact_match"]),
    help="How a table's outputs are graded in this round. By default, fuzzy_match.",
)
@click.option("--label", metavar="NAME", help="Challenge this case or row yourself, without RUNS.")
@_values
@_replacement
@click.option("--evidence", multiple=True, metavar="TEXT", help="With --label: what shows the label to be wrong.")
@click.option("--rationale", default="", metavar="TEXT", help="With --label: why the change is right.")
@click.option("--by", default="", metavar="NAME", help="With --label: who challenges.")
@options.as_json
@options.env_file
def challenge(cases: Path, runs: Path | None, label: str | None, as_json: bool, **given: Any) -> None:
    """Propose changes to CASES, the strongest first. Nothing changes until one is accepted.

    RUNS are the runs of the cases, or the outputs that answer a table.
    """
    own = {name: given.pop(name) for name in ("values", "replacement", "evidence", "rationale", "by")}
    if label is None:
        if any(own.values()):
            raise click.UsageError("A challenge of your own needs --label NAME.")
        found = audit_challenge(cases, runs, **given, progress=show_progress)
    elif runs or any(value for name, value in given.items() if name not in ("mapping", "jobs")):
        raise click.UsageError("--label is a challenge of your own. Give RUNS and their options separately.")
    else:
        found = audit_propose(cases, label, **own, mapping=given["mapping"])
    for remark in (*found.notes, *found.problems):
        warn(remark)
    if as_json:
        _print_json(found)
    else:
        print_challenges(found, cases)
    sys.exit(2 if found.problems else 0)


@command.command()
@_cases
@click.option("--by", metavar="NAME", help="Who decides. By default, your login name.")
@probes_option
@sample_option
@click.option("--auditor", "--model", "auditor", metavar="MODEL", help="Let this model rule, in place of the screen.")
@options.api_base
@click.option("--json", "as_json", is_flag=True, help="List what is open, for `audit rule`, in place of the screen.")
@options.env_file
def review(cases: Path, by: str | None, as_json: bool, **given: Any) -> None:
    """Compare each challenge with the current label: accept, reject, edit or skip. Resumes where it stopped."""
    on_screen = not (as_json or given["auditor"])
    if on_screen and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("The review screen needs a terminal. In a script, use --json and `goalpath audit rule`.")
    interact = None
    if on_screen:
        from goalpath.cli.audit_screen import run_screen

        interact = partial(run_screen, by=by)
    result = audit_review(cases, **given, interact=interact, progress=show_progress)
    for note in result.notes:
        warn(note)
    _warn_of_unread_runs(result.scores)
    if as_json:
        _print_json(result)
        return
    state = f"{pluralize(len(result.items), 'item')} still open." if result.items else "Nothing is open."
    say(f"{state} Dataset version {result.dataset_version}.")
    print_scores(result.scores)
    print_accuracy(result.accuracy)


@command.command()
@_cases
@click.argument("challenge_id", metavar="ID")
@click.option("--accept", is_flag=True, help="Make the change, as the next version.")
@click.option("--reject", is_flag=True, help="Keep the label. The challenge returns only with new evidence.")
@_by
@_reason
@_values
@_replacement
@options.as_json
def rule(cases: Path, challenge_id: str, accept: bool, reject: bool, as_json: bool, **given: Any) -> None:
    """Accept or reject one challenge, or settle a merge conflict over it.

    With --set or --replacement, accept it in another form.
    """
    if accept == reject:
        raise click.UsageError("Give one of --accept and --reject.")
    ruled = audit_rule(cases, challenge_id, accept=accept, **given)
    _warn_of_unread_runs(ruled.scores)
    if as_json:
        _print_json(ruled)
    else:
        print_ruled(ruled)


@command.command()
@_cases
@options.as_json
def log(cases: Path, as_json: bool) -> None:
    """Show every version, challenge, ruling and merge conflict, and the auditors' accuracy on probes."""
    logged = audit_log(cases)
    if as_json:
        _print_json(logged)
    else:
        print_log(logged)
    for conflict in logged.conflicts:
        warn(conflict)


@command.command()
@_cases
@click.argument("version", type=int)
@_by
@_reason
@click.option("--overwrite", is_flag=True, help="Also undo edits made by hand, and remove cases added since.")
def restore(cases: Path, version: int, by: str, reason: str, overwrite: bool) -> None:
    """Go back to the labels of VERSION, as a new version."""
    latest = audit_restore(cases, version, by=by, reason=reason, overwrite=overwrite)
    say(f"Dataset version {latest} has the labels of version {version}.")


@command.command()
@click.argument("table", type=options.PATH)
@click.argument("output", type=options.PATH)
@options.dataset_version
@click.option("--overwrite", is_flag=True, help="Replace OUTPUT if it exists.")
def export(table: Path, output: Path, dataset_version: int | None, overwrite: bool) -> None:
    """Write TABLE with its rulings applied to OUTPUT, a .csv, .json or .jsonl file."""
    if guarded := audit_export(table, output, version=dataset_version, overwrite=overwrite):
        warn(
            f"{pluralize(guarded, 'cell')} got a leading ' so as not to run as a formula. JSON keeps cells as they are."
        )
    say(f"Wrote {output}")


def _warn_of_unread_runs(scores: RoundScores | None) -> None:
    for problem in scores.problems if scores else ():
        warn(f"Not in the scores: {problem}")


def _print_json(result: NoExtraKeysModel) -> None:
    click.echo(mask(result).model_dump_json().encode())
