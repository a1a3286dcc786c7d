"""An `Agent` of Pydantic AI. This module is imported only once the user has named one."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache, partial, wraps
from time import perf_counter
from typing import Any

import pydantic_ai
from pydantic_ai.capabilities import AbstractCapability

from goalpath.formats import pydantic_ai_messages
from goalpath.formats.messages import assistant_messages, tool_call
from goalpath.schemas.run import Message, ToolCall
from goalpath.schemas.tool import Tool
from goalpath.schemas.usage import ModelUsage
from goalpath.simulator.agents.approvals import ask_for_approval, is_approval
from goalpath.simulator.agents.framework_turn import FrameworkTurn, build_context, current_turn, run_in_turn, to_text
from goalpath.simulator.agents.interface import Agent, AgentError, AgentSession, OnMessage, SessionOptions
from goalpath.simulator.replay.interception import find_replayer, is_replaying
from goalpath.simulator.spending import check_budget, note_usage
from goalpath.simulator.user_code import UserCodeRunner


@dataclass(frozen=True)
class PydanticAIAgent(Agent):
    agent: pydantic_ai.Agent[Any, Any]
    code: UserCodeRunner

    @asynccontextmanager
    async def open_session(self, options: SessionOptions) -> AsyncIterator[AgentSession]:
        intercept_tools()
        yield _Session(self.agent, self.code, build_context(self.agent.deps_type, options.context))


class _Session(AgentSession):
    def __init__(self, agent: pydantic_ai.Agent[Any, Any], code: UserCodeRunner, deps: Any) -> None:
        self.missing_result = "not_executed"
        self._agent = agent
        self._code = code
        self._deps = deps
        self._history: list[Any] = []
        self._awaiting_approval: list[pydantic_ai.ToolCallPart] = []

    async def send(self, text: str, on_message: OnMessage) -> list[Message]:
        turn = FrameworkTurn(on_message, self._agent.name)
        result = await turn.run(self._code, partial(self._run, text))
        self._history, self._awaiting_approval = result.all_messages(), []
        messages = turn.add_nested_calls(_read_new_messages(result))
        if isinstance(result.output, pydantic_ai.DeferredToolRequests):
            if external := result.output.calls:
                raise AgentError(
                    f"The agent left {external[0].tool_name} for its caller to run. Wrap it in a function that does so."
                )
            self._awaiting_approval = result.output.approvals
            return messages + assistant_messages(ask_for_approval([*map(_convert_call, self._awaiting_approval)]))
        if not messages or messages[-1]["role"] == "tool":  # The answer came through an output tool.
            messages += assistant_messages(to_text(result.output))
        return messages

    async def _run(self, text: str) -> pydantic_ai.AgentRunResult[Any]:
        run = partial(self._agent.run, message_history=self._history, deps=self._deps, infer_name=False)
        if not self._awaiting_approval:
            return await run(text)
        decision = is_approval(text) or pydantic_ai.ToolDenied(f"The user did not approve this call, and said: {text}")
        approvals: dict[str, Any] = {call.tool_call_id: decision for call in self._awaiting_approval}
        return await run(deferred_tool_results=pydantic_ai.DeferredToolResults(approvals=approvals))


def _read_new_messages(result: pydantic_ai.AgentRunResult[Any]) -> list[Message]:
    try:
        converted = pydantic_ai_messages.read(json.loads(result.new_messages_json()))
    except ValueError as error:
        raise AgentError(f"What the agent returned cannot be read: {error}.") from None
    messages = [message for message in converted if message["role"] in ("assistant", "tool")]
    for message in messages[:-1]:
        if message["role"] == "assistant" and "tool_calls" not in message:
            message["internal"] = True  # The run went on, so a validator sent this answer back.
    return messages


class _WatchRun(AbstractCapability[Any]):
    async def wrap_tool_execute(self, ctx: Any, *, call: Any, tool_def: Any, args: Any, handler: Any) -> Any:
        async def execute() -> Any:
            if not (replayer := find_replayer(call.tool_name)):
                return await handler(args)
            defaults = Tool(name=call.tool_name, parameters=tool_def.parameters_json_schema).defaults
            result = replayer.answer(call.tool_name, call.args, defaults)
            if result.is_error:
                raise pydantic_ai.ToolFailed(result.text)
            return result.text

        return await run_in_turn(_convert_call(call), ctx.agent and ctx.agent.name, execute)

    async def before_output_process(self, ctx: Any, *, output_context: Any, output: Any) -> Any:
        name = output_context.function_name or "output"
        if output_context.has_function and (replayer := find_replayer(name)):
            raise replayer.refuse(name, "an output function")
        return output

    async def before_model_request(self, ctx: Any, request_context: Any) -> Any:
        for tool in request_context.model_request_parameters.native_tools:
            if tool.kind == "mcp_server" and (replayer := find_replayer(tool.id)):
                raise replayer.refuse(tool.id, "an MCP server that the provider calls")
        return request_context

    async def wrap_model_request(self, ctx: Any, *, request_context: Any, handler: Any) -> Any:
        check_budget()
        started = perf_counter()
        response = await handler(request_context)
        note_usage(
            ModelUsage(
                model=response.model_name or "",
                input_tokens=response.usage.input_tokens,
                cached_tokens=response.usage.cache_read_tokens,
                cache_write_tokens=response.usage.cache_write_tokens,
                output_tokens=response.usage.output_tokens,
                seconds=perf_counter() - started,
            )
        )
        return response


@cache
def intercept_tools() -> None:
    """Send the tools of every agent through the current turn, and through a replay.

    A run's capabilities do not reach the agents that it delegates to, so this wraps the method that starts every run.
    """
    start_run: Any = pydantic_ai.Agent.iter

    @wraps(start_run)
    def start_watched_run(*args: Any, **options: Any) -> Any:
        if current_turn.get() or is_replaying():
            options["capabilities"] = [*(options.get("capabilities") or ()), _WatchRun()]
        return start_run(*args, **options)

    pydantic_ai.Agent.iter = start_watched_run  # type: ignore[method-assign]


def _convert_call(part: pydantic_ai.ToolCallPart) -> ToolCall:
    return tool_call(part.tool_name, part.args, part.tool_call_id)
