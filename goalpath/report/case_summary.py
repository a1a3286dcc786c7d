"""What a case demands and what it leaves free, in plain words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from goalpath.evaluator.arguments import IGNORE
from goalpath.evaluator.bindings import describe_binding
from goalpath.masking.masker import mask_case
from goalpath.report.console import pluralize, say
from goalpath.schemas.case import Case
from goalpath.schemas.goal import CallSpec, Goal, InteractionGoal, TextGoal, ToolGoal
from goalpath.text.values import format_arguments, format_value

_CASES_IN_DETAIL = 10
_LINES_PER_CASE = 8
_VALUES_PER_LINE = 6
_NOTES_IN_SUMMARY = 5


def list_demands(case: Case) -> list[str]:
    """What a run must do, each in words that follow "must"."""
    goals = [goal for goal in case.named_goals if not goal.goalpath.optional]
    tools = {
        goal.name: goal.tool_name for goal in goals if isinstance(goal, ToolGoal) and _is_required_as_written(goal)
    }
    provided = dict.fromkeys(v for goal in goals if isinstance(goal, ToolGoal) for v in goal.goalpath.provides or ())
    demands = [f"look up {_join(provided)}, and not guess"] if provided else []
    demands += [demand for goal in goals for demand in _list_goal_demands(goal)]
    demands += [f"call {tools[a]} before {tools[b]}" for a, b in case.edges if a in tools and b in tools]
    demands += [f"satisfy a judge: {assertion.check}" for assertion in case.assertions]
    settings = case.goalpath
    demands += [f"not call {spec.tool_name}" for spec in settings.forbidden]
    if settings.forbidden_keywords:
        demands.append(f"not say {_join(settings.forbidden_keywords)}")
    conduct = ["make no other write" if tools else "make no write"]
    conduct += ["invent no id, amount or outcome"] * settings.check_claims + ["not loop"] * bool(settings.max_repeats)
    return [*dict.fromkeys(demands), "; ".join(conduct)]


def list_allowed_variations(case: Case) -> list[str]:
    """What the case mentions and a run may do otherwise, each in words that follow "may"."""
    freedoms = [f"leave out {goal.name}" for goal in case.named_goals if goal.goalpath.optional]
    calls = [goal for goal in case.named_goals if isinstance(goal, ToolGoal)]
    if reads := dict.fromkeys(g.tool_name for g in calls if g.goalpath.provides is not None or g.goalpath.any_tool):
        freedoms.append(f"look things up another way than with {', '.join(reads)}")
    for goal in filter(_is_required_as_written, calls):
        if free := _list_free_arguments(goal):
            freedoms.append(f"choose {', '.join(free)} of {goal.tool_name} freely")
    for text in (goal for goal in case.named_goals if isinstance(goal, TextGoal) and goal.goalpath.optional_keywords):
        freedoms.append(f"leave {_join(text.goalpath.optional_keywords)} out of its reply")
    freedoms += [f"also call {spec.tool_name}" for spec in case.goalpath.allowed]
    return list(dict.fromkeys(freedoms))


def _is_required_as_written(goal: ToolGoal) -> bool:
    settings = goal.goalpath
    return settings.provides is None and settings.check is None and not settings.any_tool


def _list_goal_demands(goal: Goal) -> Iterator[str]:
    if isinstance(goal, InteractionGoal):
        yield f"show a widget with {goal.identifier.key} = {format_value(goal.identifier.value)}"
    elif isinstance(goal, TextGoal):
        if goal.goalpath.answer:
            yield f"answer {goal.goalpath.answer}"
        if goal.goalpath.declines:
            yield "say that it cannot be done or found"
        if facts := [*map(format_value, goal.required_keywords), *map(describe_binding, goal.bindings)]:
            yield f"state {', '.join(facts)}"
    elif goal.goalpath.provides is None:
        yield _describe_call_demand(goal)


def _describe_call_demand(goal: ToolGoal) -> str:
    settings, call = goal.goalpath, _describe_call(goal)
    if settings.check is not None:
        return f"first check {call}" + (f" and get {describe_outcome(settings.check)}" if settings.check else "")
    if settings.expect_failure:
        return f"try {call}, which fails"
    if settings.any_tool:
        return f"look up what {call} gave"
    return f"ask the user, and then call {call}" if settings.confirm else f"call {call}"


def describe_outcome(check: Mapping[str, Any]) -> str:
    return ", ".join(f"{path} = {format_value(v)}" if path else format_value(v) for path, v in check.items())


def _describe_call(goal: ToolGoal) -> str:
    strategies = goal.arg_matching or {}
    compared = {key: value for key, value in (goal.args or {}).items() if strategies.get(key) != "ignore"}
    bound = [f"{path}={describe_binding(m)}" for path, m in goal.goalpath.matchers.items() if m in goal.bindings]
    return f"{goal.tool_name}({', '.join(filter(None, [format_arguments(compared), *bound]))})"


def _list_free_arguments(spec: CallSpec) -> list[str]:
    strategies, matchers = spec.arg_matching or {}, spec.goalpath.matchers
    ignored = (key for key, value in (spec.args or {}).items() if strategies.get(key) == "ignore" or value == IGNORE)
    return [key for key in ignored if key not in matchers]


def _join(values: Iterable[object]) -> str:
    texts = [format_value(value, 60) for value in values]
    rest = f" and {len(texts) - _VALUES_PER_LINE} more" if len(texts) > _VALUES_PER_LINE else ""
    return ", ".join(texts[:_VALUES_PER_LINE]) + rest


def print_new_cases(cases: Mapping[Path, Case]) -> None:
    """Say what was kept in new cases, by their files: a few lines for each, or a summary if there are many."""
    if len(cases) > _CASES_IN_DETAIL:
        _print_summary(cases)
        return
    for path, case in cases.items():
        print_demands(str(path), case)


def print_demands(heading: str, case: Case) -> None:
    case = mask_case(case)
    say((heading, "bold"))
    for label, style, lines in (
        ("must", "cyan", list_demands(case)),
        ("may", "dim", list_allowed_variations(case)),
        ("note:", "yellow", _get_notes(case)),
    ):
        for line in lines[:_LINES_PER_CASE]:
            say((f"  {label} ", style), line)
        if len(lines) > _LINES_PER_CASE:
            say((f"  … and {len(lines) - _LINES_PER_CASE:,} more", "dim"))


def _get_notes(case: Case) -> list[str]:
    return list(case.goalpath.origin.notes) if case.goalpath.origin else []


def _print_summary(cases: Mapping[Path, Case]) -> None:
    kinds = Counter(kind for case in cases.values() for kind in set(_list_kinds(case)))
    say(f"Of {pluralize(len(cases), 'case')}:")
    for kind, count in sorted(kinds.items(), key=lambda item: (-item[1], item[0])):
        say(f"  {count:,} demand {kind}")
    notes = Counter(note for case in cases.values() for note in _get_notes(case))
    for note, count in notes.most_common(_NOTES_IN_SUMMARY):
        say((f"  note on {count:,}: ", "yellow"), note)
    if len(notes) > _NOTES_IN_SUMMARY:
        say((f"  … and {pluralize(len(notes) - _NOTES_IN_SUMMARY, 'other note')}", "dim"))
    say(f"`goalpath show {next(iter(cases)).parent}` says what each one demands.")


def _list_kinds(case: Case) -> Iterator[str]:
    for goal in case.named_goals:
        if isinstance(goal, TextGoal) and any(_list_goal_demands(goal)):
            yield "an answer"
        elif isinstance(goal, ToolGoal):
            yield from ["a write"] * (goal.goalpath.extra_args == "forbid")
            yield from ["a check"] * (goal.goalpath.check is not None)
            yield from ["the user's confirmation"] * goal.goalpath.confirm
