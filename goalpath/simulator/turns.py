"""One turn of a conversation, within a time limit."""

import asyncio
from datetime import datetime
from time import perf_counter

from goalpath.schemas.run import Message
from goalpath.simulator.agents.agent import AgentError, Conversation, Show


def now() -> str:
    """In the local time zone, from whose day "tomorrow" counts."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


async def take_turn(
    conversation: Conversation, text: str, messages: list[Message], seconds: float, watch: Show | None = None
) -> None:
    """Add `text` and the agent's answer to `messages`. If the turn breaks off, they hold what was seen of it."""
    messages.append({"role": "user", "content": text})
    seen: list[Message] = []
    answer, over = seen, False

    def show(message: Message) -> None:
        if over:
            raise AgentError("The turn is over.")  # A thread cannot be stopped, but it can be kept from going on.
        seen.append(message)
        if watch:
            watch(message)

    started = perf_counter()
    try:
        async with asyncio.timeout(seconds):
            answer = _timed(await conversation.send(text, show), perf_counter() - started)
    except TimeoutError:
        raise AgentError(f"The agent did not answer within {seconds:g} s. Allow more with --turn-timeout.") from None
    finally:
        over = True
        messages += answer


def _timed(answer: list[Message], seconds: float) -> list[Message]:
    last = max((place for place, message in enumerate(answer) if message["role"] == "assistant"), default=None)
    return [m | {"response_time": round(seconds, 3)} if place == last else m for place, m in enumerate(answer)]
