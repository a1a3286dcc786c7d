"""Saying why a run failed, from the assignment that comes closest."""

from collections.abc import Iterator, Mapping
from typing import Any

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Prefix

from goalpath.evaluator.candidates import Candidates
from goalpath.evaluator.differences import departures
from goalpath.evaluator.matching import members
from goalpath.evaluator.search import Assignment, Puzzle
from goalpath.schemas.goal import InteractionGoal, TextGoal, ToolGoal
from goalpath.schemas.verdict import Cause, Difference, Finding
from goalpath.text.values import listed, shown
from goalpath.trajectory import Call, Event

_CALLS_COMPARED = 12
_DIFFERENCES_SHOWN = 4
_LEAD_IN = 20
_NEARLY_THE_NAME = 85


def findings_for(
    run: Candidates, puzzle: Puzzle, assignment: Assignment, objections: Mapping[tuple[int, int], str]
) -> list[Finding]:
    """`objections` are a judge's reasons, by goal and event."""
    goals = run.plan.goals
    unmet = [goal for goal in range(len(goals)) if goal not in assignment and goal not in puzzle.optional]
    misses = _nearest_misses(run, [goal for goal in unmet if goal in run.plan.tool_goals], assignment) if unmet else {}
    findings = []
    for number in unmet:
        goal = goals[number]
        if isinstance(goal, TextGoal):
            findings.append(_unmet_text(run, number, goal, assignment, objections))
        elif isinstance(goal, InteractionGoal):
            reason = f"no widget with {goal.identifier.key} = {shown(goal.identifier.value)} was shown."
            findings.append(_finding("missing_reply", goal.name, reason))
        elif number in misses:
            findings.append(_near_miss(run, goal, *misses[number]))
        else:
            findings.append(_missing_call(run, number, goal))
    for a, b in puzzle.broken_edges(assignment):
        findings.append(
            _wrong_order(goals[a].name, run.events[assignment[a]], goals[b].name, run.events[assignment[b]])
        )
    explained = {*assignment.values(), *(event for event, _ in misses.values())}
    forbidden = run.forbidden()
    for event in members(puzzle.must_use):
        if event not in explained and event not in forbidden:
            findings.append(_extra_write(run, event))
    for event in forbidden:
        reason = f"{_described(run.calls[event])} is forbidden by the case."
        findings.append(_finding("forbidden_call", None, reason, run.calls[event]))
    return findings


def guesses_in(run: Candidates, assignment: Assignment) -> list[str]:
    """The extra calls that count as reads only because nothing is known of their tool."""
    if not (unknown := [event for event, known in run.effects.items() if known.basis == "unknown"]):
        return []
    extras = (run.calls[event] for event in unknown if event not in assignment.values())
    return [
        f"The extra call to {tool} was taken for a read, since its name has no known verb. "
        f"If it writes, {_how_to_declare(tool, 'write')}."
        for tool in dict.fromkeys(call.tool for call in extras if not run.is_allowed(call))
    ]


def _finding(cause: Cause, goal: str | None, reason: str, event: Event | None = None, **fields: Any) -> Finding:
    if isinstance(event, Call):
        fields |= {"tool": event.tool, "call": event.position}
    message = event.message if event else None
    return Finding(cause=cause, goal=goal, reason=f"{goal}: {reason}" if goal else reason, message=message, **fields)


def _place(event: Event) -> str:
    return f"message {event.message + 1}"


def _described(call: Call) -> str:
    arguments = "unknown arguments" if call.arguments_unknown else listed(call.arguments or {})
    return f"{call.tool}({arguments}) in {_place(call)}"


def _how_to_declare(tool: str, effect: str) -> str:
    return f'say so with --tools, or with "goalpath": {{"effects": {{"{tool}": "{effect}"}}}} in the case'


def _nearest_misses(
    run: Candidates, unmet: list[int], assignment: Assignment
) -> dict[int, tuple[int, list[Difference]]]:
    """For each unmet goal, the spare call that is most like it. No call stands for two goals."""
    taken = set(assignment.values())
    pairs = []
    for number in unmet:
        goal = run.plan.tool_goals[number]
        spare = {event: call.raw_arguments for event, call in run.calls_to(goal.tool_name) if event not in taken}
        events = list(spare)
        if len(events) > _CALLS_COMPARED:
            alike = process.extract(shown(goal.args, 2000), spare, scorer=fuzz.ratio, limit=_CALLS_COMPARED)
            events = [event for _, _, event in alike]
        scope = run.scope(number, assignment)
        for event in events:
            found = departures(run.plan.arguments[number], run.calls[event].arguments or {}, scope)
            # A wrong write that went through is worse news than one that was refused.
            refused = bool(found) and bool(run.failed >> event & 1)
            pairs.append(((refused, len(found), -event), number, event, found, scope))
    misses: dict[int, tuple[int, list[Difference]]] = {}
    for _, number, event, found, scope in sorted(pairs, key=lambda pair: pair[:2]):
        if number not in misses and event not in taken:
            misses[number] = event, [departure.worded(scope) for departure in found]
            taken.add(event)
    return misses


def _near_miss(run: Candidates, goal: ToolGoal, event: int, differences: list[Difference]) -> Finding:
    call, has_failed = run.calls[event], bool(run.failed >> event & 1)
    subject = f"{call.tool} in {_place(call)}"
    if call.arguments is None:
        reason = f"the arguments of {subject} are not a JSON object: {shown(call.raw_arguments)}."
        return _finding("wrong_argument", goal.name, reason, call)
    if differences and not call.arguments_unknown:
        reason = f"{subject} {'failed and ' if has_failed else ''}has {'; '.join(_worded(differences))}."
        return _finding("wrong_argument", goal.name, reason, call, differences=tuple(differences))
    if has_failed and not goal.goalpath.expect_failure:
        return _finding("failed_call", goal.name, f"{subject} failed: {shown(call.result, 200)}.", call)
    if goal.goalpath.expect_failure and not has_failed:
        return _finding("wrong_result", goal.name, f"{subject} succeeded, but should have failed.", call)
    if absent := run.absent_from_result(goal, call):
        return _finding(
            "wrong_result", goal.name, f"the result of {subject} lacks {', '.join(map(shown, absent))}.", call
        )
    return _finding(
        "wrong_order", goal.name, f"{subject} fits, but not beside the calls that meet the other goals.", call
    )


def _worded(differences: list[Difference]) -> Iterator[str]:
    for difference in differences[:_DIFFERENCES_SHOWN]:
        wanted, actual = _from_where_they_part(difference.expected, difference.actual)
        expected = shown(wanted) + (f" ({difference.rule})" if difference.rule else "")
        if difference.kind == "missing":
            yield f"no {difference.path}, expected {expected}"
        elif difference.kind == "extra":
            yield f"an unexpected {difference.path} = {shown(difference.actual)}"
        else:
            yield f"{difference.path} = {shown(actual)}, expected {expected}"
    if len(differences) > _DIFFERENCES_SHOWN:
        yield f"{len(differences) - _DIFFERENCES_SHOWN} more differences"


def _from_where_they_part(expected: Any, actual: Any) -> tuple[Any, Any]:
    """Two long texts that start alike would look the same once they are cut short."""
    if isinstance(expected, str) and isinstance(actual, str):
        alike = Prefix.similarity(expected, actual, processor=str.lower)
        if alike > 4 * _LEAD_IN:
            return f"…{expected[alike - _LEAD_IN :]}", f"…{actual[alike - _LEAD_IN :]}"
    return expected, actual


def _missing_call(run: Candidates, number: int, goal: ToolGoal) -> Finding:
    wanted = run.plan.wanted[number]
    if made := len(run.calls_to(goal.tool_name)):
        others = "its only call stands for another goal" if made == 1 else f"its {made} calls stand for other goals"
        return _finding("missing_call", goal.name, f"{wanted} is missing; {others}.", tool=goal.tool_name)
    reason = f"{wanted} was never called."
    near = process.extractOne(
        goal.tool_name, list(run.by_tool), scorer=fuzz.ratio, processor=str.lower, score_cutoff=_NEARLY_THE_NAME
    )
    reason += f" The run calls {near[0]}." if near else ""
    return _finding("missing_call", goal.name, reason, tool=goal.tool_name)


def _unmet_text(
    run: Candidates, number: int, goal: TextGoal, assignment: Assignment, objections: Mapping[tuple[int, int], str]
) -> Finding:
    if rejected := [event for objected, event in objections if objected == number]:
        reply = run.replies[max(rejected)]
        reason = (
            f"the judge finds that the reply in {_place(reply)} does not agree: {objections[number, max(rejected)]}"
        )
        return _finding("wrong_answer", goal.name, reason, reply)
    scope = run.scope(number, assignment)
    absent = [(run.absent_keywords(goal, reply.text, scope), reply) for reply in run.replies.values() if reply.text]
    if not absent:
        return _finding("missing_reply", goal.name, "the agent never replied to the user.")
    keywords, reply = min(reversed(absent), key=lambda pair: len(pair[0]))
    reason = f"no reply has all the keywords. The nearest, in {_place(reply)}, lacks {', '.join(keywords)}."
    return _finding("missing_keyword", goal.name, reason, reply)


def _wrong_order(first: str, first_event: Event, later: str, later_event: Event) -> Finding:
    if first_event.message == later_event.message:
        fact = f"both are in {_place(first_event)}"
    else:
        fact = f"it is in {_place(later_event)} and {first} is in {_place(first_event)}"
    reason = f"must come after {first} ({first} → {later}), but {fact}."
    return _finding("wrong_order", later, reason, later_event, after=first)


def _extra_write(run: Candidates, event: int) -> Finding:
    call, known = run.calls[event], run.effects[event]
    again = " Its goal is met by another call." if run.well_formed >> event & 1 else ""
    reason = f"{_described(call)} is a write that meets no goal.{again}"
    if known.basis == "verb":
        reason += (
            f' That it writes is a guess from "{known.verb}"; if it only reads, {_how_to_declare(call.tool, "read")}.'
        )
    return _finding("unexpected_write", None, reason, call)
