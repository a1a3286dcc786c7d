"""Write a case's story: everything that the real user said, as instructions for a simulated one."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from goalpath.distill.indexed_run import IndexedRun, UserTurn
from goalpath.distill.value_sources import said_in
from goalpath.llm.model import Model, ModelError
from goalpath.text.keywords import shorten
from goalpath.text.tokens import split_sentences
from goalpath.tools.argument_kinds import list_facts, may_match_by_chance

_QUESTION = re.compile(r"[^.!?\n]{3,200}\?")
_INSTRUCTION = (
    "You are given what a user said to an assistant, as data. Write the brief for an actor who will play this user: "
    'in the second person ("You want ..."), with every name, id, number, date and choice that the user gave, and '
    "nothing else."
)
_SCHEMA = {
    "type": "object",
    "properties": {"story": {"type": "string", "minLength": 1}},
    "required": ["story"],
    "additionalProperties": False,
}


class WrittenStory(NamedTuple):
    text: str
    note: str | None = None


def answered_turns(run: IndexedRun) -> list[UserTurn]:
    """The user's turns, without a last one that got no response, such as a goodbye."""
    end = max([*(reply.message for reply in run.replies), *(call.message for call in run.calls)], default=0)
    return [turn for turn in run.turns if turn.message < end] or run.turns[:1]


def list_agent_questions(run: IndexedRun) -> dict[str, str]:
    """By user turn, the last sentences of the reply that it followed."""
    turns = pairwise(answered_turns(run))
    pairs = ((turn.text, run.replies_between(before.message, turn.message)) for before, turn in turns)
    return {text: " ".join(split_sentences(replies[-1].text[-400:])[-3:]) for text, replies in pairs if replies}


def write_plain_story(run: IndexedRun) -> str:
    turns = answered_turns(run)
    if not turns:
        return "The log does not contain what the user asked for. Write it here."
    lines = [f'You want this, in your own words: "{turns[0].text.strip()}"']
    for before, turn in pairwise(turns):
        replies = run.replies_between(before.message, turn.message)
        questions = _QUESTION.findall(shorten(replies[-1].text)) if replies else []
        cue = f'When asked "{questions[-1].strip()}", you say' if questions else "Later you say"
        lines.append(f'{cue}: "{turn.text.strip()}"')
    return "\n".join(lines)


def write_story(run: IndexedRun, needed: Sequence[object], model: Model | None) -> WrittenStory:
    """A model's story is used only if it contains the `needed` values that the user gave, and invents no others."""
    plain = write_plain_story(run)
    if model is None or not run.turns:
        return WrittenStory(plain)
    said = [turn.text for turn in answered_turns(run)]
    try:
        data = json.dumps(said, ensure_ascii=False)
        reply = model.ask([{"role": "system", "content": _INSTRUCTION}, {"role": "user", "content": data}], _SCHEMA)
    except ModelError as error:
        return WrittenStory(plain, note=f"The story is the plain one, since the model failed: {error}")
    text = reply["story"]
    if lost := [value for value in needed if said_in(said, value) and not said_in([text], value)]:
        return WrittenStory(plain, f"The story is the plain one, since the model's left out {lost[0]}.")
    if made_up := [fact for fact in list_facts(text) if not may_match_by_chance(fact) and not said_in(said, fact)]:
        return WrittenStory(plain, f"The story is the plain one, since the model's made up {made_up[0]}.")
    return WrittenStory(text)
