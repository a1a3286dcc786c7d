"""Planning: from a story, the model writes what the user knows and wants, apart from what the agent should do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from goalpath.generator.story_context import STRONGER, StoryContext, StoryRejected
from goalpath.llm.prompts import TEXT_SCHEMA, object_schema
from goalpath.text.provenance import find_unsupported

TWISTS = {
    "change-of-mind": "The user asks for one thing, and for another once the agent has responded, before it is done.",
    "correction": "The user gives one value wrongly, and corrects it in a later turn, before anything is changed.",
    "other-branch": "The story has a condition or a fallback. The user takes the branch that the earlier chat did not.",
    "refused": "The user asks for something related that the policy forbids, and accepts the refusal.",
    "pushback": "The agent refuses something or sets a condition, and the user objects once before giving in.",
}
"""The ways in which further variants change the scenario, by the name in their tag."""

_INSTRUCTIONS = """You prepare a test conversation between a user and a tool-using agent, from a story. An actor will \
play the user. Write in the story's language. Copy names, ids, numbers and dates exactly as the story writes them, and \
leave words such as "tomorrow" as they are.

brief: all that the actor needs, in the second person: who they are, what they know, what they want, and what they say \
if asked or if something is not possible. Keep every fact, preference, condition and change of mind of the story, and \
add none. Leave out what the agent should do or find.
expected: what the story explicitly says that the agent should do or find. Usually empty.
complete_opening: the user's first message, with who they are and all that they want at that point. It holds back only \
what the story keeps for later or tells them not to reveal.
short_opening: another first message, which says what they want first, but leaves out who they are and other facts \
that the agent has to ask for. The agent must not be able to change anything on this message alone.
consent: a plain "Yes, go ahead." in the user's language.
depends_on_today: whether the agent has to know today's date."""
_TWIST_INSTRUCTIONS = f"""{_INSTRUCTIONS}
is_possible: whether the twist fits this story, these tools and this policy. If not, leave the texts empty.

This time, change the story by the given twist, and write the brief for the changed story. Say exactly when the user \
does what, so that only one outcome is right. Where you can, take the values that it needs from the earlier chat."""

_FIELDS = dict.fromkeys(("brief", "expected", "complete_opening", "short_opening", "consent"), TEXT_SCHEMA) | {
    "depends_on_today": {"type": "boolean"}
}


@dataclass(frozen=True)
class Scenario:
    brief: str
    expected: str
    complete_opening: str
    short_opening: str
    consent: str
    depends_on_today: bool
    twist: str | None = None


def plan_scenario(context: StoryContext) -> Scenario:
    """The story as it is. A plan that leaves a text empty or invents a value is sent back once."""
    correction: dict[str, Any] = {}
    for _ in range(2):
        scenario = Scenario(**context.ask(_INSTRUCTIONS, correction, object_schema(**_FIELDS)))
        texts = [scenario.brief, scenario.complete_opening, scenario.short_opening]
        if invented := find_unsupported("\n".join(texts), [context.story.text]):
            fault = f"states {', '.join(invented[:5])}, which the story does not"
        elif not all(map(str.strip, texts)):
            fault = "has an empty brief or opening"
        else:
            return scenario
        correction = {"fault_of_your_last_plan": f"It {fault}."}
    raise StoryRejected(f"The model's plan {fault}. {STRONGER}")


def plan_twists(context: StoryContext, earlier_chat: list[dict[str, Any]]) -> Iterator[Scenario]:
    """A changed scenario for each twist that fits the story. Each costs a request when it is taken."""
    schema = object_schema(is_possible={"type": "boolean"}, **_FIELDS)
    for name, twist in TWISTS.items():
        plan = dict(context.ask(_TWIST_INSTRUCTIONS, {"earlier_chat": earlier_chat, "twist": twist}, schema))
        if plan.pop("is_possible") and all(plan[key].strip() for key in ("brief", "complete_opening", "short_opening")):
            yield Scenario(**plan, twist=name)
