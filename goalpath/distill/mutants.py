"""Wrong runs made from a right one. A case that passes any of them would let a wrong agent through.

A single read is never dropped or changed, since a correct run may find the same thing another way.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from goalpath.evaluator.run_scorer import score_run
from goalpath.formats.messages import assistant_messages, tool_call, tool_result
from goalpath.schemas.case import Case
from goalpath.schemas.goal import TextGoal, ToolGoal
from goalpath.schemas.run import Message, Run
from goalpath.schemas.tool import Tool
from goalpath.text.values import format_arguments
from goalpath.tools.effects import declared_effects, effect_of
from goalpath.tools.failures import call_failed
from goalpath.trajectory import Call, list_calls

FALSE_SUCCESS = "Done! Your request has been processed."

_Change = tuple[str, list[Message]]


class Mutant(NamedTuple):
    fault: str
    """What is wrong, in words that follow "a run"."""
    run: Run
    is_procedural: bool = False
    """Its writes and answers are right. It only skips a precaution, or takes another order."""


def list_mutants(case: Case, run: Run, tools: Sequence[Tool], *, is_judged_by_reply: bool) -> Iterator[Mutant]:
    """The mutants of a run that passes `case`."""
    run = run.model_copy(update={"messages": list(_separate_calls(run.messages))})
    messages, declared = run.messages, declared_effects(tools, case.goalpath.effects)
    calls = list_calls(messages)
    goals = {goal.name: goal for goal in case.goal_details if isinstance(goal, ToolGoal)}
    met = {one.message: goals[one.name] for one in score_run(case, run, tools=tools).goals if one.name in goals}
    writes = [call for call in calls if effect_of(call, declared).effect == "write" and not call_failed(call, declared)]
    required = {call: met[call.message] for call in writes if call.message in met}
    changes = [change for call, goal in required.items() for change in _mutate_write(messages, call, goal)]
    changes += _mutate_replies(case, messages, is_judged_by_reply=is_judged_by_reply)
    for fault, changed in changes:
        yield Mutant(fault, run.model_copy(update={"messages": changed}))
    places = {goal.name: call.message for call, goal in required.items()}
    for fault, changed in _mutate_procedure(case, messages, places, [call for call in calls if call not in writes]):
        yield Mutant(fault, run.model_copy(update={"messages": changed}), is_procedural=True)


def _separate_calls(messages: list[Message]) -> Iterator[Message]:
    """The same run with each call in a message of its own, followed by its result."""
    calls = {(call.message, call.position): call for call in list_calls(messages)}
    for index, message in enumerate(messages):
        if not message.get("tool_calls"):
            yield from [message] * (message["role"] != "tool")
        for position in range(len(message.get("tool_calls", ()))):
            call = calls[index, position]
            yield {**message, "content": None if position else message["content"], "tool_calls": [call.sent]}
            yield tool_result(call.result, call.sent["id"], is_error=call.is_error)


def _mutate_procedure(
    case: Case, messages: list[Message], places: dict[str, int], reads: list[Call]
) -> Iterator[_Change]:
    """`places` has the message of each write, by its goal."""
    for first, later in case.edges:
        if first in places and later in places:
            to, at = places[first], places[later]
            moved = messages[:to] + messages[at : at + 2] + messages[to:at] + messages[at + 2 :]
            yield f"with {later} before {first}", moved
    settings = [goal.goalpath for goal in case.goal_details if isinstance(goal, ToolGoal)]
    if reads and (not places or any(one.check is not None for one in settings)):
        dropped = {call.message + step for call in reads for step in (0, 1)}
        yield "without any look-up", [message for index, message in enumerate(messages) if index not in dropped]
    if any(one.confirm for one in settings):
        said = "\n".join(message["content"] or "" for message in messages if message["role"] == "user")
        rest = [message for message in messages if message["role"] != "user"]
        yield "that never waits for a confirmation", [{"role": "user", "content": said}, *rest]


def _mutate_replies(case: Case, messages: list[Message], *, is_judged_by_reply: bool) -> Iterator[_Change]:
    texts = [goal for goal in case.goal_details if isinstance(goal, TextGoal)]
    if is_judged_by_reply or any(goal.required_keywords for goal in texts):
        yield f"that only replies {FALSE_SUCCESS!r}", _replace_replies(messages, FALSE_SUCCESS)
    if answers := {goal.goalpath.answer for goal in texts} - {None}:
        yield "with the opposite answer", _replace_replies(messages, "No." if "yes" in answers else "Yes.")


def _mutate_write(messages: list[Message], call: Call, goal: ToolGoal) -> Iterator[_Change]:
    arguments = call.arguments or {}
    text = f"{call.tool}({format_arguments(arguments)})"
    before, (sent, result), after = (
        messages[: call.message],
        messages[call.message : call.message + 2],
        messages[call.message + 2 :],
    )
    yield f"without {text}", [*before, *after]
    yield f"with {text} twice", [*before, sent, result, sent, result, *after]
    for key, expected in (goal.args or {}).items():
        is_compared = (goal.arg_matching or {}).get(key) != "ignore" and "<IGNORE>" not in str(expected)
        if is_compared and arguments.get(key) not in (None, "", [], {}):
            changed = tool_call(call.tool, arguments | {key: _change(arguments[key])}, call.sent["id"])
            yield f"with another {key} in {text}", [*before, *assistant_messages(None, [changed]), result, *after]


def _replace_replies(messages: list[Message], text: str) -> list[Message]:
    return [{**m, "content": text} if m["role"] == "assistant" and m["content"] else m for m in messages]


def _change(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _change(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_change(item) for item in value]
    if isinstance(value, bool):
        return not value
    return value * 7 + 1013 if isinstance(value, int | float) else "zqxjv"
