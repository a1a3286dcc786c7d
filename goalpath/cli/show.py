"""`goalpath show`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from goalpath.api.inputs import resolve_tools
from goalpath.api.scoring import resolve_judge
from goalpath.cli import options
from goalpath.evaluator.dataset_scorer import ScoredRun
from goalpath.evaluator.judge import Judge
from goalpath.evaluator.prepared import PreparedCase, prepare_case
from goalpath.evaluator.run_scorer import score_prepared
from goalpath.files.cases import load_case, load_dataset
from goalpath.files.rules import load_rules_beside
from goalpath.files.runs import select_runs
from goalpath.masking.case_secrets import CaseSecrets
from goalpath.report.case_summary import print_demands
from goalpath.report.console import pluralize, say, show_progress, warn
from goalpath.report.diagram import print_graph, to_mermaid
from goalpath.report.display_names import UNVERIFIED
from goalpath.report.transcript import print_transcript
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.rules import Rules
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Verdict

_TEXT_LENGTH = 300
_STATUS = {"pass": 0, "fail": 1, "error": 2}
_COLOURS = {"pass": "green", "fail": "red", "error": "yellow"}


@click.command("show")
@click.argument("case_file", metavar="CASE", type=options.PATH)
@click.argument("runs", metavar="[RUN]", type=options.PATH, required=False)
@click.option("--id", "run_id", metavar="ID", help="Which run to show, if RUN contains several.")
@click.option("--full", is_flag=True, help="Do not shorten long messages and results.")
@click.option("--mermaid", is_flag=True, help="Print only the graph, as a Mermaid flowchart.")
@options.tools
@options.judge_options
@options.env_file
def command(
    case_file: Path,
    runs: Path | None,
    run_id: str | None,
    full: bool,
    mermaid: bool,
    tools: str | None,
    judge: str | None,
    judge_api_base: str | None,
    reference: Path | None,
    mapping: dict[str, str],
    examples: int,
    embedder: str | None,
    embedder_api_base: str | None,
) -> None:
    """Print a case's goal graph, or one run against it.

    CASE is a case file, or a folder, of which each case's demands are listed. RUN is a run file, or a file or folder of
    many runs; of those for this case, the first that does not pass is shown. The run is judged as `score` judges it,
    and the exit status is its verdict's.
    """
    if run_id is not None and runs is None:
        raise click.UsageError("--id chooses among the runs in RUN. Name RUN too.")
    if case_file.is_dir():
        if runs or mermaid:
            raise InputError(f"{case_file}: is a folder. To show a run or a Mermaid graph, name one case file in it.")
        sys.exit(_print_folder(case_file))
    case, scored = load_case(case_file), None
    if runs:
        prepared = prepare_case(case, resolve_tools(tools))
        chosen_judge = resolve_judge(
            judge,
            api_base=judge_api_base,
            reference=reference,
            mapping=mapping,
            examples=examples,
            embedder=embedder,
            embedder_api_base=embedder_api_base,
            on_progress=show_progress,
        )
        scored = _pick_run(prepared, select_runs(case, runs, run_id, warn), chosen_judge, load_rules_beside(case_file))
    case, scored = _mask_secrets(case, scored)
    verdict = scored.verdict if scored else None
    if mermaid:
        click.echo(to_mermaid(case, verdict=verdict).encode(), nl=False)
        if verdict and verdict.verdict == "error":
            warn("\n".join(verdict.reasons))
    else:
        _print_all(case, scored, sys.maxsize if full else _TEXT_LENGTH)
    sys.exit(_STATUS[verdict.verdict] if verdict else 0)


def _print_folder(folder: Path) -> int:
    """Print what each case demands, and return the exit status."""
    dataset = load_dataset(folder)
    for name, case in dataset.cases.items():
        print_demands(name, case)
    for problem in dataset.unreadable.values():
        warn(problem)
    return 2 if dataset.unreadable else 0


def _pick_run(prepared: PreparedCase, runs: Iterator[Run], judge: Judge | None, rules: Rules) -> ScoredRun:
    """Score runs up to the first that does not pass, and return that one, or else the last."""
    count = 0
    for run in runs:
        count += 1
        verdict = score_prepared(prepared, run, judge, rules)
        if verdict.verdict != "pass":
            break
    count += sum(1 for _ in runs)
    if count > 1:
        warn(f"Showing {run.id}, one of {count:,} runs for this case. Choose another with --id.")
    return ScoredRun(verdict, run, prepared.case)


def _mask_secrets(case: Case, scored: ScoredRun | None) -> tuple[Case, ScoredRun | None]:
    secrets = CaseSecrets(case)
    run = secrets.mask_run(scored.run) if scored else None
    masked = secrets.mask_case()
    assert masked
    return masked, ScoredRun(scored.verdict, run, masked) if scored and run else None


def _print_all(case: Case, scored: ScoredRun | None, text_length: int) -> None:
    size = f"{pluralize(len(case.goal_details), 'goal')}, {pluralize(len(case.edges), 'edge')}"
    say((case.name, "bold"), "  ", (size, "dim"))
    say(case.story, "\n")
    if scored:
        print_transcript(scored, text_length)
        say()
    print_graph(case, scored.verdict if scored else None)
    if case.unverified:
        say((UNVERIFIED, "yellow"))
    if scored:
        _print_verdict(scored.verdict)


def _print_verdict(verdict: Verdict) -> None:
    say("\n", (verdict.verdict.upper(), f"bold {_COLOURS[verdict.verdict]}"), f"  {verdict.id}")
    # The graph has already given the reasons that come from findings.
    for remark in (*(() if verdict.findings else verdict.reasons), *verdict.notes):
        say(f"  {remark}")
