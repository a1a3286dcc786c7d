"""Printing a sample of a log, and the coverage of a dataset."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from goalpath.flows.coverage import Coverage
from goalpath.flows.sampling import Sample, SampleGroup
from goalpath.report.case_summary import print_new_cases
from goalpath.report.console import format_percent, pluralize, say
from goalpath.schemas.case import Case
from goalpath.text.values import format_value

_GROUPS_SHOWN = 20
_GAPS_SHOWN = 10
_NAMES_SHOWN = 20
_SHARE_NOTE = "Stands for"


def describe_share(group: SampleGroup, cases: int) -> str:
    """The note in each of a group's cases."""
    size = pluralize(group.runs, "run") + f", shared by {cases:,} cases" * (cases > 1)
    return f"{_SHARE_NOTE} {format_percent(group.share / cases)} of traffic: {group.describe()} ({size})."


def print_sample(sample: Sample, cases: Mapping[Path, Case]) -> None:
    """What the cases demand, and then the groups that they stand for."""
    # The groups show the shares, which in a summary of notes would crowd out the others.
    print_new_cases({path: drop_traffic_share_note(case) for path, case in cases.items()})
    groups = sample.groups
    total = sum(group.runs for group in groups)
    say((f"{pluralize(total, 'run')} in {pluralize(len(groups), 'group')}:", "bold"))
    for group in groups[:_GROUPS_SHOWN]:
        names = ", ".join(group.cases[:2]) + f" and {len(group.cases) - 2:,} more" * (len(group.cases) > 2)
        kept = (names, "dim") if names else ("every run has a fault" if group.all_faulted else "no case", "yellow")
        say(f"{format_percent(group.share):>7}  {group.describe()}: ", kept)
    if rest := groups[_GROUPS_SHOWN:]:
        share, count = sum(group.runs for group in rest) / total, sum(len(group.cases) for group in rest)
        say(f"{format_percent(share):>7}  {pluralize(len(rest), 'smaller group')}: ", (pluralize(count, "case"), "dim"))
    if covered := sum(group.runs for group in groups if group.cases):
        say(f"The cases stand for {format_percent(covered / total)} of the runs.")
    if missing := sum(not (group.cases or group.all_faulted) for group in groups):
        say(f"{pluralize(missing, 'more case')} would give one to every group that has a run without a fault.")
    if sample.passed_over:
        say(f"Passed over {pluralize(sample.passed_over, 'run')} with a fault. `goalpath scan` shows the faults.")
    _print_unfinished(sample.unfinished)


def drop_traffic_share_note(case: Case) -> Case:
    if not (origin := case.goalpath.origin):
        return case
    notes = tuple(note for note in origin.notes if not note.startswith(_SHARE_NOTE))
    settings = case.goalpath.model_copy(update={"origin": origin.model_copy(update={"notes": notes})})
    return case.model_copy(update={"goalpath": settings})


def print_coverage(found: Coverage) -> None:
    total = len(found.covered_tools) + len(found.uncovered_tools)
    _print_heading("Tools", f"{len(found.covered_tools):,} of {total:,} are called by a case")
    if found.uncovered_tools:
        say("  not called: ", _join(found.uncovered_tools))
    if found.choices:
        covered = sum(len(choice.covered) for choice in found.choices)
        offered = covered + sum(len(choice.uncovered) for choice in found.choices)
        _print_heading("Fixed choices", f"{covered:,} of {offered:,} values are demanded by a case")
        for choice in (choice for choice in found.choices if choice.uncovered):
            say(f"  {choice.tool}.{choice.argument} lacks ", _join([format_value(v) for v in choice.uncovered]))
    _print_failure_paths(found, total)
    if found.flows:
        _print_traffic(found)
    _print_unfinished(found.unfinished)
    if found.min_coverage is not None and found.share is not None and not found.problems:
        verdict = ("is below", "red") if found.exit_status else ("meets", "green")
        measured = f"{format_percent(found.share)} of {'tools' if found.flows is None else 'traffic'} "
        say(measured, verdict, f" the minimum of {format_percent(found.min_coverage)}.")


def _print_failure_paths(found: Coverage, total: int) -> None:
    """Most tools never fail in a case, so those whose failure ended a real run come first."""
    _print_heading("Failure paths", f"{total - len(found.uncovered_failures):,} of {total:,} tools fail in a case")
    failures = {gap.flow.tools[0]: gap.runs for gap in found.gaps if gap.flow.outcome == "failure"}
    seen = {tool: runs for tool, runs in failures.items() if tool in found.uncovered_failures}
    if seen:
        say("  failed in the runs: ", _join([f"{tool} ({pluralize(runs, 'run')})" for tool, runs in seen.items()]))
    if others := [tool for tool in found.uncovered_failures if tool not in seen and tool in found.covered_tools]:
        say("  only succeed in the cases: ", _join(others))


def _print_traffic(found: Coverage) -> None:
    flows, gaps = found.flows or (), found.gaps
    total = sum(flow.runs for flow in flows)
    _print_heading(
        "Traffic",
        f"{format_percent(found.traffic_share or 0)} of {pluralize(total, 'run')} have the flow of a case "
        f"({len(flows) - len(gaps):,} of {pluralize(len(flows), 'flow')})",
    )
    has_several_files = len({flow.example_file for flow in flows}) > 1
    for gap in gaps[:_GAPS_SHOWN]:
        example = gap.example + f" in {gap.example_file}" * has_several_files
        say(f"{format_percent(gap.share):>7}  no case for {gap.flow.describe()}", (f", such as {example}", "dim"))
    if rest := gaps[_GAPS_SHOWN:]:
        share = format_percent(sum(gap.runs for gap in rest) / total)
        say((f"{share:>7}  {pluralize(len(rest), 'smaller gap')}, which --json lists", "dim"))


def _print_heading(subject: str, figure: str) -> None:
    say((f"{subject}: ", "bold"), figure)


def _print_unfinished(count: int) -> None:
    if count:
        say(f"Left out {pluralize(count, 'run')} that broke off.")


def _join(names: Sequence[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")
