"""The brief for a simulated user: all that the real one said, in every turn."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from goalpath.distill.conversation import Conversation, Turn
from goalpath.distill.kinds import facts_in, is_small
from goalpath.distill.sources import user_said
from goalpath.llm.model import Model, ModelError

_QUESTION = re.compile(r"[^.!?\n]{3,200}\?")
_INSTRUCTION = (
    "You are given what a user said to an assistant, as data. Write the brief for an actor who will play this user: "
    'in the second person ("You want ..."), with every name, id, number, date and choice that the user gave, and '
    "nothing else. Also say whether the user asked for information, beyond asking for something to be done."
)
_SCHEMA = {
    "type": "object",
    "properties": {"story": {"type": "string", "minLength": 1}, "asked_for_information": {"type": "boolean"}},
    "required": ["story", "asked_for_information"],
    "additionalProperties": False,
}


class Story(NamedTuple):
    text: str
    asked_a_question: bool = False
    """Only a model can find this."""
    note: str | None = None


def answered_turns(chat: Conversation) -> list[Turn]:
    """Without a last word to which nothing followed, such as a goodbye."""
    end = max([*(reply.message for reply in chat.replies), *(call.message for call in chat.calls)], default=0)
    return [turn for turn in chat.turns if turn.message < end] or chat.turns[:1]


def plain_story(chat: Conversation) -> str:
    turns = answered_turns(chat)
    if not turns:
        return "The log does not hold what the user asked for. Write it here."
    lines = [f'You want this, in your own words: "{turns[0].text.strip()}"']
    for before, turn in pairwise(turns):
        replies = [reply.text for reply in chat.replies if before.message < reply.message < turn.message]
        questions = _QUESTION.findall(replies[-1]) if replies else []
        cue = f'When asked "{questions[-1].strip()}", you say' if questions else "Later you say"
        lines.append(f'{cue}: "{turn.text.strip()}"')
    return "\n".join(lines)


def story_of(chat: Conversation, needed: Sequence[object], model: Model | None) -> Story:
    """A model's story is used only if it holds the `needed` values that the user gave, and invents no others."""
    plain = plain_story(chat)
    if model is None or not chat.turns:
        return Story(plain)
    said = [turn.text for turn in answered_turns(chat)]
    try:
        data = json.dumps(said, ensure_ascii=False)
        reply = model.ask([{"role": "system", "content": _INSTRUCTION}, {"role": "user", "content": data}], _SCHEMA)
    except ModelError as error:
        return Story(plain, note=f"The story is the plain one, since the model failed: {error}")
    text, asked = reply["story"], reply["asked_for_information"]
    if lost := [value for value in needed if user_said(said, value) and not user_said([text], value)]:
        return Story(plain, asked, f"The story is the plain one, since the model's left out {lost[0]}.")
    if made_up := [fact for fact in facts_in(text) if not is_small(fact) and not user_said(said, fact)]:
        return Story(plain, asked, f"The story is the plain one, since the model's made up {made_up[0]}.")
    return Story(text, asked)
