"""Orchestrate's metrics for one run."""

from collections.abc import Sequence, Set

from goalpath.evaluator.candidates import Candidates
from goalpath.evaluator.search import Assignment
from goalpath.schemas.run import Message
from goalpath.schemas.verdict import Metrics
from goalpath.tools.effects import agent_named_by, handed_to


def metrics_for(
    run: Candidates, messages: Sequence[Message], assignment: Assignment, late: set[int], *, passed: bool
) -> Metrics:
    """`late` are the goals that came out of order. An optional goal is expected only where it was met."""
    plan = run.plan
    left_out = plan.optional.difference(assignment)
    counted = len(plan.goals) - len(left_out)
    expected = plan.tool_goals.keys() - left_out
    correct = len(expected & assignment.keys())
    relevant = sum({1 << event for tool in plan.tool_names for event, _ in run.calls_to(tool)})
    expected_tools = {plan.tool_goals[goal].tool_name for goal in expected} if left_out else plan.tool_names
    times = [message["response_time"] for message in messages if "response_time" in message]
    return Metrics(
        total_steps=len(messages),
        llm_steps=len(run.events),
        total_tool_calls=len(run.calls),
        expected_tool_calls=len(expected),
        correct_tool_calls=correct,
        relevant_tool_calls=relevant.bit_count(),
        tool_calls_with_incorrect_parameter=(relevant & ~run.well_formed).bit_count(),
        missed_tool_calls=sum(not run.calls_to(tool) for tool in expected_tools),
        tool_call_recall=correct / len(expected) if expected else 1.0,
        tool_call_precision=correct / len(run.calls) if run.calls else float(not expected),
        orchestrate_agent_routing_accuracy=_routing(run, expected_tools),
        text_match=plan.texts - left_out <= assignment.keys(),
        journey_completion=(len(assignment) - len(late)) / counted if counted else 1.0,
        is_success=passed,
        average_agent_response_time=sum(times) / len(times) if times else None,
    )


def _routing(run: Candidates, expected_tools: Set[str]) -> float:
    """The F1 score of the agents handed over to."""
    if not any(map(agent_named_by, (*run.by_tool, *expected_tools))):
        return 1.0
    actual = {handed_to(calls[0][1]) for calls in run.by_tool.values()} - {None}
    expected = {handed_to(calls[0][1]) if (calls := run.calls_to(t)) else agent_named_by(t) for t in expected_tools}
    expected.discard(None)
    return 2 * len(actual & expected) / (len(actual) + len(expected)) if actual or expected else 1.0
