"""A model with tools, in a plain loop: it calls tools until it answers."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from time import perf_counter

from goalpath.formats.messages import assistant_messages, system_messages, tool_result
from goalpath.llm.model import BudgetError, Model, ModelError
from goalpath.schemas.run import Message, ToolCall
from goalpath.schemas.usage import ModelUsage
from goalpath.simulator.agents.interface import (
    Agent,
    AgentError,
    AgentSession,
    OnMessage,
    SessionOptions,
    StepLimitError,
)
from goalpath.simulator.replay.interception import find_replayer
from goalpath.simulator.spending import note_usage
from goalpath.threads import run_in_thread
from goalpath.tools.runner import failure
from goalpath.tools.toolbox import Toolbox
from goalpath.trajectory import Call

MAX_STEPS_PER_TURN = 30


class ModelAgent(Agent):
    """Each session gets a toolbox to itself, in its initial state."""

    def __init__(self, model: Model, system_prompt: str | None, new_toolbox: Callable[[], Toolbox]) -> None:
        self._model = model
        self._system_prompt = system_prompt
        self._new_toolbox = new_toolbox
        self._idle_toolboxes = [new_toolbox()]

    @asynccontextmanager
    async def open_session(self, options: SessionOptions) -> AsyncIterator[AgentSession]:
        toolbox = self._idle_toolboxes.pop() if self._idle_toolboxes else await run_in_thread(self._new_toolbox)
        await run_in_thread(partial(toolbox.reset, options.context))
        context = f"Context: {json.dumps(options.context, ensure_ascii=False)}" if options.context else None
        prompt = options.recorded_prompt if self._system_prompt is None else self._system_prompt
        try:
            yield ModelSession(self._model, toolbox, "\n\n".join(filter(None, (prompt, context))))
        finally:
            self._idle_toolboxes.append(toolbox)


class ModelSession(AgentSession):
    def __init__(self, model: Model, toolbox: Toolbox, system_prompt: str) -> None:
        self._model = model
        self._toolbox = toolbox
        self._history = system_messages(system_prompt)

    async def send(self, text: str, on_message: OnMessage) -> list[Message]:
        # The model gets its replies back exactly as it gave them, which lets its client add their reasoning.
        history: list[Message] = [*self._history, {"role": "user", "content": text}]
        turn: list[Message] = []
        for _ in range(MAX_STEPS_PER_TURN):
            started = perf_counter()
            try:
                reply = await run_in_thread(partial(self._model.chat, [*history], self._toolbox.tools))
            except BudgetError:
                raise
            except ModelError as error:
                raise AgentError(f"The agent's model failed: {error}") from None
            note_usage(ModelUsage(model=self._model.name, requests=0, seconds=perf_counter() - started, cost=0))
            calls = reply.get("tool_calls", [])
            if calls or reply["content"]:
                history.append(reply)
            for message in assistant_messages(reply["content"], calls):
                turn.append(message)
                on_message(message)
            for call in calls:
                result = await run_in_thread(partial(self._execute, call))
                history.append(result)
                turn.append(result)
                on_message(result)
            if not calls:
                self._history = history
                return turn
        raise StepLimitError(f"The agent was still calling tools after {MAX_STEPS_PER_TURN} steps.")

    def _execute(self, call: ToolCall) -> Message:
        name, toolbox = call["function"]["name"], self._toolbox
        replayer = find_replayer(name)
        is_defined = any(tool.name == name for tool in toolbox.tools)
        if is_defined and not replayer and not toolbox.can_run(name):
            raise AgentError(
                f"The agent called {name}, which goalpath cannot run. If it is on a server and may write, pass "
                "--allow-writes. If it is only a definition, give --tools its code, or pass --replay RUNS."
            )
        arguments = Call(name, 0, 0, call).arguments
        if arguments is None:
            outcome = failure("the arguments are not a JSON object.")
        else:
            outcome = replayer.answer(name, arguments) if replayer and is_defined else toolbox.call(name, arguments)
        return tool_result(outcome.text, call["id"], name=name, is_error=outcome.is_error)
