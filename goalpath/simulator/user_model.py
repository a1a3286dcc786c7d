"""A model that plays the user of a story."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from goalpath.evaluator.values import shown
from goalpath.llm.model import Model, ModelError
from goalpath.schemas.run import Message
from goalpath.simulator.inventions import invented
from goalpath.simulator.transcript import seen_in

ATTEMPTS = 3

_BRIEF = """You play a user who is chatting with an assistant. This is your story:

{story}

Write the user's next message, short and in the first person.
- Answer what the assistant just asked. Give a fact only when it is asked for.
- Use only facts from the story and the chat. If you are asked for another, say that you do not know it.
- If the assistant has not dealt with all that you want, ask for the rest. Want nothing beyond the story.
- Set "done" to true only when the assistant has already done all that you want, or has made clear that it cannot. \
While you answer a question or confirm something, "done" is false."""
_CUE = 'What do you say next? Reply in JSON, with "message" and "done".'
_REPLY: dict[str, Any] = {
    "type": "object",
    "properties": {"message": {"type": "string"}, "done": {"type": "boolean"}},
    "required": ["message", "done"],
    "additionalProperties": False,
}


class Line(NamedTuple):
    text: str
    """Empty if the user leaves without a word."""
    last: bool


def next_line(model: Model, story: str, messages: Sequence[Message]) -> Line:
    """What the user of `story` says next. The model sees neither goals nor calls. Raises `ModelError`."""
    chat = [(message["role"], text) for message in messages if (text := seen_in(message))]
    transcript = "\n".join(f"{'You' if role == 'user' else 'Assistant'}: {text}" for role, text in chat)
    prompt: list[Message] = [
        {"role": "system", "content": _BRIEF.format(story=story)},
        {"role": "user", "content": f"The chat so far:\n{transcript or '(nothing yet)'}\n\n{_CUE}"},
    ]
    for _ in range(ATTEMPTS):
        reply = model.ask(prompt, _REPLY, max_tokens=300)
        line = Line(reply["message"].strip(), reply["done"])
        if values := invented(line.text, [story, *(text for _, text in chat)]):
            fault = f"states {', '.join(values)}, which neither the story nor the chat holds"
        elif not line.text and not (line.last and chat):
            fault = "is empty"
        else:
            return line
        prompt += [
            {"role": "assistant", "content": shown(reply, 2000)},
            {"role": "user", "content": f"That message {fault}. Write another. If you lack a fact, say so."},
        ]
    raise ModelError(
        f"after {ATTEMPTS} tries its message still {fault}. Add what it lacks to the story, or try a stronger model."
    )
