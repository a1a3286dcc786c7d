"""A LangChain or LangGraph runnable."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages

from goalpath.schemas.run import Message
from goalpath.simulator.agents.agent import Agent, AgentError, Conversation, Scene, Show
from goalpath.simulator.agents.runnable_calls import CallLog
from goalpath.simulator.users_code import Raised, UsersCode
from goalpath.text.values import shown

_HISTORY_KEYS = {"chat_history", "history"}


@dataclass(frozen=True)
class RunnableAgent(Agent):
    runnable: Any
    code: UsersCode

    @asynccontextmanager
    async def conversation(self, scene: Scene) -> AsyncIterator[Conversation]:
        yield Conversation(_Thread(self.runnable, self.code, scene.context or {}).send)


class _Thread:
    def __init__(self, runnable: Any, code: UsersCode, context: dict[str, Any]) -> None:
        self._runnable = runnable
        self._code = code
        thread = str(uuid4())
        self._configurable = context | {"thread_id": thread, "session_id": thread}
        self._options = {"context": context} if context and getattr(runnable, "context_schema", None) else {}
        inner = getattr(runnable, "bound", runnable)
        self._remembers = bool(getattr(inner, "checkpointer", None)) or hasattr(runnable, "get_session_history")
        self._history: list[BaseMessage] = []
        self._interrupted = False

    async def send(self, text: str, show: Show) -> list[Message]:
        asked = HumanMessage(text, id=str(uuid4()))
        log = CallLog(show)
        try:
            output = await self._invoke(self._input(asked), log)
        except Raised as raised:
            raise AgentError(f"The agent crashed: {raised}.") from None
        pauses = output.get("__interrupt__", ()) if isinstance(output, dict) else ()
        earlier = self._history
        known = earlier if self._interrupted else [*earlier, asked]
        new = _new_in(_messages_in(output), known)
        self._history, self._interrupted = [*known, *new], bool(pauses) and self._remembers
        questions = [AIMessage(p.value if isinstance(p.value, str) else shown(p.value, 2000)) for p in pauses]
        try:
            return log.merged_into([*new, *questions], earlier)
        except ValueError as error:
            raise AgentError(f"What the runnable returned cannot be read: {error}.") from None

    def _input(self, asked: HumanMessage) -> Any:
        if self._interrupted:
            from langgraph.types import Command

            return Command(resume=asked.content)
        earlier = [] if self._remembers else self._history
        keys = _input_keys(self._runnable)
        for_the_text = {"input"} & keys or keys - _HISTORY_KEYS
        if "messages" not in keys and len(for_the_text) == 1:
            return {for_the_text.pop(): asked.content} | {key: [*earlier] for key in _HISTORY_KEYS}
        return {"messages": [*earlier, asked]} if keys else [*earlier, asked]

    async def _invoke(self, given: Any, log: CallLog) -> Any:
        config = {"configurable": self._configurable, "callbacks": [log]}
        try:
            return await self._code.call(partial(self._runnable.ainvoke, given, config, **self._options))
        except Raised as raised:
            # Async nodes need `ainvoke`, which sync checkpointers and middleware refuse.
            if not isinstance(raised.cause, NotImplementedError) or log.has_calls:
                raise
        return await self._code.call(partial(self._runnable.invoke, given, config, **self._options))


def _input_keys(runnable: Any) -> set[str]:
    """Empty if the input is a plain list of messages."""
    if "messages" in getattr(runnable, "channels", ()):
        return {"messages"}
    try:
        return set(runnable.get_input_jsonschema().get("properties", ())) - {"root"}
    except Exception:  # The schema is made from the user's type hints, which need not be ones that pydantic knows.
        return {"messages"}


def _messages_in(output: Any) -> list[BaseMessage]:
    if isinstance(output, dict):
        output = output.get("messages", output.get("output", output))
    output = getattr(output, "messages", output)
    try:
        if isinstance(output, str):
            return [AIMessage(output)]
        return convert_to_messages(output if isinstance(output, list) else [output])
    except (ValueError, NotImplementedError):
        raise AgentError(
            f'The runnable returned {output!r:.100}, which holds no messages. Give its state a "messages" key, or wrap '
            "it in a function."
        ) from None


def _new_in(output: list[BaseMessage], known: list[BaseMessage]) -> list[BaseMessage]:
    """The output may be the whole state, what is left of it after trimming, or only the new messages."""
    last = known[-1]
    for place in reversed(range(len(output))):
        if output[place].id == last.id if last.id else output[place] == last:
            return output[place + 1 :]
    ids = {message.id for message in known} - {None}
    return [message for message in output if message.id not in ids]
