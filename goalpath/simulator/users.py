"""What a simulated user is, and a model that plays one from a story."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from goalpath.llm.model import Model, ModelError
from goalpath.masking.masker import FixedValuesMasker
from goalpath.masking.placeholders import unmask
from goalpath.schemas.run import Message
from goalpath.simulator.live_messages import get_visible_text
from goalpath.text.provenance import find_unsupported
from goalpath.text.tokens import fold

_MAX_ATTEMPTS = 3
_SYSTEM_PROMPT = """You are a person who is chatting with a support agent. You are not the agent. Reply in JSON.
- "message" is your short answer to the agent. Give a fact only when it is asked for. Use only facts from your story \
and the chat; if you lack one, say so. Ask for all that your story wants, and for nothing else. Write in the language \
of your story. If you would only say thanks or goodbye, leave the message empty.
- "done" is true only if the agent has already done all that you want, or has made clear that it cannot. While you \
answer a question or confirm something, it is false.

Your story: {story}"""
_GREETING = "Hello, how can I help you?"
_REPLY_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {"message": {"type": "string"}, "done": {"type": "boolean"}},
    "required": ["message", "done"],
    "additionalProperties": False,
}


class SimulatedUser(Protocol):
    """The user of one conversation."""

    def next_message(self, messages: Sequence[Message]) -> str | None:
        """Return what the user says after `messages`, or None to end the conversation. It may block."""


class ModelUser(SimulatedUser):
    """A model that plays the person in `story`. It sees the chat's text, but no goal, call or result.

    `opening` replaces the model's first message. A model may take an answer for its last message and so miss the
    question that follows. If `is_agent_waiting` says so, it gets one more chance to go on. Raises `ModelError`.
    """

    def __init__(
        self,
        model: Model,
        story: str,
        *,
        opening: str | None = None,
        is_agent_waiting: Callable[[Sequence[Message]], bool] = lambda messages: False,
    ) -> None:
        self._model = model
        self._story = story
        self._opening = opening
        self._is_agent_waiting = is_agent_waiting
        self._is_done = False
        self._had_extra_chance = False

    def next_message(self, messages: Sequence[Message]) -> str | None:
        if self._opening and not messages:
            return self._opening
        if self._is_done:
            if self._had_extra_chance or not self._is_agent_waiting(messages):
                return None
            self._had_extra_chance = True
        reply = self._ask_until_valid(messages)
        self._is_done = reply.done
        return reply.text or None

    def _ask_until_valid(self, messages: Sequence[Message]) -> "_UserReply":
        prompt: list[Message] = [{"role": "system", "content": _SYSTEM_PROMPT.format(story=self._story)}]
        prompt += _swap_roles(messages)
        retry = Retrying(stop=stop_after_attempt(_MAX_ATTEMPTS), retry=retry_if_exception_type(_Rejected), reraise=True)
        try:
            return retry(self._ask, prompt, messages)
        except _Rejected as problem:
            raise ModelError(
                f"after {_MAX_ATTEMPTS} tries its message still {problem}. Add what it lacks to the story, or try a "
                "stronger model."
            ) from None

    def _ask(self, prompt: list[Message], messages: Sequence[Message]) -> "_UserReply":
        """Ask once. A rejected reply and the reason are appended to `prompt`, for the next attempt."""
        answer = self._model.ask(prompt, _REPLY_SCHEMA, max_tokens=300)
        reply = _UserReply(answer["message"].strip(), answer["done"])
        if problem := _find_problem(reply, self._story, messages):
            correction = f"(Not sent: your message {problem}. Answer from your story. If you lack a fact, say so.)"
            prompt += [reply.to_message(), {"role": "user", "content": correction}]
            raise _Rejected(problem)
        return reply


class UnmaskingUser(SimulatedUser):
    """Wraps a user that knows secrets only by their placeholders, and sends the agent the real values."""

    def __init__(self, user: SimulatedUser, secrets: Mapping[str, str]) -> None:
        self._user = user
        self._secrets = secrets
        self._masker = FixedValuesMasker({value: placeholder for placeholder, value in secrets.items()})

    def next_message(self, messages: Sequence[Message]) -> str | None:
        if not self._secrets:
            return self._user.next_message(messages)
        text: str | None = unmask(self._user.next_message(self._masker.mask(list(messages))), self._secrets)
        return text


class _Rejected(Exception):
    """The model's message must not reach the agent. The text completes "its message ..."."""


class _UserReply(NamedTuple):
    text: str
    """Empty if the user leaves without a word."""
    done: bool

    def to_message(self) -> Message:
        content = json.dumps({"message": self.text, "done": self.done}, ensure_ascii=False)
        return {"role": "assistant", "content": content}


def _swap_roles(messages: Sequence[Message]) -> list[Message]:
    """Show the chat with the model as its assistant. Given a transcript, a small model repeats the agent's question."""
    swapped: list[Message] = []
    agent_texts = [_GREETING]

    def end_agent_turn() -> None:
        swapped.append({"role": "user", "content": "\n".join(agent_texts) or "(The agent says nothing.)"})
        agent_texts.clear()

    for message in messages:
        if (text := get_visible_text(message)) and message["role"] == "user":
            end_agent_turn()
            swapped.append(_UserReply(text, done=False).to_message())
        elif text:
            agent_texts.append(text)
    end_agent_turn()
    return swapped


def _find_problem(reply: _UserReply, story: str, messages: Sequence[Message]) -> str | None:
    if values := find_unsupported(reply.text, [story, *map(get_visible_text, messages)]):
        return f"states {', '.join(values)}, which appears in neither the story nor the chat"
    if not reply.text:
        return None if reply.done and messages else "is empty"
    agent_texts = (fold(get_visible_text(message)) for message in messages if message["role"] == "assistant")
    if reply.text.endswith("?") and len(reply.text.split()) > 1 and fold(reply.text) in agent_texts:
        return "repeats the agent's question"
    return None
