"""Scoring runs against their cases."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from goalpath.api.inputs import (
    CasesInput,
    RunsInput,
    ToolsInput,
    require_path,
    resolve_cases,
    resolve_runs,
    resolve_tools,
)
from goalpath.evaluator import run_scorer
from goalpath.evaluator.dataset_scorer import DatasetScorer, ScoredRun
from goalpath.evaluator.judge import Judge, ModelJudge
from goalpath.files.cases import load_case
from goalpath.files.disk import StrPath
from goalpath.files.rules import load_rules, load_rules_beside
from goalpath.files.runs import load_runs
from goalpath.llm.model import Model
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.rules import Rules
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Results, Verdict

JudgeInput = str | Model | Judge
RulesInput = StrPath | Rules


def score(
    cases: CasesInput,
    runs: RunsInput,
    *,
    tools: ToolsInput | None = None,
    rules: RulesInput | None = None,
    output_dir: StrPath | None = None,
    overwrite: bool = False,
    dataset_version: int | None = None,
    allow_missing: bool = False,
    min_pass_rate: float | None = None,
    judge: JudgeInput | None = None,
    api_base: str | None = None,
    reference: StrPath | None = None,
    mapping: Mapping[str, str] | None = None,
    examples: int = 3,
    embedder: str | None = None,
    embedder_api_base: str | None = None,
    jobs: int = 1,
    cluster: str | None = None,
    on_verdict: Callable[[Verdict], None] | None = None,
    on_progress: Callable[[str, int, int], None] | None = None,
    keep_verdicts: bool = True,
    mask_if: Callable[[Verdict], bool] | None = None,
) -> Results:
    """Score runs against their cases, and return every verdict with a summary.

    `exit_status` of the results is 0 if all runs passed, or the share `min_pass_rate` of them. It is 2 if a run could
    not be judged, if input could not be read (`summary.problems`), or if a case has no run (`summary.missing`). Cases
    may go without runs if `allow_missing` is set, or if `runs` is a single run. `rules` take the place of the
    `rules.yaml` beside the cases.

    `output_dir` gets the report files; `overwrite` lets them replace files that goalpath did not write. `judge` is a
    model's name, served at `api_base` if it is local, or your own `Model` or `Judge`. A model is shown the `examples`
    rows of the table `reference` that are most like the reply, as found by `embedder`.

    `on_verdict` gets each verdict as it is reached. With `keep_verdicts=False` the results have no `runs`, and memory
    stays flat. To save time, `mask_if` can pick the verdicts that you will show: without `output_dir`, the reasons of
    the others may then quote secrets. `jobs` and `cluster` need runs in files, and `jobs` an
    `if __name__ == "__main__":` guard in the calling script. Raises `InputError` if the cases, the tools or an option
    cannot be used.
    """
    if output_dir is not None:
        from goalpath.report.report_files import clear_reports  # The reports import jinja2, which is slow.

        clear_reports(Path(output_dir), cases=cases, runs=runs, inputs=[tools, rules, reference], overwrite=overwrite)
    if min_pass_rate is not None and not 0 <= min_pass_rate <= 1:
        raise InputError(f"min_pass_rate is {min_pass_rate}. Give a number from 0 to 1.")
    if jobs < 1:
        raise InputError(f"jobs is {jobs}. Give a whole number of at least 1.")
    make_judge = partial(
        resolve_judge,
        judge,
        api_base=api_base,
        reference=reference,
        mapping=mapping,
        examples=examples,
        embedder=embedder,
        embedder_api_base=embedder_api_base,
    )
    dataset, version = resolve_cases(cases, dataset_version)
    definitions = resolve_tools(tools)
    scorer = DatasetScorer(
        dataset,
        definitions,
        make_judge(on_progress=on_progress),
        rules=resolve_rules(rules, cases),
        version=version,
        allow_missing=allow_missing,
        min_pass_rate=min_pass_rate,
        mask_if=mask_if if output_dir is None else None,
    )
    if jobs > 1 or cluster:
        from goalpath.evaluator.parallel import WorkerSetup, score_in_parallel

        setup = WorkerSetup(dataset, scorer.rules, definitions, make_judge, return_messages=output_dir is not None)
        scored = score_in_parallel(scorer, _require_paths(runs), setup, jobs=jobs, cluster=cluster)
    else:
        scored = (scorer.score(run, file) for run, file in resolve_runs(runs, scorer.problems.append))
    verdicts: list[Verdict] = []

    def stream() -> Iterator[ScoredRun]:
        count = 0
        for one in scored:
            count += 1
            if keep_verdicts:
                verdicts.append(one.verdict)
            if on_verdict:
                on_verdict(one.verdict)
            yield one
        # One run in a folder is more likely what is left of a whole evaluation than a question about that run.
        if count == 1 and not (isinstance(runs, str | os.PathLike) and Path(runs).is_dir()):
            scorer.allow_missing = True

    consume_scored(stream(), scorer, output_dir)
    return scorer.results(tuple(verdicts))


def score_run(
    case: Case | StrPath,
    run: Run | StrPath,
    *,
    tools: ToolsInput | None = None,
    rules: RulesInput | None = None,
    judge: JudgeInput | None = None,
    api_base: str | None = None,
) -> Verdict:
    """Score one run against one case, whichever case the run names, and return the verdict.

    `tools` tell which calls write, and their defaults. `rules` and `judge` are as in `score`. Raises `InputError` if a
    file cannot be read, or does not contain exactly one run.
    """
    runs = [run] if isinstance(run, Run) else load_runs(require_path(run, "run", Run))
    if len(runs) != 1:
        raise InputError(f"{run}: contains {len(runs):,} runs. Pass one run, or use goalpath.score.")
    return run_scorer.score_run(
        case if isinstance(case, Case) else load_case(require_path(case, "case", Case)),
        runs[0],
        tools=resolve_tools(tools),
        judge=resolve_judge(judge, api_base=api_base),
        rules=resolve_rules(rules, case),
    )


def resolve_rules(rules: RulesInput | None, cases: object = None) -> Rules:
    """The rules that are given, else those beside the cases."""
    if rules is None:
        return load_rules_beside(cases)
    return rules if isinstance(rules, Rules) else load_rules(require_path(rules, "rules", Rules))


def resolve_judge(
    judge: JudgeInput | None,
    *,
    api_base: str | None = None,
    reference: StrPath | None = None,
    mapping: Mapping[str, str] | None = None,
    examples: int = 3,
    embedder: str | None = None,
    embedder_api_base: str | None = None,
    on_progress: Callable[[str, int, int], None] | None = None,
) -> Judge | None:
    """The judge for a model's name, a `Model` or a `Judge`. The other parameters are those of `score`."""
    if mapping and reference is None:
        raise InputError("--map names the columns of a table. Add --reference TABLE.")
    if judge is None or isinstance(judge, Judge):
        if reference is not None:
            raise InputError("--reference gives examples to a judge model. Add --judge MODEL.")
        return judge
    if not isinstance(judge, str) and not hasattr(judge, "ask"):
        raise InputError(
            f"judge: expected a model's name, a goalpath.Model or a goalpath.Judge, got {type(judge).__name__}. "
            "A Judge has the methods check_reply and check_assertion."
        )
    from goalpath.llm.client import cached_model

    if reference is None:
        return ModelJudge(cached_model(judge, api_base))
    from goalpath.grader.examples import load_examples  # It imports numpy, which is slow.
    from goalpath.llm.embeddings import ignore_progress

    source = load_examples(
        reference,
        mapping=mapping,
        count=examples,
        embedder=embedder,
        embedder_api_base=embedder_api_base,
        judge=judge if isinstance(judge, str) else None,
        api_base=api_base,
        progress=on_progress or ignore_progress,
    )
    return ModelJudge(cached_model(judge, api_base), source)


def consume_scored(scored: Iterable[ScoredRun], scorer: DatasetScorer, output_dir: StrPath | None) -> None:
    """Drive the stream to its end, through the report files if there are to be any."""
    if output_dir is None:
        for _ in scored:
            pass
    else:
        from goalpath.report.report_files import write_reports

        write_reports(Path(output_dir), scored, scorer.results)


def _require_paths(runs: RunsInput) -> list[StrPath]:
    sources = [runs] if isinstance(runs, str | os.PathLike | Run) else list(runs)
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    if len(paths) < len(sources):
        raise InputError("With jobs or cluster, workers read the runs from files. Pass paths, or leave both out.")
    return paths
