"""The goal graph of a run: the calls and replies that it is judged by, what they rest on, and their order."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from goalpath.distill.answers import Answer
from goalpath.distill.arguments import ArgumentMatching, classify_arguments, classify_with_sources
from goalpath.distill.checks import Check, find_checks, list_permitted_writes
from goalpath.distill.edges import find_call_edges, reduce_edges
from goalpath.distill.goals import GoalData, ReadRole, build_text_goal, build_tool_goal, name_goals
from goalpath.distill.indexed_run import IndexedRun
from goalpath.distill.value_sources import ValueSource
from goalpath.text.tokens import tokenize
from goalpath.text.values import as_number, leaves, to_text
from goalpath.tools.argument_kinds import is_id_key, may_match_by_chance
from goalpath.tools.effects import is_calculation
from goalpath.trajectory import Call


class Graph(NamedTuple):
    calls: list[Call]
    """The calls that became goals."""
    details: list[GoalData]
    goals: dict[str, list[str]]


def build_goals(run: IndexedRun, calls: Sequence[Call], answers: Sequence[Answer]) -> Graph:
    """Make goals of `calls` and `answers`, of the checks before them, and of the reads that supplied them."""
    supplying = {source.call for call in calls for source, _ in classify_arguments(run, call).flows}
    supplying.update(source.call for answer in answers for _, source in _list_required_sources(answer))
    end = max((call.message for call in calls), default=0) if run.writes or not answers else answers[-1].reply.message
    checks = find_checks(run, end, supplying)
    matching_by_call = classify_with_sources(run, [*calls, *checks, *(call for a in answers for call in a.reads)])

    names = name_goals(list(matching_by_call))
    roles = _assign_roles(run, matching_by_call, checks, answers)
    details = [build_tool_goal(run, call, names, roles[call], answers) for call in matching_by_call]
    pairs = [*find_call_edges(run, matching_by_call), *_find_check_edges(run, checks, calls)]
    edges = [(names[first], names[later]) for first, later in pairs]
    for number, answer in enumerate(answers, 1):
        is_last = answer is answers[-1] and not (run.writes and (answer.keywords or answer.asked.answer))
        name = "summarize" if is_last else f"answer-{number}"
        details.append(build_text_goal(run, name, answer, names))
        before = [*answer.reads, *(run.writes if is_last else ()), *(() if run.writes else checks)]
        edges += [(names[call], name) for call in before if call.message < answer.reply.message]
    return Graph(list(matching_by_call), details, reduce_edges([detail["name"] for detail in details], edges))


def _list_required_sources(answer: Answer) -> Iterator[tuple[str, ValueSource]]:
    return ((word, source) for word, source in answer.keywords.items() if source and word in answer.asked.values)


def _assign_roles(
    run: IndexedRun,
    matching_by_call: Mapping[Call, ArgumentMatching],
    checks: Mapping[Call, Check],
    answers: Sequence[Answer],
) -> dict[Call, ReadRole]:
    roles = {call: ReadRole(check=checks.get(call)) for call in matching_by_call}
    arguments = ((call, leaf) for call in reversed(run.calls) for _, leaf in leaves(call.arguments or {}))
    first_uses = {to_text(leaf): call.message for call, leaf in arguments}
    for source, value in (flow for matching in matching_by_call.values() for flow in matching.flows):
        roles[source.call].used_values.append(to_text(value))
        # A value that the agent wrote itself and then read back was not looked up.
        is_own = first_uses.get(to_text(value), source.call.message) < source.call.message
        if not is_own and _needs_looking_up(source, value):
            roles[source.call].provides.append(to_text(value))
    for answer in answers:
        for word, source in _list_required_sources(answer):
            roles[source.call].provides += [] if is_calculation(source.call) else [word]
        for call in answer.evidence:
            roles[call].is_evidence = True
    return roles


def _needs_looking_up(source: ValueSource, value: object) -> bool:
    """Another run may reach a date or a small number by counting, and then it is no guess."""
    if is_id_key(source.path):
        return True
    is_time = any(token.kind in ("date", "time") for token in tokenize(to_text(value)))
    return not is_time and not (may_match_by_chance(value) and as_number(value) is not None)


def _find_check_edges(
    run: IndexedRun, checks: Mapping[Call, Check], calls: Sequence[Call]
) -> Iterator[tuple[Call, Call]]:
    for check in checks:
        permitted = list_permitted_writes(run, check) if run.writes else filter(run.is_hand_over, calls)
        yield from ((check, call) for call in permitted if check.message < call.message)
