"""A model with tools, in a plain loop: it calls tools until it answers."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

from goalpath.formats.wire import result, said, system
from goalpath.llm.model import Model, ModelError
from goalpath.schemas.run import Message, ToolCall
from goalpath.simulator.agents.agent import Agent, AgentError, Conversation, OutOfSteps, Scene, Show
from goalpath.simulator.threads import in_thread
from goalpath.tools.runner import failure
from goalpath.tools.toolbox import Toolbox
from goalpath.trajectory import Call

MAX_STEPS = 30
"""Of one turn."""


class ToolLoop(Agent):
    def __init__(self, model: Model, prompt: str | None, new_toolbox: Callable[[], Toolbox]) -> None:
        self._model = model
        self._prompt = prompt
        self._new_toolbox = new_toolbox
        self._idle = [new_toolbox()]

    @asynccontextmanager
    async def conversation(self, scene: Scene) -> AsyncIterator[Conversation]:
        toolbox = self._idle.pop() if self._idle else await in_thread(self._new_toolbox)
        await in_thread(toolbox.reset)
        context = f"Context: {json.dumps(scene.context, ensure_ascii=False)}" if scene.context else None
        history = system("\n\n".join(filter(None, (self._prompt, context))))
        try:
            yield Conversation(partial(self._turn, toolbox, history))
        finally:
            self._idle.append(toolbox)

    async def _turn(self, toolbox: Toolbox, history: list[Message], text: str, show: Show) -> list[Message]:
        turn: list[Message] = [{"role": "user", "content": text}]
        try:
            for _ in range(MAX_STEPS):
                reply = await in_thread(partial(self._model.chat, history + turn, toolbox.tools))
                calls = reply.get("tool_calls", [])
                for message in said(reply["content"], calls):
                    turn.append(message)
                    show(message)
                for call in calls:
                    turn.append(await in_thread(partial(_answer, call, toolbox)))
                    show(turn[-1])
                if not calls:
                    history += turn
                    return turn[1:]
        except ModelError as error:
            raise AgentError(f"The agent's model failed: {error}") from None
        raise OutOfSteps(f"The agent was still calling tools after {MAX_STEPS} steps.")


def _answer(call: ToolCall, toolbox: Toolbox) -> Message:
    name = call["function"]["name"]
    if any(tool.name == name for tool in toolbox.tools) and not toolbox.can_run(name):
        raise AgentError(
            f"The agent called {name}, which goalpath cannot run. If it is on a server and may write, pass "
            "--allow-writes. If it is only a definition, give --tools its code."
        )
    arguments = Call(name, 0, 0, call).arguments
    outcome = failure("the arguments are not a JSON object.") if arguments is None else toolbox.call(name, arguments)
    return result(outcome.text, call["id"], name=name, is_error=outcome.is_error)
