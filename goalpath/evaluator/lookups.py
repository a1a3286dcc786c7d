"""Goals that care about what was looked up or found, and not about the tool: `any_tool` and `check`."""

from collections.abc import Iterable, Sequence

from goalpath.evaluator.arguments import ExpectedArguments
from goalpath.evaluator.bindings import NOT_IN_RUN, extract_value
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.matcher import FromResult
from goalpath.text.keywords import contains_value
from goalpath.text.provenance import is_supported
from goalpath.text.values import leaves, same_value, to_text
from goalpath.tools.argument_kinds import may_match_by_chance
from goalpath.tools.effects import is_calculation
from goalpath.trajectory import Call

_FIELDS_OF_AN_ID = 3
"""A result with more fields is a record that merely mentions the id."""


def has_outcome(goal: ToolGoal, call: Call) -> bool:
    """Whether a call's result has the values of the goal's `check`."""
    for path, expected in (goal.goalpath.check or {}).items():
        actual = extract_value(FromResult(goal=goal.name, path=path), call)
        if actual is NOT_IN_RUN or not same_value(expected, actual):
            return False
    return True


def is_same_lookup(goal: ToolGoal, expected: ExpectedArguments, call: Call) -> bool:
    """Whether a read of any tool was given the goal's values, or found what the goal's call found."""
    settings = goal.goalpath
    is_verdict = any(isinstance(value, bool) for value in (settings.check or {}).values())
    if (is_verdict or call.tool == goal.tool_name) and call.result is not None and not has_outcome(goal, call):
        return False
    is_search = settings.result_contains and any(node.ignored for node in expected.walk())
    if not is_search and _has_inputs(expected, call):
        return True
    if settings.check:
        fields = [leaf for _, leaf in leaves(call.value)]
        return len(fields) <= _FIELDS_OF_AN_ID and all(is_supported(value, fields) for value in settings.check.values())
    return bool(settings.result_contains) and all(
        contains_value(call.value, value) for value in settings.result_contains
    )


def replaces_lookup_chain(goal: ToolGoal, earlier: Iterable[ExpectedArguments], call: Call) -> bool:
    """Whether a read was given what the look-ups that led to a goal were given, and so may do all their steps in one.

    That is no check, and no search for a particular result.
    """
    settings = goal.goalpath
    return settings.check is None and not settings.result_contains and any(_has_inputs(one, call) for one in earlier)


def gives_answer(goal: ToolGoal, answer: Sequence[str], call: Call) -> bool:
    """Whether a read returned all that the reply has to state, which the goal's own result only led to."""
    if not answer or goal.goalpath.check is not None or is_calculation(call):
        return False
    return all(contains_value(call.value, fact) for fact in answer)


def _has_inputs(expected: ExpectedArguments, call: Call) -> bool:
    """Another tool takes other options, so where the goal has ids, only those are compared."""
    nodes = (node for node in expected.walk() if node.is_literal and node.strategy != "optional")
    values = [node.value for node in nodes if type(node.value) in (str, int, float)]
    ids = [
        value
        for value in values
        if not may_match_by_chance(value) and any(c.isdigit() or c == "@" for c in to_text(value))
    ]
    return bool(values) and all(is_supported(value, call.arguments) for value in ids or values)
