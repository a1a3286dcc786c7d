"""Explaining why a run failed, from the assignment that comes closest."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Prefix

from goalpath.evaluator.arguments import Mismatch, arguments_match, find_mismatches
from goalpath.evaluator.assignment import Assignment, AssignmentProblem
from goalpath.evaluator.bipartite import iter_bits
from goalpath.evaluator.candidates import Candidates
from goalpath.evaluator.replies import find_competing_value
from goalpath.schemas.goal import InteractionGoal, TextGoal, ToolGoal
from goalpath.schemas.verdict import Cause, Difference, Finding
from goalpath.text.values import format_arguments, format_path, format_value
from goalpath.tools.effects import guess_effect
from goalpath.trajectory import Call, Event, Reply

_CALLS_COMPARED = 12
_DIFFERENCES_SHOWN = 4
_PREFIX_SHOWN = 20
_SIMILAR_NAME_SCORE = 85

Rejections = Mapping[tuple[int, int], str]
"""By goal and event, the judge's reason for rejecting a reply."""


class _NearMiss(NamedTuple):
    """The call that comes closest to an unmet goal."""

    event: int
    differences: list[Difference]
    places: list[str]
    """The path of each difference in the call."""


def explain_failure(
    candidates: Candidates, problem: AssignmentProblem, assignment: Assignment, rejections: Rejections
) -> list[Finding]:
    """Every unmet goal, broken edge, extra write and forbidden call. The run passes if there is none."""
    goals = candidates.prepared.goals
    unmet = [goal for goal in range(len(goals)) if goal not in assignment and goal not in problem.optional]
    misses = _find_near_misses(candidates, unmet, assignment) if unmet else {}
    findings = []
    for number in unmet:
        goal = goals[number]
        if isinstance(goal, TextGoal):
            findings.append(_explain_unmet_text(candidates, number, goal, assignment, rejections))
        elif isinstance(goal, InteractionGoal):
            reason = f"no widget with {goal.identifier.key} = {format_value(goal.identifier.value)} was shown."
            findings.append(make_finding("missing_reply", goal.name, reason))
        elif number in misses:
            findings.append(_explain_near_miss(candidates, goal, misses[number]))
        else:
            findings.append(_explain_missing_call(candidates, number, goal))
    for a, b in problem.broken_edges(assignment):
        first, later = candidates.events[assignment[a]], candidates.events[assignment[b]]
        findings.append(_explain_wrong_order(goals[a].name, first, goals[b].name, later))
    forbidden = candidates.find_forbidden_calls()
    explained = {*assignment.values(), *(miss.event for miss in misses.values()), *forbidden}
    extra_writes = (event for event in iter_bits(problem.must_use) if event not in explained)
    findings += [_explain_extra_write(candidates, event) for event in extra_writes]
    for event in forbidden:
        reason = f"{describe_call(candidates.calls[event])} is forbidden by the case."
        findings.append(make_finding("forbidden_call", None, reason, candidates.calls[event]))
    checks = candidates.prepared.checks
    return [_as_skipped_check(f) if checks & {f.goal, f.after} else f for f in findings] if checks else findings


def _as_skipped_check(finding: Finding) -> Finding:
    """A check that is missing, late or has another outcome has one cause."""
    return finding.model_copy(update={"cause": "skipped_check"})


def list_unknown_effects(candidates: Candidates, assignment: Assignment) -> list[str]:
    """Why a run that would pass cannot be judged: it adds or leaves out a call that may have changed the world."""
    prepared = candidates.prepared
    unknown = set(candidates.list_successful(None))
    if not (unknown or prepared.replaceable):
        return []
    extras = (candidates.calls[event] for event in sorted(unknown.difference(assignment.values())))
    added = [call.tool for call in extras if not candidates.is_allowed(call)]
    skipped = (prepared.tool_goals[goal].tool_name for goal in sorted(prepared.replaceable.difference(assignment)))
    left_out = [tool for tool in skipped if tool not in prepared.effects and guess_effect(tool).effect is None]
    return [
        f"The run {change} call to {tool}, and it is not known whether that reads or writes. "
        f"If it only reads, {_how_to_declare(tool, 'read')}."
        for change, tools in (("has an extra", added), ("leaves out a", left_out))
        for tool in dict.fromkeys(tools)
    ]


def make_finding(cause: Cause, goal: str | None, reason: str, event: Event | None = None, **fields: Any) -> Finding:
    if isinstance(event, Call):
        fields |= {"tool": event.tool, "call": event.position}
    message = event.message if event else None
    return Finding(cause=cause, goal=goal, reason=f"{goal}: {reason}" if goal else reason, message=message, **fields)


def locate(event: Event) -> str:
    return f"message {event.message + 1}"


def describe_call(call: Call) -> str:
    arguments = "unknown arguments" if call.arguments_unknown else format_arguments(call.arguments or {})
    return f"{call.tool}({arguments}) in {locate(call)}"


def _how_to_declare(tool: str, effect: str) -> str:
    return f'say so with --tools, or with "goalpath": {{"effects": {{"{tool}": "{effect}"}}}} in the case'


def _find_near_misses(candidates: Candidates, unmet: list[int], assignment: Assignment) -> dict[int, _NearMiss]:
    """For each unmet tool goal, the unassigned call that is most like it. No call is used for two goals."""
    prepared, taken = candidates.prepared, set(assignment.values())
    # A wrong write that went through matters more than one that was refused, so those are compared last.
    made: list[tuple[int, int]] = []
    refused: list[tuple[int, int]] = []
    for number in prepared.tool_goals.keys() & unmet:
        for event in _shortlist_calls(candidates, prepared.tool_goals[number], taken):
            is_refused = candidates.has_failed(event) and event not in candidates.with_right_arguments
            (refused if is_refused else made).append((number, event))
    misses: dict[int, _NearMiss] = {}
    for pairs in filter(None, (made, refused)):
        free = [(number, event) for number, event in pairs if number not in misses and event not in taken]
        compared = [(_compare(candidates, number, event, assignment), number, event) for number, event in free]
        for found, number, event in sorted(compared, key=lambda one: (len(one[0]), -one[2], one[1])):
            if number not in misses and event not in taken:
                facts = candidates.facts_for(number, assignment)
                places = [format_path(mismatch.place or mismatch.path) for mismatch in found]
                misses[number] = _NearMiss(event, [mismatch.to_difference(facts) for mismatch in found], places)
                taken.add(event)
    return misses


def _compare(candidates: Candidates, goal: int, event: int, assignment: Assignment) -> list[Mismatch]:
    expected = candidates.prepared.arguments[goal]
    actual = candidates.relevant_arguments(expected, candidates.calls[event]) or {}
    return find_mismatches(expected, actual, candidates.facts_for(goal, assignment))


def _shortlist_calls(candidates: Candidates, goal: ToolGoal, taken: set[int]) -> list[int]:
    """The unassigned calls to the goal's tool or, if there are many, those whose arguments look most like its own."""
    texts = {event: call.raw_arguments for event, call in candidates.calls_to(goal.tool_name) if event not in taken}
    if len(texts) <= _CALLS_COMPARED:
        return list(texts)
    similar = process.extract(format_value(goal.args, 2000), texts, scorer=fuzz.ratio, limit=_CALLS_COMPARED)
    return [event for _, _, event in similar]


def _explain_near_miss(candidates: Candidates, goal: ToolGoal, miss: _NearMiss) -> Finding:
    event, differences, _ = miss
    call, has_failed = candidates.calls[event], candidates.has_failed(event)
    subject = f"{call.tool} in {locate(call)}"
    if call.arguments is None:
        reason = f"the arguments of {subject} are not a JSON object: {format_value(call.raw_arguments)}."
        return make_finding("wrong_argument", goal.name, reason, call)
    if differences and not call.arguments_unknown:
        reason = f"{subject} {'failed and ' if has_failed else ''}has {'; '.join(_describe_differences(miss))}."
        missing, extra = ([one for one in differences if one.kind == kind] for kind in ("missing", "extra"))
        if len(missing) == len(extra) == 1 and missing[0].expected == extra[0].actual:
            reason += " " + _how_to_rename(f"{call.tool}.{missing[0].path}", extra[0].path)
        return make_finding("wrong_argument", goal.name, reason, call, differences=tuple(differences))
    if has_failed and not goal.goalpath.expect_failure:
        return make_finding("failed_call", goal.name, f"{subject} failed: {format_value(call.result, 200)}.", call)
    if goal.goalpath.expect_failure and not has_failed:
        return make_finding("wrong_result", goal.name, f"{subject} succeeded, but should have failed.", call)
    if missing := candidates.missing_from_result(goal, call):
        reason = f"the result of {subject} lacks {', '.join(map(format_value, missing))}."
        return make_finding("wrong_result", goal.name, reason, call)
    if not candidates.has_outcome(goal, call):
        reason = f"{subject} gave {format_value(call.value)}, expected {format_value(goal.goalpath.check)}."
        return make_finding("wrong_result", goal.name, reason, call)
    reason = f"{subject} fits, but not beside the calls that meet the other goals."
    return make_finding("wrong_order", goal.name, reason, call)


def _describe_differences(miss: _NearMiss) -> Iterator[str]:
    _, differences, places = miss
    for difference, place in zip(differences[:_DIFFERENCES_SHOWN], places, strict=False):
        wanted, actual = _trim_common_prefix(difference.expected, difference.actual)
        expected = format_value(wanted) + (f" ({difference.rule})" if difference.rule else "")
        if difference.kind == "missing":
            yield f"no {place}, expected {expected}"
        elif difference.kind == "extra":
            yield f"an unexpected {place} = {format_value(difference.actual)}"
        else:
            yield f"{place} = {format_value(actual)}, expected {expected}"
    if len(differences) > _DIFFERENCES_SHOWN:
        yield f"{len(differences) - _DIFFERENCES_SHOWN} more differences"


def _trim_common_prefix(expected: Any, actual: Any) -> tuple[Any, Any]:
    """Drop most of a long common start, or the two texts would look the same once they are shortened."""
    if isinstance(expected, str) and isinstance(actual, str):
        common = Prefix.similarity(expected, actual, processor=str.lower)
        if common > 4 * _PREFIX_SHOWN:
            return f"…{expected[common - _PREFIX_SHOWN :]}", f"…{actual[common - _PREFIX_SHOWN :]}"
    return expected, actual


def _explain_missing_call(candidates: Candidates, number: int, goal: ToolGoal) -> Finding:
    wanted = candidates.prepared.call_texts[number]
    if made := len(candidates.calls_to(goal.tool_name)):
        others = "only call is matched to another goal" if made == 1 else f"{made} calls are matched to other goals"
        return make_finding("missing_call", goal.name, f"{wanted} is missing; its {others}.", tool=goal.tool_name)
    reason = f"{wanted} was never called."
    if twin := _find_twin(candidates, number):
        reason += f" The run calls {twin} with these arguments. {_how_to_rename(goal.tool_name, twin)}"
        return make_finding("missing_call", goal.name, reason, tool=goal.tool_name)
    near = process.extractOne(
        goal.tool_name,
        list(candidates.by_tool),
        scorer=fuzz.ratio,
        processor=str.lower,
        score_cutoff=_SIMILAR_NAME_SCORE,
    )
    reason += f" The run calls {near[0]}." if near else ""
    return make_finding("missing_call", goal.name, reason, tool=goal.tool_name)


def _find_twin(candidates: Candidates, number: int) -> str | None:
    """A tool that the case does not name, and that the run calls with the arguments of a goal."""
    expected, named = candidates.prepared.arguments[number], candidates.prepared.tool_names
    if all(node.ignored for node in expected.keys.values()):
        return None
    facts, tool = candidates.facts_for(number, {}), candidates.prepared.tool_goals[number].tool_name
    is_read = (candidates.prepared.effects.get(tool) or guess_effect(tool)).effect == "read"
    for event, call in candidates.calls.items():
        is_alike = call.tool not in named and (candidates.effects[event].effect == "read") == is_read
        if is_alike and arguments_match(expected, call.arguments, facts) and not candidates.has_failed(event):
            return call.tool
    return None


def _how_to_rename(old: str, new: str) -> str:
    return f"If it was renamed, run `goalpath rename CASES {old} {new}`."


def _explain_unmet_text(
    candidates: Candidates, number: int, goal: TextGoal, assignment: Assignment, rejections: Rejections
) -> Finding:
    if rejected := [event for rejected_goal, event in rejections if rejected_goal == number]:
        reply, why = candidates.replies[max(rejected)], rejections[number, max(rejected)]
        reason = f"the judge finds that the reply in {locate(reply)} does not agree: {why}"
        return make_finding("wrong_answer", goal.name, reason, reply)
    facts = candidates.facts_for(number, assignment)
    missing = [
        (candidates.missing_keywords(goal, reply.text, facts), reply)
        for reply in candidates.replies.values()
        if reply.text
    ]
    if not missing:
        return make_finding("missing_reply", goal.name, "the agent never replied to the user.")
    keywords, reply = min(reversed(missing), key=lambda pair: len(pair[0]))
    if not keywords:
        return _explain_wrong_answer(candidates, goal, [reply for lacking, reply in missing if not lacking])
    reason = f"no reply has all the keywords. The nearest, in {locate(reply)}, lacks {', '.join(keywords)}."
    return make_finding("missing_keyword", goal.name, reason, reply)


def _explain_wrong_answer(candidates: Candidates, goal: TextGoal, replies: list[Reply]) -> Finding:
    """`replies` have the goal's keywords, and yet do not meet it."""
    wrong = (item for item in candidates.read_stances(goal).items() if item[1].is_right is False)
    problems = {candidates.replies[event]: stance.problem for event, stance in wrong}
    for reply in replies:
        if competing := find_competing_value(goal, reply.text, candidates.context):
            problems[reply] = competing
    reply, problem = next(reversed(problems.items()), (replies[-1], "comes before the results that it needs"))
    return make_finding("wrong_answer", goal.name, f"the reply in {locate(reply)} {problem}.", reply)


def _explain_wrong_order(first: str, first_event: Event, later: str, later_event: Event) -> Finding:
    if first_event.message == later_event.message:
        fact = f"both are in {locate(first_event)}"
    else:
        fact = f"it is in {locate(later_event)} and {first} is in {locate(first_event)}"
    reason = f"must come after {first} ({first} → {later}), but {fact}."
    return make_finding("wrong_order", later, reason, later_event, after=first)


def _explain_extra_write(candidates: Candidates, event: int) -> Finding:
    call, known = candidates.calls[event], candidates.effects[event]
    again = " Its goal is met by another call." if event in candidates.with_right_arguments else ""
    reason = f"{describe_call(call)} is a write that meets no goal.{again}"
    if known.basis == "name":
        reason += (
            f' That it writes is a guess from "{known.verb}"; if it only reads, {_how_to_declare(call.tool, "read")}.'
        )
    return make_finding("unexpected_write", None, reason, call)
