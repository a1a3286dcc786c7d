"""Measuring what a dataset covers."""

from goalpath.api.inputs import CasesInput, RunsInput, ToolsInput, resolve_cases, resolve_runs, resolve_tools
from goalpath.flows.coverage import Coverage, measure_coverage
from goalpath.masking.masker import mask
from goalpath.schemas.errors import InputError


def coverage(
    cases: CasesInput,
    *,
    tools: ToolsInput | None = None,
    runs: RunsInput | None = None,
    min_coverage: float | None = None,
) -> Coverage:
    """Find the tools, fixed choices and failure paths that no case covers, and the flows of `runs` that none has.

    `exit_status` of the result is 1 if less than the share `min_coverage` is covered: of the runs if they are given,
    else of the tools. It is 2 if a case or run could not be read. Raises `InputError` if neither `tools` nor `runs` is
    given, if there are no cases, or if the tools cannot be loaded.
    """
    if min_coverage is not None and not 0 <= min_coverage <= 1:
        raise InputError(f"min_coverage is {min_coverage}. Give a number from 0 to 1.")
    dataset, definitions = resolve_cases(cases).dataset, resolve_tools(tools)
    if not definitions and runs is None:
        raise InputError("There is nothing to compare the cases with. Add --tools SOURCE, --runs RUNS or both.")
    problems = list(dataset.unreadable.values())
    traffic = None if runs is None else resolve_runs(runs, problems.append)
    found = measure_coverage(list(dataset.cases.values()), definitions, traffic)
    if found.flows == ():
        problems.append("No run could be read to its end, so the share of traffic is unknown. Name other runs.")
    return mask(found.model_copy(update={"min_coverage": min_coverage, "problems": tuple(problems)}))
