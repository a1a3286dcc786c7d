"""A model that plays the user of a story."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from goalpath.llm.model import Model, ModelError
from goalpath.schemas.run import Message
from goalpath.simulator.inventions import invented
from goalpath.simulator.transcript import seen_in
from goalpath.text.folding import fold

ATTEMPTS = 3

_BRIEF = """You are a person who is chatting with a support agent. You are not the agent. Reply in JSON.
- "message" is your short answer to the agent. Give a fact only when it is asked for. Use only facts from your story \
and the chat; if you lack one, say so. Ask for all that your story wants, and for nothing else.
- "done" is true only if the agent has already done all that you want, or has made clear that it cannot. While you \
answer a question or confirm something, it is false.

Your story: {story}"""
_GREETING = "Hello, how can I help you?"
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
    prompt: list[Message] = [{"role": "system", "content": _BRIEF.format(story=story)}, *_from_the_other_side(messages)]
    for _ in range(ATTEMPTS):
        reply = model.ask(prompt, _REPLY, max_tokens=300)
        line = Line(reply["message"].strip(), reply["done"])
        fault = _fault_in(line, story, messages)
        if fault is None:
            return line
        correction = f"(Not sent: your message {fault}. Answer from your story. If you lack a fact, say so.)"
        prompt += [_as_reply(line), {"role": "user", "content": correction}]
    raise ModelError(
        f"after {ATTEMPTS} tries its message still {fault}. Add what it lacks to the story, or try a stronger model."
    )


def _from_the_other_side(messages: Sequence[Message]) -> list[Message]:
    """The chat with the roles swapped. Given a transcript to continue, a small model repeats the agent's question."""
    lines: list[str] = []
    answers = [[_GREETING]]
    for message in messages:
        if (text := seen_in(message)) and message["role"] == "user":
            lines.append(text)
            answers.append([])
        elif text:
            answers[-1].append(text)
    swapped: list[Message] = []
    for number, answer in enumerate(answers):
        swapped.append({"role": "user", "content": "\n".join(answer) or "(The agent says nothing.)"})
        swapped += [_as_reply(Line(line, last=False)) for line in lines[number : number + 1]]
    return swapped


def _as_reply(line: Line) -> Message:
    return {"role": "assistant", "content": json.dumps({"message": line.text, "done": line.last}, ensure_ascii=False)}


def _fault_in(line: Line, story: str, messages: Sequence[Message]) -> str | None:
    if values := invented(line.text, [story, *map(seen_in, messages)]):
        return f"states {', '.join(values)}, which neither the story nor the chat holds"
    if not line.text:
        return None if line.last and messages else "is empty"
    asked = (fold(seen_in(message)) for message in messages if message["role"] == "assistant")
    if line.text.endswith("?") and len(line.text.split()) > 1 and fold(line.text) in asked:
        return "repeats the agent's question"
    return None
