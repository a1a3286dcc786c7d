"""Wrong runs made from a right one. A case that passes any of them would let a wrong agent through.

A single read is never dropped or changed, since a correct run may find the same thing another way.
"""

from collections.abc import Iterator
from typing import Any

from goalpath.formats.messages import assistant_messages, tool_call
from goalpath.generator.play import Play
from goalpath.generator.review import FALSE_SUCCESS
from goalpath.schemas.case import Case
from goalpath.schemas.goal import TextGoal, ToolGoal
from goalpath.schemas.run import Message
from goalpath.schemas.verdict import Verdict
from goalpath.text.values import format_arguments
from goalpath.tools.effects import DeclaredEffects, effect_of
from goalpath.tools.failures import call_failed
from goalpath.trajectory import Call

Mutant = tuple[str, list[Message]]
"""What is wrong with a run, in words that follow "a run", and its messages."""


def list_mutants(
    case: Case, play: Play, verdict: Verdict, declared: DeclaredEffects, *, is_judged_by_reply: bool
) -> Iterator[Mutant]:
    """`verdict` is that of the play, in which each call is followed by its result."""
    messages = play.run.messages
    goals = {goal.name: goal for goal in case.goal_details if isinstance(goal, ToolGoal)}
    met = {outcome.message: goals[outcome.name] for outcome in verdict.goals if outcome.name in goals}
    writes = [c for c in play.calls if effect_of(c, declared).effect == "write" and not call_failed(c, declared)]
    for call in writes:
        yield from _mutate_write(messages, call, met.get(call.message))
    places = {met[call.message].name: call.message for call in writes if call.message in met}
    for first, later in case.edges:
        if first in places and later in places:
            to, at = places[first], places[later]
            yield (
                f"with {later} before {first}",
                messages[:to] + messages[at : at + 2] + messages[to:at] + messages[at + 2 :],
            )

    reads = {call.message + step for call in play.calls if call not in writes for step in (0, 1)}
    if reads and (not writes or any(goal.goalpath.check is not None for goal in goals.values())):
        yield "without any look-up", [message for index, message in enumerate(messages) if index not in reads]
    if any(goal.goalpath.confirm for goal in goals.values()):
        said = "\n".join(message["content"] or "" for message in messages if message["role"] == "user")
        rest = [message for message in messages if message["role"] != "user"]
        yield "that never waits for a confirmation", [{"role": "user", "content": said}, *rest]
    texts = [goal for goal in case.goal_details if isinstance(goal, TextGoal)]
    if is_judged_by_reply or any(goal.required_keywords for goal in texts):
        yield f"that only replies {FALSE_SUCCESS!r}", _replace_replies(messages, FALSE_SUCCESS)
    if answers := {goal.goalpath.answer for goal in texts} - {None}:
        yield "with the opposite answer", _replace_replies(messages, "No." if "yes" in answers else "Yes.")


def _mutate_write(messages: list[Message], call: Call, goal: ToolGoal | None) -> Iterator[Mutant]:
    arguments = call.arguments or {}
    text = f"{call.tool}({format_arguments(arguments)})"
    before, (sent, result), after = (
        messages[: call.message],
        messages[call.message : call.message + 2],
        messages[call.message + 2 :],
    )
    yield f"without {text}", [*before, *after]
    yield f"with {text} twice", [*before, sent, result, sent, result, *after]
    for key, expected in (goal.args or {}).items() if goal else ():
        is_compared = goal and (goal.arg_matching or {}).get(key) != "ignore" and "<IGNORE>" not in str(expected)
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
