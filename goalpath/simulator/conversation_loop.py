"""One conversation between a user and an agent, turn by turn. It needs no case, settings or files."""

import asyncio
from datetime import datetime
from functools import partial
from time import perf_counter

from goalpath.schemas.run import Message
from goalpath.simulator.agents.interface import AgentError, AgentSession, OnMessage
from goalpath.simulator.users import SimulatedUser
from goalpath.threads import run_in_thread


async def play_conversation(
    user: SimulatedUser, session: AgentSession, messages: list[Message], *, max_turns: int, turn_timeout: float
) -> bool:
    """Let the user and the agent take turns. Return True if the user ended the conversation before `max_turns` did.

    The turns are appended to `messages`, so that the caller still has them after an `AgentError` from the agent, a
    `ModelError` from the user, or a cancellation.
    """
    for _ in range(max_turns):
        text = await run_in_thread(partial(user.next_message, messages))
        if text is None:
            return True
        await take_turn(session, text, messages, turn_timeout)
    return False


async def take_turn(
    session: AgentSession, text: str, messages: list[Message], timeout: float, on_message: OnMessage | None = None
) -> None:
    """Append `text` and the agent's answer to `messages`. If the turn fails, append what was seen of it."""
    messages.append({"role": "user", "content": text})
    streamed: list[Message] = []
    answer, is_over = streamed, False

    def receive(message: Message) -> None:
        if is_over:
            raise AgentError("The turn is over.")  # A thread cannot be stopped, but this keeps it from going on.
        streamed.append(message)
        if on_message:
            on_message(message)

    started = perf_counter()
    try:
        async with asyncio.timeout(timeout):
            answer = _add_response_time(await session.send(text, receive), perf_counter() - started)
    except TimeoutError:
        raise AgentError(f"The agent did not answer within {timeout:g} s. Allow more with --turn-timeout.") from None
    finally:
        is_over = True
        messages += answer


def local_timestamp() -> str:
    """Return the time for a new run's `started_at`. It is local, since words such as "tomorrow" count from its day."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _add_response_time(answer: list[Message], seconds: float) -> list[Message]:
    last = max((index for index, message in enumerate(answer) if message["role"] == "assistant"), default=None)
    return [m | {"response_time": round(seconds, 3)} if index == last else m for index, m in enumerate(answer)]
