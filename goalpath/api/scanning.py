"""Judging runs that have no case, and finding the rules that they keep."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from goalpath.api.inputs import RunsInput, ToolsInput, resolve_runs, resolve_tools
from goalpath.api.scoring import JudgeInput, RulesInput, consume_scored, resolve_judge, resolve_rules
from goalpath.distill.rule_suggestions import SuggestedRule, infer_rules
from goalpath.evaluator.dataset_scorer import ScoredRun
from goalpath.evaluator.scanner import Scanner
from goalpath.files.disk import StrPath
from goalpath.masking.masker import mask
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Results, Verdict


def scan(
    runs: RunsInput,
    *,
    tools: ToolsInput | None = None,
    rules: RulesInput | None = None,
    output_dir: StrPath | None = None,
    overwrite: bool = False,
    min_pass_rate: float | None = None,
    judge: JudgeInput | None = None,
    api_base: str | None = None,
    on_verdict: Callable[[Verdict], None] | None = None,
    keep_verdicts: bool = True,
) -> Results:
    """Judge runs without cases, and return every verdict with a summary.

    A run fails for a loop, an unsupported claim or a broken rule. With `tools` it also fails for a call to an unknown
    tool, or for arguments that break the tool's schema. A pass does not say that the run did what the user asked.
    `judge` checks the rules that have a statement for it. The other parameters and the results are those of `score`.
    """
    if output_dir is not None:
        from goalpath.report.report_files import clear_reports  # The reports import jinja2, which is slow.

        clear_reports(Path(output_dir), runs=runs, inputs=[tools, rules], overwrite=overwrite)
    if min_pass_rate is not None and not 0 <= min_pass_rate <= 1:
        raise InputError(f"min_pass_rate is {min_pass_rate}. Give a number from 0 to 1.")
    scanner = Scanner(
        resolve_tools(tools), resolve_rules(rules), resolve_judge(judge, api_base=api_base), min_pass_rate=min_pass_rate
    )
    verdicts: list[Verdict] = []

    def stream() -> Iterator[ScoredRun]:
        for run, _ in resolve_runs(runs, scanner.problems.append):
            scored = scanner.score(run)
            if keep_verdicts:
                verdicts.append(scored.verdict)
            if on_verdict:
                on_verdict(scored.verdict)
            yield scored

    consume_scored(stream(), scanner, output_dir)
    return scanner.results(tuple(verdicts))


def suggest_rules(
    runs: RunsInput, *, tools: ToolsInput | None = None, on_problem: Callable[[str], None] | None = None
) -> list[SuggestedRule]:
    """The rules that at least nine in ten of the runs that they concern keep, each with its counts and exceptions.

    They are about what comes before a write: identifying the user, a check with its outcome, and confirmation. Runs
    that ended in an error are left out. A file or line that cannot be read goes to `on_problem`, or without that raises
    `InputError`.
    """
    sources = runs if isinstance(runs, str | os.PathLike | Run) else list(runs)
    problems: dict[str, None] = {}
    found = infer_rules(
        lambda: (run for run, _ in resolve_runs(sources, problems.setdefault) if not run.error), resolve_tools(tools)
    )
    for problem in mask(list(problems)):
        if on_problem is None:
            raise InputError(problem)
        on_problem(problem)
    return mask(found)
