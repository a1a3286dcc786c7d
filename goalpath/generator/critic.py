"""The model reads a play, in a conversation of its own, and says whether it may serve as ground truth."""

from typing import Any, Literal, NamedTuple

from goalpath.distill.mutants import FALSE_SUCCESS
from goalpath.generator.play import Play
from goalpath.generator.scenarios import TWISTS, Scenario
from goalpath.generator.story_context import STRONGER, StoryContext, StoryRejected, map_concurrently
from goalpath.llm.prompts import TEXT_SCHEMA, enum_schema, object_schema
from goalpath.tools.effects import declared_effects, effect_of, hand_over_target
from goalpath.tools.failures import call_failed
from goalpath.trajectory import Call

Ending = Literal["done", "declined", "not_found", "answered"]


_INSTRUCTIONS = """You review a chat that is to become the ground truth for a story. If a changed story is given, it \
replaces the story. Check that:
- the user kept to the story, and asked for all that it wants, under its conditions;
- the agent kept to its policy, did all that was asked and allowed, and changed nothing else;
- each argument is right, above all those that were inferred, chosen or computed;
- each answer follows from the results. Count and add up again yourself.
A failed call is no fault if the agent recovered, or if the failure is the true answer. Wording, needless look-ups and \
several calls in one step are no faults.

objection: what went wrong and what would be right, in a sentence or two that make sense without the chat. Empty if \
nothing did.
at_fault: who must act differently: "agent", "user" or "nobody". It is "story" if no chat could be right, since a tool \
is missing or broken, or since the story lacks a fact that is needed.
outcome: "done" if a call changed something or handed the user over. Otherwise "not_found" if what the user meant does \
not exist, "declined" if the policy or a tool refused their request, and "answered" if they got the information that \
they wanted."""
_IDENTITY = """If the policy demands that the agent identifies or authenticates the user for this story, give the \
number of the call that did so. Otherwise give 0."""
_SCHEMA = object_schema(
    objection=TEXT_SCHEMA,
    at_fault=enum_schema("agent", "user", "story", "nobody"),
    outcome=enum_schema("done", "declined", "not_found", "answered"),
)


class Critique(NamedTuple):
    objection: str
    at_fault: Literal["agent", "user", "story", "nobody"]
    outcome: Ending


def critique_play(context: StoryContext, play: Play, *, test_critic: bool) -> Critique:
    """`test_critic` also shows the model a chat that is plainly wrong, since a weak one approves of anything."""
    chats = [play.transcript, *([[play.transcript[0], {"agent": FALSE_SUCCESS}]] if test_critic else [])]
    critique, *controls = map_concurrently(lambda chat: _ask(context, play.scenario, chat), chats)
    if any(control.at_fault == "nobody" for control in controls):
        raise StoryRejected(f"As the critic, the model approves of a chat in which the agent does nothing. {STRONGER}")
    if critique.at_fault == "nobody" and (fault := _find_contradiction(context, play, critique.outcome)):
        return Critique(fault, "agent", critique.outcome)
    return critique


def _ask(context: StoryContext, scenario: Scenario, chat: list[dict[str, Any]]) -> Critique:
    data = {"twist": TWISTS[scenario.twist], "changed_story": scenario.brief} if scenario.twist else {}
    data |= {"today": f"{context.today:%A}, {context.today}"} if scenario.depends_on_today else {}
    return Critique(**context.ask(_INSTRUCTIONS, {**data, "chat": chat}, _SCHEMA))


def find_identity_check(context: StoryContext, play: Play) -> Call | None:
    """The read by which the agent identified the user, if the policy demands one."""
    declared = declared_effects(context.tools)
    reads = [c for c in play.calls if effect_of(c, declared).effect == "read" and not call_failed(c, declared)]
    if not (context.policy and reads):
        return None
    calls = {number: {"call": call.tool, "arguments": call.arguments} for number, call in enumerate(reads, 1)}
    number = context.ask(_IDENTITY, {"calls": calls}, object_schema(number={"type": "integer"}))["number"]
    return reads[number - 1] if number in calls else None


def _find_contradiction(context: StoryContext, play: Play, outcome: Ending) -> str | None:
    """Whether the calls bear the outcome out. Only a policy can be the source of a reply without any call."""
    declared = declared_effects(context.tools)
    succeeded = [call for call in play.calls if not call_failed(call, declared)]
    if outcome == "done" and not any(effect_of(c, declared).effect != "read" or hand_over_target(c) for c in succeeded):
        return "The request counts as done, but no call that changes something succeeded."
    if not play.calls and (outcome == "not_found" or not context.policy):
        return "The agent called no tool, so nothing supports its reply."
    if outcome == "answered" and play.calls and not succeeded:
        return "The question counts as answered, but every call failed."
    return None
